# From the gate's reports, each marked with its series, the self-test's summary in Markdown.
def count(condition): map(select(condition)) | length;
def median: sort | .[length / 2 | floor];
def rounded: . * 100 | round / 100;
def row: "| " + join(" | ") + " |";
def is_slower: .verdict == "slower";

# A series is "unchanged" or "slowed-<over the baseline>-<over the other build>".
def planted: (.series | split("-")) as $parts
  | if .method == "baseline" then $parts[1] else $parts[2] end // "0" | tonumber;

# Of one case's findings in one series.
def caught: "\(count(is_slower))/\(length) at \(map(.change_percent // 0) | median | rounded)%";
def is_seen: count(is_slower) * 20 >= length * 19;

def case_row:
  (map(select(.planted > 0)) | group_by(.planted)) as $slowed
  | [ "`\(.[0].name)`",
      (map(select(.planted == 0) | .baseline_us // 0) | median | rounded | tostring),
      (map(select(.planted == 0)) | "\(count(is_slower))/\(length)"),
      ($slowed[] | caught),
      ($slowed | map(select(is_seen)) | if length > 0 then "\(.[0][0].planted)%" else "none" end) ]
  | row;

def section($title):
  [.[] | planted as $planted | .cases[] | select(.verdict != "skipped") | . + {$planted}
    | .name |= sub("/delayed_"; "/")] as $findings
  | map(select(.series == "unchanged")) as $unchanged
  | ($findings | map(select(.planted == 0))) as $verdicts
  | ["Case", "µs", "False alarms", ($findings | map(.planted) | unique[] | select(. > 0) | "Planted \(.)%"),
     "Smallest seen"] as $header
  | "", "## \($title), threshold \($findings[0].threshold_percent | rounded)%", "",
    "Unchanged code failed in \($unchanged | count(.outcome == "fail")) of \($unchanged | length) runs."
      + " \($verdicts | count(.verdict == "noisy")) of its \($verdicts | length) verdicts were too noisy.",
    "", ($header | row), ($header | map("---") | row),
    ($findings | group_by(.name) | sort_by(-(.[0].baseline_us // 0))[] | case_row);

"# Self-test on \(.[0].context.gpu_name | if . == "none" then "the host" else . end)", "",
"A planted column has the runs that caught the slowdown, and its median measured size.",
"A slowdown counts as seen if 19 runs in 20 catch it. Suspects are not measured again.",
(map(select(.method == "baseline")) | section("Against a stored baseline")),
(map(select(.method == "paired")) | section("Against another build"))
