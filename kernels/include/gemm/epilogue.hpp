// What follows a product R = alpha * op(A) * op(B) + beta * C. See docs/epilogues.md.
#pragma once

#include <array>
#include <string_view>

namespace gemm {

/// The values are those of gemm_epilogue, where a `d` without an epilogue means `out_of_place`.
enum class Epilogue : int {
  none,           // C = R
  bias,           // D = R + bias, with one bias for each column
  bias_relu,      // D = relu(R + bias)
  bias_gelu,      // in its tanh form
  bias_silu,      // silu(x) = x / (1 + exp(-x))
  swiglu,         // D[i][j] = silu(R[i][2j]) * R[i][2j + 1]
  out_of_place,   // D = R
  bias_gelu_erf,  // x * (1 + erf(x / sqrt(2))) / 2
};

struct EpilogueFacts {
  Epilogue epilogue;
  std::string_view name;
  bool has_bias;
  bool gated;  // two neighbouring columns of R give one of D
};

inline constexpr std::array<EpilogueFacts, 8> all_epilogues = {{
    {Epilogue::none, "none", false, false},
    {Epilogue::bias, "bias", true, false},
    {Epilogue::bias_relu, "bias_relu", true, false},
    {Epilogue::bias_gelu, "bias_gelu", true, false},
    {Epilogue::bias_silu, "bias_silu", true, false},
    {Epilogue::swiglu, "swiglu", false, true},
    {Epilogue::out_of_place, "out_of_place", false, false},
    {Epilogue::bias_gelu_erf, "bias_gelu_erf", true, false},
}};

/// Throws GEMM_BAD_EPILOGUE for a value that is none of them.
const EpilogueFacts& facts_of(Epilogue epilogue);
inline std::string_view to_string(Epilogue epilogue) { return facts_of(epilogue).name; }

}  // namespace gemm
