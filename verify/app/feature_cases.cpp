// Generates the cases for epilogues, scales, groups and formats. A case is a size and one variation
// from each of a few lists, and the same lists serve every combination of features.
#include <functional>
#include <random>

#include "app/case_builders.hpp"

namespace gemm::verify {
namespace {

using Variation = std::function<void(Case&)>;
using Variations = std::vector<Variation>;

Variation values(Distribution distribution, float alpha = 1, float beta = 0) {
  return [=](Case& c) {
    c.distribution = distribution;
    c.alpha = alpha;
    c.beta = beta;
  };
}

Variation routed(Routing routing) {
  return [=](Case& c) { c.routing = c.problem.groups != 0 ? routing : c.routing; };
}

class Generator {
 public:
  Generator(Limits& limits, bool is_ours) : limits_(limits), is_ours_(is_ours) {}

  /// Adds it as it is wanted, and as the kernel takes it: at the nearest size, and without the
  /// variations that it would then decline.
  void add(const Shape& shape, Transposes transposes, const Variations& variations) {
    const Problem wanted = dense(limits_.types(), shape, transposes);
    Case& as_wanted = cases.emplace_back(telling(limits_.posed(wanted)));
    for (const Variation& vary : variations) vary(as_wanted);
    const std::optional<Problem> nearest = limits_.nearest(wanted);
    if (!nearest) return;
    Case taken = telling(limits_.posed(*nearest));
    for (const Variation& vary : variations) {
      Case varied = taken;
      vary(varied);
      if (is_defined(varied) && limits_.takes_posed(varied.problem)) taken = varied;
    }
    cases.push_back(taken);
  }

  /// The operands of the features follow those of the plain product.
  Variation laid_out(Problem (*rule)(const Problem&)) const {
    return [rule, &limits = limits_](Case& c) {
      c.problem = limits.posed(rule(with_features(c.problem, {})));
    };
  }

  Variations layouts() const {
    return {laid_out([](const Problem& p) { return p; }),
            laid_out([](const Problem& p) { return padded(p, 16); }),
            laid_out([](const Problem& p) { return column_major(p); }),
            laid_out([](const Problem& p) { return with_offset(padded(p, 3), 1); })};
  }

  /// Positive values show sums in too few bits, where that is not their type's own way.
  Variation long_sums() const {
    return values(is_quantized(limits_.types()) ? Distribution::positive : Distribution::integers);
  }

  Variations contents() const {
    // A small alpha keeps values where an activation bends.
    return {values(Distribution::integers, 2, -1),
            values(Distribution::integers, 1, 1),
            values(Distribution::normal, 0.75F, -1.25F),
            values(Distribution::normal, 0.25F),
            values(Distribution::nan_lines),
            long_sums()};
  }

  Variations routings() const {
    return {routed(Routing::uneven), routed(Routing::gaps), routed(Routing::single),
            routed(Routing::skewed), routed(is_ours_ ? Routing::broken : Routing::gaps)};
  }

  /// Each changes one operand alone, and would spoil a mixture for most kernels.
  Variations oddities() const {
    const Problem p = limits_.posed(dense(limits_.types(), {2, 2, 2}));
    Variations all = {values(Distribution::integers, 0, 0), values(Distribution::integers, 0, 2)};
    if (p.scale_b().lines > 0) all.emplace_back(spread_scales);
    if (!p.has_d()) return all;
    for (const auto alignment : {&Problem::align_c, &Problem::align_d, &Problem::align_bias}) {
      if (alignment == &Problem::align_bias && !facts_of(p.epilogue).has_bias) continue;
      all.emplace_back([=](Case& c) {
        c.problem.*alignment = with_offset(p, 1).align_c;
        c.beta = 1;
      });
    }
    for (const auto ld : {&Problem::ldc, &Problem::ldd})
      all.emplace_back([=](Case& c) {
        c.problem.*ld += 16;
        c.beta = 1;
      });
    return all;
  }

  Cases cases;

 private:
  /// With gaps, and the other way round from the usual.
  static void spread_scales(Case& item) {
    Problem& p = item.problem;
    const ScaleGrid a = p.scale_a(), b = p.scale_b();
    if (a.lines > 0) p.scale_a_steps = {a.depth + 1, 1, a.lines * (a.depth + 1) + 1};
    p.scale_b_steps = {2, 2 * b.lines + 1, b.depth * (2 * b.lines + 1)};
  }

  Limits& limits_;
  bool is_ours_;
};

}  // namespace

Cases feature_cases(Limits& limits, bool is_ours, uint64_t seed) {
  constexpr int64_t tile = 256;
  const int64_t groups = std::max<int64_t>(1, limits.features().groups);
  Generator made(limits, is_ours);
  // Every group fills a tile; has a row more; has one fewer.
  const Shapes at_tiles = {{groups * tile, tile, tile / 2},
                           {groups * (tile + 1), tile / 2 + 16, tile + 16},
                           {groups * (tile - 1), 48, tile / 2 - 16}};
  for (const Shape& shape : at_tiles) {
    made.add(shape, nt, {routed(Routing::even)});
    made.add(shape, nt, {routed(Routing::even), values(Distribution::full_range)});
  }
  made.add({8, 16, 4112}, nt, {made.long_sums()});
  // Odd sizes; just past a block of scales; fewer rows than groups; a deep K; a batch.
  const Shapes others = {{1, 2, 1},    {66, 46, 51},   {131, 258, 385},  {80, 48, 96},
                         {3, 48, 144}, {16, 32, 4112}, {48, 32, 144, 3}, {604, 272, 144}};
  std::mt19937_64 random(seed);
  const auto any = [&](const Variations& list) { return list[random() % list.size()]; };
  for (const Shape& shape : others) {
    made.add(shape, nt, {});
    for (const Transposes t : {nn, nt, random() % 2 == 0 ? tn : tt})
      made.add(shape, t, {any(made.layouts()), any(made.contents()), any(made.routings())});
  }
  return made.cases;
}

Cases single_variations(Limits& limits, bool is_ours) {
  constexpr Shape aligned{144, 80, 144};
  Generator made(limits, is_ours);
  for (const Transposes t : all_transposes) made.add(aligned, t, {});
  for (const auto& list : {made.layouts(), made.contents(), made.routings(), made.oddities()}) {
    for (const Variation& variation : list) made.add(aligned, nt, {variation});
  }
  for (const Variation& layout : made.layouts()) made.add({2064, 4112, 528}, nt, {layout});
  const Epilogue epilogue = limits.features().epilogue;
  if (!is_ours || epilogue == Epilogue::none || facts_of(epilogue).gated) return made.cases;
  for (const Variation& layout : made.layouts()) {
    for (const auto& [alpha, beta] : {std::pair(1.0F, 0.0F), {2, -1}, {0, 2}}) {
      made.add({48, 96, 32}, nn, {layout, values(Distribution::integers, alpha, beta), [](Case& c) {
                                    c.in_place = true;
                                  }});
    }
  }
  return made.cases;
}

Cases feature_probes(Limits& limits, bool is_ours) {
  Generator made(limits, is_ours);
  const Variation other_layout = made.laid_out([](const Problem& p) { return column_major(p); });
  // The last two have more tiles than blocks, with few steps and with many.
  const Shapes shapes = {{208, 400, 656}, {20, 1040, 2064}, {144, 80, 528, 3},
                         {261, 134, 400}, {9000, 1296, 80}, {2320, 2576, 1168}};
  float beta = 0;
  for (const Shape& shape : shapes) {
    made.add(shape, nt, {values(Distribution::normal, 0.125F, beta), routed(Routing::skewed)});
    beta = 1 - beta;
    made.add(shape, shape.k == 400 ? nn : nt,
             {limits.features().groups == 0 ? other_layout : made.routings().back(),
              values(Distribution::normal, 0.125F, shape.k > 1000 ? -beta : beta)});
  }
  return made.cases;
}

Cases many_group_cases(Limits& limits) {
  Generator made(limits, false);
  const Shape shape{1100 * limits.features().group_multiple, 16, 32};
  for (const Transposes t : {nn, nt}) {
    made.add(shape, t, {});
    made.add(shape, t, {routed(Routing::gaps), values(Distribution::integers)});
  }
  return made.cases;
}

}  // namespace gemm::verify
