// What gemm_tune writes: the table, and the log of every candidate.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gemm/device.hpp"
#include "gemm/tuning.hpp"
#include "tune/jobs.hpp"
#include "tune/log.hpp"

namespace gemm::tune {

struct JobResult {
  std::vector<Measured> measured;  // the winner first
  size_t offered = 0;
  std::string incumbent;
  std::optional<double> peer_us;
};

/// Both files are replaced in one step, so an interruption leaves them whole. Every method throws
/// std::exception, with a message for the user.
class Records {
 public:
  /// Reads the table that is already there, and refuses now what could not be saved later.
  Records(const Options& options, const Device& gpu);

  const std::filesystem::path& table_path() const { return table_path_; }
  bool has_table() const;
  /// Saves the table with the job's winner.
  void add(const Job& job, const JobResult& result);
  void save_log();

 private:
  std::filesystem::path table_path_, log_path_;
  TuningTable table_;
  Device gpu_;
  measure::Cache cache_;
  std::string log_;
  size_t saved_log_bytes_ = 0;
};

}  // namespace gemm::tune
