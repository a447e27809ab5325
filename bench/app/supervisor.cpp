#include "app/supervisor.hpp"

#include <algorithm>

#include "app/signals.hpp"

namespace gemm::bench {
namespace {

// Starting CUDA and loading cuBLAS from a cold disk can take most of a minute.
constexpr double set_up_seconds = 120;
constexpr double launch_seconds = 15;
// Slower than a naive kernel on a small card, or in a plain loop on the host.
constexpr double slowest_gpu_flops = 5e10, slowest_host_flops = 5e7;

double patience(const Task& task, const Options& options, Stage stage) {
  const double work =
      task.item.problem.flops() / (task.on_host() ? slowest_host_flops : slowest_gpu_flops);
  const double for_launch = options.timeout_seconds.value_or(launch_seconds + work);
  if (stage == Stage::kernel || stage == Stage::other_build) return for_launch;
  return std::max(for_launch, set_up_seconds + work);
}

}  // namespace

std::optional<Result> Supervisor::start() {
  worker_.emplace(job_);
  std::optional<Result> environment = worker_->reply([](Stage) { return set_up_seconds; });
  if (!environment || environment->is_error()) {
    worker_.reset();
  } else {
    has_gpu_ = environment->facts.numbers.at("capability") > 0;
  }
  return environment;
}

/// The ladder's host reference is there for machines without a GPU. In a GPU's baseline it would
/// only gate the host's CPU.
bool Supervisor::is_stand_in(const Task& task) const {
  const Options& options = job_.options;
  return has_gpu_ && task.on_host() && task.pack == 0 && options.selection.kernels.empty() &&
         options.filter.find(task.item.kernel) == std::string::npos &&
         options.selection.shapes.empty();
}

std::optional<Result> Supervisor::run(size_t index) {
  if (stop_signal() != 0) return std::nullopt;
  const Task& task = job_.tasks[index];
  if (is_stand_in(task)) {
    return without_time(Status::skipped, "runs only where there is no GPU, or when it is named");
  }
  if (!worker_) {
    std::optional<Result> environment = start();
    if (!worker_) return environment;
  }
  worker_->request(index);
  std::optional<Result> result =
      worker_->reply([&](Stage stage) { return patience(task, job_.options, stage); });
  if (!result || result->status == Status::crashed) worker_.reset();
  return result;
}

}  // namespace gemm::bench
