// What is known of a kernel without a problem or a GPU.
#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "gemm/problem.hpp"

namespace gemm {

/// A range of compute capabilities (90 for 9.0). An empty range means the host's CPU and memory.
struct Architectures {
  int min = 0, max = 0;

  static constexpr Architectures host() { return {0, 0}; }
  static constexpr Architectures any_gpu() { return {1, 9999}; }
  static constexpr Architectures ampere_or_later() { return {80, 9999}; }
  static constexpr Architectures hopper() { return {90, 90}; }
  constexpr bool is_host() const { return max == 0; }
};

/// The alpha and beta that a kernel computes with.
enum class Scalars : int {
  any,
  none,         // C = A B
  accumulates,  // C += A B
};

/// Which products a kernel takes, of those with and those without some feature.
enum class Takes : int { never, also, only };

/// Where a kernel departs from BLAS. It is verified and timed within what it declares.
struct Declarations {
  bool reads_c = false;  // even at beta = 0, so C must then hold finite values
  Scalars scalars = Scalars::any;
  /// Its own matrices are column-major: its B is the A of the row-major problem that it is offered.
  bool column_major = false;
  bool prepares = false;  // its plans have a `set_up`
  /// Among "nn", "nt", "tn" and "tt", in its own layout. Empty if only its offers tell.
  std::vector<std::string> transposes = {};
  bool returns = false;  // it may leave the product in memory of its own; its plans have `collect`
  /// It is offered no problem with another.
  std::vector<Epilogue> epilogues = {Epilogue::none};
  std::vector<Scales> scales = {Scales::none};
  Takes fast_accum = Takes::never;
  Takes groups = Takes::never;
  int group_multiple = 1;  // of every group's rows
  /// Parts of a split K, or dequantized inputs, are rounded to 16 bits. It has a bound of its own.
  bool rounds_partial_sums = false;
  bool one_stream = false;  // two calls must not run at once
  /// It may read its B, that one's scales and the bias before the previous kernel has ended.
  bool constant_weights = false;
  std::vector<OutputType> outputs = {OutputType::own};
  std::vector<Weights> weights = {Weights::none};
  std::vector<int64_t> weight_groups = {usual_weight_group};  // the first is its usual one
  std::vector<int64_t> multiples = {1, 1, 1};                 // of M, N and K
  bool packs_weights = false;  // it also takes problems that are Problem::packed

  bool takes(Scales kind) const { return std::count(scales.begin(), scales.end(), kind) > 0; }
  bool takes(Epilogue epilogue) const {
    return std::count(epilogues.begin(), epilogues.end(), epilogue) > 0;
  }
  /// Those with which it runs where none are asked for.
  Features usual_features() const {
    constexpr int64_t usual_groups = 8;
    const auto least = [](const auto& list) {
      return list.empty() ? std::decay_t<decltype(list[0])>{}
                          : *std::min_element(list.begin(), list.end());
    };
    Features usual{least(epilogues),
                   least(scales),
                   fast_accum == Takes::only,
                   groups == Takes::only ? usual_groups : 0,
                   1,
                   least(outputs),
                   least(weights)};
    if (has_weight_group(usual.weights) && !weight_groups.empty())
      usual.weight_group = weight_groups.front();
    return usual;
  }
  bool takes(float alpha, float beta) const {
    return scalars == Scalars::any || (alpha == 1 && beta == plain_beta());
  }
  /// The beta with which it runs where none is asked for.
  float plain_beta() const { return scalars == Scalars::accumulates ? 1 : 0; }
};

struct KernelInfo {
  std::string name;  // of the characters [A-Za-z0-9_]
  Types types = Types::f32;
  Architectures architectures = Architectures::any_gpu();
  int rung = 0;                 // place in its type's ladder, from 1; 0 for none
  bool dispatchable = false;    // `auto` may choose it, so its costs are real estimates
  bool batched = false;         // takes strided batches
  bool reference = false;       // a peer or a reference: cublas, cpu_reference
  bool default_stream = false;  // launches on the legacy default stream, whichever it is given
  Declarations declared = {};
};

}  // namespace gemm
