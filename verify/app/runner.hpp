// Registers the tests with GoogleTest. Their bodies run in a worker process, which lasts from test
// to test until a kernel crashes or hangs it.
#pragma once

#include <set>
#include <vector>

#include "app/checks.hpp"

namespace gemm::verify {

class Runner {
 public:
  Runner(Options options, std::vector<Subject> subjects);

  /// The runner must outlive the tests.
  void register_tests();
  bool lacked_gpu() const { return lacked_gpu_; }

 private:
  class Test;

  void serve(const support::Message& request, const support::Sink& send);
  std::optional<support::Loss> call(size_t check, size_t subject, const support::Sink& sink);
  void run_test(size_t check, size_t subject);

  const Options options_;
  const std::vector<Subject> subjects_;
  Laboratory laboratory_;
  support::Worker worker_;
  std::set<size_t> hung_subjects_;
  bool lacked_gpu_ = false;
};

}  // namespace gemm::verify
