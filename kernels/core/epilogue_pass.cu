#include "core/epilogue_pass.hpp"
#include "core/finish.cuh"
#include "gemm/elements.hpp"

namespace gemm {
namespace {

constexpr int vector_bytes = 16;

template <class Out>
using ByElements = Finish<Out, 1, Strided<const Out>>;
template <class Out>
using ByVectors = Finish<Out, vector_bytes / sizeof(Out), Strided<const Out>>;

/// The product's rows are aligned wherever D's are.
bool moves_vectors(const Problem& p, bool reads_c) {
  const Storage d = p.d();
  const bool bias_fits =
      !facts_of(p.epilogue).has_bias || p.epilogue_on_rows || p.align_bias % vector_bytes == 0;
  return d.rows_aligned(vector_bytes) && d.cols * size_of(d.element) % vector_bytes == 0 &&
         bias_fits && (!reads_c || p.c().rows_aligned(vector_bytes));
}

}  // namespace

void prepare_epilogue_pass(const Problem& problem) {
  with_output_type(problem.output(), [](auto element) {
    load_kernel(address_of(finish<ByElements<decltype(element)>>));
    load_kernel(address_of(finish<ByVectors<decltype(element)>>));
  });
}

void run_epilogue_pass(const Problem& problem, Operands operands, const void* product, bool on_host,
                       cudaStream_t stream) {
  operands.alpha = 1;  // The product has it already.
  const Storage layout = product_of(problem).c();
  // An INT32 output is only ever cleared, and its 0 is FP32's.
  with_output_type(
      layout.element == Element::i32 ? Element::f32 : layout.element, [&](auto element) {
        using Out = decltype(element);
        const Strided<const Out> stored{static_cast<const Out*>(product), layout.ld, layout.stride};
        if (moves_vectors(problem, operands.beta != 0)) {
          return run_finish(ByVectors<Out>(problem, operands, stored), on_host, stream);
        }
        run_finish(ByElements<Out>(problem, operands, stored), on_host, stream);
      });
}

}  // namespace gemm
