#include "supervise/supervisor.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <random>
#include <system_error>
#include <utility>

#include "fixture/benchmarks.hpp"
#include "subject/advice.hpp"
#include "supervise/signals.hpp"

namespace gemm::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Environment, context, capability, why_no_gpu, free_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Precautions, may_capture, other_build_fault)

namespace {

// Starting CUDA and loading cuBLAS from a cold disk can take most of a minute.
constexpr double set_up_seconds = 120;
constexpr double launch_seconds = 15;

double timeout_of(const Task& task, const Options& options, Stage stage) {
  const double work = task.any_kernel().slowest_seconds(task.item.problem);
  const double for_launch =
      options.timeout_seconds.value_or(launch_seconds + work + task.any_kernel().compile_seconds());
  if (stage == Stage::kernel || stage == Stage::other_build) return for_launch;
  return std::max(for_launch, set_up_seconds + work);
}

/// Empty unless Python keeps the case waiting.
std::string activity_of(const Task& task, const Heartbeat& heartbeat, double quiet_seconds) {
  const Stage stage = heartbeat.stage;
  const std::string whose = stage == Stage::other_build ? " the other build" : "";
  if (const size_t configs = heartbeat.configs; configs > 0)
    return fmt::format("tuning{}, configuration {} of {}", whose, heartbeat.config.load(), configs);
  if (task.any_kernel().python == nullptr || quiet_seconds < 1 || stage == Stage::peer) return "";
  return stage == Stage::kernel || stage == Stage::other_build ? "compiling" + whose : "importing";
}

std::shared_ptr<Heartbeat> make_shared_heartbeat() {
  void* memory =
      mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot share memory with a worker");
  }
  return {new (memory) Heartbeat, [](Heartbeat* shared) { munmap(shared, sizeof(Heartbeat)); }};
}

/// The worker's side. A request is "environment"; or "run", the tasks, and their precautions.
isolation::Service make_service(const Job& job, Heartbeat& heartbeat) {
  return [&job, &heartbeat, session = std::shared_ptr<Session>()](
             const isolation::Message& request, const isolation::Sink& reply) mutable {
    if (!session) {
      dup2(STDERR_FILENO, STDOUT_FILENO);  // What a kernel prints must not end up inside JSON.
      session = std::make_shared<Session>(job, heartbeat);
    }
    if (request[0] == "environment")
      return reply({dump(nlohmann::json(describe_environment(*session)))});
    run_benchmarks(*session, Json::parse(request[1]), nlohmann::json::parse(request[2]),
                   [&](const Result& result) {
                     heartbeat.beat(Stage::set_up);
                     reply({dump(result.rows)});
                   });
  };
}

}  // namespace

Supervisor::Supervisor(const Job& job)
    : job_(job), heartbeat_(make_shared_heartbeat()), worker_(make_service(job, *heartbeat_)) {}

std::optional<isolation::Loss> Supervisor::ask(const isolation::Message& request,
                                               const std::function<double(double)>& timeout,
                                               const isolation::Sink& on_reply) {
  heartbeat_->beat(Stage::set_up);
  uint64_t last_beats = heartbeat_->beats;
  // Ticks are counted, not the clock, so that a suspended run does not look hung when resumed.
  double quiet_seconds = 0;
  const auto give_up = [&] {
    const uint64_t beats = heartbeat_->beats;
    quiet_seconds = beats == last_beats ? quiet_seconds + isolation::Worker::tick_s : 0;
    last_beats = beats;
    return stop_signal() != 0 || quiet_seconds > timeout(quiet_seconds);
  };
  std::optional<isolation::Loss> loss = worker_.call(request, give_up, on_reply);
  if (!loss) return loss;
  if (loss->hung) {
    loss->cause =
        fmt::format("hung: no progress in {:.3g} s (--timeout sets the limit)", timeout(0));
  }
  heartbeat_->configs = 0;
  return loss;
}

std::optional<Environment> Supervisor::start() {
  std::optional<Environment> environment;
  const auto loss = ask(
      {"environment"}, [](double) { return set_up_seconds; },
      [&](const isolation::Message& reply) {
        environment = nlohmann::json::parse(reply[0]).get<Environment>();
      });
  if (loss && stop_signal() == 0) throw std::runtime_error(blame(heartbeat_->stage, loss->cause));
  return environment;
}

std::vector<Result> Supervisor::run(
    const Progress& on_progress, const std::function<void(const Task&, const Result&)>& on_result) {
  std::vector<size_t> order(job_.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  if (job_.options.shuffle) std::shuffle(order.begin(), order.end(), std::random_device());

  std::vector<Result> results;
  std::map<size_t, Precautions> precautions;
  const auto next = [&] { return order[std::min(results.size(), order.size() - 1)]; };
  const auto finish = [&](Result result) {
    on_result(job_.tasks[next()], result);
    results.push_back(std::move(result));
    if (results.size() < order.size()) on_progress(job_.tasks[next()], "");
  };
  while (results.size() < order.size() && stop_signal() == 0) {
    on_progress(job_.tasks[next()], "");
    const std::vector<size_t> rest(order.begin() + static_cast<std::ptrdiff_t>(results.size()),
                                   order.end());
    const auto on_tick = [&](double quiet_seconds) {
      const Task& task = job_.tasks[next()];
      const std::string activity = activity_of(task, *heartbeat_, quiet_seconds);
      if (!activity.empty()) on_progress(task, activity);
      return timeout_of(task, job_.options, heartbeat_->stage);
    };
    const auto loss =
        ask({"run", dump(rest), dump(nlohmann::json(precautions))}, on_tick,
            [&](const isolation::Message& reply) { finish({Json::parse(reply[0])}); });
    if (!loss || stop_signal() != 0 || results.size() == order.size()) break;
    Precautions& taken = precautions[next()];
    if (heartbeat_->capturing && std::exchange(taken.may_capture, false)) continue;
    if (heartbeat_->stage == Stage::other_build && taken.other_build_fault.empty()) {
      taken.other_build_fault = loss->cause;
      continue;
    }
    if (loss->hung) hung_.insert(job_.tasks[next()].kernel);
    finish(without_time(job_, next(), Status::failed, blame(heartbeat_->stage, loss->cause)));
  }
  worker_.stop();
  return results;
}

std::map<std::string, std::string> Supervisor::advise(
    std::vector<Result>& results, const std::function<void(const std::string&)>& on_progress) {
  const auto task_of = [&](const Result& result) -> const Task& {
    return job_.tasks[result.rows[0]["family_index"].get<size_t>()];
  };
  std::vector<subject::Failure> failures;
  std::map<const subject::PackedKernel*, size_t> failure_of;
  for (const Result& result : results) {
    const Task& task = task_of(result);
    if (result.status() != Status::failed || task.kernel == nullptr || !task.kernel->loaded)
      continue;
    if (hung_.count(task.kernel) > 0) continue;
    if (failure_of.try_emplace(task.kernel, failures.size()).second)
      failures.push_back({task.kernel, {task.item.problem}});
  }
  const std::vector<std::string> sentences =
      subject::advise(failures, job_.options.device, [&](const std::string& kernel) {
        on_progress(kernel);
        return stop_signal() == 0;
      });
  if (stop_signal() != 0) return {};  // What was found so far may be only a part.
  std::map<std::string, std::string> advice;
  for (Result& result : results) {
    const auto found = failure_of.find(task_of(result).kernel);
    if (result.status() != Status::failed || found == failure_of.end() ||
        sentences[found->second].empty())
      continue;
    result.add_to_message(advice[task_of(result).name] = sentences[found->second]);
  }
  return advice;
}

}  // namespace gemm::bench
