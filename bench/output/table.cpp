#include "output/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "job/commands.hpp"
#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::bench {
namespace {

using Strings = std::map<std::string, std::string>;

std::string get(const Strings& strings, const std::string& key) {
  const auto found = strings.find(key);
  return found == strings.end() ? "" : found->second;
}

std::string fixed(std::optional<double> value, int decimals, const char* unit = "",
                  double scale = 1) {
  return value ? fmt::format("{:.{}f}{}", *value * scale, decimals, unit) : "-";
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

/// The slowest repetition over the fastest, less one.
std::optional<double> spread(const Result& result) {
  std::vector<double> times;
  for (const Json& row : result.rows) {
    if (!row.contains("aggregate_name")) times.push_back(row["real_time"]);
  }
  const auto [least, most] = std::minmax_element(times.begin(), times.end());
  return times.size() > 1 ? std::optional(*most / *least - 1) : std::nullopt;
}

double microseconds_in(const std::string& unit) {
  return unit == "ns" ? 1e-3 : unit == "ms" ? 1e3 : unit == "s" ? 1e6 : 1;
}

std::string what_ran(const Task& task, const Result& result) {
  std::string text = result.text("config");
  if (result.text("kernel") != task.item.kernel) text = result.text("kernel") + ':' + text;
  if (!result.text("declarations").empty()) text += " (" + result.text("declarations") + ')';
  return task.item.label.empty() ? text : text + "  " + suites::quote(task.item.label);
}

std::string warnings(const Result& result) {
  std::set<std::string> found;
  for (const Json& row : result.rows) {
    const std::string reasons = row.value("throttle_reasons", "");
    if (!reasons.empty()) found.insert("throttled: " + reasons);
  }
  if (result.typical("other_processes").value_or(0) > 0)
    found.insert("another process is on the GPU");
  if (!result.message().empty()) found.insert(result.message());
  std::string text;
  for (const std::string& warning : found) text += " [" + warning + ']';
  return text;
}

/// Users' text cannot move the cursor.
std::string one_line(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return text + '\n';
}

std::string describe_machine(const Strings& context) {
  if (get(context, "gpu_name") == "none") return "No GPU";
  std::string text = get(context, "gpu_name");
  for (const auto& [name, key] : {std::pair("driver", "driver_version"),
                                  {"CUDA", "toolkit_version"},
                                  {"cuBLAS", "cublas_version"}}) {
    if (context.count(key) > 0) text += fmt::format(", {} {}", name, context.at(key));
  }
  return fmt::format("{}; {} cache, {}", text, get(context, "cache"), get(context, "load"));
}

}  // namespace

Table::Table(const Job& job) : job_(job) {
  for (const Task& task : job.tasks) name_width_ = std::max(name_width_, task.name.size());
}

std::string Table::progress() const {
  return fmt::format("{}/{}", measured_ + skipped_ + failed_.size() + 1, job_.tasks.size());
}

std::string Table::line(const std::string& progress, const std::string& name,
                        const std::string& rest) const {
  const size_t progress_width = 2 * std::to_string(job_.tasks.size()).size() + 1;
  return one_line(
      fmt::format("{:>{}}  {:<{}} {}", progress, progress_width, name, name_width_, rest));
}

std::string Table::header(const Strings& context) const {
  return fmt::format("{}; median of {}\n", describe_machine(context), job_.options.repetitions) +
         line("", "case",
              fmt::format("  time (us) spread  graph (us)  TFLOP/s    GB/s vs_cublas roofline "
                          "error{}  config",
                          job_.options.paired() ? "  against" : ""));
}

std::string Table::figures(const Result& result) const {
  const double us = *result.typical("real_time") * microseconds_in(job_.options.time_unit);
  const std::optional<double> tflops = result.typical("tflops");
  std::string text = fmt::format(
      "{:>11.2f} {:>6} {:>11} {:>8} {:>7} {:>9} {:>8} {:>5}", us,
      fixed(spread(result), 1, "%", 100), fixed(result.typical("train_us"), 3),
      fixed(tflops, tflops < 1.0 ? 4 : 1), fixed(result.typical("gbps"), 1),
      fixed(result.typical("vs_cublas"), 3), fixed(result.typical("roofline"), 0, "%", 100),
      fixed(result.typical("max_error"), 2));
  if (!job_.options.paired()) return text;
  const std::optional<double> ratio = result.typical("against_ratio");
  return text + fmt::format(" {:>8}", ratio ? fmt::format("{:+.2f}%", 100 * (*ratio - 1)) : "-");
}

std::string Table::row(const Task& task, const Result& result) {
  const std::string position = progress();
  count(task, result);
  if (result.status() == Status::skipped)
    return line(position, task.name, "  skipped: " + result.message());
  if (result.status() == Status::failed) {
    const std::string message = result.message();
    const std::vector<std::string_view> lines = plumbing::split(message, '\n');
    std::string text = line(position, task.name, fmt::format("  FAILED: {}", lines[0]));
    for (size_t i = 1; i < lines.size(); ++i) text += one_line(fmt::format("  {}", lines[i]));
    return text + fmt::format("    to reproduce: {}\n", reproduce_command(task, job_.options));
  }
  return line(position, task.name,
              figures(result) + "  " + what_ran(task, result) + warnings(result));
}

void Table::count(const Task& task, const Result& result) {
  if (task.item.calls > 0) {
    const auto figure = [&](const char* key) { return result.typical(key).value_or(NAN); };
    const double us = result.status() == Status::measured
                          ? figure("real_time") * microseconds_in(job_.options.time_unit)
                          : NAN;
    totals_[task.item.kernel].add(task.item.calls, us, us * figure("vs_cublas"),
                                  us / figure("against_ratio"));
  }
  if (result.status() == Status::failed) {
    failed_.push_back(task.name);
    return;
  }
  ++(result.status() == Status::skipped ? skipped_ : measured_);
  if (result.status() == Status::skipped && first_skip_.empty()) {
    first_skip_ = task.name + " was skipped: " + result.message();
  }
  const std::optional<double> ratio = result.typical("vs_cublas");
  if (!ratio) return;
  const Problem& p = task.item.problem;
  Ratios& ratios = ratios_[task.group()];
  ratios.all.push_back(*ratio);
  if (p.a().rows_aligned(16) && p.b().rows_aligned(16) && p.d().rows_aligned(16)) {
    ratios.aligned.push_back(*ratio);
  }
}

std::string Table::means() const {
  constexpr const char* layout = "{:<{}} {:>6} {:>8} {:>8} {:>8} {:>8}\n";
  size_t width = 32;
  for (const auto& [group, r] : ratios_) width = std::max(width, group.size());
  std::string text;
  for (const auto& [group, r] : ratios_) {
    if (r.all.size() < 2) continue;
    text +=
        fmt::format(layout, group, width, r.all.size(), fixed(geometric_mean(r.all), 3),
                    r.aligned.size(), r.aligned.empty() ? "-" : fixed(geometric_mean(r.aligned), 3),
                    fixed(*std::min_element(r.all.begin(), r.all.end()), 3));
  }
  if (text.empty()) return text;
  return '\n' +
         fmt::format(layout, "vs_cublas", width, "shapes", "geomean", "aligned", "geomean",
                     "minimum") +
         text;
}

std::string Table::footer(double seconds, const Strings& advice) const {
  std::string text = means() + (totals_.empty() ? "" : "\n");
  for (const auto& [kernel, total] : totals_) text += total.text(kernel, "the other build") + '\n';
  text += fmt::format("\n{} measured, {} skipped, {} failed in {:.1f} s\n", measured_, skipped_,
                      failed_.size(), seconds);
  for (const std::string& name : failed_) {
    text += one_line("FAILED " + name + (advice.count(name) > 0 ? ": " + advice.at(name) : ""));
  }
  if (measured_ == 0 && failed_.empty()) {
    text += one_line("Nothing was measured" + (first_skip_.empty() ? "" : ". " + first_skip_));
  }
  return text;
}

}  // namespace gemm::bench
