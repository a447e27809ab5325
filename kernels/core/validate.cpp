// Refuses a problem that is none, and names the field at fault.
#include <algorithm>
#include <string>

#include "gemm/error.hpp"
#include "gemm/problem.hpp"

namespace gemm {
namespace {

void require_at_least(int64_t value, int64_t least, gemm_status status, const char* name) {
  if (value >= least) return;
  throw Error(status, std::string(name) + " is " + std::to_string(value) +
                          ", but must be at least " + std::to_string(least));
}

/// Keeps every offset, in bytes too, far inside int64_t.
constexpr double max_span = 0x1p56;

void require_addressable(double span, gemm_status status, const char* name) {
  if (span > max_span) throw Error(status, std::string(name) + " is too large to address");
}

void require_aligned(const Storage& s, gemm_status status, const char* name) {
  if (s.alignment >= size_of(s.element)) return;
  throw Error(status, std::string(name) + " is not aligned to its " +
                          std::to_string(size_of(s.element)) + "-byte elements");
}

struct OperandNames {
  gemm_status pointer_status, ld_status, stride_status;
  const char *pointer, *ld, *stride;
};

void validate_storage(const Storage& s, int64_t least_stride, const OperandNames& names) {
  require_at_least(s.ld, std::max<int64_t>(1, s.cols), names.ld_status, names.ld);
  require_addressable(static_cast<double>(s.rows) * static_cast<double>(s.ld), names.ld_status,
                      names.ld);
  if (s.batch > 1) {
    require_at_least(s.stride, least_stride, names.stride_status, names.stride);
    require_addressable(static_cast<double>(s.batch) * static_cast<double>(s.stride),
                        names.stride_status, names.stride);
  }
  require_aligned(s, names.pointer_status, names.pointer);
}

/// Its matrices may interleave, as attention heads do, but their rows must not overlap.
void validate_output(const Storage& s, const OperandNames& names) {
  validate_storage(s, s.rows > 0 ? s.cols : 0, names);
}

void validate_epilogue(const Problem& p) {
  const int64_t paired = p.epilogue_on_rows ? p.m : p.n;
  if (facts_of(p.epilogue).gated && paired % 2 != 0) {
    throw Error(p.epilogue_on_rows ? GEMM_BAD_M : GEMM_BAD_N,
                (p.epilogue_on_rows ? "m is " : "n is ") + std::to_string(paired) + ", but " +
                    std::string(to_string(p.epilogue)) + " needs an even number");
  }
  validate_output(p.d(), {GEMM_BAD_D, GEMM_BAD_LDD, GEMM_BAD_STRIDE_D, "d", "ldd", "stride_d"});
  if (facts_of(p.epilogue).has_bias) require_aligned(p.bias(), GEMM_BAD_BIAS, "bias");
}

/// A step of 0 is more likely forgotten than meant, unless the matrices or their one scale are
/// shared.
void validate_scale_steps(const ScaleGrid& grid, bool may_share, gemm_status status,
                          const std::string& name) {
  const auto check = [&](int64_t count, int64_t step, int64_t least, const char* field) {
    if (count <= 1) return;
    require_at_least(step, least, status, (name + field).c_str());
    require_addressable(static_cast<double>(count) * static_cast<double>(step), status,
                        (name + field).c_str());
  };
  check(grid.lines, grid.steps.line, 1, ".line_step");
  check(grid.depth, grid.steps.k, 1, ".k_step");
  check(grid.matrices, grid.steps.matrix, may_share ? 0 : 1, ".stride");
}

/// The names of the Types for which `holds` does.
std::string only_for(bool (*holds)(Types), Types given) {
  std::string names;
  for (const Types types : all_types) {
    if (holds(types)) names += (names.empty() ? "" : ", ") + std::string(to_string(types));
  }
  return " for " + names + " only, not for " + std::string(to_string(given));
}

void validate_scales(const Problem& p) {
  const std::string kind(to_string(p.scales));
  if (p.fast_accum && !takes_fast_accum(p.types))
    throw Error(GEMM_BAD_FAST_ACCUM, "fast accumulation is" + only_for(takes_fast_accum, p.types));
  if (p.scales != Scales::none && !takes_scales(p.types))
    throw Error(GEMM_BAD_SCALES, kind + " scales are" + only_for(takes_scales, p.types));
  if (p.fast_accum && p.scales == Scales::block) {
    throw Error(GEMM_BAD_FAST_ACCUM,
                "block scales apply to each 128 of K, which leaves no fast accumulation");
  }
  if (p.flops() == 0) return;  // No scale is read.
  const bool one = p.scales == Scales::tensor;
  validate_scale_steps(p.scale_a(), one || p.stride_a == 0, GEMM_BAD_SCALE_A, "scale_a");
  validate_scale_steps(p.scale_b(), one || p.stride_b == 0, GEMM_BAD_SCALE_B, "scale_b");
}

void validate_formats(const Problem& p) {
  if (p.weights != Weights::none && !takes_weights(p.types)) {
    throw Error(GEMM_BAD_WEIGHTS, std::string(to_string(p.weights)) + " weights are" +
                                      only_for(takes_weights, p.types));
  }
  if (p.packed && p.weights == Weights::none)
    throw Error(GEMM_BAD_WEIGHTS, "only quantized weights are packed, but weights is none");
  if (p.weight_group != usual_weight_group && !has_weight_group(p.weights))
    throw Error(GEMM_BAD_WEIGHT_GROUP, "weight_group is given, but no integer weights");
  if (std::count(all_weight_groups.begin(), all_weight_groups.end(), p.weight_group) == 0) {
    throw Error(GEMM_BAD_WEIGHT_GROUP,
                "weight_group is " + std::to_string(p.weight_group) +
                    ", not a power of two from 16 to 1024, or -1 for all of K");
  }
  if ((p.output() == Element::i32 || p.output() == Element::e4m3) && p.has_d()) {
    throw Error(GEMM_BAD_EPILOGUE, "an epilogue needs an output in FP32, FP16 or BF16");
  }
  for (const bool is_a : {true, false}) {
    const bool is_weights = p.weights != Weights::none && is_a == p.weights_in_a;
    if (!is_weights && !facts_of(p.types).input.has_own_scales()) continue;
    const std::string name(is_weights ? to_string(p.weights) : to_string(p.types));
    if (!p.k_is_contiguous(is_a)) {
      throw Error(is_a ? GEMM_BAD_TRANS_A : GEMM_BAD_TRANS_B,
                  std::string(is_a ? "A" : "B") + " is " + name +
                      ", so K must be contiguous in it, as with the row-major transposes nt");
    }
    if (p.k % codes_in((is_a ? p.format_a() : p.format_b()).element) != 0) {
      throw Error(GEMM_BAD_K, "k is " + std::to_string(p.k) + ", but " + name +
                                  " has two codes in a byte, and needs a multiple of 2");
    }
  }
}

void validate_groups(const Problem& p) {
  require_at_least(p.groups, 0, GEMM_BAD_GROUPS, "groups");
  if (p.groups > Problem::max_groups) {
    throw Error(GEMM_BAD_GROUPS, "groups is " + std::to_string(p.groups) + ", over the limit of " +
                                     std::to_string(Problem::max_groups));
  }
  if (p.batch != 1) throw Error(GEMM_BAD_BATCH, "a product with groups cannot be a batch too");
  if (facts_of(p.epilogue).has_bias)
    throw Error(GEMM_BAD_EPILOGUE, "a product with groups takes no bias");
  if (facts_of(p.epilogue).gated && p.epilogue_on_rows != p.weights_in_a)
    throw Error(GEMM_BAD_EPILOGUE, "the pairs of a gated epilogue cannot run across the groups");
  if (p.grouped_rows() > INT32_MAX)
    throw Error(GEMM_BAD_M, "m is too large for the 32-bit offsets of groups");
  require_at_least(p.group_multiple, 1, GEMM_BAD_GROUPS, "group_multiple");
  if (p.grouped_rows() % p.group_multiple != 0) {
    throw Error(GEMM_BAD_M, "m is " + std::to_string(p.grouped_rows()) +
                                ", but every group's rows are to be a multiple of " +
                                std::to_string(p.group_multiple));
  }
  if (p.groups > 1 && p.flops() > 0)
    require_at_least(p.weights_in_a ? p.stride_a : p.stride_b, 1, GEMM_BAD_STRIDE_B, "stride_b");
}

}  // namespace

void validate(const Problem& p) {
  facts_of(p.types);  // It throws for a value that is no Types.
  require_at_least(p.m, 0, GEMM_BAD_M, "m");
  require_at_least(p.n, 0, GEMM_BAD_N, "n");
  require_at_least(p.k, 0, GEMM_BAD_K, "k");
  require_at_least(p.batch, 0, GEMM_BAD_BATCH, "batch");
  require_addressable(static_cast<double>(p.m), GEMM_BAD_M, "m");
  require_addressable(static_cast<double>(p.n), GEMM_BAD_N, "n");
  require_addressable(static_cast<double>(p.k), GEMM_BAD_K, "k");
  if (p.groups != 0) validate_groups(p);
  if (p.groups == 0 && p.group_multiple != 1)
    throw Error(GEMM_BAD_GROUPS, "group_multiple is given, but no groups");
  validate_formats(p);
  validate_storage(p.a(), 0, {GEMM_BAD_A, GEMM_BAD_LDA, GEMM_BAD_STRIDE_A, "a", "lda", "stride_a"});
  validate_storage(p.b(), 0, {GEMM_BAD_B, GEMM_BAD_LDB, GEMM_BAD_STRIDE_B, "b", "ldb", "stride_b"});
  validate_output(p.c(), {GEMM_BAD_C, GEMM_BAD_LDC, GEMM_BAD_STRIDE_C, "c", "ldc", "stride_c"});
  if (p.has_d()) validate_epilogue(p);
  validate_scales(p);
}

bool is_valid(const Problem& problem) try {
  validate(problem);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace gemm
