// The outcome of a comparison: all that a report needs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/policy.hpp"
#include "input/run.hpp"
#include "input/verification.hpp"
#include "io/error.hpp"
#include "judge/reading.hpp"

namespace gemm::gate {

// Worst first.
enum class Verdict {
  wrong,
  slower,
  missing,
  noisy,
  environment,  // Slower, but the card or cuBLAS is the cause
  faster,
  added,
  unchanged,
  skipped,
};

inline constexpr std::array<Verdict, 9> all_verdicts = {
    Verdict::wrong,  Verdict::slower, Verdict::missing,   Verdict::noisy,  Verdict::environment,
    Verdict::faster, Verdict::added,  Verdict::unchanged, Verdict::skipped};

std::string_view to_string(Verdict verdict);
ExitCode exit_code(Verdict verdict);

struct Finding {
  std::string name;
  Verdict verdict = Verdict::unchanged;
  const Case* measured = nullptr;  // Into the run that was judged; null if it is not there
  double before_us = unknown;
  double threshold = 0;
  std::vector<Reading> readings;  // None unless it was timed on both sides
  Quantity judged_by = Quantity::time;
  double drift = unknown;  // The change since the best accepted time
  bool has_drifted = false;
  std::vector<std::string> reasons;

  const Reading* reading(Quantity quantity) const;  // Null if there is none
  const Reading* judged() const { return reading(judged_by); }
  const Reading& main_reading() const;          // The train, or else the time
  std::optional<Change> beside_cublas() const;  // The time's
  double allowed(Quantity quantity) const { return allowance(threshold, quantity); }

  // The smallest slowdown that would have failed it 19 times in 20, as a fraction.
  double visible() const;
  bool is_blind_spot() const { return visible() > 2 * threshold + 1e-9; }

  void conclude(Verdict found, std::string reason);
  void explain(const std::vector<std::string>& facts);

  double after_us() const { return measured ? measured->time.us.value : unknown; }
  bool passes() const { return exit_code(verdict) == ExitCode::pass; }
  bool is_suspect() const { return verdict == Verdict::slower || verdict == Verdict::noisy; }
};

struct Comparison {
  std::string baseline;  // A path
  std::string results;
  bool paired = false;
  bool report_only = false;
  double threshold = 0;
  Record context;
  std::vector<Finding> findings;
  std::size_t left_out = 0;  // The baseline's cases that a subset lacks
  std::vector<std::string> environment_changes;
  std::vector<std::string> warnings;

  std::size_t count(Verdict verdict) const;
  std::size_t blind_spots() const;
  ExitCode outcome() const;  // Whatever `report_only` says
  ExitCode exit_code() const { return report_only ? ExitCode::pass : outcome(); }
};

struct CompareOptions {
  Policy policy;
  bool subset = false;
  bool report_only = false;
};

// The runs must outlive the comparison.
Comparison compare(const Run& baseline, const Run& results, const CompareOptions& options);
Comparison compare_paired(const Run& results, const CompareOptions& options);

// A kernel can be right on every timed problem, and wrong on others.
void add_failed_checks(Comparison& comparison, const std::vector<FailedCheck>& checks);

}  // namespace gemm::gate
