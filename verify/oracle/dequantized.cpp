#include "oracle/dequantized.hpp"

namespace gemm::oracle {

std::optional<Problem> dequantized(const Problem& problem) {
  const Element output = problem.output();
  const bool has_codes = is_quantized(problem.types) || problem.weights != Weights::none;
  if (!has_codes || output == Element::i32 || size_of(output) == 1) return std::nullopt;
  Problem p = problem;
  if (is_quantized(p.types)) p.types = output == Element::f16 ? Types::f16 : Types::bf16;
  p.weights = Weights::none;
  p.weight_group = usual_weight_group;
  p.fast_accum = false;
  if (output == output_element(p.types)) p.out = OutputType::own;
  const auto make_dense = [](const Storage& was, const Storage& is, int64_t& ld, int64_t& stride,
                             int& alignment) {
    if (was.element == is.element) return;
    ld = is.cols;
    stride = was.stride == 0 ? 0 : is.rows * is.cols;
    alignment = Problem::max_alignment;
  };
  make_dense(problem.a(), p.a(), p.lda, p.stride_a, p.align_a);
  make_dense(problem.b(), p.b(), p.ldb, p.stride_b, p.align_b);
  return with_scales(p, Scales::none);
}

}  // namespace gemm::oracle
