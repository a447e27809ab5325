// The worker process's side of gemm_tune: it alone touches the GPU.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "isolation/worker.hpp"
#include "measure/peer.hpp"
#include "measure/stopwatch.hpp"
#include "oracle/trial.hpp"
#include "tune/jobs.hpp"

namespace gemm::tune {

/// The first field of each message, and the fields that follow it.
namespace message {
inline constexpr const char* identify = "identify";  // answered by: a Device's name and facts
inline constexpr const char* tune = "tune";  // job, seconds, table or "", configs to leave out...
inline constexpr const char* running = "running";    // config, or "" for several
inline constexpr const char* wrong = "wrong";        // config, cause
inline constexpr const char* skipped = "skipped";    // reason
inline constexpr const char* peer = "peer";          // time
inline constexpr const char* offered = "offered";    // count, incumbent
inline constexpr const char* standing = "standing";  // config, estimate, time, launches
}  // namespace message

/// A number in a message, whatever locale a kernel has set.
std::string text_of(double number);
double number_in(const std::string& text);

class Tuner {
 public:
  Tuner(const Options& options, const std::vector<Job>& jobs) : options_(options), jobs_(jobs) {}

  void serve(const isolation::Message& request, const isolation::Sink& send);

 private:
  const Device& device();
  PackContext& context(const Pack& pack, const std::string& table);
  oracle::Trial& trial(const Job& job);
  measure::Timer& timer(const Job& job);
  std::optional<measure::Peer> find_peer(const Job& job);
  void warm_up();
  void tune(const isolation::Message& request, const isolation::Sink& send);

  const Options& options_;
  const std::vector<Job>& jobs_;
  std::optional<Device> device_;
  std::map<std::string, PackContext> contexts_;
  std::optional<PackContext> peers_;
  std::optional<oracle::Trial> trial_;
  std::optional<measure::Stopwatch> stopwatch_;
  std::unique_ptr<measure::Timer> host_timer_ = measure::make_host_timer();
  std::unique_ptr<measure::Timer> device_timer_;
};

}  // namespace gemm::tune
