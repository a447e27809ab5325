// A simulated steady_clock, preloaded by the tests that judge times, so that a busy machine cannot
// change their outcome. Each reading advances it by 1 µs: a kernel that spins on it for 400 µs is
// measured at 402. Only the gemm_ programs get it, since a test also runs compilers and shells.
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <ctime>

namespace {

// Shared, so that a program sees the time that its workers spend.
auto& simulated_us = *static_cast<std::atomic<int64_t>*>(
    mmap(nullptr, sizeof(int64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

}  // namespace

/// For Python kernels, which have no steady_clock to spin on.
extern "C" [[gnu::visibility("default")]] void test_clock_advance(int us) { simulated_us += us; }

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  if (std::strncmp(program_invocation_short_name, "gemm_", 5) == 0) {
    return time_point(microseconds(++simulated_us));
  }
  timespec real{};
  clock_gettime(CLOCK_MONOTONIC, &real);
  return time_point(seconds(real.tv_sec) + nanoseconds(real.tv_nsec));
}
