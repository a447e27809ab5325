// Prints the estimate for each row of features on its input. fit_test.py compiles it.
#include <cstdio>

#include "cost/learned.hpp"

int main() {
  using namespace gemm::cost;
  struct {
    float model;
    Terms terms;
    CommonInputs common;
    Inputs own;
  } row{};
  while (std::fread(&row, sizeof row, 1, stdin) == 1) {
    const auto model = static_cast<Model>(row.model);
    const Sums sums = sums_of(model, row.terms);
    std::printf("%g\n", rough_us(sums) * Correction(model, row.common).factor(row.own, sums));
  }
}
