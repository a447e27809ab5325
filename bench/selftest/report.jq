# From the gate's reports, each marked with its series, the self-test's summary in Markdown.
def count(condition): map(select(condition)) | length;
def median: sort | .[length / 2 | floor];
def rounded: . * 100 | round / 100;
def row: "| " + join(" | ") + " |";
def is_slower: .verdict == "slower";

# A series is "unchanged", or "slowed" or "inside" and then "-<over the baseline>-<over the other build>".
def planted: (.series | split("-")) as $parts
  | { percent: (if .method == "baseline" then $parts[1] else $parts[2] end // "0" | tonumber),
      place: (if $parts[0] == "inside" then "inside" else "after" end) };
def is_planted: .planted.percent > 0;

# Of one case's findings in one series.
def caught: "\(count(is_slower))/\(length) at \(map(.judged_change_percent // 0) | median | rounded)%";
def is_seen: count(is_slower) * 20 >= length * 19;

def case_row:
  (map(select(is_planted)) | group_by([.planted.percent, .planted.place])) as $slowed
  | map(select(is_planted | not)) as $unchanged
  | [ "`\(.[0].name)`",
      ($unchanged | map(.baseline_us // 0) | median | rounded | tostring),
      ($unchanged | "\(count(is_slower))/\(length)"),
      ($slowed[] | caught),
      ($slowed | group_by(.[0].planted.percent) | map(select(all(is_seen)))
        | if length > 0 then "\(.[0][0][0].planted.percent)%" else "none" end) ]
  | row;

def section($title):
  [.[] | planted as $planted | .cases[] | select(.verdict != "skipped") | . + {$planted}
    | .name |= sub("/delayed_"; "/")] as $findings
  | map(select(.series == "unchanged")) as $unchanged
  | ($findings | map(select(is_planted | not))) as $verdicts
  | ["Case", "µs", "False alarms",
     ($findings | map(select(is_planted).planted | [.percent, .place]) | unique[] | "\(.[0])% \(.[1])"),
     "Smallest seen"] as $header
  | "", "## \($title), threshold \($findings[0].threshold_percent | rounded)%", "",
    "Unchanged code failed in \($unchanged | count(.outcome == "fail")) of \($unchanged | length) runs."
      + " \($verdicts | count(.verdict == "noisy")) of its \($verdicts | length) verdicts were too noisy.",
    "", ($header | row), ($header | map("---") | row),
    ($findings | group_by(.name) | sort_by(-(.[0].baseline_us // 0))[] | case_row);

(if (.[0].context.gpu_id // "") == $baseline_card then "a stored baseline" else "another card's baseline" end) as $stored
| "# Self-test on \(.[0].context.gpu_name | if . == "none" then "the host" else . end)", "",
"A slowdown is planted after the kernel or inside it. Its column has the runs that caught it, and its median measured size.",
"It counts as seen if 19 runs in 20 catch it. Suspects are not measured again.",
(map(select(.method == "baseline")) | section("Against \($stored)")),
(map(select(.method == "paired")) | section("Against another build"))
