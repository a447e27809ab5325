// A run's packs and cases, settled from the options before CUDA is touched.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/loader.hpp"
#include "job/options.hpp"
#include "job/pairing.hpp"
#include "oracle/trial.hpp"
#include "subject/kernel_set.hpp"
#include "suites/cases.hpp"

namespace gemm::bench {

/// A case, with the kernel that it names.
struct Task {
  suites::Case item;
  std::string name;
  const subject::PackedKernel* kernel = nullptr;        // null if only the other build has it
  const subject::PackedKernel* other_kernel = nullptr;  // with which it alternates, if any

  const subject::PackedKernel& any_kernel() const {
    return kernel != nullptr ? *kernel : *other_kernel;
  }
  const KernelInfo& info() const { return any_kernel().info; }
  bool on_host() const { return any_kernel().on_host(); }
  /// "<types>/<kernel>/<transposes>", and the keys of its features, without the number of groups
  std::string group() const {
    const std::string prefix = name.substr(0, name.size() - shape_of(item).size() - 1);
    const Problem& p = item.problem;
    return prefix + (p.has_d() ? "/epilogue:" + std::string(to_string(p.epilogue)) : "") +
           (p.scales != Scales::none ? "/scales:" + std::string(to_string(p.scales)) : "") +
           (p.fast_accum ? "/accum:fast" : "") + (p.groups != 0 ? "/groups" : "");
  }
};

struct Job {
  Options options;
  subject::KernelSet kernels;  // of libgemm.so and of --load
  std::optional<Pairing> pairing;
  std::vector<Task> all_tasks;  // of every shard
  std::vector<Task> tasks;      // of this one
};

/// Throws, with a message for the user, if a pack or a suite is unusable or nothing matches.
Job make_job(Options options);

/// The ladder's host reference is there for machines without a GPU. In a GPU's baseline it would
/// only gate the host's CPU.
bool is_stand_in(const Task& task, const Options& options);

oracle::TrialSpec trial_spec(const Task& task, const Options& options);

/// FNV-1a: the same on every machine, unlike std::hash.
uint64_t stable_hash(std::string_view bytes);

}  // namespace gemm::bench
