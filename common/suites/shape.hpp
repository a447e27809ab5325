// One row of a suite, in which all but the sizes may be left open.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "gemm/problem.hpp"
#include "gemm/routing.hpp"

namespace gemm::suites {

inline constexpr size_t max_shapes = 10'000;

/// Refuses a well-formed product, such as a sparse one. A table goes on with its other rows.
struct CannotRun : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Told of what a suite holds and its shapes do not. May be empty.
using Warn = std::function<void(const std::string&)>;

struct Transposes {
  bool a = false, b = false;
  bool operator==(const Transposes& other) const { return a == other.a && b == other.b; }
};

struct Shape {
  int64_t m = 0, n = 0, k = 0, batch = 1;
  std::optional<Types> types;
  /// They only follow from its scales or weights, so other types that take those may be asked for.
  bool types_are_implied = false;
  std::optional<OutputType> out;
  std::optional<Weights> weights;
  std::optional<int64_t> weight_group;
  std::optional<Transposes> transposes;
  std::optional<bool> column_major;
  std::optional<int64_t> lda, ldb, ldc, stride_a, stride_b, stride_c;  // dense if empty
  std::optional<float> alpha, beta;
  std::optional<Epilogue> epilogue;
  std::optional<Scales> scales;
  std::optional<bool> fast_accum;
  std::optional<int64_t> groups;  // 0 for none
  std::optional<int64_t> group_multiple;
  Routing routing = Routing::uneven;
  std::string label;
  int64_t calls = 0;   // by a model, which weigh it in a total
  std::string origin;  // for messages, such as "shapes.csv:4"
};

/// Throws with a sentence that starts with `what`.
Transposes transposes_named(std::string_view name, std::string_view what = "transposes");

/// The same product on the same memory: a column-major C = A B is a row-major C^T = B^T A^T.
/// One with an epilogue, scales, groups or weights stays as it is, since those tell A from B.
Shape in_row_major(Shape shape);

/// Throws, naming the shape's origin, if its leading dimensions or strides do not fit.
Problem problem_of(const Shape& shape, Types types, Transposes transposes);

/// Throws CannotRun if no kernel has the shape's features together, as scales with BF16.
void require_possible(const Shape& shape);

/// The same for shapes of the same product. It needs their types and transposes.
std::string key_of(const Shape& shape);

}  // namespace gemm::suites
