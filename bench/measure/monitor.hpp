// What the driver's management library (NVML) says about a card. It only reads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gemm::measure {

/// Each part is empty where NVML is missing or does not tell.
struct CardState {
  std::optional<int> sm_clock_mhz;
  std::optional<std::string> throttle_reasons;
  std::optional<int> other_processes;
};

/// The reasons in NVML's bit mask that slow a busy card, separated by commas.
std::string throttle_names(uint64_t reasons);

/// An entry of NVML's list of the processes on a card: its nvmlProcessInfo_t.
struct CardProcess {
  static constexpr unsigned no_mig = 0xFFFFFFFF;

  unsigned pid = 0;
  uint64_t memory_bytes = 0;
  unsigned gpu_instance = no_mig, compute_instance = no_mig;
};

/// How many share the card, or the MIG instance, with process `own_pid`. Empty where the list
/// cannot tell. In a container it may lack those outside, so only a count above 0 is known, as a
/// minimum.
std::optional<int> count_others(const std::vector<CardProcess>& processes, unsigned own_pid,
                                bool in_container);

/// Loads and starts NVML, once. It is slow, so call it on another thread while CUDA starts.
void start_nvml();

class CardMonitor {
 public:
  /// `pci_bus_id` is as cudaDeviceGetPCIBusId gives it: NVML numbers cards differently from CUDA.
  explicit CardMonitor(const std::string& pci_bus_id);

  CardState read() const;
  /// Such as "580.65.06"; empty where unknown.
  static std::string driver_version();

 private:
  void* card_ = nullptr;
};

}  // namespace gemm::measure
