// cuBLASLt, with one configuration for each of the eight best algorithms that its heuristic names.
// From Blackwell on, f32_split also gets those of its FP32 emulation on tensor cores.
// An epilogue is offered both as cuBLASLt's own, where it has that one, and as a second kernel.
// Groups are a loop of calls, or one call where the library has that.
#include <algorithm>
#include <climits>
#include <memory>

#include "reference/lt_grouped.hpp"
#include "reference/lt_loop.hpp"
#include "reference/lt_matmul.hpp"
#include "reference/reference.hpp"

namespace gemm::reference {
namespace {

/// One way of asking cuBLASLt for the product.
struct Request {
  const char* config_prefix;
  cublasComputeType_t compute;
  size_t max_workspace_bytes;
};

/// It keeps three BF16 parts of each operand, for which the usual workspace is far too small.
constexpr Request emulation{"emulated", CUBLAS_COMPUTE_32F_EMULATED_16BFX9, size_t{1} << 30};

void add_candidates(Offer& offer, const Problem& p, const Device& device, const Request& request) {
  const auto matmul = std::make_shared<const Matmul>(p, request.compute, device.index);
  int count = 0;
  for (const auto& heuristic : matmul->heuristics(request.max_workspace_bytes)) {
    const size_t bytes = std::max(peer_workspace_bytes, heuristic.workspaceSize);
    const auto run = [matmul, bytes, algorithm = heuristic.algo](const Operands& o,
                                                                 const Queue& queue) {
      matmul->run(algorithm, bytes, o, queue);
    };
    offer.candidates.push_back({request.config_prefix + std::to_string(count++), 0, bytes,
                                [run] { return Plan{run, {}}; }});
  }
}

bool has_usual_scales(const Problem& p) {
  const Problem usual = with_scales(p, p.scales);
  return p.scale_a().steps == usual.scale_a_steps && p.scale_b().steps == usual.scale_b_steps;
}

Offer offer(const Problem& p, const Device& device) {
  if (p.batch > INT_MAX) return decline("cuBLASLt takes batches below 2^31");
  if (!has_output(p)) return decline(lacks_output);
  if (const std::string reason = precision_override(p.types); !reason.empty())
    return decline(reason);
  if (p.scales != Scales::none && (p.batch > 1 || !has_usual_scales(p)))
    return decline("cuBLASLt takes scales only in their usual layout, and not for a batch");
  Offer result = decline("cuBLASLt has no algorithm for these types, transposes and alignments");
  if (p.groups != 0) {
    if (!p.has_d()) {
      add_loops(result, p, device);
      add_grouped_calls(result, p, device);
    }
  } else if (own_epilogue(p)) {
    add_candidates(result, p, device, {"heuristic", compute_type(p.types), peer_workspace_bytes});
    if (p.types == Types::f32_split && device.capability >= 100)
      add_candidates(result, p, device, emulation);
  }
  if (!p.has_d()) return result;
  for (Candidate& candidate : then_epilogue(offer(product_of(p), device), p, device).candidates) {
    candidate.config.insert(0, "unfused_");
    result.candidates.push_back(std::move(candidate));
  }
  return result;
}

// It multiplies no two E5M2 inputs, and takes block formats only with tiled scales, from Blackwell
// on.
const ForAllTypes registration("cublaslt", Architectures::any_gpu(), offer,
                               [](Types types) { return types <= Types::int8; });

}  // namespace
}  // namespace gemm::reference
