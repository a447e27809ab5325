#include "job/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <stdexcept>

#include "job/filter.hpp"
#include "job/messages.hpp"
#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::bench {
namespace {

suites::Catalog catalog_of(const Job& job) {
  suites::Catalog catalog;
  for (const auto& [key, kernel] : job.kernels) {
    (kernel.loaded ? catalog.loaded : catalog.builtin).push_back(kernel.info);
  }
  std::vector<KernelInfo>& alike =
      job.pairing->other_build_is_loaded() ? catalog.loaded : catalog.builtin;
  for (const KernelInfo& info : job.pairing->other_build()) alike.push_back(info);
  return catalog;
}

/// With the user's own choice of shapes, a filter that singles out a kernel also asks for it.
suites::Selection widened(suites::Selection selection, const Filter& filter) {
  selection.warn = print_note;
  selection.with_coverage = true;
  if (selection.suites.empty() && selection.shapes.empty()) return selection;
  selection.also = [filter](suites::Case item) {
    if (!filter.matches(name_of(item))) return false;
    item.kernel = "?";
    return !filter.matches(name_of(item));
  };
  return selection;
}

/// For each word of the filter that is in no case's name, the parts of names that come close.
std::string nearest_names(std::string filter, const std::vector<suites::Case>& cases,
                          const suites::Catalog& catalog) {
  std::set<std::string> parts;
  for (const suites::Case& item : cases) {
    const std::string name = name_of(item);
    for (const std::string_view part : plumbing::split(name, '/')) parts.emplace(part);
  }
  for (const KernelInfo& info : catalog.builtin) parts.insert(info.name);
  const auto separates = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
  std::replace_if(filter.begin(), filter.end(), separates, ' ');
  std::string names;
  for (const std::string_view word : plumbing::split(filter, ' ')) {
    if (word.size() < 3 || parts.count(std::string(word)) > 0) continue;
    const std::string close = suites::nearest(word, {parts.begin(), parts.end()});
    names += (names.empty() || close.empty() ? "" : ", ") + close;
  }
  return names;
}

[[noreturn]] void refuse_no_match(const Options& options, const std::vector<suites::Case>& cases,
                                  const suites::Catalog& catalog) {
  if (cases.empty()) {
    throw std::invalid_argument(
        "no case is left: the kernels, types and transposes asked for have none in these suites "
        "(a host kernel runs only in the ladder, a suite file or --shapes)");
  }
  const std::string close = nearest_names(options.filter, cases, catalog);
  throw std::invalid_argument(
      fmt::format("no case matches {}{}. Names look like {}; --benchmark_list_tests shows them all",
                  suites::quote(options.filter),
                  close.empty() ? "" : "; the nearest names are " + close, name_of(cases.front())));
}

/// Empty for a case that a paired run leaves out.
std::optional<Task> task_of(const suites::Case& item, const Job& job) {
  const auto ours = job.kernels.find({item.problem.types, item.kernel});
  const subject::PackedKernel* other_kernel =
      job.pairing->other_kernel(item.problem.types, item.kernel);
  if (ours == job.kernels.end()) return Task{item, name_of(item), nullptr, other_kernel};
  if (!job.pairing->includes(ours->second)) return std::nullopt;
  return Task{item, name_of(item), &ours->second, other_kernel};
}

}  // namespace

Job make_job(Options options) {
  Job job;
  const Filter filter(options.filter);
  job.kernels = subject::load_kernels(
      {options.packs, options.python, options.against, options.against_python});
  job.pairing.emplace(options, job.kernels);
  if (options.against.empty() && options.selection.kernels.empty()) {
    for (const auto& [ours, theirs] : options.pairs) options.selection.kernels.push_back(ours);
  }

  const suites::Catalog catalog = catalog_of(job);
  const std::vector<suites::Case> cases = select_cases(widened(options.selection, filter), catalog);
  bool any_matches = false;
  for (const suites::Case& item : cases) {
    if (!filter.matches(name_of(item))) continue;
    any_matches = true;
    if (const std::optional<Task> task = task_of(item, job)) job.all_tasks.push_back(*task);
  }
  if (!any_matches) refuse_no_match(options, cases, catalog);
  if (job.all_tasks.empty()) {
    throw std::invalid_argument(options.against.empty()
                                    ? "--pair names none of the selected kernels"
                                    : options.against +
                                          " has none of the selected kernels; give this build of "
                                          "the same pack with --load");
  }

  const Shard shard = options.shard.value_or(Shard{});
  for (size_t i = shard.index - 1; i < job.all_tasks.size(); i += shard.count) {
    job.tasks.push_back(job.all_tasks[i]);
  }
  job.options = std::move(options);
  return job;
}

bool is_stand_in(const Task& task, const Options& options) {
  return task.on_host() && !task.any_kernel().loaded && options.selection.kernels.empty() &&
         options.filter.find(task.item.kernel) == std::string::npos &&
         options.selection.shapes.empty();
}

oracle::TrialSpec trial_spec(const Task& task, const Options& options) {
  oracle::TrialSpec spec =
      task.any_kernel().adapted({task.item.problem, task.item.alpha, task.item.beta, options.seed});
  spec.routing = task.item.routing;
  // Two compiled builds share their operands, and so their bound.
  const bool shares = task.other_kernel != nullptr && task.other_kernel->python == nullptr;
  spec.rounds_partial_sums |= shares && task.other_kernel->info.declared.rounds_partial_sums;
  return spec;
}

uint64_t stable_hash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace gemm::bench
