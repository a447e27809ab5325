// Finds problems that a kernel takes. It starts from the declared multiples and asks the kernel, so
// it works for any condition.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gemm/loader.hpp"

namespace gemm::subject {

class Limits {
 public:
  /// Why the kernel declines a problem; nothing if it takes it.
  using Ask = std::function<std::optional<std::string>(const Problem&)>;

  /// The search starts from the problems in `known`, which the kernel may take. It asks about each
  /// problem as posed() gives it.
  Limits(Types types, Ask ask, std::vector<Problem> known = {}, const Features& features = {},
         bool column_major = false);
  Limits(const PackContext& context, const KernelInfo& kernel, const Features& features,
         std::vector<Problem> known = {});

  /// A plain problem with the features, in terms of the kernel's own layout if it has one.
  Problem posed(Problem problem) const;

  Types types() const { return types_; }
  /// Those that were wanted, but with the nearest number of groups that the kernel takes, and its
  /// multiple of their rows.
  const Features& features() const { return features_; }
  bool takes(const Problem& problem) const { return takes_posed(posed(problem)); }
  bool takes_posed(const Problem& problem) const { return !ask_(problem); }
  bool takes_anything() { return !anchors().empty(); }
  /// Of the usual sizes and the known ones. The whole search takes seconds where it finds nothing.
  bool takes_any_usual_size() const;

  /// A dense row-major problem that it takes: `wanted`, or else one with the next sizes up that it
  /// allows, and in other transposes if need be. Sizes that differ are kept apart where it can.
  std::optional<Problem> nearest(const Problem& wanted);

 private:
  /// One problem that it takes for each of the transposes that it has.
  const std::vector<Problem>& anchors();
  enum class Effort { quick, thorough };
  /// Adds the numbers in the kernel's reasons to `named`.
  std::optional<Problem> search(Effort effort, std::set<int64_t>& named) const;
  void settle_groups();
  /// `from`, with one size as near to `wanted` as it allows.
  Problem approach(const Problem& from, int64_t Problem::* size, int64_t wanted) const;

  Types types_;
  Ask ask_;
  Features features_;
  bool column_major_;
  std::vector<Problem> known_;
  std::optional<std::vector<Problem>> anchors_;
};

}  // namespace gemm::subject
