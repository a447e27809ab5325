#include "app/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <stdexcept>

#include "app/filter.hpp"
#include "app/messages.hpp"
#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::bench {
namespace {

suites::Catalog catalog_of(const support::KernelSet& kernels) {
  suites::Catalog catalog;
  for (const auto& [key, kernel] : kernels) {
    (kernel.loaded ? catalog.loaded : catalog.builtin).push_back(kernel.info);
  }
  return catalog;
}

/// With the user's own choice of shapes, a filter that singles out a kernel also asks for it.
suites::Selection widened(suites::Selection selection, const Filter& filter) {
  selection.warn = print_note;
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

/// Keeps the tasks of the packs that the other build is a build of.
void keep_comparable(Job& job) {
  std::set<const gemm_pack*> comparable;
  for (const KernelInfo& info : job.against->kernels()) {
    const auto ours = job.kernels.find({info.types, info.name});
    if (ours != job.kernels.end()) comparable.insert(&ours->second.pack.api());
  }
  if (comparable.count(&job.against->api()) > 0) {
    print_note(job.against->path() + " is already loaded, so both sides run the same build");
  }
  std::vector<Task>& tasks = job.all_tasks;
  const auto alone = [&](const Task& task) {
    return comparable.count(&task.kernel->pack.api()) == 0;
  };
  tasks.erase(std::remove_if(tasks.begin(), tasks.end(), alone), tasks.end());
  if (tasks.empty()) {
    throw std::invalid_argument(job.against->path() +
                                " has none of the selected kernels; "
                                "give this build of the same pack with --load");
  }
}

}  // namespace

Job make_job(Options options) {
  Job job;
  const Filter filter(options.filter);
  job.kernels = support::load_kernels(options.packs);
  if (!options.against.empty()) job.against.emplace(options.against);

  const suites::Catalog catalog = catalog_of(job.kernels);
  const std::vector<suites::Case> cases = select_cases(widened(options.selection, filter), catalog);
  for (const suites::Case& item : cases) {
    std::string name = name_of(item);
    if (!filter.matches(name)) continue;
    job.all_tasks.push_back(
        {item, std::move(name), &job.kernels.at({item.problem.types, item.kernel})});
  }
  if (job.all_tasks.empty()) refuse_no_match(options, cases, catalog);
  if (job.against) keep_comparable(job);

  const Shard shard = options.shard.value_or(Shard{});
  for (size_t i = shard.index - 1; i < job.all_tasks.size(); i += shard.count) {
    job.tasks.push_back(job.all_tasks[i]);
  }
  job.options = std::move(options);
  return job;
}

const KernelInfo* find_kernel(const Pack& pack, const std::string& name, Types types) {
  for (const KernelInfo& info : pack.kernels()) {
    if (info.types == types && info.name == name) return &info;
  }
  return nullptr;
}

oracle::TrialSpec trial_spec(const Task& task, const Options& options) {
  oracle::TrialSpec spec{task.item.problem, task.item.alpha, task.item.beta, options.seed};
  spec.memory = task.on_host() ? oracle::Memory::host : oracle::Memory::gpu;
  return spec;
}

uint64_t stable_hash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace gemm::bench
