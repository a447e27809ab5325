#include "cost/learned.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <tuple>

// Wider vectors give the same bits, since each sum keeps its order and this file fuses no products.
#ifdef __x86_64__
#define GEMM_VECTORIZED [[gnu::target_clones("avx2", "default")]]
#else
#define GEMM_VECTORIZED
#endif

namespace gemm::cost {
namespace {

template <size_t size>
using Vector = std::array<float, size>;
template <size_t inputs, size_t outputs>
using Matrix = std::array<Vector<outputs>, inputs>;

constexpr size_t width = Correction::width, last_width = 32, sum_count = std::tuple_size_v<Sums>;

/// Some inputs of the first layer. Outside the range that it has seen, they count as its ends.
template <size_t size>
struct Intake {
  Vector<size> least, most;
  Matrix<size, width> weights;
};

template <size_t inputs, size_t outputs>
struct Layer {
  Vector<outputs> biases;
  Matrix<inputs, outputs> weights;
};

struct Learned {
  size_t numbers;  // that follow the capability
  int capability;
  std::array<Matrix<std::tuple_size_v<Terms>, sum_count>, models> coefficients;
  Matrix<models, width> biases;
  Intake<std::tuple_size_v<CommonInputs>> common;
  Intake<std::tuple_size_v<Inputs>> own;
  Intake<sum_count + 1> rough;
  Layer<width, width> second;
  Layer<width, last_width> third;
  float last_bias;
  Vector<last_width> last_weights;
};

constexpr Learned learned = {
#include "cost/learned.inc"
};
static_assert(learned.numbers == 0 ||
                  offsetof(Learned, last_weights) + sizeof(learned.last_weights) ==
                      offsetof(Learned, coefficients) + learned.numbers * sizeof(float),
              "learned.inc is for other features: empty it, build, and run gemm_fit");

/// Left to itself, the compiler keeps the sums in memory. A narrow product is summed in several
/// parts, so that no addition waits for the last.
template <size_t inputs, size_t outputs>
[[gnu::always_inline]] inline Vector<outputs> add_product(Vector<outputs> sums,
                                                          const Vector<inputs>& x,
                                                          const Matrix<inputs, outputs>& weights) {
  constexpr size_t lanes = 8, across = outputs / lanes, parts = across == 1 ? 4 : 1;
  static_assert(inputs % parts == 0 && outputs % lanes == 0);
  using Lanes = float __attribute__((vector_size(lanes * sizeof(float))));
  Lanes held[parts * across] = {};
  for (size_t i = 0; i < inputs; i += parts) {
#pragma GCC unroll 8
    for (size_t j = 0; j < parts * across; ++j) {
      Lanes row;
      std::memcpy(&row, &weights[i + j / across][j % across * lanes], sizeof row);
      held[j] += x[i + j / across] * row;
    }
  }
#pragma GCC unroll 8
  for (size_t j = 0; j < parts * across; ++j) {
    Lanes total;
    std::memcpy(&total, &sums[j % across * lanes], sizeof total);
    total += held[j];
    std::memcpy(&sums[j % across * lanes], &total, sizeof total);
  }
  return sums;
}

template <size_t size>
[[gnu::always_inline]] inline Vector<width> take_in(const Vector<width>& sums, Vector<size> x,
                                                    const Intake<size>& intake) {
  for (size_t i = 0; i < size; ++i)
    x[i] = std::min(std::max(x[i], intake.least[i]), intake.most[i]);
  return add_product(sums, x, intake.weights);
}

template <size_t size>
[[gnu::always_inline]] inline Vector<size> hard_swish(Vector<size> x) {
  for (float& value : x) value *= std::min(std::max(value * (1.0F / 6) + 0.5F, 0.0F), 1.0F);
  return x;
}

GEMM_VECTORIZED Vector<width> begin_network(Model model, const CommonInputs& inputs) {
  return take_in(learned.biases[static_cast<size_t>(model)], inputs, learned.common);
}

GEMM_VECTORIZED float end_network(const Vector<width>& start, const Inputs& inputs,
                                  const Vector<sum_count + 1>& rough) {
  const Vector<width> first = take_in(take_in(start, inputs, learned.own), rough, learned.rough);
  const auto second = add_product(learned.second.biases, hard_swish(first), learned.second.weights);
  const auto third =
      hard_swish(add_product(learned.third.biases, hard_swish(second), learned.third.weights));
  return std::inner_product(third.begin(), third.end(), learned.last_weights.begin(),
                            learned.last_bias);
}

GEMM_VECTORIZED Sums weigh(Model model, const Terms& terms) {
  return add_product({}, terms, learned.coefficients[static_cast<size_t>(model)]);
}

}  // namespace

Sums sums_of(Model model, const Terms& terms) { return weigh(model, terms); }

float rough_us(const Sums& sums) {
  // In these units, the fourth power of any time that a GPU can take is a normal float.
  constexpr float unit_us = 1024, least_us = 0x1p-16F;
  Sums powers;
  for (size_t i = 0; i < sum_count; ++i) {
    const float time = std::clamp(sums[i], least_us, 0x1p40F) * (1 / unit_us);
    powers[i] = time * time * (time * time);
  }
  const float total =
      (powers[1] + (powers[2] + powers[3])) + ((powers[4] + powers[5]) + (powers[6] + powers[7]));
  return sums[0] + unit_us * std::sqrt(std::sqrt(total));
}

bool Correction::knows(const Device& device) { return device.capability == learned.capability; }

Correction::Correction(Model model, const CommonInputs& inputs)
    : start_(begin_network(model, inputs)) {}

float Correction::factor(const Inputs& inputs, const Sums& sums) const {
  constexpr float most_logarithm = 1;
  const float us = rough_us(sums);
  Vector<sum_count + 1> rough{std::log2(us)};
  for (size_t i = 0; i < sum_count; ++i) rough[i + 1] = sums[i] / us;
  return std::exp(std::clamp(end_network(start_, inputs, rough), -most_logarithm, most_logarithm));
}

}  // namespace gemm::cost
