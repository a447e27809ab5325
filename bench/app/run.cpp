#include "app/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "fixture/benchmarks.hpp"
#include "fixture/fixture.hpp"
#include "gemm/gpu_status.hpp"
#include "job/messages.hpp"
#include "measure/ranges.hpp"
#include "measure/rounds.hpp"
#include "output/output_file.hpp"
#include "output/report.hpp"
#include "output/table.hpp"
#include "plumbing/output_file.hpp"
#include "subject/gpu.hpp"
#include "supervise/signals.hpp"
#include "supervise/supervisor.hpp"

namespace gemm::bench {
namespace {

void require_memory(const Task& task, const Job& job, const Environment& environment) {
  const double needed = static_cast<double>(oracle::memory_needed(trial_spec(task, job.options))) *
                        (job.pairing->is_apart() ? 2 : 1);
  const auto host_bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const double room = task.on_host() ? host_bytes : environment.free_bytes;
  if (needed <= room) return;
  throw std::invalid_argument(fmt::format(
      "{} is too large: its operands and reference need {:.1f} GiB, and the {} has room for {:.1f}",
      task.name, needed / 0x1p30, task.on_host() ? "host" : "GPU", room / 0x1p30));
}

/// False if no case can run on this machine. Throws if one is too large for it.
bool check_machine(const Job& job, const Environment& environment) {
  const auto runs = [&](const Task& task) {
    return task.any_kernel().runs_on(environment.capability);
  };
  const bool no_gpu = environment.capability == 0;
  if (std::none_of(job.all_tasks.begin(), job.all_tasks.end(), runs)) {
    print_note(no_gpu
                   ? "every selected case needs a GPU, and there is none: " + environment.why_no_gpu
                   : "every selected case needs a GPU of another compute capability than " +
                         environment.context.at("gpu_capability"));
    return false;
  }
  if (!std::all_of(job.tasks.begin(), job.tasks.end(), runs) && no_gpu) {
    print_note("there is no GPU (" + environment.why_no_gpu + "), so only host kernels run");
  }
  for (const Task& task : job.tasks) {
    if (runs(task)) require_memory(task, job, environment);
  }
  return true;
}

void check_output(const Options& options) {
  if (options.out.empty()) return;
  std::vector<std::string> inputs = {options.against};
  for (const auto* files : {&options.selection.suites, &options.packs, &options.tuning}) {
    inputs.insert(inputs.end(), files->begin(), files->end());
  }
  require_replaceable("--benchmark_out", options.out, inputs);
}

/// The table as it grows: on standard output, or on standard error if that carries JSON or CSV.
class Console {
 public:
  explicit Console(const Options& options)
      : stream_(options.format == "console" ? stdout : stderr) {}

  /// On a terminal, a line that the next text replaces. A log gets one only after a long silence.
  void show_progress(const std::string& text) {
    constexpr double patience_seconds = 10;
    if (terminal_) return print(stderr, "\033[K" + text + " ...\r");
    if (measure::seconds_since(last_line_) < patience_seconds) return;
    print(stderr, text + " ...\n");
    last_line_ = measure::Clock::now();
  }

  void add(const std::string& text) {
    if (terminal_) print(stderr, "\r\033[K");
    print(stream_, text);
    text_ += text;
    last_line_ = measure::Clock::now();
  }

  const std::string& text() const { return text_; }

 private:
  FILE* stream_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::string text_;
  measure::Clock::time_point last_line_ = measure::Clock::now();
};

std::string render(const Report& report, const Console& console, const std::string& format,
                   bool aggregates_only) {
  if (format == "console") return console.text();
  return format == "json" ? to_json(report, aggregates_only) : to_csv(report, aggregates_only);
}

void save_file(const Report& report, const Console& console, const Options& options) {
  if (options.out.empty()) return;
  const std::string path =
      report.complete ? options.out : path_for_incomplete(options.out).string();
  plumbing::write_output(
      path, render(report, console, options.out_format, options.report_aggregates_only));
  if (!report.complete) print_note("the incomplete results are in " + path);
}

}  // namespace

int find_gpu(const Options& options) {
  const Device device = subject::open_gpu(options.device);
  if (!device.present()) print_note(device.name);
  if (gpu_status().kind == GpuStatus::no_code) return exit_no_gpu;
  print(stdout, (device.present() ? device.name : "none") + '\n');
  return exit_done;
}

int list_cases(const Job& job) {
  std::string names;
  for (const Task& task : job.tasks) names += task.name + '\n';
  print(stdout, names);
  return exit_done;
}

int print_suite(const Job& job) {
  std::vector<suites::Case> cases;
  cases.reserve(job.tasks.size());
  for (const Task& task : job.tasks) cases.push_back(task.item);
  print(stdout, suites::to_csv(cases));
  return exit_done;
}

int profile_cases(const Job& job) {
  Heartbeat heartbeat;
  Session session(job, heartbeat);
  if (!check_machine(job, describe_environment(session))) return exit_no_gpu;
  int code = exit_done;
  for (const Task& task : job.tasks) {
    GemmFixture fixture(session, task);
    try {
      fixture.profile();
    } catch (const std::exception& error) {
      print(stdout,
            fmt::format("{}: FAILED: {}\n", task.name, blame(heartbeat.stage, error.what())));
      return exit_kernel_failed;
    }
    const bool failed = fixture.status() == Status::failed;
    const std::string range =
        task.item.kernel + '/' + measure::nvtx_name(to_string(task.item.problem));
    print(stdout,
          fixture.status() == Status::measured
              ? fmt::format("{}: verified, and launched in the range {}/\n", task.name, range)
              : fmt::format("{}: {}: {}\n", task.name, failed ? "FAILED" : "skipped",
                            fixture.message()));
    if (failed) code = exit_kernel_failed;
  }
  return code;
}

int measure_cases(const Job& job) {
  const Options& options = job.options;
  const auto start = measure::Clock::now();
  catch_stop_signals();
  check_output(options);
  Report report{host_context(options), {}};
  Supervisor supervisor(job);
  const std::optional<Environment> environment = supervisor.start();
  if (environment && !check_machine(job, *environment)) return exit_no_gpu;

  Console console(options);
  Table table(job);
  if (environment) console.add(table.header(environment->context));
  const auto show_progress = [&](const Task& task, const std::string& activity) {
    console.show_progress(table.progress() + "  " + task.name + (activity.empty() ? "" : ": ") +
                          activity);
  };
  report.results = supervisor.run(show_progress, [&](const Task& task, const Result& result) {
    const std::string row = table.row(task, result);
    // That there is no GPU has been said once; a line for each of its cases would bury the rest.
    if (task.on_host() || environment->capability > 0) console.add(row);
  });
  report.complete = environment && report.results.size() == job.tasks.size();
  std::map<std::string, std::string> context = environment.value_or(Environment()).context;
  context.insert(options.context.begin(), options.context.end());
  for (const auto& [key, value] : context) report.context[key] = value;

  // Advice can take minutes, so the results are saved first, unless they go to a pipe.
  bool is_saved = !report.complete || std::filesystem::is_other(options.out);
  const std::map<std::string, std::string> advice =
      supervisor.advise(report.results, [&](const std::string& kernel) {
        if (!std::exchange(is_saved, true)) save_file(report, console, options);
        console.show_progress("Trying " + kernel + " under other declarations");
      });
  console.add(table.footer(measure::seconds_since(start), advice));
  if (!report.complete) console.add("Interrupted before the last case.\n");
  if (report.complete && !options.config.empty() && table.measured() + table.failed() == 0) {
    throw std::invalid_argument("no selected case could run with --config=" + options.config);
  }
  if (options.format != "console") {
    print(stdout, render(report, console, options.format,
                         options.report_aggregates_only || options.display_aggregates_only));
  }
  save_file(report, console, options);
  for (const Result& result : report.results) {
    if (result.rows[0].contains(operation_error))
      throw std::invalid_argument(
          "an operation's own inputs or reference failed, so not every case was judged");
  }
  return table.failed() > 0 ? exit_kernel_failed : exit_done;
}

}  // namespace gemm::bench
