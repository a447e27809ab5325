// Hands cases to one worker for as long as all is well, and to a fresh one after a crash or a hang.
#pragma once

#include <optional>

#include "app/job.hpp"
#include "app/result.hpp"
#include "app/worker.hpp"

namespace gemm::bench {

class Supervisor {
 public:
  explicit Supervisor(const Job& job) : job_(job) {}

  /// Starts a worker and returns its environment, or why it could not start. Empty if a stop
  /// signal came first.
  std::optional<Result> start();
  /// Runs one of Job::tasks. Empty if a stop signal came first.
  std::optional<Result> run(size_t index);

 private:
  bool is_stand_in(const Task& task) const;

  const Job& job_;
  std::optional<Worker> worker_;
  bool has_gpu_ = false;
};

}  // namespace gemm::bench
