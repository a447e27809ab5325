// A trial: seeded operands for one problem, their float64 reference, and the check of a launch
// against it. GPU trials use the current device, from one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "gemm/problem.hpp"
#include "oracle/distribution.hpp"

namespace gemm::oracle {

enum class Memory { gpu, host };

struct TrialSpec {
  Problem problem;  // each pointer gets exactly the alignment that the problem states
  float alpha = 1;
  float beta = 0;
  uint64_t seed = 1;
  Distribution distribution = Distribution::normal;
  Memory memory = Memory::gpu;
  /// Without guard bands each operand is an allocation of its own exact size, which lets
  /// compute-sanitizer see reads past its end.
  bool guard_bands = true;
};

bool operator==(const TrialSpec& left, const TrialSpec& right);

/// The problem with the alignments of pointers that lie `elements` past a 256-byte boundary.
Problem with_offset(Problem problem, int64_t elements);

/// Bytes that a trial allocates: operands, guard bands and reference. Saturates, never overflows.
size_t memory_needed(const TrialSpec& spec);

enum class Outcome {
  passed,
  wrong,
  launch_error,  // the launch was refused; the process can go on
  crashed,       // the CUDA context is lost; only a fresh process can go on
};

struct Verdict {
  Outcome outcome = Outcome::passed;
  /// Unless passed, one line: the worst element, its expected value, where errors lie, the seed.
  std::string failure;
  double max_error = 0;       // the largest error, as a fraction of what its element is allowed
  double relative_error = 0;  // ||C - expected|| / ||expected||, in the Frobenius norm
  uint64_t checksum = 0;      // of C's bits: equal for bit-for-bit equal results

  bool passed() const { return outcome == Outcome::passed; }
};

/// Enqueues one product on the stream (a host kernel computes it). It may throw gemm::Error.
using Launch = std::function<void(const Operands&, CUstream_st*)>;

/// One trial serves any number of kernels: its reference is computed once per set of values, and
/// what a wrong kernel damaged is repaired. Every method returns with the device idle.
class Trial {
 public:
  /// Allocates and fills the operands. Throws GEMM_OUT_OF_MEMORY if they do not fit.
  explicit Trial(const TrialSpec& spec);
  Trial(Trial&&) noexcept;
  Trial& operator=(Trial&&) noexcept;
  ~Trial();

  const TrialSpec& spec() const;
  /// The same pointers for the trial's whole life.
  const Operands& operands() const;

  /// New values at the same pointers.
  void refill();
  /// Puts C back to its starting values, which are NaN when beta is 0.
  void reset_c();

  /// Resets C, launches once on `stream`, and checks every element of C as it stands when that
  /// stream has finished, then guard bands, padding and inputs. Of the launch's errors, only
  /// GEMM_UNSUPPORTED and GEMM_OUT_OF_MEMORY are thrown on; the others become the verdict.
  Verdict verify(const Launch& launch, CUstream_st* stream);

  /// For after timing: checks that the launches so far left inputs, padding and guard bands
  /// alone, then refills and verifies, which exposes a kernel that caches or has gone idle.
  Verdict verify_on_new_values(const Launch& launch, CUstream_st* stream);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace gemm::oracle
