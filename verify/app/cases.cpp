// Lists of problems, built from shapes, transposes and ways to lie in memory.
#include "app/cases.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <random>

#include "gemm/elements.hpp"

namespace gemm::verify {
namespace {

using oracle::Distribution;
using oracle::with_offset;

struct Shape {
  int64_t m, n, k, batch = 1;
};
using Shapes = std::initializer_list<Shape>;

enum Transposes { nn, nt, tn, tt };
constexpr std::initializer_list<Transposes> all_transposes = {nn, nt, tn, tt};

Problem dense(Types types, Shape s, Transposes t = nn) {
  return dense_problem(types, s.m, s.n, s.k, t == tn || t == tt, t == nt || t == tt, s.batch);
}

/// Sets each leading dimension from the length and element size of its rows, and strides to match.
template <class Rule>
Problem with_rows(Problem p, Rule rule) {
  const auto lay_out = [&](const Storage& s, int64_t& ld, int64_t& stride) {
    ld = rule(std::max<int64_t>(s.cols, 1), size_of(s.element));
    stride = p.batch > 1 ? s.rows * ld : 0;
  };
  lay_out(p.a(), p.lda, p.stride_a);
  lay_out(p.b(), p.ldb, p.stride_b);
  lay_out(p.c(), p.ldc, p.stride_c);
  return p;
}

Problem padded(const Problem& p, int64_t elements) {
  return with_rows(p, [&](int64_t length, int) { return length + elements; });
}

Problem pitched(const Problem& p, int bytes) {
  return with_rows(p, [&](int64_t length, int size) {
    return (length * size + bytes - 1) / bytes * bytes / size;
  });
}

Problem column_major(Problem p) {
  p.column_major = true;
  return padded(p, 0);
}

Case on(Distribution distribution, const Problem& p, float alpha = 1, float beta = 0) {
  return {p, alpha, beta, 0, distribution};
}

Case exact(const Problem& p, float alpha = 1, float beta = 0) {
  return on(Distribution::integers, p, alpha, beta);
}

/// The values that show most: FP16 sums round so coarsely that only exact ones reveal a lost term.
Case telling(const Problem& p, float alpha = 1, float beta = 0) {
  return p.types == Types::f16_acc16 ? exact(p, alpha, beta)
                                     : on(Distribution::normal, p, alpha, beta);
}

/// Calls `add` for each shape in each of the transposes, and for the nearest problem that the
/// kernel takes. It may decline a dense problem and take the same one with other rows, so that
/// stays too.
template <class Add>
void for_each(Limits& limits, Shapes shapes, std::initializer_list<Transposes> transposes,
              Add add) {
  std::vector<Problem> problems;
  for (const Shape& shape : shapes) {
    for (const Transposes t : transposes) {
      const Problem wanted = dense(limits.types(), shape, t);
      for (const Problem& p : {wanted, limits.nearest(wanted).value_or(wanted)}) {
        if (std::count(problems.begin(), problems.end(), p) == 0) problems.push_back(p);
      }
    }
  }
  for (const Problem& p : problems) add(p);
}

/// The matrices of each operand side by side in its rows, as attention heads lie.
Problem interleaved(const Problem& given) {
  Problem p = with_rows(given, [&](int64_t length, int) { return length * given.batch; });
  p.stride_a = p.a().cols;
  p.stride_b = p.b().cols;
  p.stride_c = p.c().cols;
  return p;
}

}  // namespace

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
  const int64_t lines = elements / side + 128;
  const bool is_c = operand == &Problem::c;
  const Shape shape = is_c                     ? Shape{lines, side, 16}
                      : operand == &Problem::a ? Shape{lines, 16, side}
                                               : Shape{16, lines, side};
  Cases cases;
  const auto add = [&](const Problem& p) {
    if ((p.*operand)().span() > elements) cases.push_back(exact(p));
  };
  if (is_c) {
    for_each(limits, {shape}, {limits.types() == Types::e4m3 ? nt : nn}, add);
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
    cases.insert(cases.end(), {on(Distribution::sparse, p), on(Distribution::nan_in_c, p, 1, 1)});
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

Cases epilogue_cases(Limits& limits, bool in_place) {
  Cases cases;
  for_each(limits, {{1, 2, 1}, {66, 46, 51}, {80, 48, 96}}, all_transposes, [&](const Problem& p) {
    cases.insert(cases.end(),
                 {exact(p, 2, -1), on(Distribution::normal, p), telling(column_major(p), 1, 1)});
  });
  const Shapes shapes = {{144, 272, 16}, {16, 32, 4112}, {34, 48, 21, 3}, {2064, 4112, 528}};
  for_each(limits, shapes, {nt}, [&](const Problem& p) {
    cases.insert(cases.end(), {telling(p), telling(padded(p, 8), -1, 2),
                               on(Distribution::normal, column_major(p), 0.75F, -1.25F)});
  });
  for_each(limits, {{48, 96, 32}}, {nn}, [&](const Problem& p) {
    // A small alpha keeps values where an activation bends.
    cases.insert(cases.end(),
                 {on(Distribution::normal, p, 0.25F), on(Distribution::nan_lines, p),
                  exact(p, 0, 0), exact(p, 0, 1), telling(with_offset(padded(p, 3), 1), 1, 1)});
    // One operand at a time lies differently.
    const Problem fused = limits.posed(p);
    for (const auto alignment : {&Problem::align_c, &Problem::align_d, &Problem::align_bias}) {
      cases.push_back(telling(fused, 1, 1));
      cases.back().problem.*alignment = with_offset(p, 1).align_c;
    }
    for (const auto ld : {&Problem::ldc, &Problem::ldd}) {
      cases.push_back(telling(fused, 1, 1));
      cases.back().problem.*ld += 16;
    }
    if (!in_place || facts_of(fused.epilogue).gated) return;
    for (const Case& item : {telling(p), telling(p, 2, -1),
                             telling(padded(column_major(p), 1), 1, 1), exact(p, 0, 2)}) {
      cases.emplace_back(item).in_place = true;
    }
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

Cases epilogue_probes(Limits& limits) {
  Cases cases;
  const Shapes shapes = {{208, 336, 448}, {16, 1040, 2064}, {144, 80, 528, 3}, {2320, 2576, 720}};
  for_each(limits, shapes, {nt}, [&](const Problem& p) {
    const float beta = cases.size() % 4 == 0 ? 1 : 0;
    cases.insert(cases.end(), {on(Distribution::normal, p, 0.125F, beta),
                               on(Distribution::normal, column_major(p), 0.125F, 1 - beta)});
  });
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
