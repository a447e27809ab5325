// Verifies and times a job's candidates on real operands.
#include "tune/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "gemm/cuda_check.hpp"
#include "tune/search.hpp"

namespace gemm::tune {
namespace {

using Clock = std::chrono::steady_clock;

bool is_refusal(const Error& error) {
  return error.status() == GEMM_UNSUPPORTED || error.status() == GEMM_NO_DEVICE ||
         error.status() == GEMM_OUT_OF_MEMORY;
}

oracle::Verdict verify(oracle::Trial& trial, const PackPlan& plan) {
  oracle::Verdict verdict =
      trial.verify([&](const Operands& o, CUstream_st* stream) { plan.run(o, stream); }, nullptr);
  // Throwing ends this process, and the next one starts with a working context.
  if (verdict.outcome == oracle::Outcome::crashed) throw std::runtime_error(verdict.failure);
  return verdict;
}

/// The configuration that runs without being asked for, as PackContext::configs names it.
std::string incumbent_of(const PackContext& context, const suites::Case& item) {
  try {
    const PlanInfo info = context.plan(item.kernel, item.problem).info();
    return info.kernel == item.kernel ? info.config : info.kernel + ':' + info.config;
  } catch (const Error&) {
    return {};  // The search meets the same error, and reports it with the candidate's name.
  }
}

class JobTrack final : public Track {
 public:
  JobTrack(const suites::Case& item, const PackContext& context, oracle::Trial& trial,
           measure::Timer& timer, double seconds, const support::Sink& send)
      : item_(item),
        context_(context),
        trial_(trial),
        timer_(timer),
        seconds_(seconds),
        send_(send) {}

  std::optional<measure::Launch> admit(const std::string& config) override {
    send_({message::running, config});
    try {
      const PackPlan plan = context_.plan(item_.kernel, item_.problem, config);
      const oracle::Verdict verdict = verify(trial_, plan);
      if (verdict.passed()) return measure::launch_of(plan, trial_.operands());
      send_({message::wrong, config, verdict.failure});
    } catch (const Error& error) {
      if (!is_refusal(error)) send_({message::wrong, config, error.what()});
    }
    return std::nullopt;
  }

  std::vector<measure::Timing> time(const std::vector<measure::Launch>& launches,
                                    const measure::Budget& budget) override {
    if (in_heats_) send_({message::running, ""});
    return timer_.time(launches, budget);
  }

  void begin_heats() override { in_heats_ = true; }
  measure::Launch peer() const override { return peer_; }
  void set_peer(const PackPlan& plan) { peer_ = measure::launch_of(plan, trial_.operands()); }

  double seconds_left() const override {
    return seconds_ - std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  const suites::Case& item_;
  const PackContext& context_;
  oracle::Trial& trial_;
  measure::Timer& timer_;
  const double seconds_;
  const support::Sink& send_;
  measure::Launch peer_;
  bool in_heats_ = false;
  const Clock::time_point start_ = Clock::now();
};

}  // namespace

void Tuner::serve(const support::Message& request, const support::Sink& send) {
  const Device& gpu = device();
  if (request[0] == message::identify) {
    if (gpu.present()) warm_up();
    return send({gpu.present() ? gpu.name : "none", std::to_string(gpu.capability)});
  }
  try {
    tune(request, send);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    send({message::skipped, error.what()});
  }
}

/// Starts CUDA and cuBLAS, which belongs neither to the budget nor to a candidate's timeout.
void Tuner::warm_up() {
  check_cuda(cudaFree(nullptr), "starting CUDA");
  Job small = jobs_.front();
  small.item.problem = dense_problem(small.item.problem.types, 256, 256, 256, false, true);
  find_peer(small);
}

void Tuner::tune(const support::Message& request, const support::Sink& send) {
  const Job& job = jobs_[std::stoul(request[1])];
  const PackContext& own = context(job.kernel.pack, request[3]);
  std::vector<ConfigCost> offered = own.configs(job.item.kernel, job.item.problem);
  const std::string count = std::to_string(offered.size());
  const auto left_out = [&](const ConfigCost& candidate) {
    return std::count(request.begin() + 4, request.end(), candidate.config) > 0;
  };
  offered.erase(std::remove_if(offered.begin(), offered.end(), left_out), offered.end());

  const std::optional<measure::Peer> peer = find_peer(job);
  if (peer) send({message::peer, std::to_string(peer->us)});
  const std::string incumbent = incumbent_of(own, job.item);
  send({message::offered, count, incumbent});
  JobTrack track(job.item, own, trial(job), timer(job), std::stod(request[2]), send);
  if (peer) track.set_peer(peer->plan);
  for (const Standing& s :
       search(shortlist(offered, incumbent, options_.max_candidates), incumbent, track)) {
    send({message::standing, s.candidate.config, std::to_string(s.candidate.cost_us),
          std::to_string(s.timing.us), std::to_string(s.timing.launches)});
  }
}

std::optional<measure::Peer> Tuner::find_peer(const Job& job) {
  // The search has no use for it on a larger problem, which no GPU finishes in a short launch.
  constexpr double most_flops = 1e11;
  const bool wanted = !options_.log.empty() || job.item.problem.flops() < most_flops;
  if (!wanted || job.kernel.on_host()) return std::nullopt;
  if (!peers_) peers_.emplace(Pack::builtin());
  for (const measure::Peer& peer :
       measure::rank_peers(timer(job), *peers_, job.item.problem, trial(job).operands())) {
    if (verify(trial(job), peer.plan).passed()) return peer;
  }
  return std::nullopt;
}

const Device& Tuner::device() {
  if (!device_) {
    if (options_.device != 0) check_cuda(cudaSetDevice(options_.device), "choosing --device");
    device_ = current_device();
  }
  return *device_;
}

PackContext& Tuner::context(const Pack& pack, const std::string& table) {
  const auto [place, is_new] = contexts_.try_emplace(pack.path(), pack);
  if (is_new && !table.empty()) place->second.load_tuning(table);
  return place->second;
}

oracle::Trial& Tuner::trial(const Job& job) {
  oracle::TrialSpec spec{job.item.problem, job.item.alpha, job.item.beta, options_.seed};
  if (job.kernel.on_host()) spec.memory = oracle::Memory::host;
  return trial_ && trial_->spec() == spec ? *trial_ : trial_.emplace(spec);
}

measure::Timer& Tuner::timer(const Job& job) {
  if (job.kernel.on_host()) return *host_timer_;
  if (!device_timer_) device_timer_ = measure::make_device_timer(device(), {options_.cache});
  return *device_timer_;
}

}  // namespace gemm::tune
