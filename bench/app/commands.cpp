#include "app/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace gemm::bench {
namespace {

std::string flag(const char* name, const std::string& value) {
  return value.empty() ? "" : fmt::format(" --{}={}", name, shell_word(value));
}

std::string case_command(const Task& task, const Options& options) {
  const Options defaults;
  const Problem& problem = task.item.problem;
  std::string command = shell_word(options.program);
  if (task.kernel->loaded) command += flag("load", task.kernel->pack.path());
  command += flag("kernels", task.item.kernel);
  command += fmt::format(" --types={} --transposes={}{}", to_string(problem.types),
                         problem.trans_a ? 't' : 'n', problem.trans_b ? 't' : 'n');
  command += flag("shapes", shape_of(task.item)) + flag("config", options.config);
  for (const std::string& table : options.tuning) command += flag("tuning", table);
  if (options.method.cache == measure::Cache::warm) command += " --cache=warm";
  if (options.device != defaults.device) command += flag("device", std::to_string(options.device));
  if (options.seed != defaults.seed) command += flag("seed", std::to_string(options.seed));
  return command;
}

}  // namespace

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./:,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

std::string reproduce_command(const Task& task, const Options& options) {
  const bool sustained = options.method.load == measure::Load::sustained;
  return case_command(task, options) + (sustained ? " --sustained" : "") +
         flag("against", options.against);
}

std::string profile_command(const Task& task, const Options& options) {
  const bool warm = options.method.cache == measure::Cache::warm;
  return fmt::format("ncu --set full --clock-control none{} --nvtx --nvtx-include {}/ {} --profile",
                     warm ? " --cache-control none" : "", task.item.kernel,
                     case_command(task, options));
}

}  // namespace gemm::bench
