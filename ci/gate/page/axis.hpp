// Maps values to pixels, and chooses round ticks.
#pragma once

#include <vector>

namespace gemm::gate {

enum class Scale { linear, from_zero, whole_numbers, powers_of_2, powers_of_10 };

class Axis {
 public:
  // Covers all `values`, which must be positive for a scale of powers.
  Axis(const std::vector<double>& values, Scale scale, double first_pixel, double last_pixel);

  double pixel(double value) const;
  const std::vector<double>& ticks() const { return ticks_; }
  double low() const { return ticks_.front(); }
  double high() const { return ticks_.back(); }

 private:
  bool logarithmic_;
  double first_pixel_;
  double last_pixel_;
  std::vector<double> ticks_;
};

}  // namespace gemm::gate
