// What to multiply (Problem) and with what (Operands).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "gemm/epilogue.hpp"
#include "gemm/formats.hpp"
#include "gemm/gemm.h"
#include "gemm/scales.hpp"

namespace gemm {

/// Where one operand lies in memory: `rows` runs of `cols` contiguous elements, `ld` apart.
struct Storage {
  Element element;
  int64_t rows, cols, ld;
  int64_t batch, stride;
  int alignment;

  /// Elements from the first to one past the last, over the whole batch.
  int64_t span() const;
  /// The size of all its elements; matrices that coincide count once.
  double bytes() const;
  /// Whether every row of every matrix starts at a multiple of `bytes`.
  bool rows_aligned(int bytes) const;
};

/// A product without its pointers: op(A) is m x k, op(B) is k x n, C is m x n.
struct Problem {
  static constexpr int max_alignment = 256;
  static constexpr int64_t max_groups = 65536;

  Types types = Types::f32;
  bool column_major = false;
  bool trans_a = false, trans_b = false;
  int64_t m = 0, n = 0, k = 0;
  int64_t lda = 0, ldb = 0, ldc = 0;
  int64_t batch = 1;
  int64_t stride_a = 0, stride_b = 0, stride_c = 0;  // in elements; unused when batch is 1
  /// A power of two that divides each operand's address.
  int align_a = max_alignment, align_b = max_alignment, align_c = max_alignment;

  /// With an epilogue C is only read, and the output is D.
  Epilogue epilogue = Epilogue::none;
  /// The biases, or the pairs, go by rows. as_row_major() makes this of a column-major problem.
  bool epilogue_on_rows = false;
  int64_t ldd = 0, stride_d = 0;
  int align_d = max_alignment, align_bias = max_alignment;

  /// Beta will not be 0. It only guides the choice of a configuration: a plan takes any beta.
  bool adds_c = false;

  Scales scales = Scales::none;
  ScaleSteps scale_a_steps = {}, scale_b_steps = {};
  /// FP8 products may be summed in the tensor cores throughout, which keep fewer bits than FP32.
  bool fast_accum = false;
  /// If not 0, there are this many matrices B, `stride_b` apart. Each multiplies a run of op(A)'s
  /// rows, which Operands::offsets gives.
  int64_t groups = 0;
  /// A and B have changed roles: there is an A for each group, and it has the 128 x 128 blocks of
  /// scales, or the format of the weights. as_row_major() makes this of a column-major problem.
  bool weights_in_a = false;
  /// Every group's rows, and so M, are a multiple of this.
  int64_t group_multiple = 1;

  OutputType out = OutputType::own;
  Weights weights = Weights::none;
  int64_t weight_group = usual_weight_group;  // how much of K shares a scale of integer weights
  /// The weights come in Operands::packed_weights, with their scales. It is no part of the name.
  bool packed = false;

  bool has_d() const { return epilogue != Epilogue::none; }
  /// Of any kind, on either input.
  bool has_scales() const { return format_a().has_own_scales() || format_b().has_own_scales(); }
  /// Whether the product takes more than A and B.
  bool scaled_or_grouped() const { return groups != 0 || has_scales(); }
  /// In A, or else in B.
  bool k_is_contiguous(bool is_a) const { return (is_a ? trans_a : !trans_b) == column_major; }
  /// The rows that groups share out.
  int64_t grouped_rows() const { return weights_in_a ? n : m; }
  /// With the problem's own scales and weight group in them.
  Format format_a() const;
  Format format_b() const;
  Element output() const;
  Storage a() const;
  Storage b() const;
  Storage c() const;
  /// The output: without an epilogue, C.
  Storage d() const;
  /// One row of the output's type, which a whole batch shares; empty if the epilogue has none.
  Storage bias() const;
  ScaleGrid scale_a() const;
  ScaleGrid scale_b() const;
  /// A dense row for each row of op(A), or column of op(B); empty if its format has no blocks.
  Storage block_scale_a() const;
  Storage block_scale_b() const;
  /// The weights', which lie as their block scales do.
  Storage zero_points() const;
  /// One row of bytes, which only the library that packed them can read.
  Storage packed_weights() const;
  double flops() const;
  /// Bytes moved when every input but C is read once and the output is written once.
  double bytes() const;
};

bool operator==(const Problem& left, const Problem& right);

/// A row-major problem without padding.
Problem dense_problem(Types types, int64_t m, int64_t n, int64_t k, bool trans_a = false,
                      bool trans_b = false, int64_t batch = 1);

/// With this epilogue, and a D and a bias that are padded and aligned as C is.
Problem with_epilogue(Problem problem, Epilogue epilogue);

/// With these scales, laid out as cuBLASLt and PyTorch take them. Set the groups first.
Problem with_scales(Problem problem, Scales scales);

/// With this output, which is called its own if it has that anyway. Set the scales first.
Problem with_out(Problem problem, OutputType out);

/// With this many groups, whose matrices lie one after the other.
Problem with_groups(Problem problem, int64_t groups);

/// What a product has beside its sizes and its layout.
struct Features {
  Epilogue epilogue = Epilogue::none;
  Scales scales = Scales::none;
  bool fast_accum = false;
  int64_t groups = 0, group_multiple = 1;
  OutputType out = OutputType::own;
  Weights weights = Weights::none;
  int64_t weight_group = usual_weight_group;

  auto fields() const {
    return std::tie(epilogue, scales, fast_accum, groups, group_multiple, out, weights,
                    weight_group);
  }
  bool operator==(const Features& other) const { return fields() == other.fields(); }
  bool operator<(const Features& other) const { return fields() < other.fields(); }
};

inline Features features_of(const Problem& p) {
  return {p.epilogue,       p.scales, p.fast_accum, p.groups,
          p.group_multiple, p.out,    p.weights,    p.weight_group};
}

/// All of the above at once. Weights keep the padding of their rows, and an output that is the
/// types' own is called so.
Problem with_features(Problem problem, const Features& features);

/// The plain product that an epilogue follows. Its C lies as D does, or, where D is too small for
/// that, in memory of its own with rows aligned to 16 bytes.
Problem product_of(const Problem& problem);

/// The same product in row-major terms. For a column-major problem, A and B change places.
Problem as_row_major(const Problem& problem);

/// The same product in column-major terms. For a row-major problem, A and B change places.
Problem as_column_major(const Problem& problem);

/// "nn", "nt", "tn" or "tt".
std::string transposes_of(const Problem& problem);

/// Throws an Error that names the first bad field.
void validate(const Problem& problem);
bool is_valid(const Problem& problem);

/// An exact INT32 output allows only alpha = 1, and a beta of 0 or 1.
bool allows_scalars(const Problem& problem, float alpha, float beta);

/// "f32/nn/64x32x16", then "/key:value" for all that is not dense, row-major and 16-byte aligned.
std::string to_string(const Problem& problem);

/// Its name in a tuning table: to_string(), then "/beta:1" if it adds C.
std::string tuning_key(const Problem& problem);

/// The largest power of two, up to Problem::max_alignment, that divides the address.
int alignment_of(const void* pointer);

struct Operands {
  const void* a = nullptr;
  const void* b = nullptr;
  void* c = nullptr;
  float alpha = 1;
  float beta = 0;
  /// Only with an epilogue. `c` may then be null if beta is 0.
  const void* bias = nullptr;
  void* d = nullptr;
  /// Only with FP32 scales.
  const float* scale_a = nullptr;
  const float* scale_b = nullptr;
  /// Only with groups: for each, the row at which it ends. They lie in the same memory as A.
  const int32_t* offsets = nullptr;
  /// Their copy on the host, if there is one. Only cuBLAS, which needs that, is given it.
  const int32_t* host_offsets = nullptr;
  /// Only for formats with blocks.
  const void* block_scale_a = nullptr;
  const void* block_scale_b = nullptr;
  const uint8_t* zero_points = nullptr;
  /// Only for a packed problem, which then reads neither the weights nor their scales.
  void* packed_weights = nullptr;
};

/// For the same product in the other layout.
inline Operands with_inputs_swapped(Operands operands) {
  std::swap(operands.a, operands.b);
  std::swap(operands.scale_a, operands.scale_b);
  std::swap(operands.block_scale_a, operands.block_scale_b);
  return operands;
}

}  // namespace gemm
