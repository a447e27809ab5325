// The other side of a Python comparison: a process with its own interpreter, checkout and operands,
// which measures only while this one waits for it.
#pragma once

#include <stdexcept>

#include "fixture/contender.hpp"
#include "isolation/worker.hpp"

namespace gemm::bench {

/// The other side cannot run here, which says nothing of its kernel.
struct SideUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Its calls throw WrongResult, SideUnusable, measure::ClockUnavailable, or a refusal. A hang is
/// left to the supervisor.
class OtherSide {
 public:
  /// The process starts at once, so that both sides import their files together.
  explicit OtherSide(Heartbeat& heartbeat);

  /// Enters the task's other kernel, which only the other side can launch.
  Contender enter(const Task& task, const Tuning& tuning);
  std::vector<measure::Sample> time(const Clock& clock, const measure::Budget& budget);

 private:
  isolation::Message ask(const isolation::Message& request);

  Heartbeat& heartbeat_;
  isolation::Worker worker_;
};

/// What gemm_bench does in that process.
[[noreturn]] void serve_as_other_side(Options options, const python::Host& host);

}  // namespace gemm::bench
