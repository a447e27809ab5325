// CUPTI is loaded on first use, and records only during a call of time(), since it slows launches.
#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "measure/checked.hpp"
#include "measure/fine_timers.hpp"
#include "measure/least_time.hpp"
#include "measure/stopwatch.hpp"

namespace gemm::measure {
namespace {

/// A kernel, copy or fill that has run.
struct Activity {
  uint32_t call;  // numbers the host's calls in their order
  uint64_t start_ns, end_ns;
  bool is_mark;
};

template <class Function>
Function* cupti_function(const char* name) {
  static void* library = dlopen("libcupti.so.13", RTLD_NOW);
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) throw ClockUnavailable("CUPTI (libcupti.so.13) is not installed");
  return reinterpret_cast<Function*>(address);
}

#define CUPTI(function) cupti_function<decltype(function)>(#function)

/// Records while it lives.
class Trace {
 public:
  Trace() : disable_(CUPTI(cuptiActivityDisable)) {
    bool started = CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer) == CUPTI_SUCCESS;
    for (const auto kind : kinds)
      started = started && CUPTI(cuptiActivityEnable)(kind) == CUPTI_SUCCESS;
    if (!started) throw ClockUnavailable("CUPTI does not start, as under a profiler");
  }
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() {
    for (const auto kind : kinds) disable_(kind);
  }

  /// All since the last call, in the order of the host's calls. The device must be idle.
  static std::vector<Activity> take() {
    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const std::lock_guard lock(mutex);
    std::vector<Activity> taken = std::move(recorded);
    recorded.clear();
    std::stable_sort(taken.begin(), taken.end(),
                     [](const Activity& l, const Activity& r) { return l.call < r.call; });
    return taken;
  }

 private:
  static constexpr CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                 CUPTI_ACTIVITY_KIND_MEMCPY,
                                                 CUPTI_ACTIVITY_KIND_MEMSET};

  static void lend_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
    *bytes = 1 << 16;
    *buffer = static_cast<uint8_t*>(std::malloc(*bytes));
    *most_records = 0;
  }

  template <class Record>
  static void add(const CUpti_Activity* any, bool is_mark = false) {
    const auto* record = reinterpret_cast<const Record*>(any);
    recorded.push_back({record->correlationId, record->start, record->end, is_mark});
  }

  static void read_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer,
                          size_t /*bytes*/, size_t filled) {
    const std::lock_guard lock(mutex);
    CUpti_Activity* record = nullptr;
    while (CUPTI(cuptiActivityGetNextRecord)(buffer, filled, &record) == CUPTI_SUCCESS) {
      if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) add<CUpti_ActivityMemcpy6>(record);
      if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) add<CUpti_ActivityMemset4>(record);
      if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
      const char* name = reinterpret_cast<const CUpti_ActivityKernel10*>(record)->name;
      add<CUpti_ActivityKernel10>(record, name != nullptr && std::strcmp(name, mark_name) == 0);
    }
    std::free(buffer);
  }

  static inline std::mutex mutex;
  static inline std::vector<Activity> recorded;
  decltype(&cuptiActivityDisable) disable_;
};

/// Of the activities between the last two marks, which lie before and after a launch.
Sample sample_of(const std::vector<Activity>& all) {
  const auto is_mark = [](const Activity& activity) { return activity.is_mark; };
  const auto after = std::find_if(all.rbegin(), all.rend(), is_mark);
  const auto before = after == all.rend() ? after : std::find_if(after + 1, all.rend(), is_mark);
  if (before == all.rend() || before == after + 1) {
    throw ClockUnavailable("CUPTI did not record the launch");
  }
  uint64_t start = UINT64_MAX, end = 0;
  for (auto activity = after + 1; activity != before; ++activity) {
    start = std::min(start, activity->start_ns);
    end = std::max(end, activity->end_ns);
  }
  // Copy engines and SMs read their clocks a little apart.
  constexpr uint64_t slack_ns = 1000;
  return {static_cast<double>(end - start) / 1e3, false, end > after->start_ns + slack_ns};
}

class TraceTimer final : public Timer {
 public:
  explicit TraceTimer(Stopwatch& stopwatch) : stopwatch_(stopwatch) {}

  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    const double least = least_us(stopwatch_.device(), trial.least_problem(), stopwatch_.cache());
    const Trace trace;
    Supply supply(trial, kernels, calls_++);
    return take_turns(kernels, budget, [&](const oracle::Launchable& kernel, int round) {
      const oracle::Step step = supply.next(round);
      const auto launch = [&] {
        enqueue_mark();
        kernel.launch(trial.operands(step.set), nullptr);
        enqueue_mark();
      };
      const auto enqueue = [&] {
        trial.stage(kernel, step);
        stopwatch_.hold();
        trial.write(nullptr);
        stopwatch_.rest();
        stopwatch_.time(round, launch, [&] { trial.check(nullptr); });
      };
      return checked_sample(trial, kernel, least, enqueue, [&] {
        stopwatch_.read();
        return sample_of(Trace::take());
      });
    });
  }

 private:
  Stopwatch& stopwatch_;
  size_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Timer> make_trace_timer(Stopwatch& stopwatch) {
  return std::make_unique<TraceTimer>(stopwatch);
}

}  // namespace gemm::measure
