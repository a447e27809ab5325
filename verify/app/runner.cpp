// Turns a worker's messages into GoogleTest results.
#include "app/runner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "subject/advice.hpp"

namespace gemm::verify {
namespace {

/// cuBLAS loads hundreds of megabytes of code on first use.
constexpr double reference_timeout_s = 120;
constexpr double usual_timeout_s = 30;

/// What a kernel's declarations, its memory or --quick keep every check from trying.
std::vector<std::string> never_tried(const Subject& subject, const Options& options) {
  if (subject.operation)
    return {"other values, layouts and neighbours than its own inputs give; large problems"};
  std::vector<std::string> gaps;
  const Declarations& declared = subject.info.declared;
  if (declared.scalars != Scalars::any) gaps.emplace_back("other scalars than it declares");
  if (declared.reads_c)
    gaps.emplace_back("NaN in C at beta = 0, since it declares that it reads C");
  if (subject.info.default_stream) gaps.emplace_back("other streams than the default one");
  if (declared.one_stream) gaps.emplace_back("two calls at once");
  if (!options.verbose && !gaps.empty()) gaps = {beyond_its_limits};
  if (subject.on_host() || options.quick) {
    gaps.push_back(std::string("large problems, and operands past 2^31 elements: ") +
                   (options.quick ? "leave out --quick" : "those checks are for GPU kernels"));
  }
  return gaps;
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
      if (subjects_[subject].operation && !all_checks()[check].needs_only_sizes) continue;
      if (!all_checks()[check].applies_to(subjects_[subject], options_)) continue;
      testing::RegisterTest(all_checks()[check].name, subjects_[subject].name().c_str(), nullptr,
                            nullptr, __FILE__, __LINE__,
                            [this, check, subject] { return new Test(*this, check, subject); });
    }
  }
}

void Runner::serve(const isolation::Message& request, const isolation::Sink& send) {
  const Subject& kernel = subjects_[std::stoul(request[1])];
  if (!kernel.on_host()) {
    try {
      if (!laboratory_.device().present()) return send({reply::no_gpu, laboratory_.device().name});
    } catch (const std::runtime_error& error) {
      return send({reply::unusable, error.what()});
    }
    if (!kernel.runs_on(laboratory_.device().capability)) {
      return send({reply::skipped, "it needs a GPU of another compute capability"});
    }
  }
  send({reply::running, kernel.name() + " while it was asked which problems it takes", "0"});
  Examiner examiner(kernel, options_, laboratory_, send);
  try {
    all_checks()[std::stoul(request[0])].run(examiner);
  } catch (const oracle::BadOperation& fault) {
    return send({reply::unusable, fault.what()});
  }
  if (kernel.loaded && !examiner.limits().takes_anything()) send({reply::takes_nothing});
  examiner.finish();
}

std::optional<isolation::Loss> Runner::call(size_t check, size_t subject, const double& timeout_s,
                                            const isolation::Sink& sink) {
  const isolation::Message request = {std::to_string(check), std::to_string(subject)};
  if (!options_.sanitizer) return worker_.call(request, timeout_s, sink);
  try {
    serve(request, sink);
    return std::nullopt;
  } catch (const std::exception& error) {
    return isolation::Loss{false, error.what()};
  }
}

void Runner::run_test(size_t check, size_t subject) {
  if (hung_subjects_.count(subject) > 0) return skip("the kernel hung in an earlier test");
  const Subject& kernel = subjects_[subject];
  const double least_timeout_s =
      std::max(options_.timeout_s.value_or(usual_timeout_s + kernel.compile_seconds()),
               kernel.info.reference ? reference_timeout_s : 0);
  double timeout_s = least_timeout_s;
  std::string running = kernel.name();
  bool is_capturing = false;
  const auto loss = call(check, subject, timeout_s, [&](const isolation::Message& message) {
    const std::string& kind = message[0];
    if (kind == reply::running) {
      running = message[1];
      timeout_s = least_timeout_s + std::stoi(message[2]);
    }
    if (kind == reply::capturing) is_capturing = message[1] == "1";
    if (kind == reply::failure) add_failure(message[1]);
    if (kind == reply::note) std::puts(message[1].c_str());
    if (kind == reply::not_tested) remarks_.not_tested[message[1]].insert(kernel.name());
    if (kind == reply::takes_nothing) takes_nothing_.insert(subject);
    if (kind == reply::skipped) skip(message[1]);
    if (kind == reply::no_gpu) skip("needs a GPU: " + (lack_of_gpu_ = message[1]));
    if (kind == reply::unusable) skip(obstacle_ = message[1]);
    if (kind == reply::totals) {
      testing::Test::RecordProperty("launches", message[1]);
      testing::Test::RecordProperty("max_error", message[2]);
      launched_.insert(subject);
    }
  });
  if (loss && is_capturing && !testing::Test::HasFailure()) {
    const std::string reason = "it cannot be captured in a graph: " + loss->cause;
    remarks_.not_tested[reason].insert(kernel.name());
    return skip(reason);
  }
  if (loss) add_failure(running + ": " + loss->cause);
  if (loss && loss->hung) hung_subjects_.insert(subject);
  if (all_checks()[check].name == std::string_view("shapes")) {
    tested_given_shapes_ = tested_given_shapes_.value_or(false) || !testing::Test::IsSkipped();
  }
  if (!testing::Test::HasFailure()) return;
  failed_subjects_.insert(subject);
  const std::string test = all_checks()[check].name + ('.' + kernel.name());
  add_failure("reproduce: " + reproduce_command(options_, kernel.info.name, test));
}

Remarks Runner::remarks() {
  worker_.stop();
  for (const size_t index : launched_) {
    for (const std::string& gap : never_tried(subjects_[index], options_)) {
      remarks_.not_tested[gap].insert(subjects_[index].name());
    }
  }
  std::vector<subject::Failure> failures;
  std::vector<std::string> names;
  for (const size_t index : failed_subjects_) {
    const Subject& kernel = subjects_[index];
    remarks_.advice[kernel.name()];
    // With --sanitizer, this process has started CUDA.
    if (!kernel.loaded || kernel.operation || hung_subjects_.count(index) > 0 || options_.sanitizer)
      continue;
    failures.push_back({&kernel, kernel.known()});
    names.push_back(kernel.name());
  }
  if (!failures.empty()) std::puts("Trying the kernels that failed under other declarations");
  const std::vector<std::string> advice =
      subject::advise(failures, 0, [](const std::string&) { return true; });
  for (size_t i = 0; i < names.size(); ++i) remarks_.advice[names[i]] = advice[i];
  return remarks_;
}

std::string Runner::refusal() const {
  if (!obstacle_.empty()) return obstacle_;
  for (const size_t index : takes_nothing_) {
    if (launched_.count(index) > 0) continue;
    return subjects_[index].name() +
           " was not tested: it declined every problem tried. Name one that it takes with --shapes";
  }
  if (tested_given_shapes_.value_or(true)) return "";
  return "the shapes that you gave were not tested: no kernel takes any of them";
}

}  // namespace gemm::verify
