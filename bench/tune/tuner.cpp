// Verifies and times a job's candidates on real operands.
#include "tune/tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <stdexcept>

#include "gemm/cuda_check.hpp"
#include "subject/first_checks.hpp"
#include "subject/gpu.hpp"
#include "tune/gpu_facts.hpp"
#include "tune/search.hpp"

namespace gemm::tune {
namespace {

using Clock = std::chrono::steady_clock;

bool is_refusal(const Error& error) {
  return error.status() == GEMM_UNSUPPORTED || error.status() == GEMM_NO_DEVICE ||
         error.status() == GEMM_OUT_OF_MEMORY;
}

/// Throwing ends this process, and the next one starts with a working context.
void require_context(oracle::Outcome outcome, const std::string& failure) {
  if (outcome == oracle::Outcome::crashed) throw std::runtime_error(failure);
}

/// The configuration that runs without being asked for, as PackContext::configs names it.
std::string incumbent_of(const PackContext& context, const Job& job) {
  try {
    const suites::Case& item = job.item;
    const PlanInfo info =
        context.plan(item.kernel, job.kernel.as_timed(item.problem, context)).info();
    return info.kernel == item.kernel ? info.config : info.kernel + ':' + info.config;
  } catch (const Error&) {
    return {};  // The search meets the same error, and reports it with the candidate's name.
  }
}

class JobTrack final : public Track {
 public:
  JobTrack(const Job& job, const PackContext& context, oracle::Trial& trial, measure::Timer& timer,
           double seconds, const isolation::Sink& send)
      : job_(job),
        context_(context),
        trial_(trial),
        timer_(timer),
        seconds_(seconds),
        send_(send) {}

  /// The search, begun again without any candidate that goes wrong on the way.
  std::vector<Standing> run(const std::vector<ConfigCost>& candidates,
                            const std::string& incumbent) {
    while (true) {
      in_later_rounds_ = false;
      try {
        std::vector<Standing> standings = search(candidates, incumbent, *this);
        // These checks need a reference of their own, which is too slow for every candidate.
        while (!standings.empty() &&
               !passes(standings[0].candidate.config, subject::check_other_values)) {
          standings.erase(standings.begin());
        }
        return standings;
      } catch (const measure::Disqualified& fault) {
        if (fault.kernel == peer()) peer_.reset();
        for (auto& [config, kernel] : admitted_) {
          if (kernel && &*kernel == fault.kernel) leave_out(config, fault.outcome, fault.what());
        }
        require_context(fault.outcome, fault.what());
      }
    }
  }

  const oracle::Launchable* admit(const std::string& config) override {
    const auto [entry, is_new] = admitted_.try_emplace(config);
    send_({message::running, config});
    try {
      if (is_new) {
        entry->second = oracle::launchable(
            context_.plan(job_.item.kernel, job_.kernel.as_timed(job_.item.problem, context_),
                          config),
            job_.kernel.info.declared);
        passes(config, subject::check_reuse);
      }
    } catch (const Error& error) {
      entry->second.reset();
      if (!is_refusal(error)) send_({message::wrong, config, error.what()});
    }
    return entry->second ? &*entry->second : nullptr;
  }

  std::vector<measure::Timing> time(const measure::Kernels& kernels,
                                    const measure::Budget& budget) override {
    if (in_later_rounds_) send_({message::running, ""});
    return timer_.time(trial_, kernels, budget);
  }

  void begin_later_rounds() override { in_later_rounds_ = true; }
  const oracle::Launchable* peer() const override { return peer_ ? &*peer_ : nullptr; }
  void set_peer(const oracle::Launchable& kernel) { peer_ = kernel; }

  double seconds_left() const override {
    return seconds_ - std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  bool passes(const std::string& config, decltype(&subject::check_reuse) check) {
    send_({message::running, config});
    const oracle::Verdict verdict = check(trial_, *admitted_.at(config), nullptr);
    if (!verdict.passed()) leave_out(config, verdict.outcome, verdict.failure);
    return verdict.passed();
  }

  void leave_out(const std::string& config, oracle::Outcome outcome, const std::string& failure) {
    send_({message::running, config});
    require_context(outcome, failure);
    send_({message::wrong, config, failure});
    admitted_.at(config).reset();
  }

  const Job& job_;
  const PackContext& context_;
  oracle::Trial& trial_;
  measure::Timer& timer_;
  const double seconds_;
  const isolation::Sink& send_;
  std::map<std::string, std::optional<oracle::Launchable>> admitted_;  // empty for those left out
  std::optional<oracle::Launchable> peer_;
  bool in_later_rounds_ = false;
  const Clock::time_point start_ = Clock::now();
};

}  // namespace

std::string text_of(double number) { return fmt::format("{}", number); }

double number_in(const std::string& text) {
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void Tuner::serve(const isolation::Message& request, const isolation::Sink& send) {
  const Device& gpu = device();
  if (request[0] == message::identify) {
    if (gpu.present()) warm_up();
    return send({gpu.name, facts_text(gpu)});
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

void Tuner::tune(const isolation::Message& request, const isolation::Sink& send) {
  const Job& job = jobs_[std::stoul(request[1])];
  if (!job.kernel.on_host() && !device().present()) {
    throw Error(GEMM_NO_DEVICE, "needs a GPU: " + device().name);
  }
  const PackContext& own = context(job.kernel.pack, request[3]);
  if (job.kernel.python != nullptr) {
    // An autotuner shows its configurations as it runs. The search judges this one again.
    const oracle::Verdict first = trial(job).verify(
        oracle::launchable(own.plan(job.item.kernel, job.item.problem), job.kernel.info.declared),
        nullptr);
    require_context(first.outcome, first.failure);
  }
  std::vector<ConfigCost> offered =
      own.configs(job.item.kernel, job.kernel.as_timed(job.item.problem, own));
  const std::string count = std::to_string(offered.size());
  const auto left_out = [&](const ConfigCost& candidate) {
    return std::count(request.begin() + 4, request.end(), candidate.config) > 0;
  };
  offered.erase(std::remove_if(offered.begin(), offered.end(), left_out), offered.end());

  const std::optional<measure::Peer> peer = find_peer(job);
  if (peer) send({message::peer, text_of(peer->us)});
  const std::string incumbent = incumbent_of(own, job);
  send({message::offered, count, incumbent});
  JobTrack track(job, own, trial(job), timer(job), number_in(request[2]), send);
  if (peer) track.set_peer(peer->kernel);
  for (const Standing& s :
       track.run(shortlist(offered, incumbent, options_.max_candidates), incumbent)) {
    send({message::standing, s.candidate.config, text_of(s.candidate.cost_us), text_of(s.timing.us),
          std::to_string(s.timing.launches)});
  }
}

std::optional<measure::Peer> Tuner::find_peer(const Job& job) {
  // The search has no use for it on a larger problem, which no GPU finishes in a short launch.
  constexpr double most_flops = 1e11;
  const bool wanted = !options_.log.empty() || job.item.problem.flops() < most_flops;
  if (!wanted || job.kernel.on_host() || job.kernel.operation) return std::nullopt;
  if (!peers_) peers_.emplace(Pack::builtin());
  return measure::choose_cublas_peer(*peers_, trial(job), timer(job), measure::Load::rested).peer;
}

const Device& Tuner::device() {
  if (!device_) device_ = subject::open_gpu(options_.device);
  return *device_;
}

PackContext& Tuner::context(const Pack& pack, const std::string& table) {
  const auto [place, is_new] = contexts_.try_emplace(pack.path(), pack);
  if (is_new && !table.empty()) place->second.load_tuning(table);
  return place->second;
}

oracle::Trial& Tuner::trial(const Job& job) {
  // The routing is left at its default: a table's entry serves whatever groups come.
  const oracle::TrialSpec spec =
      job.kernel.adapted({job.item.problem, job.item.alpha, job.item.beta, options_.seed});
  return trial_ && trial_->spec() == spec ? *trial_ : trial_.emplace(spec);
}

measure::Timer& Tuner::timer(const Job& job) {
  if (job.kernel.on_host()) return *host_timer_;
  if (!device_timer_)
    device_timer_ = measure::make_device_timer(stopwatch_.emplace(device(), options_.cache));
  return *device_timer_;
}

}  // namespace gemm::tune
