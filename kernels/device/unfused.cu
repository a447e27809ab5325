#include <tuple>
#include <utility>

#include "core/epilogue_pass.hpp"
#include "core/finish.cuh"
#include "device/unfused.hpp"
#include "gemm/elements.hpp"

namespace gemm {
namespace {

/// The product goes into D, or for a gated epilogue to the start of the workspace.
Plan followed_by_pass(const Plan& of_product, const Problem& problem, bool on_host) {
  if (!on_host) prepare_epilogue_pass(problem);
  const size_t bytes = epilogue_workspace_bytes(problem);
  const auto run = [=, multiply = of_product.run](Operands o, const Queue& queue) {
    void* const product = bytes > 0 ? queue.workspace : o.d;
    // Where the product overwrites C, it must also be the one that reads it.
    const float beta = product == o.c ? std::exchange(o.beta, 0.0F) : 0;
    Operands plain = o;
    std::tie(plain.c, plain.beta, plain.bias, plain.d) =
        std::tuple(product, beta, nullptr, nullptr);
    multiply(plain, {queue.stream, static_cast<char*>(queue.workspace) + bytes});
    if (problem.epilogue == Epilogue::out_of_place && o.beta == 0) return;
    run_epilogue_pass(problem, o, product, on_host, queue.stream);
  };
  Plan plan{run, of_product.main};
  if (of_product.path) {
    plan.path = [=, path = of_product.path](const Queue& queue) {
      return path({queue.stream, static_cast<char*>(queue.workspace) + bytes});
    };
  }
  return plan;
}

/// A product that is computed an element at a time, where it is asked for.
template <class In>
class DotProducts {
 public:
  DotProducts(const Problem& p, const Operands& o)
      : a_{static_cast<const In*>(o.a), p.lda, p.stride_a},
        b_{static_cast<const In*>(o.b), p.ldb, p.stride_b},
        k_(p.k),
        trans_a_(p.trans_a),
        trans_b_(p.trans_b) {}

  GEMM_HOST_DEVICE void add_to(float (&sums)[1], float factor, int64_t batch, int64_t row,
                               int64_t col) const {
    const In* a = trans_a_ ? a_.at(batch, 0, row) : a_.at(batch, row, 0);
    const In* b = trans_b_ ? b_.at(batch, col, 0) : b_.at(batch, 0, col);
    const int64_t a_step = trans_a_ ? a_.ld : 1, b_step = trans_b_ ? 1 : b_.ld;
    float sum = 0;
    for (int64_t i = 0; i < k_; ++i) {
      sum += static_cast<float>(a[i * a_step]) * static_cast<float>(b[i * b_step]);
    }
    sums[0] += factor * sum;
  }

 private:
  Strided<const In> a_, b_;
  int64_t k_;
  bool trans_a_, trans_b_;
};

template <class In, class Out>
Plan direct_plan(const Problem& p, bool on_host) {
  using Pass = Finish<Out, 1, DotProducts<In>>;
  const auto run = [=](const Operands& o, const Queue& queue) {
    run_finish(Pass(p, o, {p, o}), on_host, queue.stream);
  };
  return {run, on_host ? MainLaunch{} : prepare_launch(finish<Pass>, {{}, finish_threads})};
}

}  // namespace

size_t epilogue_workspace_bytes(const Problem& problem) {
  if (!facts_of(problem.epilogue).gated) return 0;
  const Storage product = product_of(problem).c();
  return round_up(product.span() * size_of(product.element), Problem::max_alignment);
}

Offer then_epilogue(Offer of_product, const Problem& problem, const Device& device) {
  constexpr double launch_us = 2;
  const bool on_host = !device.present();
  const Storage product = product_of(problem).c();
  const double pass_us =
      on_host ? 0 : launch_us + (product.bytes() + problem.d().bytes()) / device.memory_gbps / 1e3;
  const size_t bytes = epilogue_workspace_bytes(problem);
  for (Candidate& candidate : of_product.candidates) {
    candidate.workspace_bytes += bytes;
    candidate.cost_us += pass_us;
    candidate.prepare = [=, prepare = std::move(candidate.prepare)] {
      return followed_by_pass(prepare(), problem, on_host);
    };
  }
  return of_product;
}

void add_direct(Offer& offer, const Problem& problem, const Device& device) {
  if (!facts_of(problem.epilogue).gated || problem.scaled_or_grouped()) return;
  const auto prepare = [problem, on_host = !device.present()] {
    return with_elements(problem.types, [&](auto input, auto output) {
      return direct_plan<decltype(input), decltype(output)>(problem, on_host);
    });
  };
  // Its cost only has to put it last.
  double dearest_us = 0;
  for (const Candidate& other : offer.candidates) dearest_us = std::max(dearest_us, other.cost_us);
  offer.candidates.push_back({"direct", dearest_us + 1, 0, prepare});
}

}  // namespace gemm
