#include "app/neighbours.hpp"

#include <fmt/format.h>

#include "app/case_builders.hpp"
#include "app/late_writer.hpp"
#include "gemm/cuda_check.hpp"
#include "gemm/operand_list.hpp"
#include "subject/advice.hpp"
#include "subject/gpu.hpp"

namespace gemm::verify {
namespace {

/// Small enough for two to share the card. The deep and the thin one invite a split of K.
Cases neighbour_cases(Limits& limits) {
  Cases cases;
  for_each(limits, {{64, 80, 96}, {256, 272, 4096}, {16, 1024, 2048}, {1040, 1024, 272}}, {nn, nt},
           [&](const Problem& p) { cases.push_back(telling(p)); });
  return cases;
}

/// Operands that hold their values only once the late writer has ended.
class Withheld {
 public:
  explicit Withheld(cudaStream_t stream) : stream_(stream) {}

  void add(const void* data, int64_t bytes, int fill) {
    if (data == nullptr || bytes == 0) return;
    void* copy = nullptr;
    check_cuda(cudaMalloc(&copy, bytes), "allocating a copy of an operand");
    memory_.emplace_back(copy, cudaFree);
    auto* place = static_cast<unsigned char*>(const_cast<void*>(data));
    check_cuda(cudaMemcpyAsync(copy, place, bytes, cudaMemcpyDeviceToDevice, stream_),
               "copying an operand");
    check_cuda(cudaMemsetAsync(place, fill, bytes, stream_), "withholding an operand");
    copies_.each[copies_.count++] = {place, static_cast<unsigned char*>(copy),
                                     static_cast<size_t>(bytes)};
  }

  void write_late() const { enqueue_late_writer(copies_, stream_); }

 private:
  cudaStream_t stream_;
  LateCopies copies_;
  std::vector<std::shared_ptr<void>> memory_;
};

void withhold(Withheld& late, const Problem& p, const Operands& o, const Declarations& declared) {
  constexpr int nan_bytes = 0xFF;  // in every floating format
  const bool has_weights_early = declared.constant_weights || declared.prepares;
  for (const Operand& operand : operands_of(p)) {
    const Role role = operand.role;
    const bool is_weights = role == Role::bias || belongs_to_a(role, p) == declared.column_major;
    // The output is among them, so that what it writes too early is written over.
    if ((is_weights && has_weights_early) || (role == Role::c && p.has_d())) continue;
    late.add(address_of(o, role), operand.storage().span() * size_of(operand.element),
             role == Role::offsets ? 0 : nan_bytes);
  }
}

void follow(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  const std::shared_ptr<CUevent_st> owned(event, cudaEventDestroy);
  check_cuda(cudaEventRecord(event, earlier), "recording an event");
  check_cuda(cudaStreamWaitEvent(later, event), "ordering two streams");
}

oracle::Verdict on_two_streams(oracle::Trial& trial, const oracle::Launchable& kernel,
                               CUstream_st* first) {
  constexpr int rounds = 4;
  static const std::shared_ptr<CUstream_st> second = subject::make_unordered_stream();
  oracle::Verdict verdict;
  for (int round = 0; round < rounds && verdict.passed() && trial.grow(2) == 2; ++round) {
    verdict = trial.judge([&] {
      for (const size_t set : {0, 1}) trial.stage(kernel, trial.fresh_step(set));
      trial.write(first);
      enqueue_late_writer({}, first);  // Both calls start as it ends.
      follow(second.get(), first);
      kernel.launch(trial.operands(0), first);
      kernel.launch(trial.operands(1), second.get());
      follow(first, second.get());
      trial.check(first);
    });
  }
  return verdict;
}

/// `examine` gets each case that is right alone, and so has been compiled and loaded.
void for_each_right_run(Examiner& examiner,
                        const std::function<void(const Examiner::Run&)>& examine) {
  examiner.for_some(neighbour_cases(examiner.limits()), [&](const Case& item) {
    const std::optional<Examiner::Run> run = examiner.prepare(item);
    if (run && examiner.verify(*run)) examine(*run);
    return run.has_value();
  });
}

}  // namespace

void late_inputs(Examiner& examiner) {
  const std::string when = fmt::format(
      ", behind a kernel that writes its operands late (a dependent launch must wait before it "
      "touches them; {} lets it read B early)",
      subject::Spelling(examiner.subject()).with("constant_weights").text());
  for_each_right_run(examiner, [&](const Examiner::Run& run) {
    Withheld late(run.stream);
    oracle::Launchable behind = run.kernel;
    behind.launch = [&](const Operands& operands, CUstream_st* stream) {
      withhold(late, run.trial.spec().problem, operands, run.kernel.declared);
      late.write_late();
      run.kernel.launch(operands, stream);
    };
    examiner.verify({run.name + when, run.trial, behind, run.stream});
  });
}

bool may_overlap(const Subject& subject, const Options& /*options*/) {
  const Declarations& declared = subject.info.declared;
  return !subject.on_host() && !subject.info.default_stream && !declared.prepares &&
         !declared.one_stream;
}

void two_streams(Examiner& examiner) {
  const std::string when =
      fmt::format(", on two streams at once (if its calls must not overlap, declare {})",
                  subject::Spelling(examiner.subject()).with("one_stream").text());
  for_each_right_run(examiner, [&](const Examiner::Run& run) {
    examiner.verify({run.name + when, run.trial, run.kernel, run.stream}, on_two_streams);
  });
}

}  // namespace gemm::verify
