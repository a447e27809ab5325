// NVML is loaded at run time and its few calls are declared here, so no build needs its header.
#include "measure/monitor.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gemm::measure {
namespace {

constexpr int nvml_success = 0;
constexpr int nvml_function_not_found = 13;
constexpr int nvml_clock_sm = 1;

void* open_nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  const auto init = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
  return init != nullptr && init() == nvml_success ? library : nullptr;
}

void* nvml() {
  static void* const library = open_nvml();
  return library;
}

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  void* symbol = nvml() != nullptr ? dlsym(nvml(), name) : nullptr;
  if (symbol == nullptr) return nvml_function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...);
}

std::optional<int> sm_clock(void* card) {
  unsigned mhz = 0;
  if (call("nvmlDeviceGetClockInfo", card, nvml_clock_sm, &mhz) != nvml_success) return {};
  return static_cast<int>(mhz);
}

std::optional<std::string> throttle_reasons(void* card) {
  for (const char* name :
       {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}) {
    uint64_t reasons = 0;
    if (call(name, card, &reasons) == nvml_success) return throttle_names(reasons);
  }
  return {};
}

/// Whether this process has a namespace of process ids other than the machine's.
bool in_container() {
  constexpr ino_t first_namespace = 0xEFFFFFFC;  // Linux's PROC_PID_INIT_INO
  struct stat own{};
  return stat("/proc/self/ns/pid", &own) != 0 || own.st_ino != first_namespace;
}

std::optional<int> other_processes(void* card) {
  static const bool contained = in_container();
  unsigned count = 1024;
  std::vector<CardProcess> processes(count);
  if (call("nvmlDeviceGetComputeRunningProcesses_v3", card, &count, processes.data()) !=
      nvml_success)
    return {};
  processes.resize(count);
  return count_others(processes, static_cast<unsigned>(getpid()), contained);
}

}  // namespace

std::optional<int> count_others(const std::vector<CardProcess>& processes, unsigned own_pid,
                                bool in_container) {
  const auto own = std::find_if(processes.begin(), processes.end(),
                                [&](const CardProcess& p) { return p.pid == own_pid; });
  // A container may be told the machine's ids. Without MIG, any entry can then stand for ours.
  if (own == processes.end() && !in_container) return {};
  const unsigned instance = own != processes.end() ? own->gpu_instance : CardProcess::no_mig;
  const auto sharing = std::count_if(processes.begin(), processes.end(), [&](const CardProcess& p) {
    return p.gpu_instance == instance;
  });
  if (in_container && sharing <= 1) return {};
  return static_cast<int>(sharing) - 1;
}

std::string throttle_names(uint64_t reasons) {
  // Idling, and clocks that an administrator has set, are not throttling.
  constexpr std::array<std::pair<uint64_t, const char*>, 5> known = {{{0x04, "power_cap"},
                                                                      {0x08, "hardware_slowdown"},
                                                                      {0x20, "software_thermal"},
                                                                      {0x40, "hardware_thermal"},
                                                                      {0x80, "power_brake"}}};
  std::string names;
  for (const auto& [bit, name] : known) {
    if ((reasons & bit) == 0) continue;
    if (!names.empty()) names += ',';
    names += name;
  }
  return names;
}

void start_nvml() { nvml(); }

CardMonitor::CardMonitor(const std::string& pci_bus_id) {
  if (call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &card_) != nvml_success) {
    card_ = nullptr;
  }
}

CardState CardMonitor::read() const {
  if (card_ == nullptr) return {};
  return {sm_clock(card_), throttle_reasons(card_), other_processes(card_)};
}

std::string CardMonitor::driver_version() {
  constexpr unsigned capacity = 80;
  std::array<char, capacity> text{};
  return call("nvmlSystemGetDriverVersion", text.data(), capacity) == nvml_success ? text.data()
                                                                                   : "";
}

}  // namespace gemm::measure
