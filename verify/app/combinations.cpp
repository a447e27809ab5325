#include "app/combinations.hpp"

#include <algorithm>

namespace gemm::verify {
namespace {

/// Each of `all` with each of the values.
template <class Field, class Values>
void multiply(std::vector<Features>& all, Field Features::* field, const Values& values) {
  std::vector<Features> product;
  for (Features features : all) {
    for (const auto value : values) {
      features.*field = value;
      product.push_back(features);
    }
  }
  all = product;
}

template <class T>
std::vector<T> without_and_with(Takes takes, T value) {
  if (takes == Takes::also) return {T{}, value};
  return {takes == Takes::only ? value : T{}};
}

}  // namespace

std::vector<Features> every_combination(const KernelInfo& kernel) {
  const Declarations& declared = kernel.declared;
  std::vector<Features> all(1), valid;
  multiply(all, &Features::weights, declared.weights);
  multiply(all, &Features::weight_group, declared.weight_groups);
  multiply(all, &Features::out, declared.outputs);
  multiply(all, &Features::epilogue, declared.epilogues);
  multiply(all, &Features::scales, declared.scales);
  multiply(all, &Features::fast_accum, without_and_with(declared.fast_accum, true));
  multiply(all, &Features::groups, without_and_with(declared.groups, int64_t{5}));
  std::set<Features> seen;
  for (const Features& features : all) {
    const Problem p = with_features(dense_problem(kernel.types, 2, 2, 2, false, true), features);
    if (is_valid(p) && seen.insert(features_of(p)).second) valid.push_back(features_of(p));
  }
  return valid;
}

FeaturePairs pairs_in(const Features& f) {
  const bool has_bias = facts_of(f.epilogue).has_bias;
  const Epilogue kind = has_bias ? std::min(f.epilogue, Epilogue::bias_relu) : f.epilogue;
  const std::array<int64_t, 6> values = {
      static_cast<int>(kind),  static_cast<int>(f.scales), f.fast_accum, f.groups,
      static_cast<int>(f.out), static_cast<int>(f.weights)};
  FeaturePairs pairs = {{-1, static_cast<int>(f.epilogue)},
                        {-2, f.weight_group, static_cast<int>(f.weights)}};
  for (int i = 0; i < static_cast<int>(values.size()); ++i) {
    for (int j = 0; j < i; ++j) pairs.insert({i, values.at(i), j, values.at(j)});
  }
  return pairs;
}

std::vector<Features> combinations_of(const KernelInfo& kernel) {
  const Features usual = kernel.declared.usual_features();
  std::vector<Features> chosen;
  std::vector<std::pair<Features, FeaturePairs>> others;  // with the pairs that each would add
  for (const Features& f : every_combination(kernel)) {
    const bool is_usual = (f.out == usual.out || f.out == OutputType::own) &&
                          f.weights == usual.weights && f.weight_group == usual.weight_group;
    if (is_usual) chosen.push_back(f);
    if (!is_usual) others.emplace_back(f, pairs_in(f));
  }
  const auto adds_fewer = [](const auto& left, const auto& right) {
    return left.second.size() < right.second.size();
  };
  for (size_t counted = 0; !others.empty();) {
    for (; counted < chosen.size(); ++counted) {
      for (const auto& pair : pairs_in(chosen[counted])) {
        for (auto& other : others) other.second.erase(pair);
      }
    }
    const auto best = std::max_element(others.begin(), others.end(), adds_fewer);
    if (best->second.empty()) break;
    chosen.push_back(best->first);
  }
  return chosen;
}

}  // namespace gemm::verify
