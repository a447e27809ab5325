// A trial: seeded operands for one problem, their float64 reference, and the check of a launch
// against it. GPU trials use the current device, from one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "gemm/loader.hpp"
#include "gemm/routing.hpp"
#include "oracle/distribution.hpp"

namespace gemm::oracle {

enum class Memory { gpu, host };

class Operation;
class TrialState;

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
  /// With an epilogue: D is C itself, and must lie as C does.
  bool in_place = false;
  Routing routing = Routing::uneven;  // of a problem with groups
  bool rounds_partial_sums = false;   // as the kernel declares
  /// In place of the product, of which only the sizes and the types then count.
  const Operation* operation = nullptr;
};

bool operator==(const TrialSpec& left, const TrialSpec& right);

/// The problem with the alignments of pointers that lie `elements` past a 256-byte boundary.
Problem with_offset(Problem problem, int64_t elements);

/// Bytes that a trial allocates: operands, guard bands and reference. Saturates, never overflows.
size_t memory_needed(const TrialSpec& spec);
/// The same for each further set of operands.
size_t memory_of_a_set(const TrialSpec& spec);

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
  double max_error = 0;  // the largest error, as a fraction of what its element is allowed
  std::optional<size_t> step = {};  // which of those staged was found wrong, counted from 0

  bool passed() const { return outcome == Outcome::passed; }
};

/// Of a whole result.
struct Digest {
  double relative_error = 0;  // ||C - expected|| / ||expected||, in the Frobenius norm
  uint64_t checksum = 0;      // of C's bits: equal for bit-for-bit equal results
};

/// An input of the product in row-major terms.
enum class Side { left, right };

inline Side other(Side side) { return side == Side::left ? Side::right : Side::left; }

/// Enqueues one product on the stream (a host kernel computes it). It may throw gemm::Error.
using Launch = std::function<void(const Operands&, CUstream_st*)>;

/// A kernel as a trial drives it.
struct Launchable {
  Launch launch;
  Declarations declared = {};
  Launch set_up = {};   // only if it declares `prepares`
  Launch collect = {};  // only if it declares `returns`
  Launch pack = {};     // only if it reads packed weights
  /// The trial's mark for the addresses and the B that the set-up last saw, and the scalars.
  mutable std::tuple<uint64_t, float, float> set_up_for = {};

  double enqueue_us = 0;  // the host's time for a launch, where it is known
  /// If `launch` does more than the kernel's author wrote: where it leaves the time of that part.
  const double* own_host_us = nullptr;
  bool takes_dequantized = false;  // see Trial::on_dequantized

  /// The input that it calls B.
  Side weights() const { return declared.column_major ? Side::left : Side::right; }
};

Launchable launchable(const PackPlan& plan, const Declarations& declared = {});

/// What is new in the inputs since their set's last launch. Scales change with their input, and
/// the bias with either.
enum class Change {
  nothing,
  one_element,
  one_input,
  both_inputs,
  scales,  // one input's, unless they are whole numbers
  bias,
  /// It needs a new reference, and lasts until the trial restarts. A and B take their first values
  /// again, so a second such step changes the groups alone.
  groups,
};

/// What the output holds before a launch. If that is C and beta is not 0, the distribution decides.
enum class Start {
  nan,  // random values, for a kernel that reads C
  random,
  zeros,
  last_result,
};

/// The operands of one launch.
struct Step {
  Change change = Change::nothing;
  Side side = Side::left;  // of the one element, input or scales
  Start c = Start::nan;
  size_t set = 0;
  std::optional<std::pair<float, float>> scalars = {};  // alpha and beta, if not the trial's
  Routing routing = Routing::uneven;                    // of the new groups
  /// An operation has only a few draws of its inputs. Steps of one turn get the same, and those
  /// of the next turn, or of none, another.
  std::optional<int> turn = {};
};

/// A user's own operation, which brings its inputs and its reference.
class Operation {
 public:
  static constexpr int draws = 3;

  virtual ~Operation() = default;
  virtual std::unique_ptr<TrialState> open(const TrialSpec& spec) const = 0;

  std::string peer_name;
  Launch peer;
  bool prepares = false;
};

/// Its inputs or its reference are at fault. The kernel is not, so it counts as declining the case.
struct BadOperation : Error {
  explicit BadOperation(const std::string& cause) : Error(GEMM_UNSUPPORTED, cause) {}
};

/// One trial serves any number of kernels: its reference is computed once for each refill, and what
/// a wrong kernel damaged is repaired.
class Trial {
 public:
  /// Allocates and fills one set of operands. Throws GEMM_OUT_OF_MEMORY if they do not fit.
  explicit Trial(const TrialSpec& spec);
  Trial(Trial&&) noexcept;
  Trial& operator=(Trial&&) noexcept;
  ~Trial();

  const TrialSpec& spec() const;
  /// The problem without its empty groups, whose matrices need not be read.
  Problem least_problem() const;

  /// The further sets of operands take at most this much, and leave as much again as they take.
  static constexpr size_t most_extra_bytes = size_t{2} << 30;
  /// Adds sets at other addresses while there is room. Returns how many of `wanted` there are.
  size_t grow(size_t wanted);
  /// A set's pointers never change. The scalars are those of its last step.
  const Operands& operands(size_t set = 0) const;

  /// Goes back to the first values of the seed, in this distribution.
  void restart(Distribution distribution);
  /// Takes the same bytes for another dense problem of the same sizes and types. With features,
  /// only the transposes may differ.
  void reinterpret(const Problem& problem);
  /// For a launch of the dequantized() problem. The trial writes those inputs for it, untimed, and
  /// allows for their rounding. The result must not outlive the trial.
  Launchable on_dequantized(const Launch& launch);
  /// Until it restarts, an operation has inputs that no launch has seen yet.
  void redraw();
  /// A step to new inputs, with any start of C.
  Step fresh_step(size_t set, int turn = 0);

  /// Takes the step, launches once on `stream`, and checks every element of C as it stands when
  /// that stream has finished, then guard bands, padding and inputs.
  Verdict verify(const Launchable& kernel, CUstream_st* stream, const Step& step = {});
  /// Of the last launch on the first set.
  Digest digest();

  // The same in parts, so that a timer can go between them. `enqueue` stages a step for each of
  // some sets, then calls write(), launches on each set, and calls check().

  /// Waits for the device. Of the errors that `enqueue` throws, only GEMM_UNSUPPORTED and
  /// GEMM_OUT_OF_MEMORY are thrown on; the others become the verdict.
  Verdict judge(const std::function<void()>& enqueue);
  /// Also runs the kernel's set-up, if the addresses or its B are new to it.
  void stage(const Launchable& kernel, const Step& step);
  void write(CUstream_st* stream);
  /// First moves a product that was returned into its C.
  void check(CUstream_st* stream);

 private:
  std::unique_ptr<TrialState> state_;
};

}  // namespace gemm::oracle
