// One row of a suite, in which all but the sizes may be left open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/problem.hpp"

namespace gemm::suites {

inline constexpr size_t max_shapes = 10'000;

struct Transposes {
  bool a = false, b = false;
  bool operator==(const Transposes& other) const { return a == other.a && b == other.b; }
};

struct Shape {
  int64_t m = 0, n = 0, k = 0, batch = 1;
  std::optional<Types> types;
  std::optional<Transposes> transposes;
  std::optional<bool> column_major;
  std::optional<int64_t> lda, ldb, ldc, stride_a, stride_b, stride_c;  // dense if empty
  std::optional<float> alpha, beta;
  std::string label;
  std::string origin;  // for messages, such as "shapes.csv:4"
};

/// The field that a column's heading or a key stands for, under its main name; empty for none.
std::string_view field_named(std::string_view heading);
/// `field` comes from field_named.
void set_field(Shape& shape, std::string_view field, std::string_view value);

/// Also takes the names that frameworks use, such as "bfloat16".
Types types_named(std::string_view name);
Transposes transposes_named(std::string_view name);

/// Throws, naming the shape's origin, if its leading dimensions or strides do not fit.
Problem problem_of(const Shape& shape, Types types, Transposes transposes);

/// One value of --shapes: "MxNxK" or a square's size, then any "/key:value". A size may be a range,
/// "FIRST..LAST" (doubling) or "FIRST..LAST+STEP".
std::vector<Shape> parse_shapes(std::string_view text);

}  // namespace gemm::suites
