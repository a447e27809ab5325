#include "measure/peer.hpp"

#include <algorithm>
#include <utility>

#include "oracle/dequantized.hpp"

namespace gemm::measure {
namespace {

constexpr size_t max_finalists = 3;
constexpr double finalist_margin = 1.05;
// One rested launch of this length is already measured to well within the differences that matter.
constexpr double precise_us = 2000;
// The card reaches its power cap in the first, and a kernel settles at its own clock in the others.
constexpr double heat_up_seconds = 1, sustained_round_seconds = 0.15, sustained_final_seconds = 0.3;

bool declined(const Error& error) {
  return error.status() == GEMM_UNSUPPORTED || error.status() == GEMM_BAD_KERNEL;
}

class Race {
 public:
  Race(std::vector<Peer> peers, oracle::Trial& trial, Timer& timer)
      : peers_(std::move(peers)), trial_(trial), timer_(timer) {}

  /// Launches each once: that loads its code, and cuBLAS may decline only then.
  void admit() {
    const auto fails = [&](const Peer& peer) {
      try {
        const oracle::Verdict verdict = trial_.verify(peer.kernel, nullptr);
        if (!verdict.passed()) leave_out(peer, verdict.failure, verdict.outcome);
        return !verdict.passed();
      } catch (const Error& error) {
        if (!declined(error)) leave_out(peer, error.what(), oracle::Outcome::launch_error);
        return true;
      }
    };
    peers_.erase(std::remove_if(peers_.begin(), peers_.end(), fails), peers_.end());
  }

  /// Times the first `count` and sorts them.
  void run(size_t count, const Budget& budget) {
    while ((count = std::min(count, peers_.size())) > 0) {
      Kernels kernels;
      for (size_t i = 0; i < count; ++i) kernels.push_back(&peers_[i].kernel);
      try {
        const std::vector<Timing> timings = timer_.time(trial_, kernels, budget);
        for (size_t i = 0; i < count; ++i) peers_[i].us = timings[i].us;
        return std::sort(peers_.begin(), peers_.begin() + static_cast<std::ptrdiff_t>(count),
                         [](const Peer& left, const Peer& right) { return left.us < right.us; });
      } catch (const Disqualified& fault) {
        const auto peer =
            peers_.begin() +
            (std::find(kernels.begin(), kernels.end(), fault.kernel) - kernels.begin());
        leave_out(*peer, fault.what(), fault.outcome);
        peers_.erase(peer);
      }
    }
  }

  size_t field() const { return peers_.size(); }

  size_t finalists() const {
    const auto close = [&](const Peer& peer) { return peer.us < peers_[0].us * finalist_margin; };
    return std::min<size_t>(std::count_if(peers_.begin(), peers_.end(), close), max_finalists);
  }

  PeerChoice result() const {
    return {peers_.empty() ? std::nullopt : std::optional(peers_.front()), remark_};
  }

 private:
  void leave_out(const Peer& peer, const std::string& cause, oracle::Outcome outcome) {
    if (outcome == oracle::Outcome::crashed) throw Error(GEMM_CUDA_ERROR, cause);
    if (remark_.empty()) remark_ = peer.name + " is no peer: " + cause;
  }

  std::vector<Peer> peers_;
  oracle::Trial& trial_;
  Timer& timer_;
  std::string remark_;
};

/// The kernel `cublas` and every configuration of `cublaslt` that takes the problem.
std::vector<Peer> candidates_for(const PackContext& builtin, const Problem& problem) {
  std::vector<Peer> peers;
  const auto unless_declined = [](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      if (!declined(error) && error.status() != GEMM_OUT_OF_MEMORY) throw;
    }
  };
  const auto add = [&](const std::string& kernel, const std::string& config) {
    unless_declined([&] {
      const auto launch = [plan = builtin.plan(kernel, problem, config)](const Operands& operands,
                                                                         CUstream_st* stream) {
        // Only a graph gives it a stream. Allocating workspace in the graph would slow it down.
        if (stream != nullptr) plan.set_up(operands, stream);
        plan.run(operands, stream);
      };
      peers.push_back({config.empty() ? kernel : kernel + ":" + config, {launch}});
    });
  };
  add("cublas", "");
  unless_declined([&] {
    for (const ConfigCost& entry : builtin.configs("cublaslt", problem))
      add("cublaslt", entry.config);
  });
  return peers;
}

std::vector<Peer> dequantized_candidates(const PackContext& builtin, oracle::Trial& trial) {
  const std::optional<Problem> wide = oracle::dequantized(trial.spec().problem);
  if (!wide) return {};
  std::vector<Peer> peers = candidates_for(builtin, *wide);
  try {
    for (Peer& peer : peers) {
      peer.name += " in " + std::string(to_string(wide->types));
      peer.kernel = trial.on_dequantized(peer.kernel.launch);
    }
  } catch (const Error& error) {
    if (error.status() != GEMM_OUT_OF_MEMORY) throw;
    peers.clear();
  }
  return peers;
}

}  // namespace

PeerChoice choose_peer(std::vector<Peer> candidates, oracle::Trial& trial, Timer& timer,
                       Load load) {
  Race race(std::move(candidates), trial, timer);
  race.admit();
  if (race.field() == 0) return race.result();
  const auto each = [](size_t count, double seconds) {
    return static_cast<double>(count) * seconds;
  };
  if (load == Load::sustained) {
    race.run(1, {heat_up_seconds, 1});
    race.run(race.field(), {each(race.field(), sustained_round_seconds), 4});
    if (race.finalists() > 1) {
      race.run(race.finalists(), {each(race.finalists(), sustained_final_seconds), 4});
    }
    return race.result();
  }
  race.run(race.field(), {0.025, 1});
  if (race.finalists() > 1 && race.result().peer->us < precise_us)
    race.run(race.finalists(), {0.025, 2});
  return race.result();
}

PeerChoice choose_cublas_peer(const PackContext& builtin, oracle::Trial& trial, Timer& timer,
                              Load load) {
  PeerChoice own = choose_peer(candidates_for(builtin, trial.spec().problem), trial, timer, load);
  if (own.peer) return own;
  PeerChoice wide = choose_peer(dequantized_candidates(builtin, trial), trial, timer, load);
  if (!own.remark.empty()) wide.remark = own.remark;
  return wide;
}

}  // namespace gemm::measure
