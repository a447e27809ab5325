// Merges winners into a table, and formats the log.
#include "tune/records.hpp"

#include <fmt/format.h>

#include <cctype>
#include <stdexcept>

#include "output/output_file.hpp"
#include "plumbing/output_file.hpp"

namespace gemm::tune {
namespace {

namespace fs = std::filesystem;

/// "NVIDIA H100 80GB HBM3" is in baselines/nvidia-h100-80gb-hbm3/.
fs::path default_table(const std::string& gpu) {
  std::string folder;
  bool gap = false;
  for (const unsigned char c : gpu) {
    const bool kept = std::isalnum(c) != 0;
    if (kept && gap && !folder.empty()) folder += '-';
    if (kept) folder += static_cast<char>(std::tolower(c));
    gap = !kept;
  }
  return fs::path("baselines") / folder / "tuning.tsv";
}

}  // namespace

Records::Records(const Options& options, const Device& gpu)
    : table_path_(options.out.empty() ? default_table(gpu.name) : fs::path(options.out)),
      log_path_(options.log),
      table_{gpu.name, gpu.capability, {}, gpu.sm_count},
      gpu_(gpu),
      cache_(options.cache),
      log_(log_header) {
  if (options.out.empty()) fs::create_directories(table_path_.parent_path());
  plumbing::require_writable(table_path_);
  if (!log_path_.empty()) {
    std::vector<std::string> inputs = options.selection.suites;
    inputs.insert(inputs.end(), options.packs.begin(), options.packs.end());
    bench::require_replaceable("--log", log_path_, inputs);
    if (fs::weakly_canonical(fs::absolute(log_path_)) ==
        fs::weakly_canonical(fs::absolute(table_path_))) {
      throw std::invalid_argument("--log names the table's own file; choose another");
    }
  }
  if (!has_table()) return;
  table_ = read_tuning_table(table_path_);
  if (table_.gpu != gpu.name) {
    throw std::invalid_argument(
        fmt::format("{} was tuned on {}, and this GPU is {}; choose another --out",
                    table_path_.string(), table_.gpu, gpu.name));
  }
  if (table_.sm_count != 0 && table_.sm_count != gpu.sm_count) {
    throw std::invalid_argument(
        fmt::format("{} was tuned on {} SMs, and this GPU has {}; choose another --out",
                    table_path_.string(), table_.sm_count, gpu.sm_count));
  }
  table_.sm_count = gpu.sm_count;
}

bool Records::has_table() const {
  return fs::is_regular_file(table_path_) && !fs::is_empty(table_path_);
}

void Records::add(const Job& job, const JobResult& result) {
  const Measured& winner = result.measured.front();
  table_.entries[{tuning_key(job.item.problem), job.item.kernel}] = {winner.config, winner.us};
  plumbing::write_output(table_path_, to_string(table_));
  if (log_path_.empty()) return;
  log_ += log_rows(job.item, result.measured, result.peer_us, cache_, gpu_);
  // Saving only when it has grown by a tenth keeps the total written linear in its size.
  if (log_.size() - saved_log_bytes_ > saved_log_bytes_ / 10) save_log();
}

void Records::save_log() {
  if (log_path_.empty() || log_ == log_header) return;
  plumbing::write_output(log_path_, log_);
  saved_log_bytes_ = log_.size();
}

}  // namespace gemm::tune
