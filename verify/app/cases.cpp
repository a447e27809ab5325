// The cases that every kernel gets, in its usual features.
#include "app/cases.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <random>

#include "app/case_builders.hpp"
#include "gemm/elements.hpp"
#include "oracle/bound.hpp"

namespace gemm::verify {
namespace {

/// The matrices of each operand side by side in its rows, as attention heads lie.
Problem interleaved(const Problem& given) {
  Problem p = with_rows(given, [&](int64_t length, int) { return length * given.batch; });
  p.stride_a = p.a().cols;
  p.stride_b = p.b().cols;
  p.stride_c = p.c().cols;
  return p;
}

}  // namespace

bool is_defined(const Case& item) {
  const Problem& p = item.problem;
  if (!is_valid(p)) return false;
  const auto values = item.distribution;
  if (values == Distribution::full_range) return oracle::takes_full_range(p);
  if (values == Distribution::non_finite || values == Distribution::wide_range ||
      values == Distribution::subnormal || values == Distribution::huge) {
    return !p.has_d() && p.out == OutputType::own && p.weights == Weights::none;
  }
  return true;
}

bool reaches_kernel(const Case& item) { return item.alpha != 0 && item.problem.flops() > 0; }

Cases as_taken(const Declarations& declared, const Limits& limits, const Cases& cases) {
  Cases taken;
  for (Case item : cases) {
    if (features_of(item.problem) == Features{}) item.problem = limits.posed(item.problem);
    if (!is_defined(item)) continue;
    if (reaches_kernel(item) && !declared.takes(item.alpha, item.beta)) {
      item.alpha = 1;
      item.beta = declared.plain_beta();
    }
    if (!allows_scalars(item.problem, item.alpha, item.beta)) {
      item.alpha = 1;
      item.beta = declared.scalars == Scalars::any && item.beta != 0 ? 1 : declared.plain_beta();
    }
    if (std::count(taken.begin(), taken.end(), item) == 0) taken.push_back(item);
  }
  return taken;
}

Cases as_operations(const Cases& cases) {
  Cases sizes;
  for (const Case& item : cases) {
    const Problem& p = item.problem;
    if (p.flops() > 0) sizes.push_back({dense(p.types, {p.m, p.n, p.k})});
  }
  return sizes;
}

Cases edge_cases(Limits& limits) {
  const Shapes shapes = {{1, 1, 1},      {3, 3, 3},       {9, 9, 9},       {65, 65, 65},
                         {127, 129, 65}, {1, 257, 33},    {257, 1, 33},    {64, 64, 1},
                         {16, 16, 16},   {144, 272, 80},  {128, 128, 128}, {256, 512, 384},
                         {1, 1024, 512}, {16, 1024, 512}, {1024, 8, 512},  {33, 17, 4099}};
  Cases cases;
  for_each(limits, shapes, all_transposes, [&](const Problem& p) {
    cases.push_back(exact(p));
    if (!p.trans_a) cases.push_back(on(Distribution::normal, p));
  });
  // A padded copy that is kept for the next problem must not keep the longer one's tail.
  for_each(limits, {{80, 48, 128}, {80, 48, 113}}, {nn},
           [&](const Problem& p) { cases.push_back(exact(p)); });
  return cases;
}

Cases layout_cases(Limits& limits) {
  Cases cases;
  for_each(limits, {{256, 128, 64}, {512, 256, 128}}, {nn, nt}, [&](const Problem& p) {
    cases.insert(cases.end(), {telling(padded(p, 8)), telling(with_offset(padded(p, 8), 1)),
                               telling(padded(p, 64), 1, 1), telling(column_major(p))});
  });
  for_each(limits, {{80, 48, 96}}, all_transposes, [&](const Problem& p) {
    cases.insert(cases.end(), {telling(padded(p, 1), 1, 1), telling(with_offset(p, 2), 1, 1),
                               telling(with_offset(p, 16)), telling(padded(column_major(p), 16))});
    // One operand at a time spoils the alignment.
    for (const auto alignment : {&Problem::align_a, &Problem::align_b, &Problem::align_c}) {
      cases.push_back(telling(p));
      cases.back().problem.*alignment = with_offset(p, 1).*alignment;
    }
  });
  // Aligned rows that end within a vector.
  for_each(limits, {{67, 45, 51}}, all_transposes, [&](const Problem& p) {
    cases.insert(cases.end(), {telling(pitched(p, 512)), telling(pitched(p, 16), 1, 1),
                               telling(with_offset(column_major(p), 1))});
  });
  return cases;
}

Cases scalar_cases(Limits& limits) {
  Cases cases;
  for_each(limits, {{65, 65, 65}, {48, 80, 32}, {256, 256, 128}}, {nn, nt}, [&](const Problem& p) {
    cases.insert(cases.end(),
                 {exact(p, 2, 0), exact(p, 1, 1), exact(p, -1, 2), exact(p, 0, 0), exact(p, 0, 1),
                  exact(padded(p, 16), 0, -2), on(Distribution::normal, p, 0.75F, -1.25F)});
    // No 16-bit type holds these, and no tolerance may take them for 0. An FP16 output would be 0.
    if (p.c().element != Element::f16)
      cases.push_back(on(Distribution::normal, p, 1.1e-9F, -2.3e-9F));
  });
  for_each(limits, {{33, 17, 0}, {0, 17, 9}, {33, 0, 9}}, {nn}, [&](const Problem& p) {
    cases.insert(cases.end(), {exact(p, 1, 0), exact(padded(column_major(p), 3), 1, 2)});
  });
  return cases;
}

Cases accuracy_cases(Limits& limits) {
  Cases cases;
  for_each(limits, {{128, 128, 8192}}, {nn, nt},
           [&](const Problem& p) { cases.push_back(on(Distribution::normal, p)); });
  for_each(limits, {{8, 16, 8192}}, {nt}, [&](const Problem& p) {
    if (oracle::could_hide_floating_sums(p)) cases.push_back(on(Distribution::positive, p));
  });
  for_each(limits, {{64, 64, 256}, {256, 256, 256}, {256, 256, 16384}}, {nn, nt},
           [&](const Problem& p) {
             cases.push_back(on(Distribution::normal, p));
             // A long FP16 sum of positive terms stalls, rightly, once they fall below its last
             // bit.
             if (p.types != Types::f16_acc16 || p.k <= 256)
               cases.push_back(on(Distribution::positive, p));
             if (p.k < 16384) cases.push_back(on(Distribution::near_identity, p));
           });
  return cases;
}

Cases batch_cases(Limits& limits) {
  Cases cases;
  for_each(limits, {{33, 17, 21, 3}, {48, 80, 32, 5}}, all_transposes, [&](const Problem& p) {
    Problem shared_a = p;
    shared_a.stride_a = 0;
    Problem shared_b = column_major(p);
    shared_b.stride_b = 0;
    Problem gaps = padded(p, 16);
    for (int64_t* stride : {&gaps.stride_a, &gaps.stride_b, &gaps.stride_c}) *stride += 1;
    cases.insert(cases.end(), {telling(p), telling(shared_a, 2, -1), telling(shared_b),
                               telling(gaps, 1, 1), telling(interleaved(p))});
  });
  // Several waves, a deep K, and more matrices than a grid's y or z can count.
  const Shapes many = {{256, 256, 64, 96}, {1, 128, 2048, 8}, {16, 16, 16, 66000}};
  for_each(limits, many, {nn, nt}, [&](const Problem& p) { cases.push_back(telling(p)); });
  return cases;
}

Cases large_cases(Limits& limits) {
  Cases cases;
  // The last two have more rows or columns of small tiles than a grid's y can count.
  const Shapes shapes = {{4096, 4096, 512}, {2049, 4095, 509}, {16, 8192, 4096}, {8192, 16, 4096},
                         {256, 256, 32768}, {2100000, 16, 16}, {16, 2100000, 16}};
  for_each(limits, shapes, {nn, nt}, [&](const Problem& p) { cases.push_back(telling(p)); });
  for_each(limits, {{2064, 4112, 528}}, all_transposes,
           [&](const Problem& p) { cases.push_back(telling(p, -1, 2)); });
  return cases;
}

Cases huge_cases(Limits& limits, Storage (Problem::*operand)() const, int64_t elements) {
  constexpr int64_t side = 32768;
  const int64_t matrices =
      operand == &Problem::b ? std::max<int64_t>(1, limits.features().groups) : 1;
  const int64_t lines = elements / side / std::max<int64_t>(1, matrices - 1) + 128;
  const bool is_c = operand == &Problem::c;
  const Shape shape = is_c                     ? Shape{lines, side, 16}
                      : operand == &Problem::a ? Shape{lines, 16, side}
                                               : Shape{16, lines, side};
  Cases cases;
  const auto add = [&](const Problem& p) {
    const Storage s = (limits.posed(p).*operand)();
    if (s.span() * codes_in(s.element) > elements) cases.push_back(exact(p));
  };
  if (is_c) {
    for_each(limits, {shape}, {is_quantized(limits.types()) ? nt : nn}, add);
  } else {
    for_each(limits, {shape}, {nn, operand == &Problem::a ? tn : nt}, add);
  }
  return cases;
}

Cases extreme_cases(Limits& limits) {
  const Types types = limits.types();
  Cases cases;
  for_each(limits, {{67, 45, 51}, {136, 144, 176}}, all_transposes,
           [&](const Problem& p) { cases.push_back(on(Distribution::nan_lines, p)); });
  // Edge tiles and whole ones: a kernel often treats C, or skips zeros, in only one of the two.
  for_each(limits, {{67, 45, 51}, {256, 256, 512}}, {nn, nt}, [&](const Problem& p) {
    cases.insert(cases.end(), {on(Distribution::sparse, p), on(Distribution::nan_in_c, p, 1, 1),
                               on(Distribution::full_range, p)});
  });
  if (!facts_of(input_element(types)).has_infinity) return cases;
  for_each(limits, {{67, 45, 51}, {256, 256, 512}, {2048, 2048, 1024}}, {nn},
           [&](const Problem& p) {
             cases.push_back(on(Distribution::non_finite, p));
             if (types != Types::f32 && types != Types::f32_split) return;
             cases.insert(cases.end(), {on(Distribution::wide_range, p),
                                        on(Distribution::subnormal, p), on(Distribution::huge, p)});
           });
  return cases;
}

Cases reuse_cases(Limits& limits) {
  Cases cases;
  for_each(limits, {{96, 64, 32}, {1024, 512, 256}}, {nn, nt},
           [&](const Problem& p) { cases.push_back(telling(p)); });
  return cases;
}

Cases random_cases(Limits& limits, uint64_t seed) {
  constexpr int count = 48;
  constexpr double largest_size = 1500;
  std::mt19937_64 random(seed);
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  Cases cases;
  for (int i = 0; i < count; ++i) {
    const int64_t step = pick({1, 1, 8, 16, 128});
    const auto size = [&] {
      const double exponent = static_cast<double>(random() % 1024) / 1024;
      return (static_cast<int64_t>(std::pow(largest_size, exponent)) + step - 1) / step * step;
    };
    const Shape shape = {size(), size(), size()};
    Problem p = dense(limits.types(), shape, Transposes(pick({nn, nn, nt, nt, tn, tt})));
    p = limits.nearest(p).value_or(p);
    if (pick({0, 0, 0, 1}) != 0) p = column_major(p);
    p = padded(p, pick({0, 0, 0, 0, 3, 16}));
    p = with_offset(p, pick({0, 0, 0, 0, 1, 4}));
    const auto alpha = static_cast<float>(pick({1, 1, -1, 2}));
    cases.push_back(telling(p, alpha, static_cast<float>(pick({0, 0, 1, -2}))));
  }
  return cases;
}

Cases config_probes(Limits& limits) {
  Cases cases;
  for_each(limits, {{272, 304, 208}}, all_transposes, [&](const Problem& p) {
    cases.push_back(telling(p, 2, p.trans_a == p.trans_b ? 0 : -1));
  });
  const Shapes shapes = {{528, 784, 4112},  {3, 3, 3},        {16, 16, 16},    {80, 48, 272},
                         {7, 48, 272},      {128, 128, 256},  {261, 131, 77},  {512, 512, 256},
                         {2320, 2576, 336}, {144, 272, 4112}, {7, 1040, 1040}, {1040, 48, 1040},
                         {144, 80, 528, 3}};
  for_each(limits, shapes, {nn, nt},
           [&](const Problem& p) { cases.push_back(telling(p, 1, p.trans_b ? 1 : 0)); });
  // A beta of 1 may go another way than the rest. A single step leaves the reading of C no time.
  const auto with_both_betas = [&](const Problem& p) {
    cases.insert(cases.end(), {telling(p, 1, 1), telling(p, 1, -1)});
  };
  for_each(limits, {{2576, 2720, 16}}, {tt}, with_both_betas);
  for_each(limits, {{2320, 2576, 336}, {144, 272, 4112}}, {tn}, with_both_betas);
  // With the betas the other way round, and aligned rows of C that end inside a tile.
  for_each(limits, {{200, 328, 448}, {3000, 2200, 80}}, {nn, nt},
           [&](const Problem& p) { cases.push_back(telling(p, 1, p.trans_b ? 0 : 1)); });
  return cases;
}

Cases race_cases(Limits& limits) {
  Cases cases;
  const Shapes shapes = {{1024, 1024, 256}, {64, 64, 64},     {256, 256, 128},  {2320, 2576, 336},
                         {256, 256, 8192},  {16, 4096, 4096}, {1031, 1033, 517}};
  for_each(limits, shapes, {nn, nt},
           [&](const Problem& p) { cases.push_back(on(Distribution::normal, p)); });
  return cases;
}

}  // namespace gemm::verify
