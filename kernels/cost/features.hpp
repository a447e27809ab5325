// The numbers from which a configuration's time is estimated. After a change to any of them,
// gemm_fit must run again.
#pragma once

#include <array>

#include "cost/sketch.hpp"
#include "gemm/device.hpp"

namespace gemm::cost {

/// Times, each but for a factor: of the work on one unit, or of one kind of wait.
using Terms = std::array<float, 40>;
/// The network's inputs: those that a setting's sketches share, and a sketch's own.
using CommonInputs = std::array<float, 35>;
using Inputs = std::array<float, 48>;

class Features {
 public:
  /// The problem and the device must outlive it.
  Features(const Setting& setting, const Problem& problem, const Device& device);

  Terms terms(const Sketch& s) const;
  CommonInputs common_inputs() const;
  Inputs inputs(const Sketch& s) const;

 private:
  struct Step {
    float a, b;                  // the bytes that a block receives
    float requested;             // of L2, if its cluster shares the others
    float paired;                // of those, what the block on the next SM requests too
    float distinct;              // of all blocks' bytes
    float wave_rows, wave_cols;  // the tiles of one matrix that they are at
    int64_t run;                 // how many blocks in a row share an operand
  };

  Step step_of(const Sketch& s) const;

  Setting setting_;
  const Problem& p_;
  const Device& device_;
  float m_, n_, k_, groups_;
  float sms_, cycle_us_, byte_us_;
  float a_bytes_, b_bytes_;  // for each value, with the rest of the cache lines that it touches
  float output_size_;
  float read_us_, write_us_, read_c_us_, copy_us_;  // in memory
  /// For the lines that two tiles share, if tiles had one row, or one column.
  float row_seams_us_ = 0, col_seams_us_ = 0;
  float missing_;                           // the share of the inputs that L2 does not hold
  float unaligned_c_, adds_c_, activates_;  // 0 or 1
};

}  // namespace gemm::cost
