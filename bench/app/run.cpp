#include "app/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "app/case_run.hpp"
#include "app/environment.hpp"
#include "app/harness.hpp"
#include "app/messages.hpp"
#include "app/output_file.hpp"
#include "app/signals.hpp"
#include "app/supervisor.hpp"
#include "app/table.hpp"
#include "measure/profile.hpp"
#include "measure/rounds.hpp"

namespace gemm::bench {
namespace {

bool can_run(const Task& task, const Result& environment) {
  const double capability = environment.facts.numbers.at("capability");
  const Architectures& needed = task.info().architectures;
  return task.on_host() || (capability >= needed.min && capability <= needed.max);
}

void require_memory(const Task& task, const Options& options, const Result& environment) {
  const auto needed = static_cast<double>(oracle::memory_needed(trial_spec(task, options)));
  const auto host_bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const double room = task.on_host() ? host_bytes : environment.facts.numbers.at("free_bytes");
  if (needed <= room) return;
  throw std::invalid_argument(fmt::format(
      "{} is too large: its operands and reference need {:.1f} GiB, and the {} has room for {:.1f}",
      task.name, needed / 0x1p30, task.on_host() ? "host" : "GPU", room / 0x1p30));
}

/// False if no case can run on this machine. Throws if one is too large for it.
bool check_machine(const Job& job, const Result& environment) {
  const auto runs = [&](const Task& task) { return can_run(task, environment); };
  const bool no_gpu = environment.facts.numbers.at("capability") == 0;
  if (std::none_of(job.all_tasks.begin(), job.all_tasks.end(), runs)) {
    print_note(no_gpu ? "every selected case needs a GPU, and there is none: " + environment.message
                      : "every selected case needs a GPU of another compute capability than " +
                            environment.facts.strings.at("gpu_capability"));
    return false;
  }
  if (!std::all_of(job.tasks.begin(), job.tasks.end(), runs) && no_gpu) {
    print_note("there is no GPU (" + environment.message + "), so only host kernels run");
  }
  for (const Task& task : job.tasks) {
    if (runs(task)) require_memory(task, job.options, environment);
  }
  return true;
}

/// The table as it grows: on standard output, or on standard error if that carries JSON or CSV.
class Console {
 public:
  explicit Console(const Options& options)
      : stream_(options.format == "console" ? stdout : stderr) {}

  /// On a terminal, a line that the next text replaces.
  void show_progress(const std::string& text) const {
    if (terminal_) print(stderr, text + " ...\r");
  }

  void add(const std::string& text) {
    if (terminal_) print(stderr, "\r\033[K");
    print(stream_, text);
    text_ += text;
  }

  const std::string& text() const { return text_; }

 private:
  FILE* stream_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::string text_;
};

void save(const Report& report, const Console& console, const Options& options) {
  const auto render = [&](const std::string& format, bool aggregates_only) {
    if (format == "console") return console.text();
    return format == "json" ? to_json(report, aggregates_only) : to_csv(report, aggregates_only);
  };
  if (options.format != "console") {
    print(stdout, render(options.format,
                         options.report_aggregates_only || options.display_aggregates_only));
  }
  if (options.out.empty()) return;
  const std::string path =
      report.complete ? options.out : path_for_incomplete(options.out).string();
  write_output(path, render(options.out_format, options.report_aggregates_only));
  if (!report.complete) print_note("the incomplete results are in " + path);
}

}  // namespace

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
  Pulse pulse;
  Session session(job, pulse);
  if (!check_machine(job, describe_environment(job, session.device()))) return exit_no_gpu;
  int code = exit_done;
  for (const Task& task : job.tasks) {
    const Result result = profile_case(session, task);
    const std::string range =
        task.item.kernel + '/' + measure::nvtx_name(to_string(task.item.problem));
    print(stdout,
          result.status == Status::measured
              ? fmt::format("{}: verified, and launched in the range {}/\n", task.name, range)
              : fmt::format("{}: {}: {}\n", task.name, result.is_error() ? "FAILED" : "skipped",
                            result.message));
    if (result.is_error()) code = exit_kernel_failed;
    if (result.status == Status::crashed) break;
  }
  return code;
}

int measure_cases(const Job& job) {
  const Options& options = job.options;
  const auto start = measure::Clock::now();
  catch_stop_signals();
  if (!options.out.empty()) require_writable(options.out);
  Supervisor supervisor(job);
  const std::optional<Result> environment = supervisor.start();
  if (environment && environment->is_error()) throw std::runtime_error(environment->message);
  if (environment && !check_machine(job, *environment)) return exit_no_gpu;
  const Facts machine = environment ? environment->facts : Facts();

  Console console(options);
  Table table(job);
  if (environment) console.add(table.header(machine.strings));
  Report report = run_benchmarks(job, [&](size_t task) {
    if (stop_signal() == 0) console.show_progress(table.progress() + "  " + job.tasks[task].name);
    std::optional<Result> result = supervisor.run(task);
    if (!result) return result;
    const std::string row = table.row(job.tasks[task], *result);
    // That there is no GPU has been said once; a line for each of its cases would bury the rest.
    if (job.tasks[task].on_host() || machine.numbers.at("capability") > 0) console.add(row);
    return result;
  });
  console.add(table.footer(measure::seconds_since(start)));
  if (!report.complete) console.add("Interrupted before the last case.\n");
  if (report.complete && !options.config.empty() && table.measured() + table.failed() == 0) {
    throw std::invalid_argument("no selected case could run with --config=" + options.config);
  }

  report.context = machine.strings;
  report.context.insert(options.context.begin(), options.context.end());
  save(report, console, options);
  return table.failed() > 0 ? exit_kernel_failed : exit_done;
}

}  // namespace gemm::bench
