#include "suites/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "suites/shape.hpp"
#include "suites/shapes_flag.hpp"
#include "suites/source.hpp"
#include "suites/text.hpp"
#include "suites/types.hpp"

namespace gemm::suites {
namespace {

constexpr Transposes nn{false, false}, nt{false, true};
// A host kernel would take minutes at the ladder's own sizes.
constexpr std::string_view host_ladder_shape = "128x128x128";

template <class T, class U>
bool contains(const std::vector<T>& values, const U& value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

struct Entry {
  KernelInfo info;
  bool loaded;
};

/// Rungs in their order, then other kernels, then the references.
std::vector<Entry> in_display_order(const Catalog& catalog) {
  std::vector<Entry> entries;
  entries.reserve(catalog.builtin.size() + catalog.loaded.size());
  for (const KernelInfo& info : catalog.builtin) entries.push_back({info, false});
  for (const KernelInfo& info : catalog.loaded) entries.push_back({info, true});
  const auto rank = [](const Entry& e) {
    return std::tuple(e.loaded, e.info.reference, e.info.rung == 0, e.info.rung, e.info.name);
  };
  std::sort(entries.begin(), entries.end(),
            [&](const Entry& l, const Entry& r) { return rank(l) < rank(r); });
  return entries;
}

void require_known(const std::vector<std::string>& kernels, const std::vector<Entry>& entries) {
  std::vector<std::string> known = {"all", "loaded"};
  for (const Entry& entry : entries) known.push_back(entry.info.name);
  for (const std::string& name : kernels) {
    if (contains(known, name)) continue;
    const std::string close = nearest(name, known);
    throw std::invalid_argument(fmt::format("there is no kernel {}; {}", quote(name),
                                            close.empty()
                                                ? "`gemm_bench --benchmark_list_tests` shows them"
                                                : "the nearest names are " + close));
  }
}

bool declares(const KernelInfo& kernel, Transposes transposes) {
  const std::vector<std::string>& names = kernel.declared.transposes;
  const std::string name{transposes.a ? 't' : 'n', transposes.b ? 't' : 'n'};
  return names.empty() || contains(names, name);
}

/// What the shape leaves open follows the kernel's declarations.
Case case_of(const KernelInfo& kernel, Shape shape, Transposes transposes) {
  const Declarations& declared = kernel.declared;
  const bool layout_is_open = !shape.column_major && !shape.lda && !shape.ldb && !shape.ldc;
  if (layout_is_open) shape.column_major = declared.column_major && declares(kernel, transposes);
  // A usual feature that does not go with the shape stays out, for the kernel to decline.
  const auto fill_in = [&](auto field, auto usual) {
    if (shape.*field || usual == decltype(usual){}) return;
    Shape filled = shape;
    filled.*field = usual;
    if (filled.batch == 1 && !shape.groups) filled.stride_b.reset();  // It meant nothing so far.
    try {
      problem_of(filled, kernel.types, transposes);
      shape = filled;
    } catch (const std::invalid_argument&) {
      return;
    }
  };
  const Features usual = declared.usual_features();
  fill_in(&Shape::weights, usual.weights);
  if (usual.weight_group != usual_weight_group) fill_in(&Shape::weight_group, usual.weight_group);
  fill_in(&Shape::scales, usual.scales);
  fill_in(&Shape::out, usual.out);
  fill_in(&Shape::epilogue, usual.epilogue);
  fill_in(&Shape::groups, usual.groups);
  if (declared.group_multiple != 1) fill_in(&Shape::group_multiple, declared.group_multiple);
  fill_in(&Shape::fast_accum, usual.fast_accum);
  shape.beta = shape.beta.value_or(declared.plain_beta());
  return {kernel.name,
          problem_of(shape, kernel.types, transposes),
          shape.alpha.value_or(1),
          *shape.beta,
          shape.label,
          shape.routing,
          static_cast<double>(shape.calls)};
}

bool fits_format(const Shape& shape, Types types, Transposes transposes) {
  const Format& format = facts_of(types).input;
  return !format.has_own_scales() ||
         (transposes.a != transposes.b && shape.k % codes_in(format.element) == 0 &&
          shape.column_major.value_or(transposes.a) == transposes.a && !shape.ldb);
}

bool may_have(const Shape& shape, Types types) {
  if (!shape.types_are_implied) return shape.types.value_or(types) == types;
  if (shape.weights.value_or(Weights::none) != Weights::none) return takes_weights(types);
  return shape.fast_accum.value_or(false) ? takes_fast_accum(types) : takes_scales(types);
}

enum class Among { gpu_kernels, host_kernels, auto_alone };

/// Gathers cases, each name once, grouped by problem in the order in which problems first come.
class Selector {
 public:
  Selector(const Selection& selection, const Catalog& catalog)
      : selection_(selection), entries_(in_display_order(catalog)) {
    require_known(selection.kernels, entries_);
    for (const auto& name : selection.types) types_.push_back(types_named(name));
    for (const auto& name : selection.transposes) transposes_.push_back(transposes_named(name));
  }

  /// `suite` is a built-in suite's name, or empty for the user's own shapes.
  void add(const std::string& suite, const std::vector<Shape>& shapes,
           Among among = Among::gpu_kernels) {
    for (const Types types : all_types) {
      if (!types_.empty() && !contains(types_, types)) continue;
      for (const Transposes transposes :
           {nn, nt, Transposes{true, false}, Transposes{true, true}}) {
        for (const Shape& shape : shapes) {
          if (may_have(shape, types)) add_kernels(suite, shape, types, transposes, among);
        }
      }
    }
  }

  std::vector<Case> cases() const {
    std::vector<Case> all;
    for (const auto& group : groups_) all.insert(all.end(), group.begin(), group.end());
    for (Case& item : all) item.calls = calls_.at(name_of(item));
    return all;
  }

 private:
  bool takes_transposes(const std::string& suite, const Shape& shape, const KernelInfo& kernel,
                        Transposes transposes) const {
    if (!transposes_.empty() && !contains(transposes_, transposes)) return false;
    if (shape.transposes) return *shape.transposes == transposes;
    if (!transposes_.empty()) return true;
    // Tensor cores want 8 bits with K contiguous in both operands. Leading dimensions fit one
    // layout only.
    const Types types = kernel.types;
    const bool needs_nt = facts_of(types).input.has_own_scales() ||
                          shape.weights.value_or(Weights::none) != Weights::none;
    const Transposes usual = needs_nt || (is_quantized(types) && !shape.ldb) ? nt : nn;
    if (!declares(kernel, usual) && !shape.lda && !shape.ldb) {
      return transposes == transposes_named(kernel.declared.transposes.front());
    }
    const bool both =
        (suite == "standard" || suite == "random") && (types == Types::f16 || types == Types::bf16);
    return transposes == usual || (both && transposes == nt);
  }

  /// For a shape that states no types, and without --types.
  static bool is_default_types(const std::string& suite, const Entry& entry) {
    const Types types = entry.info.types;
    if (entry.loaded) return true;
    if (entry.info.architectures.is_host()) return types == Types::f32;
    if (types > Types::e4m3) return false;
    if (is_one_of(suite, "llm fused training")) return types == Types::bf16;
    if (suite == "attention") return types == Types::bf16 || types == Types::f32;
    return entry.info.name != "auto" || (types != Types::f16_f32 && types != Types::f16_acc16);
  }

  bool runs_kernel(const std::string& suite, const Entry& entry, const Case& item) const {
    const std::vector<std::string>& asked = selection_.kernels;
    const KernelInfo& info = entry.info;
    if (!asked.empty()) {
      return contains(asked, info.name) || contains(asked, "all") ||
             (entry.loaded && contains(asked, "loaded"));
    }
    if (suite == "ladder" ? info.rung > 0 || info.reference : info.name == "auto") return true;
    return entry.loaded || (selection_.also && selection_.also(item));
  }

  void add_kernels(const std::string& suite, const Shape& shape, Types types, Transposes transposes,
                   Among among) {
    const bool for_host = among == Among::host_kernels;
    for (const Entry& entry : entries_) {
      if (entry.info.types != types) continue;
      if (!suite.empty() && entry.info.architectures.is_host() != for_host) continue;
      if (among == Among::auto_alone && entry.info.name != "auto") continue;
      if (types_.empty() && !shape.types && !is_default_types(suite, entry)) continue;
      if (types_.empty() && shape.types_are_implied && shape.types != types && !entry.loaded)
        continue;
      if (!takes_transposes(suite, shape, entry.info, transposes)) continue;
      // A row for any types may have an odd K, or transposes, that a format with blocks cannot.
      const bool is_optional = !shape.types && (!suite.empty() || types_.empty());
      if (is_optional && !fits_format(shape, types, transposes)) continue;
      const Case item = case_of(entry.info, shape, transposes);
      if (runs_kernel(suite, entry, item)) insert(item);
    }
  }

  void insert(const Case& item) {
    const auto [calls, is_first] = calls_.try_emplace(name_of(item));
    calls->second += item.calls;
    if (!is_first) return;
    if (calls_.size() > max_cases) {
      throw std::invalid_argument(
          fmt::format("over {} cases; choose fewer with --types or --kernels", max_cases));
    }
    const auto [group, is_new] = group_of_.try_emplace(to_string(item.problem), groups_.size());
    if (is_new) groups_.emplace_back();
    groups_[group->second].push_back(item);
  }

  const Selection& selection_;
  std::vector<Entry> entries_;
  std::vector<Types> types_;
  std::vector<Transposes> transposes_;
  std::map<std::string, double> calls_;  // of each name
  std::map<std::string, size_t> group_of_;
  std::vector<std::vector<Case>> groups_;
};

}  // namespace

std::vector<Case> select_cases(const Selection& selection, const Catalog& catalog) {
  Selector selector(selection, catalog);
  std::vector<std::string> suites = selection.suites;
  const bool is_default = suites.empty() && selection.shapes.empty();
  if (is_default) suites = {"ladder", "standard"};
  for (const std::string& suite : suites) {
    if (suite == "ladder")
      selector.add(suite, parse_shapes(host_ladder_shape), Among::host_kernels);
    selector.add(builtin_suites().count(suite) > 0 ? suite : "", read_suite(suite, selection.warn));
  }
  if (is_default && selection.with_coverage) {
    selector.add("coverage", read_suite("coverage"), Among::auto_alone);
  }
  std::vector<Shape> shapes;
  for (const std::string& text : selection.shapes) {
    for (Shape& shape : parse_shapes(text)) shapes.push_back(std::move(shape));
    if (shapes.size() > max_shapes) {
      throw std::invalid_argument(fmt::format("--shapes gives over {} shapes", max_shapes));
    }
  }
  selector.add("", shapes);
  return selector.cases();
}

}  // namespace gemm::suites
