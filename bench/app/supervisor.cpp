#include "app/supervisor.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "app/case_run.hpp"
#include "app/environment.hpp"
#include "app/session.hpp"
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

std::shared_ptr<Pulse> make_shared_pulse() {
  void* memory =
      mmap(nullptr, sizeof(Pulse), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot share memory with a worker");
  }
  return {new (memory) Pulse, [](Pulse* pulse) { munmap(pulse, sizeof(Pulse)); }};
}

/// The worker's side. A request is "environment", or the index of a task.
support::Service make_service(const Job& job, Pulse& pulse) {
  return [&job, &pulse, session = std::shared_ptr<Session>()](const support::Message& request,
                                                              const support::Sink& reply) mutable {
    if (!session) {
      dup2(STDERR_FILENO, STDOUT_FILENO);  // What a kernel prints must not end up inside JSON.
      session = std::make_shared<Session>(job, pulse);
    }
    send_result(request[0] == "environment"
                    ? describe_environment(job, session->device())
                    : measure_case(*session, job.tasks[std::stoul(request[0])]),
                reply);
  };
}

}  // namespace

Supervisor::Supervisor(const Job& job)
    : job_(job), pulse_(make_shared_pulse()), worker_(make_service(job, *pulse_)) {}

std::optional<Result> Supervisor::ask(const support::Message& request, const Patience& patience) {
  pulse_->beat(Stage::set_up);
  uint64_t last_beats = pulse_->beats;
  // Ticks are counted, not the clock, so that a suspended run does not look hung when resumed.
  double quiet_seconds = 0;
  const auto give_up = [&] {
    const uint64_t beats = pulse_->beats;
    quiet_seconds = beats == last_beats ? quiet_seconds + support::Worker::tick_s : 0;
    last_beats = beats;
    return stop_signal() != 0 || quiet_seconds > patience(pulse_->stage);
  };
  Result result;
  const std::optional<support::Loss> loss =
      worker_.call(request, give_up, [&](const support::Message& part) { absorb(result, part); });
  if (result.status == Status::crashed) worker_.stop();
  if (!loss) return result;
  if (stop_signal() != 0) return std::nullopt;
  const Stage stage = pulse_->stage;
  const std::string hang =
      fmt::format("hung: no progress in {:.3g} s (--timeout sets the limit)", patience(stage));
  return without_time(Status::crashed, blame(stage, loss->hung ? hang : loss->cause));
}

std::optional<Result> Supervisor::start() {
  std::optional<Result> environment = ask({"environment"}, [](Stage) { return set_up_seconds; });
  has_gpu_ = environment && environment->typical("capability") > 0.0;
  return environment;
}

/// The ladder's host reference is there for machines without a GPU. In a GPU's baseline it would
/// only gate the host's CPU.
bool Supervisor::is_stand_in(const Task& task) const {
  const Options& options = job_.options;
  return has_gpu_ && task.on_host() && !task.kernel->loaded && options.selection.kernels.empty() &&
         options.filter.find(task.item.kernel) == std::string::npos &&
         options.selection.shapes.empty();
}

std::optional<Result> Supervisor::run(size_t index) {
  if (stop_signal() != 0) return std::nullopt;
  const Task& task = job_.tasks[index];
  if (is_stand_in(task)) {
    return without_time(Status::skipped, "runs only where there is no GPU, or when it is named");
  }
  return ask({std::to_string(index)},
             [&](Stage stage) { return patience(task, job_.options, stage); });
}

}  // namespace gemm::bench
