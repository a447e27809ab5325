// The worker's sign of life, in memory that it shares with the supervisor.
#pragma once

#include <atomic>
#include <cstdint>

namespace gemm::bench {

/// Whose code runs, and so who is to blame for a crash or a hang.
enum class Stage { set_up, planning, kernel, other_build, peer };

struct Pulse {
  std::atomic<uint64_t> beats{0};
  std::atomic<Stage> stage{Stage::set_up};

  void beat(Stage now) {
    stage = now;
    ++beats;
  }
};

/// The start of a sentence about what went wrong in a stage.
inline const char* culprit(Stage stage) {
  switch (stage) {
    case Stage::set_up:
      return "the set-up";
    case Stage::planning:
      return "the kernel's planning";
    case Stage::other_build:
      return "the other build's kernel";
    case Stage::peer:
      return "cuBLAS";
    case Stage::kernel:
      break;
  }
  return "the kernel";
}

}  // namespace gemm::bench
