#include "side/other_side.hpp"

#include "measure/fine_timers.hpp"
#include "side/protocol.hpp"

namespace gemm::bench {

OtherSide::OtherSide(Heartbeat& heartbeat)
    : heartbeat_(heartbeat), worker_(&program::become_other_side) {
  worker_.start();
}

Contender OtherSide::enter(const Task& task, const Tuning& tuning) {
  const suites::Case& item = task.item;
  const side::Product product{item.problem, item.alpha, item.beta, item.routing,
                              tuning.may_capture};
  heartbeat_.beat(Stage::set_up);
  return side::contender_in(
      ask({side::enter, side::pack(product), task.other_kernel->info.name, tuning.favourite})[1]);
}

std::vector<measure::Sample> OtherSide::time(const Clock& clock, const measure::Budget& budget) {
  heartbeat_.beat(Stage::other_build);
  const isolation::Message answer = ask({side::time, side::pack(side::Turn{clock, budget})});
  std::vector<measure::Sample> samples;
  for (size_t i = 1; i < answer.size(); ++i)
    samples.push_back(side::unpack<measure::Sample>(answer[i]));
  return samples;
}

isolation::Message OtherSide::ask(const isolation::Message& request) {
  isolation::Message answer;
  const auto take = [&](const isolation::Message& reply) {
    answer = reply;
    if (reply[0] != side::beat) return;
    const auto beat = side::unpack<side::Beat>(reply[1]);
    heartbeat_.config = beat.config;
    heartbeat_.configs = beat.configs;
    heartbeat_.beat(beat.stage);
  };
  const auto loss = worker_.call(request, [] { return false; }, take);
  heartbeat_.configs = 0;
  if (loss) {
    answer = {heartbeat_.stage == Stage::other_build ? side::wrong : side::unusable, loss->cause};
  }
  if (answer[0] == side::declined) throw Error(GEMM_UNSUPPORTED, answer[1]);
  if (answer[0] == side::wrong) throw WrongResult(answer[1]);
  if (answer[0] == side::unusable) throw SideUnusable(answer[1]);
  if (answer[0] == side::no_clock) throw measure::ClockUnavailable(answer[1]);
  return answer;
}

}  // namespace gemm::bench
