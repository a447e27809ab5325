// Which kernel each of a run's kernels alternates with: --against and --pair.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "job/options.hpp"
#include "subject/kernel_set.hpp"

namespace gemm::bench {

class Pairing {
 public:
  /// Throws, with a message for the user, for a pack that does not load or an unknown name.
  Pairing(const Options& options, const subject::KernelSet& ours);

  /// Whether the run takes this kernel of ours: without --against or --pair, any.
  bool includes(const subject::PackedKernel& ours) const;
  /// The kernel that a case of this name and types alternates with; null if there is none.
  const subject::PackedKernel* other_kernel(Types types, const std::string& name) const;
  /// The other build's kernels that go by their own names. Their cases are the run's too, so that
  /// one which this build has lost is noticed.
  std::vector<KernelInfo> other_build() const;
  bool other_build_is_loaded() const { return other_build_is_loaded_; }
  /// Whether the other build runs in a process of its own, as a Python file does.
  bool is_apart() const { return is_apart_; }

 private:
  void load_other_build(const std::string& path, const subject::KernelSet& ours);

  subject::KernelSet other_kernels_;
  std::map<std::string, std::string> names_;         // from ours to theirs
  std::optional<std::set<const gemm_pack*>> packs_;  // ours, of which --against is another build
  bool other_build_is_loaded_ = true;                // and not one of libgemm.so
  bool is_apart_ = false;
};

}  // namespace gemm::bench
