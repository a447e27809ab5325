// The child process that runs kernels. Only it starts CUDA, so a fresh one can follow a crash.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "app/job.hpp"
#include "app/pulse.hpp"
#include "app/result.hpp"

namespace gemm::bench {

class Worker {
 public:
  /// The seconds for which the worker may show no sign of life in a stage.
  using Patience = std::function<double(Stage)>;

  /// Forks. The child's first reply, unasked, is describe_environment's.
  explicit Worker(const Job& job);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Asks for one of Job::tasks.
  void request(size_t task);
  /// Status::crashed if the child died or hung. Empty if a stop signal came first.
  std::optional<Result> reply(const Patience& patience);

 private:
  /// Kills the child unless it is idle, and returns its wait status.
  int stop();
  Result lost(const std::string& how) const;

  std::shared_ptr<Pulse> pulse_;
  pid_t child_ = -1;
  int socket_ = -1;
  bool busy_ = true;
};

}  // namespace gemm::bench
