// A graph is captured anew for each sample and launched once, so that a launcher which counts its
// calls, or passes anything else that changes, behaves as it does on a stream.
#include <vector>

#include "gemm/cuda_check.hpp"
#include "measure/checked.hpp"
#include "measure/fine_timers.hpp"
#include "measure/least_time.hpp"
#include "measure/stopwatch.hpp"
#include "subject/gpu.hpp"
#include "subject/graph.hpp"

namespace gemm::measure {
namespace {

using Graph = std::shared_ptr<CUgraphExec_st>;

class GraphTimer final : public Timer {
 public:
  GraphTimer(Stopwatch& stopwatch, size_t length) : stopwatch_(stopwatch), length_(length) {}

  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    const double least = least_us(stopwatch_.device(), trial.least_problem(), stopwatch_.cache());
    return take_turns(kernels, budget, [&](const oracle::Launchable& kernel, int round) {
      const Graph graph = capture(trial, kernel);
      const auto enqueue = [&] {
        for (size_t set = 0; set < length_; ++set)
          trial.stage(kernel, trial.fresh_step(set, round + static_cast<int>(set)));
        trial.write(nullptr);
        stopwatch_.rest();
        stopwatch_.time(
            round, [&] { check_cuda(cudaGraphLaunch(graph.get(), nullptr), "launching a graph"); });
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
  Graph capture(const oracle::Trial& trial, const oracle::Launchable& kernel) const try {
    Graph graph = subject::capture(stream_.get(), [&] {
      for (size_t set = 0; set < length_; ++set) {
        Operands operands = trial.operands(set);
        operands.alpha = trial.spec().alpha;
        operands.beta = trial.spec().beta;
        kernel.launch(operands, stream_.get());
      }
    });
    if (!graph) throw Disqualified(kernel, subject::leaves_work_unjoined);
    check_cuda(cudaGraphUpload(graph.get(), nullptr), "uploading a graph");
    return graph;
  } catch (const subject::CannotCapture& obstacle) {
    throw ClockUnavailable(obstacle.what());
  }

  Stopwatch& stopwatch_;
  size_t length_;
  std::shared_ptr<CUstream_st> stream_ = subject::make_unordered_stream();
};

}  // namespace

size_t graph_length(const Problem& problem, Cache cache, size_t l2_bytes) {
  constexpr size_t shortest = shortest_graph, longest = 32;
  const double room = cache == Cache::cold ? 256 << 20 : static_cast<double>(l2_bytes) / 2;
  size_t length = longest;
  while (length >= shortest && static_cast<double>(length) * problem.bytes() > room) length /= 2;
  return length >= shortest ? length : cache == Cache::cold ? shortest : 0;
}

std::unique_ptr<Timer> make_graph_timer(Stopwatch& stopwatch, size_t length) {
  return std::make_unique<GraphTimer>(stopwatch, length);
}

}  // namespace gemm::measure
