// A train is captured anew for each sample and launched once, so that a launcher which counts its
// calls, or passes anything else that changes, behaves as it does on a stream.
#include <algorithm>
#include <vector>

#include "gemm/cuda_check.hpp"
#include "measure/checked.hpp"
#include "measure/fine_timers.hpp"
#include "measure/least_time.hpp"
#include "measure/stopwatch.hpp"
#include "subject/gpu.hpp"

namespace gemm::measure {
namespace {

using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;
using Train = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

void require(cudaError_t result) {
  if (result == cudaSuccess) return;
  cudaGetLastError();
  throw ClockUnavailable(std::string("it cannot be captured in a graph: ") + cudaGetErrorString(result));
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

class TrainTimer final : public Timer {
 public:
  TrainTimer(Stopwatch& stopwatch, size_t length) : stopwatch_(stopwatch), length_(length) {}

  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    const double least = least_us(stopwatch_.device(), trial.spec().problem, stopwatch_.cache());
    return take_turns(kernels, budget, [&](const oracle::Launchable& kernel, int round) {
      const Train train = capture(trial, kernel);
      const auto enqueue = [&] {
        for (size_t set = 0; set < length_; ++set) trial.stage(kernel, trial.fresh_step(set));
        trial.write(nullptr);
        stopwatch_.rest();
        stopwatch_.time(round, [&] {
          check_cuda(cudaGraphLaunch(train.get(), nullptr), "launching a graph");
        });
        trial.check(nullptr);
      };
      return checked_sample(trial, kernel, least, enqueue, [&] {
        Sample sample = stopwatch_.read();
        sample.us /= static_cast<double>(length_);
        return sample;
      });
    });
  }

 private:
  Graph record(const oracle::Trial& trial, const oracle::Launchable& kernel) const {
    require(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed));
    std::string refusal;
    try {
      for (size_t set = 0; set < length_; ++set) {
        Operands operands = trial.operands(set);
        operands.alpha = trial.spec().alpha;
        operands.beta = trial.spec().beta;
        kernel.launch(operands, stream_.get());
      }
    } catch (const Error& error) {
      refusal = error.what();
    }
    cudaGraph_t raw = nullptr;
    const cudaError_t result = cudaStreamEndCapture(stream_.get(), &raw);
    Graph graph(raw, cudaGraphDestroy);
    cudaGetLastError();
    if (!refusal.empty()) throw ClockUnavailable("it cannot be captured in a graph: " + refusal);
    if (result == cudaErrorStreamCaptureUnjoined) throw Disqualified(kernel, leaves_work_unjoined);
    require(result);
    return graph;
  }

  Train capture(const oracle::Trial& trial, const oracle::Launchable& kernel) const {
    const Graph graph = record(trial, kernel);
    size_t count = 0;
    require(cudaGraphGetNodes(graph.get(), nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) require(cudaGraphGetNodes(graph.get(), nodes.data(), &count));
    if (std::any_of(nodes.begin(), nodes.end(), depends_on_the_host)) {
      throw ClockUnavailable("its graph would depend on the host");
    }
    cudaGraphExec_t raw = nullptr;
    require(cudaGraphInstantiate(&raw, graph.get()));
    Train train(raw, cudaGraphExecDestroy);
    require(cudaGraphUpload(raw, nullptr));
    return train;
  }

  Stopwatch& stopwatch_;
  size_t length_;
  std::shared_ptr<CUstream_st> stream_ = subject::make_unordered_stream();
};

}  // namespace

size_t train_length(const Problem& problem, Cache cache, size_t l2_bytes) {
  constexpr size_t shortest = shortest_train, longest = 32;
  const double room = cache == Cache::cold ? 256 << 20 : static_cast<double>(l2_bytes) / 2;
  size_t length = longest;
  while (length >= shortest && static_cast<double>(length) * problem.bytes() > room) length /= 2;
  return length >= shortest ? length : cache == Cache::cold ? shortest : 0;
}

std::unique_ptr<Timer> make_train_timer(Stopwatch& stopwatch, size_t length) {
  return std::make_unique<TrainTimer>(stopwatch, length);
}

}  // namespace gemm::measure
