#include "job/commands.hpp"

#include <fmt/format.h>

#include "plumbing/text.hpp"

namespace gemm::bench {
namespace {

using plumbing::shell_word;

std::string flag(const char* name, const std::string& value) {
  return value.empty() ? "" : fmt::format(" --{}={}", name, shell_word(value));
}

/// A case's name leaves out the defaults, which a kernel's declarations would replace.
std::string exact_shape(const Task& task) {
  const Declarations& declared = task.info().declared;
  std::string shape = shape_of(task.item);
  if (declared.column_major && !task.item.problem.column_major) shape += "/layout:row";
  if (declared.plain_beta() != 0 && task.item.beta == 0) shape += "/beta:0";
  const Features usual = declared.usual_features(), own = features_of(task.item.problem);
  if (usual.epilogue != Epilogue::none && own.epilogue == Epilogue::none) shape += "/epilogue:none";
  if (usual.scales != Scales::none && own.scales == Scales::none) shape += "/scales:none";
  if (usual.fast_accum && !own.fast_accum) shape += "/accum:default";
  if (usual.out != OutputType::own && own.out == OutputType::own) shape += "/out:own";
  if (usual.weights != Weights::none && own.weights == Weights::none) shape += "/weights:none";
  if (usual.weight_group != own.weight_group && own.weight_group == usual_weight_group)
    shape += "/weight_group:128";
  if (usual.groups != 0 && own.groups == 0) shape += "/groups:0";
  if (declared.group_multiple != 1 && own.group_multiple == 1) shape += "/group_multiple:1";
  return shape;
}

std::string case_command(const Task& task, const Options& options, const std::string& config) {
  const Options defaults;
  const Problem& problem = task.item.problem;
  std::string command = shell_word(options.program);
  if (task.kernel != nullptr) {
    if (task.kernel->loaded) command += flag("load", task.kernel->pack.path());
  } else {
    for (const std::string& pack : options.packs) command += flag("load", pack);
  }
  command += flag("kernels", task.item.kernel);
  command +=
      fmt::format(" --types={} --transposes={}", to_string(problem.types), transposes_of(problem));
  command +=
      flag("shapes", exact_shape(task)) + flag("config", config) + flag("python", options.python);
  for (const std::string& table : options.tuning) command += flag("tuning", table);
  if (options.method.cache == measure::Cache::warm) command += " --cache=warm";
  if (options.device != defaults.device) command += flag("device", std::to_string(options.device));
  if (options.seed != defaults.seed) command += flag("seed", std::to_string(options.seed));
  return command;
}

}  // namespace

std::string reproduce_command(const Task& task, const Options& options) {
  const bool sustained = options.method.load == measure::Load::sustained;
  std::string command = case_command(task, options, options.config) +
                        (sustained ? " --sustained" : "") + flag("against", options.against) +
                        flag("against-python", options.against_python);
  if (options.pairs.count(task.item.kernel) == 0) return command;
  command += flag("pair", task.item.kernel + ':' + options.pairs.at(task.item.kernel));
  const bool other_needs_loading = options.against.empty() && task.other_kernel != nullptr &&
                                   task.other_kernel->loaded &&
                                   task.other_kernel->pack.path() != task.any_kernel().pack.path();
  return other_needs_loading ? command + flag("load", task.other_kernel->pack.path()) : command;
}

std::string profile_command(const Task& task, const Options& options, const std::string& config) {
  const bool warm = options.method.cache == measure::Cache::warm;
  return fmt::format("ncu --set full --clock-control none{} --nvtx --nvtx-include {}/ {} --profile",
                     warm ? " --cache-control none" : "", task.item.kernel,
                     case_command(task, options, config));
}

}  // namespace gemm::bench
