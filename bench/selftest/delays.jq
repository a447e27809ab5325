# From result files, the delay pack's table: for each problem, $fraction of the time that the gate judges.
def nanoseconds: if .train_us then .train_us * 1e3 else .real_time * {ns: 1, us: 1e3, ms: 1e6, s: 1e9}[.time_unit] end;
# A case's name without its kernel, Google Benchmark's suffixes, and the keys that a plan does not know.
def problem: split("/") | del(.[1])
  | map(select(test("^(alpha|beta|routing|iterations|repeats|min_time|min_warmup_time):|_time$") | not)) | join("/");
def median: sort | .[length / 2 | floor];

[ .[].benchmarks[]
  | select(.run_type == "iteration" and .real_time > 0)
  | {problem: (.run_name | problem), time: nanoseconds} ]
| group_by(.problem)[]
| "\(.[0].problem) \(map(.time) | median * $fraction | round)"
