// The outcome of a comparison: all that a report needs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/policy.hpp"
#include "input/verification.hpp"
#include "io/error.hpp"
#include "judge/decision.hpp"

namespace gemm::gate {

ExitCode exit_code(Verdict verdict);

struct Finding : Decision {
  std::string name;
  const Case* measured = nullptr;  // Null if the run lacks it
  const Case* before = nullptr;    // The baseline's; null against another build
  double before_us = unknown;
  double threshold = 0;
  std::vector<Reading> readings;  // None unless it was timed on both sides
  Quantity judged_by = Quantity::time;
  Situation situation;
  std::optional<Change> beside_cublas;  // Of our time over cuBLAS's
  double drift = unknown;               // The change since the best accepted time
  bool has_drifted = false;
  std::vector<std::string> notes;  // Why it has no time, or how it came by this verdict

  void conclude(const Decision& decision) { static_cast<Decision&>(*this) = decision; }

  const Reading* reading(Quantity quantity) const;  // Null if there is none
  const Reading* judged() const { return reading(judged_by); }
  double allowed(Quantity quantity) const { return allowance(threshold, quantity); }
  double after_us() const { return measured ? measured->time.us.value : unknown; }
  bool passes() const { return exit_code(verdict) == ExitCode::pass; }
  bool is_suspect() const { return verdict == Verdict::slower || verdict == Verdict::noisy; }

  // The drift that the baseline's line holds, and this change if the code may have caused it.
  void take_drift(const Case& stored, bool by_code);

  // Graph times of other clocks or lengths are never quite alike, but may be too far apart.
  bool has_longer_graph() const;
};

struct Comparison {
  std::string baseline;  // A path
  std::string results;
  bool paired = false;
  bool report_only = false;
  double threshold = 0;
  Record context;
  Origin baseline_origin;
  std::vector<Finding> findings;  // They start in the order of the run's cases
  std::size_t left_out = 0;       // The baseline's cases that a subset lacks
  std::vector<std::string> environment_changes;
  std::vector<std::string> warnings;             // Of its inputs
  std::vector<std::shared_ptr<const Run>> runs;  // Later ones that findings point into

  std::size_t count(Verdict verdict) const;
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
// Of a run that has nothing to be compared with: its cases are new, skipped or wrong.
Comparison list_cases(const Run& results, const CompareOptions& options);
Comparison compare_paired(const Run& results, const CompareOptions& options);

// A kernel can be right on every timed problem, and wrong on others.
void add_failed_checks(Comparison& comparison, const std::vector<FailedCheck>& checks);

}  // namespace gemm::gate
