// The worker's sign of life, in memory that it shares with the supervisor.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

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

/// The cause of a failure, after the name of the culprit unless that is the case's own kernel.
inline std::string blame(Stage stage, const std::string& cause) {
  if (stage == Stage::set_up) return "set-up: " + cause;
  if (stage == Stage::planning) return "planning: " + cause;
  if (stage == Stage::other_build) return "the other build's kernel: " + cause;
  return stage == Stage::peer ? "cuBLAS, as the peer: " + cause : cause;
}

}  // namespace gemm::bench
