// What lists of cases are made from: shapes, transposes, ways to lie in memory, and values.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "app/cases.hpp"

namespace gemm::verify {

using oracle::Distribution;
using oracle::with_offset;

struct Shape {
  int64_t m, n, k, batch = 1;
};
using Shapes = std::initializer_list<Shape>;

enum Transposes { nn, nt, tn, tt };
inline constexpr std::initializer_list<Transposes> all_transposes = {nn, nt, tn, tt};

inline Problem dense(Types types, Shape s, Transposes t = nn) {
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

inline Problem padded(const Problem& p, int64_t elements) {
  return with_rows(p, [&](int64_t length, int) { return length + elements; });
}

inline Problem pitched(const Problem& p, int bytes) {
  return with_rows(p, [&](int64_t length, int size) {
    return (length * size + bytes - 1) / bytes * bytes / size;
  });
}

inline Problem column_major(Problem p) {
  p.column_major = true;
  return padded(p, 0);
}

inline Case on(Distribution distribution, const Problem& p, float alpha = 1, float beta = 0) {
  return {p, alpha, beta, 0, distribution};
}

inline Case exact(const Problem& p, float alpha = 1, float beta = 0) {
  return on(Distribution::integers, p, alpha, beta);
}

/// The values that show most: FP16 sums round so coarsely that only exact ones reveal a lost term.
inline Case telling(const Problem& p, float alpha = 1, float beta = 0) {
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

}  // namespace gemm::verify
