// The console's view of a run: a line for each case, then means and totals.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "job/job.hpp"
#include "output/result.hpp"
#include "plumbing/weighted_total.hpp"

namespace gemm::bench {

/// Each method returns the next piece of the table's text.
class Table {
 public:
  explicit Table(const Job& job);

  std::string header(const std::map<std::string, std::string>& context) const;
  std::string row(const Task& task, const Result& result);
  /// `advice` is for failed cases, by name.
  std::string footer(double seconds, const std::map<std::string, std::string>& advice = {}) const;

  /// "12/200" for the case that comes next.
  std::string progress() const;
  size_t measured() const { return measured_; }
  size_t failed() const { return failed_.size(); }

 private:
  /// The values of vs_cublas for one types, kernel and transposes.
  struct Ratios {
    std::vector<double> all, aligned;
  };

  std::string line(const std::string& progress, const std::string& name,
                   const std::string& rest) const;
  std::string figures(const Result& result) const;
  void count(const Task& task, const Result& result);
  std::string means() const;

  const Job& job_;
  size_t name_width_ = 0;
  size_t measured_ = 0, skipped_ = 0;
  std::vector<std::string> failed_;
  std::string first_skip_;
  std::map<std::string, Ratios> ratios_;
  std::map<std::string, plumbing::WeightedTotal> totals_;  // by kernel
};

}  // namespace gemm::bench
