#include "app/feature_checks.hpp"

#include <set>

#include "app/combinations.hpp"
#include "app/common_checks.hpp"

namespace gemm::verify {
namespace {

/// Goes through combinations of features. The first in which a feature occurs, or two meet, is
/// examined more closely than the rest.
class Combinations {
 public:
  explicit Combinations(Examiner& examiner)
      : examiner_(examiner),
        subject_(examiner.subject()),
        taken_(examiner.limits().nearest(dense_problem(subject_.info.types, 256, 256, 256))) {}

  void verify_those(FeatureCheck check) {
    for (const Features& features : combinations_of(subject_.info)) {
      if (check_of(features) == check) verify(features);
    }
  }

  void verify(const Features& wanted) {
    if (!use(wanted)) return;
    Limits& limits = examiner_.limits();
    const bool is_ours = !subject_.loaded;
    verify_cases(feature_cases(limits, is_ours, examiner_.options().seed + done_.size()));
    if (!adds_a_pair(limits.features())) return;
    verify_cases(single_variations(limits, is_ours));
    if (!subject_.is_auto() && !subject_.info.reference && limits.features().groups != 1)
      verify_configs(examiner_, feature_probes(limits, is_ours), 16, 48);
    reuse(examiner_);
    if (may_be_captured(subject_, examiner_.options())) graph(examiner_);
  }

  /// False if the kernel takes no such problem. One that takes few numbers of groups gets the same
  /// for several that are wanted, and those count once.
  bool use(const Features& wanted) {
    examiner_.use(wanted);
    const Limits& limits = examiner_.limits();
    return (limits.takes_any_usual_size() || (taken_ && limits.takes(*taken_))) &&
           done_.insert(limits.features()).second;
  }

 private:
  /// The dearest configuration is verified too, since it runs where the others have no room.
  void verify_cases(const Cases& cases) {
    examiner_.for_some(cases, [&](const Case& item) {
      const std::optional<Examiner::Run> run = examiner_.prepare(item);
      if (!run) return false;
      examiner_.verify(*run);
      const std::vector<std::string> offered = examiner_.configs(item.problem);
      if (offered.size() < 2) return true;
      if (const auto last = examiner_.prepare(item, offered.back())) examiner_.verify(*last);
      return true;
    });
  }

  bool adds_a_pair(const Features& f) {
    const size_t before = pairs_.size();
    if (check_of(f) == FeatureCheck::formats) {
      // They have many pairs, and each output or format of weights one way of its own.
      pairs_.insert({{-3, static_cast<int>(f.out)}, {-4, static_cast<int>(f.weights)}});
    } else {
      pairs_.merge(pairs_in(f));
    }
    return pairs_.size() > before;
  }

  Examiner& examiner_;
  const Subject& subject_;
  std::optional<Problem> taken_;  // with its usual features
  std::set<Features> done_;
  FeaturePairs pairs_;
};

}  // namespace

FeatureCheck check_of(const Features& features) {
  if (features.out != OutputType::own || features.weights != Weights::none)
    return FeatureCheck::formats;
  if (features.groups != 0) return FeatureCheck::groups;
  if (features.scales != Scales::none || features.fast_accum) return FeatureCheck::scales;
  return features.epilogue != Epilogue::none ? FeatureCheck::epilogues : FeatureCheck::none;
}

void epilogues(Examiner& examiner) { Combinations(examiner).verify_those(FeatureCheck::epilogues); }

void scales(Examiner& examiner) { Combinations(examiner).verify_those(FeatureCheck::scales); }

void formats(Examiner& examiner) { Combinations(examiner).verify_those(FeatureCheck::formats); }

void groups(Examiner& examiner) {
  const Declarations& declared = examiner.subject().info.declared;
  Combinations combinations(examiner);
  combinations.verify_those(FeatureCheck::groups);
  Features features = declared.usual_features();
  for (const Scales scales : declared.scales) {
    features.scales = scales;
    // The second is more than a warp can look at, and than some cases have rows.
    for (const int64_t count : {1, 67}) {
      features.groups = count;
      combinations.verify(features);
    }
    // More than a table of 256 or 512 holds, and fewer than torch._grouped_mm's limit of 1024.
    features.groups = 523;
    if (!examiner.subject().info.reference && combinations.use(features))
      examiner.verify_each(many_group_cases(examiner.limits()));
  }
}

}  // namespace gemm::verify
