// The arrays stay in Python. A launch is told its set by the number that its C points to.
#include "subject/python_operation.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <clocale>
#include <deque>
#include <utility>

#include "gemm/cuda_check.hpp"
#include "oracle/trial_state.hpp"

namespace gemm::subject {
namespace {

using python::Request;
using python::Status;

/// Returns the answer, unless the status is one for which it throws.
double ask(python::Table& file, const char* action, Request request = {}) {
  request.action = action;
  file.operate(&request);
  std::setlocale(LC_NUMERIC, "C");  // Another would change how results are written.
  if (file.status == Status::done || file.status == Status::wrong) return request.answer;
  if (file.status == Status::bad_operation) throw oracle::BadOperation(file.error);
  throw Error(file.status == Status::no_memory ? GEMM_OUT_OF_MEMORY : GEMM_BAD_KERNEL, file.error);
}

Request about(int64_t set, CUstream_st* stream = nullptr) {
  Request request{};
  request.set = set;
  request.stream = stream;
  return request;
}

class OperationState final : public oracle::TrialState {
 public:
  OperationState(const oracle::TrialSpec& trial_spec, python::Table& file, const std::string& key)
      : TrialState(trial_spec), file_(file) {
    const Problem& p = spec.problem;
    Request request{nullptr, key.c_str(), p.m, p.n, p.k, spec.seed, -1, 0, -1, nullptr, 0};
    if (spec.memory == oracle::Memory::gpu)
      check_cuda(cudaGetDevice(&request.gpu), "finding the current device");
    set_bytes_ = static_cast<size_t>(ask(file_, "open", request));
    add_set();
  }

  OperationState(const OperationState&) = delete;
  OperationState& operator=(const OperationState&) = delete;

  ~OperationState() override {
    Request request{};
    request.action = "close";
    file_.operate(&request);
  }

  /// Nothing is known of the work that it needs.
  Problem least_problem() const override { return dense_problem(spec.problem.types, 0, 0, 0); }

  size_t grow(size_t wanted) override {
    if (sets_.size() < wanted)
      wanted = std::min(wanted, std::max(sets_.size(), most_sets(sets_.size(), set_bytes_)));
    const auto usable =
        static_cast<size_t>(ask(file_, "grow", about(static_cast<int64_t>(wanted))));
    while (sets_.size() < usable) add_set();
    return usable;
  }

  const Operands& operands(size_t set) const override { return sets_.at(set).operands; }
  void restart(bool /*new_distribution*/) override { ask(file_, "restart"); }
  void redraw() override { ask(file_, "redraw"); }

  oracle::Step fresh_step(size_t set, int turn) override {
    oracle::Step step{oracle::Change::both_inputs};
    step.set = set;
    step.turn = turn;
    return step;
  }

  void begin() override { ask(file_, "begin"); }

  void stage(const oracle::Launchable& /*kernel*/, const oracle::Step& step) override {
    Request request = about(static_cast<int64_t>(step.set));
    request.turn = step.turn.value_or(-1);
    ask(file_, "stage", request);
  }

  void write(CUstream_st* stream) override { ask(file_, "write", about(0, stream)); }
  void check(CUstream_st* stream) override { ask(file_, "check", about(0, stream)); }

  oracle::Verdict conclude() override {
    backend.finish();
    const double answer = ask(file_, "conclude");
    if (file_.status == Status::done) return {oracle::Outcome::passed, {}, answer};
    oracle::Verdict verdict = failure(oracle::Outcome::wrong, file_.error);
    verdict.step = static_cast<size_t>(answer);
    return verdict;
  }

 private:
  struct alignas(Problem::max_alignment) Set {
    int64_t number = 0;
    Operands operands;
  };

  void add_set() {
    Set& set = sets_.emplace_back();
    set.number = static_cast<int64_t>(sets_.size()) - 1;
    set.operands = {&set.number, &set.number, &set.number};
  }

  python::Table& file_;
  size_t set_bytes_ = 0;
  std::deque<Set> sets_;
};

class PythonOperation final : public oracle::Operation {
 public:
  PythonOperation(python::Table& file, std::string key, const nlohmann::json& description)
      : file_(file), key_(std::move(key)) {
    peer_name = description["peer"];
    prepares = description["prepares"];
    peer = [&file](const Operands& operands, CUstream_st* stream) {
      ask(file, "launch_peer", about(*static_cast<const int64_t*>(operands.c), stream));
    };
  }

  std::unique_ptr<oracle::TrialState> open(const oracle::TrialSpec& spec) const override {
    const Problem& p = spec.problem;
    if (spec.alpha != 1 || spec.beta != 0 || !(p == dense_problem(p.types, p.m, p.n, p.k)))
      throw Error(GEMM_UNSUPPORTED, "it makes its own inputs, so it takes only M, N and K");
    return std::make_unique<OperationState>(spec, file_, key_);
  }

 private:
  python::Table& file_;
  std::string key_;
};

}  // namespace

std::shared_ptr<const oracle::Operation> operation_of(python::Table& file,
                                                      const KernelInfo& kernel) {
  const std::string types(to_string(kernel.types));
  for (const nlohmann::json& each : nlohmann::json::parse(file.kernels)) {
    if (each["name"] == kernel.name && each["types"] == types && each.contains("operation"))
      return std::make_shared<PythonOperation>(file, types + '/' + kernel.name, each["operation"]);
  }
  return nullptr;
}

}  // namespace gemm::subject
