#include "app/session.hpp"

#include <fmt/format.h>

#include <array>
#include <future>
#include <stdexcept>

#include "app/screening.hpp"
#include "gemm/cuda_check.hpp"

namespace gemm::bench {
namespace {

Device open_device(int index) {
  const std::future<void> nvml = std::async(std::launch::async, measure::start_nvml);
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0) {
    if (index >= count) {
      throw std::invalid_argument(
          fmt::format("--device is {}, but the GPUs here are 0 to {}", index, count - 1));
    }
    check_cuda(cudaSetDevice(index), "opening the GPU");
  }
  Device device = current_device();
  nvml.wait();
  return device;
}

std::string pci_bus_id(const Device& device) {
  std::array<char, 32> id{};
  if (device.present()) cudaDeviceGetPCIBusId(id.data(), id.size(), device.index);
  return id.data();
}

PackContext tuned_context(const Pack& pack, const Options& options) {
  PackContext context(pack);
  for (const std::string& table : options.tuning) context.load_tuning(table);
  return context;
}

bool same_product(const oracle::TrialSpec& left, const oracle::TrialSpec& right) {
  return left.problem == right.problem && left.alpha == right.alpha && left.beta == right.beta &&
         left.memory == right.memory;
}

}  // namespace

Session::Session(const Job& job, Pulse& pulse)
    : job_(job),
      pulse_(pulse),
      device_(open_device(job.options.device)),
      monitor_(pci_bus_id(device_)) {
  for (const auto& [key, kernel] : job.kernels) {
    const gemm_pack* api = &kernel.pack.api();
    if (contexts_.count(api) == 0) contexts_.emplace(api, tuned_context(kernel.pack, job.options));
  }
  if (job.against) against_ = tuned_context(*job.against, job.options);
  if (!device_.present()) return;
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  side_stream_.reset(stream, cudaStreamDestroy);
}

measure::Timer& Session::timer(const Task& task) {
  if (task.on_host()) return *host_timer_;
  if (!device_timer_) device_timer_ = measure::make_device_timer(device_, job_.options.method);
  return *device_timer_;
}

Arena& Session::arena(const Task& task) {
  const oracle::TrialSpec spec = trial_spec(task, job_.options);
  if (!arena_ || !same_product(arena_->trial.spec(), spec)) {
    pulse_.beat(Stage::set_up);
    arena_.reset();  // First, so that only one product's operands exist at a time.
    arena_.emplace(Arena{oracle::Trial(spec)});
  }
  return *arena_;
}

const measure::Peer* Session::peer(const Task& task) {
  if (task.on_host()) return nullptr;
  Arena& current = arena(task);
  if (!current.peer_chosen) choose_peer(task, current);
  return current.peer ? &*current.peer : nullptr;
}

void Session::choose_peer(const Task& task, Arena& arena) {
  pulse_.beat(Stage::peer);
  for (const measure::Peer& candidate :
       rank_peers(timer(task), contexts_.at(builtin_), task.item.problem, arena.trial.operands())) {
    pulse_.beat(Stage::peer);
    const auto launch = [&](const Operands& o, CUstream_st* stream) {
      candidate.plan.run(o, stream);
    };
    const oracle::Verdict verdict = arena.trial.verify(launch, nullptr);
    if (verdict.passed()) {
      arena.peer = candidate;
      break;
    }
    if (verdict.outcome == oracle::Outcome::crashed) throw Error(GEMM_CUDA_ERROR, verdict.failure);
    if (arena.peer_remark.empty()) {
      arena.peer_remark = candidate.name + " was faster but is no peer: " + verdict.failure;
    }
  }
  arena.peer_chosen = true;
}

const std::string& Session::screening(const Task& task) {
  const std::string group = task.group();
  // The references are checked on the timed product alone, which is all that they are there for.
  if (screenings_.count(group) == 0 && !task.info().reference) {
    screenings_[group] = screen(context(task), task, job_.options, pulse_);
  }
  return screenings_[group];
}

bool Session::healthy() const {
  return !device_.present() || cudaDeviceSynchronize() == cudaSuccess;
}

}  // namespace gemm::bench
