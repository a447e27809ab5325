// Nonlinear least squares, by Levenberg and Marquardt's method.
#pragma once

#include <functional>
#include <vector>

namespace gemm::fit {

using Vector = std::vector<double>;

/// Goes from `point` to where the sum of the squared residuals stops falling, in at most `steps`.
/// No step moves a coordinate by more than 1.
Vector minimize(const std::function<Vector(const Vector&)>& residuals_at, Vector point, int steps);

}  // namespace gemm::fit
