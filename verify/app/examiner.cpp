// Plans, launches and judges cases, and keeps a test's totals.
#include "app/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "subject/gpu.hpp"

namespace gemm::verify {
namespace {

constexpr size_t failures_in_full = 4;
constexpr size_t failures_by_name = 24;
constexpr int quick_cases = 2;
constexpr int64_t quick_tile_steps = 300;
constexpr double most_gpu_flops = 1e12;
/// For the one problem of a check, where the kernel takes none that is smaller.
constexpr double utmost_gpu_flops = 2e13, utmost_host_flops = 1.1e11;

std::string name_of(const Case& item) {
  std::string name = to_string(item.problem);
  if (item.routing != Routing::uneven) name += fmt::format("/routing:{}", to_string(item.routing));
  if (item.alpha != 1) name += fmt::format("/alpha:{}", item.alpha);
  if (item.beta != 0) name += fmt::format("/beta:{}", item.beta);
  return item.in_place ? name + ", in place" : name;
}

std::string name_of(const Case& item, const std::string& kernel, const std::string& config) {
  return fmt::format("{} [{}] on {}", kernel, config, name_of(item));
}

}  // namespace

const Device& Laboratory::device() {
  if (!device_) device_ = subject::open_gpu(0);
  return *device_;
}

PackContext& Laboratory::context(const Pack& pack) {
  return contexts_.try_emplace(pack.path(), pack).first->second;
}

Limits& Laboratory::limits(const Subject& subject, const Features& features) {
  return limits_
      .try_emplace({&subject, features}, context(subject.pack), subject.info, features,
                   subject.known())
      .first->second;
}

CUstream_st* Laboratory::stream() {
  if (!stream_) stream_ = subject::make_unordered_stream();
  return stream_.get();
}

oracle::Trial& Laboratory::trial(const Case& spec) {
  if (!trial_ || !(trial_->spec() == spec)) return trial_.emplace(spec);
  trial_->restart(spec.distribution);
  return *trial_;
}

Examiner::Examiner(const Subject& subject, const Options& options, Laboratory& laboratory,
                   const isolation::Sink& send)
    : subject_(subject),
      options_(options),
      laboratory_(laboratory),
      send_(send),
      shared_context_(laboratory.context(subject.pack)),
      features_(subject.info.declared.usual_features()) {}

bool Examiner::is_small_enough(const Problem& p) const {
  // A sanitizer's time goes by accesses to shared memory, and a partial tile makes as many of those
  // as a whole one.
  const int64_t tile_steps = (p.m + 127) / 128 * ((p.n + 127) / 128) * p.k * p.batch;
  if (options_.quick && tile_steps > quick_tile_steps) return false;
  if (!subject_.on_host()) return p.flops() <= most_gpu_flops;
  // The host takes as long over drawing and checking a weight as over a hundred operations.
  const double weights = p.groups != 0 ? p.bytes() : 0;
  return p.flops() + 100 * weights <= (subject_.loaded ? 3e8 : 5e6);
}

bool Examiner::for_some(Cases cases, const std::function<bool(const Case&)>& examine) {
  if (options_.quick) {
    // Kernels get different samples, so that those which share code cover more of it together.
    const auto salt =
        std::hash<std::string>()(subject_.info.name) + static_cast<size_t>(subject_.info.types);
    std::shuffle(cases.begin(), cases.end(), std::mt19937_64(options_.seed + salt));
  }
  if (subject_.operation) cases = as_operations(cases);
  Cases larger;
  int taken = 0;
  for (const Case& item : as_taken(subject_.info.declared, limits(), cases)) {
    if (!is_small_enough(item.problem)) {
      larger.push_back(item);
    } else if (examine(item) && reaches_kernel(item) && ++taken == quick_cases && options_.quick) {
      break;
    }
  }
  if (taken > 0) return true;
  std::stable_sort(larger.begin(), larger.end(), [](const Case& left, const Case& right) {
    return left.problem.flops() < right.problem.flops();
  });
  const double most_flops = subject_.on_host() ? utmost_host_flops : utmost_gpu_flops;
  return std::any_of(larger.begin(), larger.end(), [&](const Case& item) {
    return item.problem.flops() <= most_flops && reaches_kernel(item) && examine(item);
  });
}

bool Examiner::verify_each(const Cases& cases) {
  return for_some(cases, [&](const Case& item) {
    const size_t failures = failed_.size();
    const std::optional<Run> run = prepare(item);
    return run && (verify(*run) || failed_.size() > failures);
  });
}

std::optional<Examiner::Run> Examiner::prepare(const Case& item, const std::string& config) {
  return prepare(context(), subject_.info, item, config);
}

std::optional<Examiner::Run> Examiner::prepare_peer(const std::string& kernel, const Case& item) {
  return prepare(laboratory_.context(Pack::builtin()), {kernel}, item, {});
}

void Examiner::announce(const std::string& name, double extra_seconds) const {
  send_({reply::running, name, std::to_string(static_cast<int>(extra_seconds))});
}

std::optional<Examiner::Run> Examiner::prepare(PackContext& context, const KernelInfo& kernel,
                                               const Case& item, const std::string& config) {
  Case spec = subject_.adapted(item);
  spec.seed = options_.seed;
  spec.guard_bands = !options_.sanitizer;
  const std::string planning = name_of(item, kernel.name, config.empty() ? "planning" : config);
  announce(planning, subject_.slowest_seconds(item.problem) + subject_.compile_seconds());
  try {
    const PackPlan plan = context.plan(kernel.name, item.problem, config);
    kernel_ = oracle::launchable(plan, kernel.declared);
    kernel_.launch = [this, plan, item](const Operands& operands, CUstream_st* stream) {
      announce(running_, subject_.slowest_seconds(item.problem));
      plan.run(operands, stream);
      launches_ += reaches_kernel(item) ? 1 : 0;
    };
    const PlanInfo info = plan.info();
    const std::string chosen = info.kernel == kernel.name ? "" : info.kernel + ':';
    const bool own_stream = !subject_.on_host() && !subject_.info.default_stream;
    return Run{name_of(item, kernel.name, chosen + info.config), laboratory_.trial(spec), kernel_,
               own_stream ? laboratory_.stream() : nullptr};
  } catch (const Error& error) {
    if (error.status() == GEMM_UNSUPPORTED && config.empty() && kernel.name == "auto" &&
        !configs(dense_problem(item.problem.types, 256, 256, 256, false, true)).empty()) {
      fail(planning, fmt::format("auto must take every problem, but: {}", error.what()));
    }
    leave_out(planning, error, std::count(subject_.given.begin(), subject_.given.end(), item) == 0);
    return std::nullopt;
  }
}

bool Examiner::verify(const Run& run, Launches launches) {
  running_ = run.name;
  try {
    const oracle::Verdict verdict = launches != nullptr
                                        ? launches(run.trial, run.kernel, run.stream)
                                        : run.trial.verify(run.kernel, run.stream);
    if (verdict.outcome == oracle::Outcome::crashed) throw std::runtime_error(verdict.failure);
    if (!verdict.passed()) fail(run.name, verdict.failure);
    max_error_ = std::max(max_error_, verdict.max_error);
    return verdict.passed();
  } catch (const Error& error) {
    leave_out(run.name, error);
    return false;
  }
}

std::shared_ptr<CUgraphExec_st> Examiner::capture(const Run& run) {
  send_({reply::capturing, "1"});
  const std::shared_ptr<void> at_the_end(nullptr, [&](void*) { send_({reply::capturing, "0"}); });
  return subject::capture(run.stream, [&] { run.kernel.launch(run.trial.operands(), run.stream); });
}

std::vector<std::string> Examiner::configs(const Problem& problem) {
  std::vector<std::string> names;
  try {
    for (const ConfigCost& offered : context().configs(subject_.info.name, problem)) {
      names.push_back(offered.config);
    }
  } catch (const Error& error) {
    leave_out(to_string(problem), error, true);
  }
  return names;
}

void Examiner::limit_workspace(size_t bytes) {
  own_context_.emplace(subject_.pack).set_workspace_limit(bytes);
}

void Examiner::leave_out(const std::string& name, const Error& error, bool is_a_probe) {
  if (error.status() == GEMM_NO_DEVICE) throw Error(error);
  if (const auto* fault = dynamic_cast<const oracle::BadOperation*>(&error))
    throw oracle::BadOperation(name + ": " + fault->what());
  if (error.status() == GEMM_UNSUPPORTED && is_a_probe && !options_.verbose) {
    leave_out(beyond_its_limits);
    reason_left_out_ = error.what();
    return;
  }
  if (error.status() == GEMM_UNSUPPORTED) return leave_out(error.what());
  if (error.status() == GEMM_OUT_OF_MEMORY) return leave_out("there is not enough memory");
  fail(name, error.what());
}

void Examiner::leave_out(const std::string& reason) {
  reason_left_out_ = reason;
  if (reasons_sent_.insert(reason).second) send_({reply::not_tested, reason});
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
