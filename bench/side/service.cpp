// The other side's own process.
#include <algorithm>

#include "measure/fine_timers.hpp"
#include "side/other_side.hpp"
#include "side/protocol.hpp"

namespace gemm::bench {
namespace {

class Service {
 public:
  Service(Options options, python::Table& file)
      : file_(file), kernels_(subject::kernels_of(options.against, &file)) {
    job_.options = std::move(options);
  }

  void serve(const isolation::Message& request, const isolation::Sink& reply) {
    if (!session_) session_.emplace(job_, heartbeat_);
    try {
      reply(request[0] == side::enter ? enter(request, reply)
                                      : time(side::unpack<side::Turn>(request[1])));
    } catch (const measure::ClockUnavailable& obstacle) {
      reply({side::no_clock, obstacle.what()});
    } catch (const std::exception& error) {
      if (!session_->healthy()) throw;
      reply({kind_of(error), error.what()});
      session_->drop_trial();
    }
  }

 private:
  const char* kind_of(const std::exception& error) const {
    if (dynamic_cast<const oracle::BadOperation*>(&error) != nullptr) return side::unusable;
    const gemm_status status = status_of(error);
    if (status == GEMM_UNSUPPORTED || status == GEMM_BAD_CONFIG) return side::declined;
    const bool has_run = heartbeat_.stage == Stage::other_build;
    return has_run && !is_refusal(error) && file_.status != python::Status::lacking
               ? side::wrong
               : side::unusable;
  }

  isolation::Message enter(const isolation::Message& request, const isolation::Sink& reply) {
    const auto product = side::unpack<side::Product>(request[1]);
    const auto kernel = std::find_if(kernels_.begin(), kernels_.end(), [&](const auto& each) {
      return each.info.types == product.problem.types && each.info.name == request[2];
    });
    heartbeat_.beat(Stage::set_up);
    if (kernel == kernels_.end())
      throw std::runtime_error("imported again, the file has no kernel " + request[2]);
    task_ = {{request[2], product.problem, product.alpha, product.beta, {}, product.routing},
             request[2],
             &*kernel};
    timers_.clear();
    const std::function<void()> relay = [&] {
      reply({side::beat,
             side::pack(side::Beat{heartbeat_.stage, heartbeat_.config, heartbeat_.configs})});
    };
    heartbeat_.listener = &relay;
    const std::shared_ptr<void> at_the_end(nullptr, [&](void*) { heartbeat_.listener = nullptr; });
    const Contender entered = bench::enter(*session_, task_, *kernel, Stage::other_build,
                                           {product.may_capture, request[3]});
    kernel_ = entered.kernel;
    return {side::entered, side::describe(entered)};
  }

  isolation::Message time(const side::Turn& turn) {
    oracle::Trial& trial = session_->trial(task_);
    if (trial.grow(turn.clock.launches) < turn.clock.launches)
      throw measure::ClockUnavailable("the other side has no room for a graph's operands");
    std::unique_ptr<measure::Timer>& timer = timers_[{turn.clock.kind, turn.clock.launches}];
    if (!timer) timer = session_->make_timer(task_, turn.clock);
    const measure::Timing timing = timer->time(trial, {&kernel_}, turn.budget).front();
    isolation::Message answer = {side::timed};
    for (const measure::Sample& sample : timing.samples) answer.push_back(side::pack(sample));
    return answer;
  }

  const python::Table& file_;
  const std::vector<subject::PackedKernel> kernels_;
  Job job_;
  Heartbeat heartbeat_;
  std::optional<Session> session_;
  // Of the case that was entered last.
  Task task_;
  oracle::Launchable kernel_;
  std::map<std::pair<Clock::Kind, size_t>, std::unique_ptr<measure::Timer>> timers_;
};

}  // namespace

void serve_as_other_side(Options options, const python::Host& host) {
  Service service(std::move(options), host.files[0]);
  isolation::serve(host.socket,
                   [&](const auto& request, const auto& reply) { service.serve(request, reply); });
}

}  // namespace gemm::bench
