#include "app/harness.hpp"

#include <benchmark/benchmark.h>

#include <memory>
#include <sstream>

#include "app/commands.hpp"

namespace gemm::bench {
namespace {

/// A case is measured whole before its first repetition is reported: the check after timing can
/// then still take away every time, and Google Benchmark never sees one repetition fail alone.
class CaseFixture : public benchmark::Fixture {
 public:
  CaseFixture(size_t task, const Measure& measure) : task_(task), measure_(measure) {}

  using benchmark::Fixture::SetUp;
  void SetUp(benchmark::State& /*state*/) override {
    if (!result_) result_ = measure_(task_);
  }

  const std::optional<Result>& result() const { return result_; }

 protected:
  void BenchmarkCase(benchmark::State& state) override {
    if (!result_ || result_->status != Status::measured) {
      state.SkipWithError("no time");
      return;
    }
    const Repetition& repetition = result_->repetitions.at(next_repetition_++);
    while (state.KeepRunning()) state.SetIterationTime(repetition.us * 1e-6);
    for (const auto& [key, value] : result_->facts.numbers) state.counters[key] = value;
    for (const auto& [key, value] : repetition.facts.numbers) state.counters[key] = value;
  }

 private:
  size_t task_;
  const Measure& measure_;
  std::optional<Result> result_;
  size_t next_repetition_ = 0;
};

using Fixtures = std::vector<std::unique_ptr<CaseFixture>>;

/// Google Benchmark's own JSON has no place for strings in a row, and is not always valid.
class Collector : public benchmark::BenchmarkReporter {
 public:
  Collector(const Job& job, const Fixtures& fixtures, Report& report)
      : job_(job), fixtures_(fixtures), report_(report) {}

  bool ReportContext(const Context& context) override {
    std::ostringstream stream;
    benchmark::JSONReporter reporter;
    reporter.SetOutputStream(&stream);
    reporter.ReportContext(context);
    // It has written {"context": {...}, "benchmarks": [
    const std::string text = stream.str();
    const size_t start = text.find('{', 1);
    report_.library_context = text.substr(start, text.rfind('}') + 1 - start);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const std::optional<Result>& result = fixtures_.at(run.family_index)->result();
      if (!result) {
        report_.complete = false;
      } else if (result->status == Status::measured || &run == &runs.front()) {
        report_.rows.push_back(row_of(run, *result));
      }
    }
  }

 private:
  Row row_of(const Run& run, const Result& result) const {
    Row row;
    row.run_name = run.run_name.str();
    row.family_index = run.family_index;
    row.time_unit = benchmark::GetTimeUnitString(run.time_unit);
    row.status = result.status;
    row.message = result.message;
    row.facts.strings = result.facts.strings;
    add_case(row.facts, job_.tasks[run.family_index]);
    if (result.status != Status::measured) return row;

    row.repetitions = run.repetitions;
    row.iterations = run.iterations;
    row.time = run.GetAdjustedRealTime();
    for (const auto& [key, counter] : run.counters) row.facts.numbers[key] = counter.value;
    if (run.run_type == Run::RT_Aggregate) {
      const bool fraction = run.aggregate_unit == benchmark::kPercentage;
      row.aggregate_name = run.aggregate_name;
      row.aggregate_unit = fraction ? "percentage" : "time";
      if (fraction) row.time = run.real_accumulated_time;
    } else {
      row.repetition_index = run.repetition_index;
      const auto& strings = result.repetitions.at(run.repetition_index).facts.strings;
      row.facts.strings.insert(strings.begin(), strings.end());
    }
    return row;
  }

  void add_case(Facts& facts, const Task& task) const {
    if (!task.item.label.empty()) facts.strings["label"] = task.item.label;
    facts.strings["reproduce"] = reproduce_command(task, job_.options);
    if (!task.on_host()) facts.strings["profile"] = profile_command(task, job_.options);
  }

  const Job& job_;
  const Fixtures& fixtures_;
  Report& report_;
};

/// Also overrides what Google Benchmark would take from the environment and this program does
/// itself.
void initialize(const Options& options) {
  // Static, because Google Benchmark keeps a pointer to the program's name.
  static std::vector<std::string> arguments;
  arguments = {
      options.program,
      "--benchmark_repetitions=" + std::to_string(options.repetitions),
      "--benchmark_time_unit=" + options.time_unit,
      std::string("--benchmark_enable_random_interleaving=") + (options.shuffle ? "true" : "false"),
      "--benchmark_filter=all",
      "--benchmark_out=",
      "--benchmark_min_warmup_time=0",
      "--benchmark_list_tests=false",
      "--benchmark_report_aggregates_only=false",
      "--benchmark_display_aggregates_only=false"};
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data());
}

}  // namespace

Report run_benchmarks(const Job& job, const Measure& measure) {
  Report report;
  if (job.tasks.empty()) return report;
  initialize(job.options);
  Fixtures fixtures;
  for (size_t task = 0; task < job.tasks.size(); ++task) {
    CaseFixture* fixture =
        fixtures.emplace_back(std::make_unique<CaseFixture>(task, measure)).get();
    // The one way to register at run time that is the same in every release.
    const auto run = [fixture](benchmark::State& state) { fixture->Run(state); };
    benchmark::RegisterBenchmark(job.tasks[task].name.c_str(), run)->Iterations(1)->UseManualTime();
  }
  Collector collector(job, fixtures, report);
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();
  return report;
}

}  // namespace gemm::bench
