// One set of a trial's operands: where they lie, what they are to hold, and the passes that see to
// it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "oracle/passes.hpp"
#include "oracle/placement.hpp"

namespace gemm::oracle {

/// A declaration to judge by as if the kernel had made it.
enum class Leniency { none, fast_accum, rounded_parts };

class OperandSet {
 public:
  /// The spec, the reference and the groups are the trial's, and must outlive it.
  OperandSet(const TrialSpec& spec, const Reference& reference, const Groups& groups,
             Backend& backend);

  /// Back to the values that `key` gives, which are those of the reference.
  void reset(uint64_t key);
  /// `random` decides what the change is.
  void change(Change change, Side side, uint64_t random);
  void start_c(Start start, float alpha, float beta, bool reads_c);
  /// Gives it the inputs of `problem`, the dequantized one, too.
  void add_dequantized(const Problem& problem) { memory_.add_dequantized(problem, backend_); }
  /// Whether the next launch takes those, and so is judged as one that has rounded them.
  void dequantize(bool wanted) { dequantizes_ = wanted; }
  /// Assumes nothing more of what its memory holds.
  void distrust();
  void reinterpret(const Problem& from);

  /// Differs between any two sets, and between any two contents of this input.
  uint64_t mark(Side side) const { return input(side).mark; }
  /// Writes one input, and NaN in place of the other.
  void reveal_only(Side side);
  void write_inputs(CUstream_st* stream);
  void write(CUstream_st* stream);
  void check(CUstream_st* stream);

  /// These need an idle device.
  Tally tally_of_output(Leniency leniency = Leniency::none);
  /// All that is wrong in the output, around it and in the inputs; empty if nothing is.
  std::string findings();

  const Placement& memory() const { return memory_; }
  const Operands& operands() const { return operands_; }
  /// `given`, which are this set's, with the dequantized inputs in place of its own.
  Operands dequantized(Operands given) const;

 private:
  struct State {
    Variation variation;
    uint64_t mark = 0;
    bool written = false;
    bool rescaled = false;  // since its values last changed
  };

  State& input(Side side) { return inputs_[static_cast<size_t>(side)]; }
  const State& input(Side side) const { return inputs_[static_cast<size_t>(side)]; }
  const Lines& lines(Side side) const { return side == Side::left ? reference_.a : reference_.b; }
  LineUpdate* updates(Side side) const;
  void vary(Side side, const Variation& variation);
  uint64_t key_of(Side side) const;
  Format format(Side side) const;
  Contents contents(Side side) const;
  Coding coding(Side side) const;
  ScaleValues scale_values(Side side) const;
  /// Of all that input's scales together.
  double gain(Side side) const;
  Values like_c(uint64_t key) const;
  /// Whether this launch must add a C of NaN.
  bool adds_nan() const;
  Contents contents_of_output() const;
  Contents contents_of_c() const;
  Contents contents_of_bias() const;
  std::optional<Side> side_of(Role role) const;
  /// The operands that a kernel only reads.
  std::vector<Role> inputs() const;
  /// Writes or checks one of those. If it is `hidden`, it holds NaN.
  AnyPass pass_over(Role role, bool writes, bool hidden = false) const;
  std::string name_of(Role role) const;
  AnyPass output_pass(Leniency leniency = Leniency::none) const;
  ResultPass result_pass(Leniency leniency) const;

  const TrialSpec& spec_;
  const Reference& reference_;
  const Groups& groups_;
  Backend& backend_;
  Placement memory_;
  Operands operands_;
  uint64_t key_ = 0, c_key_ = 0;
  std::array<State, 2> inputs_;
  Start start_ = Start::nan;
  bool c_is_read_ = false, holds_a_result_ = false, dequantizes_ = false;
};

}  // namespace gemm::oracle
