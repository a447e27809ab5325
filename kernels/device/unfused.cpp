#include "device/unfused.hpp"

#include <tuple>
#include <utility>

#include "core/epilogue_pass.hpp"
#include "device/math.hpp"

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
  plan.pack = of_product.pack;
  if (of_product.path) {
    plan.path = [=, path = of_product.path](const Queue& queue) {
      return path({queue.stream, static_cast<char*>(queue.workspace) + bytes});
    };
  }
  return plan;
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
  const double moved = product.bytes() + problem.d().bytes();
  const double pass_us = device.memory_gbps > 0 ? launch_us + moved / device.memory_gbps / 1e3 : 0;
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

}  // namespace gemm
