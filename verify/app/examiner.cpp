// Plans, launches and judges cases, and keeps a test's totals.
#include "app/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "gemm/cuda_check.hpp"

namespace gemm::verify {
namespace {

constexpr size_t failures_in_full = 4;
constexpr size_t failures_by_name = 24;
constexpr int quick_cases = 2;
constexpr int64_t quick_tile_steps = 300;

std::string name_of(const Case& item) {
  std::string name = to_string(item.problem);
  if (item.alpha != 1) name += fmt::format("/alpha:{}", item.alpha);
  if (item.beta != 0) name += fmt::format("/beta:{}", item.beta);
  return name;
}

std::string name_of(const Case& item, const std::string& kernel, const std::string& config) {
  return fmt::format("{} [{}] on {}", kernel, config, name_of(item));
}

}  // namespace

PackContext& Laboratory::context(const Pack& pack) {
  return contexts_.try_emplace(pack.path(), pack).first->second;
}

CUstream_st* Laboratory::stream() {
  if (stream_ == nullptr) {
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  }
  return stream_;
}

oracle::Trial& Laboratory::trial(const Case& spec) {
  return trial_ && trial_->spec() == spec ? *trial_ : trial_.emplace(spec);
}

Examiner::Examiner(const Subject& subject, const Options& options, Laboratory& laboratory,
                   const support::Sink& send)
    : subject_(subject),
      options_(options),
      laboratory_(laboratory),
      send_(send),
      shared_context_(laboratory.context(subject.pack)) {}

bool Examiner::is_small_enough(const Problem& p) const {
  // A sanitizer's time goes by accesses to shared memory, and a partial tile makes as many of those
  // as a whole one.
  const int64_t tile_steps = (p.m + 127) / 128 * ((p.n + 127) / 128) * p.k * p.batch;
  if (options_.quick && tile_steps > quick_tile_steps) return false;
  return !subject_.on_host() || p.flops() <= (subject_.loaded ? 3e8 : 5e6);
}

void Examiner::for_some(Cases cases, const std::function<bool(const Case&)>& examine) {
  if (options_.quick) {
    // Kernels get different samples, so that those which share code cover more of it together.
    const auto salt = std::hash<std::string>()(subject_.info.name) + static_cast<size_t>(types());
    std::shuffle(cases.begin(), cases.end(), std::mt19937_64(options_.seed + salt));
  }
  int taken = 0;
  for (const Case& item : cases) {
    if (is_small_enough(item.problem) && examine(item)) ++taken;
    if (options_.quick && taken == quick_cases) return;
  }
}

void Examiner::verify_each(const Cases& cases) {
  for_some(cases, [&](const Case& item) {
    const std::optional<Run> run = prepare(item);
    return run && verify(*run);
  });
}

std::optional<Examiner::Run> Examiner::prepare(const Case& item, const std::string& config) {
  return prepare(context(), subject_.info.name, item, config);
}

std::optional<Examiner::Run> Examiner::prepare_peer(const std::string& kernel, const Case& item) {
  return prepare(laboratory_.context(Pack::builtin()), kernel, item, {});
}

std::optional<Examiner::Run> Examiner::prepare(PackContext& context, const std::string& kernel,
                                               const Case& item, const std::string& config) {
  Case spec = item;
  spec.seed = options_.seed;
  spec.memory = subject_.on_host() ? oracle::Memory::host : oracle::Memory::gpu;
  spec.guard_bands = !options_.sanitizer;
  const std::string planning = name_of(item, kernel, config.empty() ? "planning" : config);
  send_({reply::running, planning});
  try {
    const PackPlan plan = context.plan(kernel, item.problem, config);
    const PlanInfo info = plan.info();
    const std::string chosen = info.kernel == kernel ? "" : info.kernel + ':';
    const bool own_stream = !subject_.on_host() && !subject_.info.default_stream;
    return Run{name_of(item, kernel, chosen + info.config), laboratory_.trial(spec),
               [plan](const Operands& o, CUstream_st* stream) { plan.run(o, stream); },
               own_stream ? laboratory_.stream() : nullptr};
  } catch (const Error& error) {
    if (error.status() == GEMM_UNSUPPORTED && config.empty() && kernel == "auto" &&
        !configs(dense_problem(types(), 256, 256, 256, false, true)).empty()) {
      fail(planning, fmt::format("auto must take every problem, but: {}", error.what()));
    }
    leave_out(planning, error);
    return std::nullopt;
  }
}

std::optional<oracle::Verdict> Examiner::verify(const Run& run, bool on_new_values) {
  send_({reply::running, run.name});
  try {
    oracle::Verdict verdict = on_new_values ? run.trial.verify_on_new_values(run.launch, run.stream)
                                            : run.trial.verify(run.launch, run.stream);
    if (verdict.outcome == oracle::Outcome::crashed) throw std::runtime_error(verdict.failure);
    ++launches_;
    if (verdict.passed()) {
      max_error_ = std::max(max_error_, verdict.max_error);
    } else {
      fail(run.name, verdict.failure);
    }
    return verdict;
  } catch (const Error& error) {
    leave_out(run.name, error);
    return std::nullopt;
  }
}

std::vector<std::string> Examiner::configs(const Problem& problem) {
  std::vector<std::string> names;
  try {
    for (const ConfigCost& offered : context().configs(subject_.info.name, problem)) {
      names.push_back(offered.config);
    }
  } catch (const Error& error) {
    leave_out(to_string(problem), error);
  }
  return names;
}

void Examiner::limit_workspace(size_t bytes) {
  own_context_.emplace(subject_.pack).set_workspace_limit(bytes);
}

void Examiner::leave_out(const std::string& name, const Error& error) {
  if (error.status() == GEMM_NO_DEVICE) throw Error(error);
  if (error.status() == GEMM_UNSUPPORTED || error.status() == GEMM_OUT_OF_MEMORY) {
    reason_left_out_ = error.what();
  } else {
    fail(name, error.what());
  }
}

void Examiner::fail(const std::string& name, const std::string& finding) {
  failed_.push_back(name);
  if (failed_.size() <= failures_in_full) send_({reply::failure, name + ": " + finding});
}

void Examiner::finish() const {
  if (failed_.size() > failures_in_full) {
    std::string text = fmt::format("{} more cases failed:", failed_.size() - failures_in_full);
    for (size_t i = failures_in_full; i < std::min(failed_.size(), failures_by_name); ++i) {
      text += "\n    " + failed_[i];
    }
    send_({reply::failure, text});
  }
  if (launches_ == 0 && failed_.empty()) return send_({reply::skipped, reason_left_out_});
  send_({reply::totals, std::to_string(launches_), fmt::format("{:.3f}", max_error_)});
}

}  // namespace gemm::verify
