#include "fit/least_squares.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>

namespace gemm::fit {
namespace {

using Matrix = std::vector<Vector>;

double dot(const Vector& left, const Vector& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

/// Each row ends with its right-hand side. The matrix is positive definite once it is damped, so
/// it needs no pivots.
Vector solve(Matrix rows, double damping) {
  const size_t count = rows.size();
  for (size_t i = 0; i < count; ++i) rows[i][i] += damping;
  for (size_t i = 0; i < count; ++i) {
    for (size_t other = 0; other < count; ++other) {
      if (other == i) continue;
      const double factor = rows[other][i] / rows[i][i];
      for (size_t j = i; j <= count; ++j) rows[other][j] -= factor * rows[i][j];
    }
  }
  Vector solution(count);
  for (size_t i = 0; i < count; ++i) solution[i] = rows[i][count] / rows[i][i];
  return solution;
}

Matrix normal_equations(const std::function<Vector(const Vector&)>& residuals_at,
                        const Vector& point, const Vector& residuals) {
  constexpr double nudge = 1e-4;
  Matrix slopes;
  for (size_t i = 0; i < point.size(); ++i) {
    Vector moved = point;
    moved[i] += nudge;
    Vector& slope = slopes.emplace_back(residuals_at(moved));
    for (size_t j = 0; j < slope.size(); ++j) slope[j] = (slope[j] - residuals[j]) / nudge;
  }
  Matrix rows(point.size());
  for (size_t i = 0; i < point.size(); ++i) {
    for (const Vector& slope : slopes) rows[i].push_back(dot(slopes[i], slope));
    rows[i].push_back(-dot(slopes[i], residuals));
  }
  return rows;
}

}  // namespace

Vector minimize(const std::function<Vector(const Vector&)>& residuals_at, Vector point, int steps) {
  constexpr double least_gain = 1e-3, most_damping = 1e6;
  Vector residuals = residuals_at(point);
  double damping = 1e-3;
  for (int step = 0; step < steps; ++step) {
    const double loss = dot(residuals, residuals);
    const Matrix equations = normal_equations(residuals_at, point, residuals);
    while (damping < most_damping) {
      Vector next = solve(equations, damping);
      for (size_t i = 0; i < next.size(); ++i) next[i] = point[i] + std::clamp(next[i], -1.0, 1.0);
      Vector theirs = residuals_at(next);
      if (dot(theirs, theirs) < loss) {
        point = std::move(next);
        residuals = std::move(theirs);
        damping /= 10;
        break;
      }
      damping *= 10;
    }
    if (dot(residuals, residuals) >= (1 - least_gain) * loss) break;
  }
  return point;
}

}  // namespace gemm::fit
