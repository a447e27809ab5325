// Hands cases to one worker process for as long as all is well, and to a fresh one after a crash or
// a hang. Only workers start CUDA.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "app/job.hpp"
#include "app/pulse.hpp"
#include "app/result.hpp"
#include "support/worker.hpp"

namespace gemm::bench {

/// Its results are empty if a stop signal came first.
class Supervisor {
 public:
  explicit Supervisor(const Job& job);

  /// What describe_environment says in the worker, or why the worker could not start.
  std::optional<Result> start();
  /// Runs one of Job::tasks.
  std::optional<Result> run(size_t index);

 private:
  /// The seconds for which the worker may show no sign of life in a stage.
  using Patience = std::function<double(Stage)>;

  std::optional<Result> ask(const support::Message& request, const Patience& patience);
  bool is_stand_in(const Task& task) const;

  const Job& job_;
  std::shared_ptr<Pulse> pulse_;
  support::Worker worker_;
  bool has_gpu_ = false;
};

}  // namespace gemm::bench
