#include "subject/graph.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "gemm/error.hpp"

namespace gemm::subject {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  cudaGetLastError();
  throw CannotCapture("it cannot be captured in a graph: " + cause);
}

void require(cudaError_t result) {
  if (result != cudaSuccess) refuse(cudaGetErrorString(result));
}

/// A copy from the host reads its source when the graph runs, by when that may be gone.
bool depends_on_the_host(cudaGraphNode_t node) {
  cudaGraphNodeType type{};
  require(cudaGraphNodeGetType(node, &type));
  if (type != cudaGraphNodeTypeMemcpy) return type == cudaGraphNodeTypeHost;
  cudaMemcpy3DParms copy{};
  cudaPointerAttributes source{};
  require(cudaGraphMemcpyNodeGetParams(node, &copy));
  require(cudaPointerGetAttributes(&source, copy.srcPtr.ptr));
  return source.type != cudaMemoryTypeDevice;
}

std::shared_ptr<CUgraph_st> record(cudaStream_t stream, const std::function<void()>& enqueue) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  std::string refusal;
  try {
    enqueue();
  } catch (const Error& error) {
    refusal = error.what();
  }
  cudaGraph_t raw = nullptr;
  const cudaError_t result = cudaStreamEndCapture(stream, &raw);
  cudaGetLastError();
  std::shared_ptr<CUgraph_st> graph;
  if (raw != nullptr) graph.reset(raw, cudaGraphDestroy);
  if (!refusal.empty()) refuse(refusal);
  if (result == cudaErrorStreamCaptureUnjoined) return nullptr;
  require(result);
  return graph;
}

}  // namespace

std::shared_ptr<CUgraphExec_st> capture(cudaStream_t stream, const std::function<void()>& enqueue) {
  const std::shared_ptr<CUgraph_st> graph = record(stream, enqueue);
  if (!graph) return nullptr;
  size_t count = 0;
  require(cudaGraphGetNodes(graph.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) require(cudaGraphGetNodes(graph.get(), nodes.data(), &count));
  if (std::any_of(nodes.begin(), nodes.end(), depends_on_the_host))
    refuse("it depends on the host");
  cudaGraphExec_t ready = nullptr;
  require(cudaGraphInstantiate(&ready, graph.get()));
  return {ready, cudaGraphExecDestroy};
}

}  // namespace gemm::subject
