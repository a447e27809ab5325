// Turns a worker's messages into GoogleTest results.
#include "app/runner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace gemm::verify {
namespace {

/// cuBLAS loads hundreds of megabytes of code on first use.
constexpr double reference_patience_s = 120;

std::string test_name(const Subject& subject) {
  return std::string(to_string(subject.info.types)) + '/' + subject.info.name;
}

void add_failure(const std::string& text) { ADD_FAILURE() << text; }

void skip(const std::string& reason) { GTEST_SKIP() << reason; }

}  // namespace

class Runner::Test : public testing::Test {
 public:
  Test(Runner& runner, size_t check, size_t subject)
      : runner_(runner), check_(check), subject_(subject) {}

  void TestBody() override { runner_.run_test(check_, subject_); }

 private:
  Runner& runner_;
  size_t check_, subject_;
};

Runner::Runner(Options options, std::vector<Subject> subjects)
    : options_(std::move(options)),
      subjects_(std::move(subjects)),
      worker_([this](const auto& request, const auto& send) { serve(request, send); }) {}

void Runner::register_tests() {
  for (size_t check = 0; check < all_checks().size(); ++check) {
    for (size_t subject = 0; subject < subjects_.size(); ++subject) {
      if (!all_checks()[check].applies_to(subjects_[subject], options_)) continue;
      testing::RegisterTest(all_checks()[check].name, test_name(subjects_[subject]).c_str(),
                            nullptr, nullptr, __FILE__, __LINE__,
                            [this, check, subject] { return new Test(*this, check, subject); });
    }
  }
}

void Runner::serve(const support::Message& request, const support::Sink& send) {
  Examiner examiner(subjects_[std::stoul(request[1])], options_, laboratory_, send);
  try {
    all_checks()[std::stoul(request[0])].run(examiner);
    examiner.finish();
  } catch (const Error& error) {
    if (error.status() != GEMM_NO_DEVICE) throw;
    send({reply::no_gpu, error.what()});
  }
}

std::optional<support::Loss> Runner::call(size_t check, size_t subject, const support::Sink& sink) {
  const support::Message request = {std::to_string(check), std::to_string(subject)};
  if (!options_.sanitizer) {
    const double least_s = subjects_[subject].info.reference ? reference_patience_s : 0;
    return worker_.call(request, std::max(options_.timeout_s, least_s), sink);
  }
  try {
    serve(request, sink);
    return std::nullopt;
  } catch (const std::exception& error) {
    return support::Loss{false, error.what()};
  }
}

void Runner::run_test(size_t check, size_t subject) {
  if (hung_subjects_.count(subject) > 0) return skip("the kernel hung in an earlier test");
  std::string running = test_name(subjects_[subject]);
  const auto loss = call(check, subject, [&](const support::Message& message) {
    const std::string& kind = message[0];
    if (kind == reply::running) running = message[1];
    if (kind == reply::failure) add_failure(message[1]);
    if (kind == reply::note) std::puts(message[1].c_str());
    if (kind == reply::skipped || kind == reply::no_gpu) skip(message[1]);
    if (kind == reply::no_gpu) lacked_gpu_ = true;
    if (kind == reply::totals) {
      testing::Test::RecordProperty("launches", message[1]);
      testing::Test::RecordProperty("max_error", message[2]);
    }
  });
  if (loss) add_failure(running + ": " + loss->cause);
  if (loss && loss->hung) hung_subjects_.insert(subject);
  if (!testing::Test::HasFailure()) return;
  const std::string test = all_checks()[check].name + ('.' + test_name(subjects_[subject]));
  add_failure("reproduce: " + reproduce_command(options_, subjects_[subject].info.name, test));
}

}  // namespace gemm::verify
