// A run's packs and cases, settled from the options before CUDA is touched.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/options.hpp"
#include "gemm/loader.hpp"
#include "oracle/trial.hpp"
#include "suites/cases.hpp"
#include "support/kernel_set.hpp"

namespace gemm::bench {

/// A case, with the kernel that it names.
struct Task {
  suites::Case item;
  std::string name;
  const support::PackedKernel* kernel = nullptr;  // in Job::kernels

  const KernelInfo& info() const { return kernel->info; }
  bool on_host() const { return kernel->on_host(); }
  /// "<types>/<kernel>/<transposes>"
  std::string group() const { return name.substr(0, name.size() - shape_of(item).size() - 1); }
};

struct Job {
  Options options;
  support::KernelSet kernels;  // of libgemm.so and of --load
  std::optional<Pack> against;
  std::vector<Task> all_tasks;  // of every shard
  std::vector<Task> tasks;      // of this one
};

/// Throws, with a message for the user, if a pack or a suite is unusable or nothing matches.
Job make_job(Options options);

const KernelInfo* find_kernel(const Pack& pack, const std::string& name, Types types);
oracle::TrialSpec trial_spec(const Task& task, const Options& options);

/// FNV-1a: the same on every machine, unlike std::hash.
uint64_t stable_hash(std::string_view bytes);

}  // namespace gemm::bench
