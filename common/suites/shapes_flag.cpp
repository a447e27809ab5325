#include "suites/shapes_flag.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "plumbing/text.hpp"
#include "suites/row.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

using plumbing::split;

std::vector<int64_t> parse_range(std::string_view name, std::string_view text) {
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {parse_whole(name, text, 1)};
  const size_t plus = text.find('+', dots);
  const int64_t first = parse_whole(name, text.substr(0, dots), 1);
  const int64_t last = parse_whole("the range's end", text.substr(0, plus).substr(dots + 2), first);
  const bool doubling = plus == std::string_view::npos;
  const int64_t step = doubling ? 0 : parse_whole("the step", text.substr(plus + 1), 1);
  std::vector<int64_t> sizes;
  for (int64_t size = first; size <= last && sizes.size() <= max_shapes;) {
    sizes.push_back(size);
    size += doubling ? size : step;
  }
  return sizes;
}

void set_key(Row& row, std::string_view pair) {
  const std::vector<std::string_view> parts = split(pair, ':');
  Column key = column_named(parts[0]);
  key.rank = Column::own;  // Unlike a table's heading, it cannot be meant for something else.
  if (parts.size() != 2 || !row.set(key, parts[1])) {
    throw std::invalid_argument(quote(pair) + " is not a key and value such as batch:8 or beta:1");
  }
}

std::vector<Shape> expand_sizes(std::string sizes, Row& row) {
  for (char& c : sizes) c = c == 'X' ? 'x' : c;
  const std::vector<std::string_view> parts = split(sizes, 'x');
  std::vector<Shape> shapes;
  const auto add = [&](int64_t m, int64_t n, int64_t k) {
    if (shapes.size() == max_shapes) {
      throw std::invalid_argument(
          fmt::format("it gives over {} shapes; take a larger step", max_shapes));
    }
    row.set_sizes(m, n, k);
    shapes.push_back(row.shape());
  };
  if (parts.size() == 1) {
    for (const int64_t size : parse_range("the size", trim(parts[0]))) add(size, size, size);
    return shapes;
  }
  if (parts.size() != 3) throw std::invalid_argument("write MxNxK, such as 4096x1024x512");
  const auto ms = parse_range("M", trim(parts[0]));
  const auto ns = parse_range("N", trim(parts[1]));
  const auto ks = parse_range("K", trim(parts[2]));
  for (const int64_t m : ms) {
    for (const int64_t n : ns) {
      for (const int64_t k : ks) add(m, n, k);
    }
  }
  return shapes;
}

}  // namespace

std::vector<Shape> parse_shapes(std::string_view text) {
  const std::string origin = "--shapes " + quote(text);
  try {
    const std::vector<std::string_view> parts = split(text, '/');
    Row row;
    for (size_t i = 1; i < parts.size(); ++i) set_key(row, parts[i]);
    std::vector<Shape> shapes = expand_sizes(std::string(parts[0]), row);
    for (Shape& shape : shapes) shape.origin = origin;
    return shapes;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(origin + ": " + error.what());
  }
}

}  // namespace gemm::suites
