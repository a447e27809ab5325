// One job after another, each with an equal share of the time that is left.
#include "tune/campaign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>
#include <stdexcept>

#include "tune/gpu_facts.hpp"
#include "tune/records.hpp"
#include "tune/tuner.hpp"

namespace gemm::tune {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int most_losses_in_a_job = 3;

template <class... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(format, std::forward<Args>(args)...);
  std::fflush(stdout);
}

std::string summary(const JobResult& result) {
  const Measured& winner = result.measured.front();
  std::string text = fmt::format("{} {:.2f} us, {} of {} tried", winner.config, winner.us,
                                 result.measured.size(), result.offered);
  for (const Measured& other : result.measured) {
    if (&other == &winner || other.config != result.incumbent) continue;
    text += fmt::format(", was {:.2f} us", other.us);
  }
  if (result.peer_us) text += fmt::format(", vs_cublas {:.3f}", *result.peer_us / winner.us);
  return text;
}

class Campaign {
 public:
  explicit Campaign(const Options& options)
      : options_(options),
        jobs_(select_jobs(options)),
        tuner_(options, jobs_),
        worker_([this](const auto& request, const auto& send) { tuner_.serve(request, send); }) {}

  int run() {
    Device gpu = identify();
    const auto on_host = [](const Job& job) { return job.kernel.on_host(); };
    if (!gpu.present() && std::none_of(jobs_.begin(), jobs_.end(), on_host)) {
      fmt::print(stderr, "gemm_tune: every case needs a GPU, and there is none: {}\n", gpu.name);
      return exit_no_gpu;
    }
    if (!gpu.present()) gpu.name = "none";
    Records records(options_, gpu);
    if (records.has_table()) earlier_table_ = records.table_path();
    start_ = Clock::now();
    size_t tuned = 0;
    for (; next_ < jobs_.size() && seconds_left() > 0; ++next_) {
      const JobResult result = tune_job();
      if (result.measured.empty()) continue;
      records.add(jobs_[next_], result);
      report(summary(result));
      ++tuned;
    }
    records.save_log();
    return conclude(tuned, records);
  }

 private:
  Device identify() {
    isolation::Message gpu;
    const auto loss = worker_.call({message::identify}, options_.timeout_s,
                                   [&](const isolation::Message& answer) { gpu = answer; });
    if (loss) throw std::runtime_error(loss->cause);
    return device_from(gpu[0], gpu[1]);
  }

  double seconds_left() const {
    return options_.budget_s - std::chrono::duration<double>(Clock::now() - start_).count();
  }

  void report(const std::string& text) const {
    say("[{}/{}] {}: {}\n", next_ + 1, jobs_.size(), name_of(jobs_[next_].item), text);
  }

  void report_failure(const std::string& config, const std::string& cause) {
    report(fmt::format("FAILED {}{}{}", config, config.empty() ? "" : ": ", cause));
    ++failures_;
  }

  /// A candidate that loses the process is left out from then on, and the job starts again.
  JobResult tune_job() {
    const Job& job = jobs_[next_];
    std::set<std::string>& fatal = fatal_[{job.item.problem.types, job.item.kernel}];
    wrong_.clear();
    for (int losses = 0; losses < most_losses_in_a_job; ++losses) {
      const double share_s = seconds_left() / static_cast<double>(jobs_.size() - next_);
      isolation::Message request = {message::tune, std::to_string(next_), text_of(share_s),
                                    earlier_table_};
      request.insert(request.end(), fatal.begin(), fatal.end());
      request.insert(request.end(), wrong_.begin(), wrong_.end());
      JobResult result;
      running_.clear();
      const auto loss = worker_.call(request, options_.timeout_s,
                                     [&](const isolation::Message& m) { take(m, result); });
      if (!loss) return result;
      report_failure(running_, loss->cause);
      if (running_.empty()) break;
      fatal.insert(running_);
    }
    return {};
  }

  void take(const isolation::Message& m, JobResult& result) {
    if (m[0] == message::running) {
      running_ = m[1];
    } else if (m[0] == message::wrong) {
      wrong_.push_back(m[1]);
      report_failure(m[1], m[2]);
    } else if (m[0] == message::skipped) {
      report("skipped: " + m[1]);
    } else if (m[0] == message::peer) {
      result.peer_us = number_in(m[1]);
    } else if (m[0] == message::offered) {
      result.offered = std::stoul(m[1]);
      result.incumbent = m[2];
    } else if (m[0] == message::standing) {
      result.measured.push_back({m[1], number_in(m[2]), number_in(m[3]), std::stoi(m[4])});
    }
  }

  int conclude(size_t tuned, const Records& records) const {
    if (next_ < jobs_.size()) {
      say("The budget ran out before the {} largest cases; raise --budget\n", jobs_.size() - next_);
    }
    if (tuned > 0) {
      say("Tuned {} of {} cases in {:.1f} s: {}\n", tuned, jobs_.size(),
          options_.budget_s - seconds_left(), records.table_path().string());
    }
    if (failures_ > 0) {
      say("{} candidate(s) failed, and are not in the table\n", failures_);
      return exit_kernel_failed;
    }
    if (tuned == 0) throw std::runtime_error("nothing was tuned");
    return exit_done;
  }

  const Options& options_;
  const std::vector<Job> jobs_;
  Tuner tuner_;
  isolation::Worker worker_;
  std::string earlier_table_;
  Clock::time_point start_;
  size_t next_ = 0;
  int failures_ = 0;
  std::map<std::pair<Types, std::string>, std::set<std::string>> fatal_;
  std::vector<std::string> wrong_;  // in this job
  std::string running_;
};

}  // namespace

int run_campaign(const Options& options) { return Campaign(options).run(); }

}  // namespace gemm::tune
