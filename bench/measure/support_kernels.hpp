// The kernels that run around a timed launch. All go on the legacy default stream.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemm::measure {

/// Lies in host memory that the device can reach. Tickets only grow.
struct SpinFlags {
  volatile uint64_t released;  // the host has enqueued all that follows this ticket's spins
  volatile uint64_t expired;   // the last ticket whose spin gave up
};

/// Holds the stream until `ticket` is released or has expired, which it does after `max_cycles` of
/// the SM's clock.
void enqueue_spin(SpinFlags* flags, uint64_t ticket, int64_t max_cycles);

/// Keeps all but one thread of the card idle.
void enqueue_rest(int64_t cycles);

/// Reads a buffer of zeros. Writing it would leave dirty lines for the timed kernel to evict.
void enqueue_flush(void* zeros, size_t bytes, int sm_count);

/// Does nothing, under a name that a trace shows.
void enqueue_mark();
inline constexpr const char* mark_name = "gemm_measure_mark";

}  // namespace gemm::measure
