// Registers the tests with GoogleTest. Their bodies run in a worker process, which lasts from test
// to test until a kernel crashes or hangs it.
#pragma once

#include <set>
#include <vector>

#include "app/checks.hpp"
#include "app/printer.hpp"

namespace gemm::verify {

class Runner {
 public:
  Runner(Options options, std::vector<Subject> subjects);

  /// The runner must outlive the tests.
  void register_tests();
  /// After the tests. It runs the kernels that failed once more, to advise on them.
  Remarks remarks();
  /// Why GPU kernels could not run; empty if they could.
  const std::string& lack_of_gpu() const { return lack_of_gpu_; }
  /// Why tests that did not fail are still no pass; empty if they are one.
  std::string refusal() const;

 private:
  class Test;

  void serve(const isolation::Message& request, const isolation::Sink& send);
  std::optional<isolation::Loss> call(size_t check, size_t subject, const double& timeout_s,
                                      const isolation::Sink& sink);
  void run_test(size_t check, size_t subject);

  const Options options_;
  const std::vector<Subject> subjects_;
  Laboratory laboratory_;
  isolation::Worker worker_;
  std::set<size_t> launched_, takes_nothing_, failed_subjects_, hung_subjects_;
  Remarks remarks_;
  std::string lack_of_gpu_, obstacle_;
  std::optional<bool> tested_given_shapes_;
};

}  // namespace gemm::verify
