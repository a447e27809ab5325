// What a worker keeps from case to case: the card, contexts, timers, operands and the peer.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "app/job.hpp"
#include "app/pulse.hpp"
#include "measure/monitor.hpp"
#include "measure/peer.hpp"

namespace gemm::bench {

/// The operands of one product, and its peer once that has been chosen.
struct Arena {
  oracle::Trial trial;
  bool peer_chosen = false;
  std::optional<measure::Peer> peer = std::nullopt;
  std::string peer_remark = {};
};

class Session {
 public:
  /// Starts CUDA, if there is a GPU. Throws for a bad --device or --tuning.
  Session(const Job& job, Pulse& pulse);

  const Job& job() const { return job_; }
  Pulse& pulse() const { return pulse_; }
  const Device& device() const { return device_; }
  /// The context of the pack that holds the task's kernel.
  const PackContext& context(const Task& task) const {
    return contexts_.at(&task.kernel->pack.api());
  }
  const PackContext& against() const { return *against_; }
  /// A stream that the legacy default stream does not wait for.
  CUstream_st* side_stream() const { return side_stream_.get(); }
  measure::CardState card_state() const { return monitor_.read(); }

  measure::Timer& timer(const Task& task);
  /// The last task's, if that was the same product.
  Arena& arena(const Task& task);
  /// The fastest peer that passes the oracle; null if there is none.
  const measure::Peer* peer(const Task& task);
  /// What `screen` says of the task's kernel, asked once for each types and transposes.
  const std::string& screening(const Task& task);
  void drop_arena() { arena_.reset(); }
  /// False once a fault has ended the CUDA context.
  bool healthy() const;

 private:
  void choose_peer(const Task& task, Arena& arena);

  const Job& job_;
  Pulse& pulse_;
  Device device_;
  measure::CardMonitor monitor_;
  std::map<const gemm_pack*, PackContext> contexts_;
  std::optional<PackContext> against_;
  const gemm_pack* builtin_ = &Pack::builtin().api();
  std::shared_ptr<CUstream_st> side_stream_;
  std::unique_ptr<measure::Timer> host_timer_ = measure::make_host_timer(), device_timer_;
  std::optional<Arena> arena_;
  std::map<std::string, std::string> screenings_;
};

}  // namespace gemm::bench
