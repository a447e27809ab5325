// Runs the oracle's passes and reference as plain loops over host memory.
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "gemm/error.hpp"
#include "oracle/backend.hpp"
#include "oracle/passes.hpp"

namespace gemm::oracle {
namespace {

template <class Pass, class Findings>
void run(const Pass& pass, Findings& findings) {
  const Matrix& matrix = pass.matrix;
  for (int64_t offset = -matrix.guard; offset < matrix.span + matrix.guard; ++offset) {
    pass(offset, findings);
  }
}

template <class Pass>
Tally tally_of(const Pass& pass) {
  Tally tally;
  run(pass, tally);
  return tally;
}

/// One matrix's lines, each contiguous. Also stores their norms.
std::vector<double> gather(const Lines& lines, int64_t batch, int64_t length) {
  std::vector<double> values;
  values.reserve(static_cast<size_t>(lines.count * length));
  for (int64_t line = 0; line < lines.count; ++line) {
    double fourth_powers = 0;
    for (int64_t k = 0; k < length; ++k) {
      const double value = value_at(lines.matrix, lines.offset(batch, line, k));
      fourth_powers += value * value * value * value;
      values.push_back(value);
    }
    lines.norms[batch * lines.count + line] = std::sqrt(std::sqrt(fourth_powers));
  }
  return values;
}

class HostBackend final : public Backend {
 public:
  std::shared_ptr<void> allocate(size_t bytes, bool /*exact*/) override {
    void* block = nullptr;
    if (posix_memalign(&block, Problem::max_alignment, bytes) != 0) {
      throw Error(GEMM_OUT_OF_MEMORY, "cannot allocate " + std::to_string(bytes) +
                                          " bytes of host memory; choose a smaller shape");
    }
    return {block, std::free};
  }

  size_t free_bytes() override { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2; }

  void enqueue(const ContentsPass& pass, CUstream_st* /*stream*/) override { run(pass, alarm_); }
  void enqueue(const ResultPass& pass, CUstream_st* /*stream*/) override { run(pass, alarm_); }
  void enqueue(const EpiloguePass& pass, CUstream_st* /*stream*/) override { run(pass, alarm_); }

  void enqueue(const UpdatePass& pass, CUstream_st* /*stream*/) override {
    for (int64_t index = 0; index < pass.count; ++index) pass(index);
  }

  void enqueue(const Reference& reference, CUstream_st* /*stream*/) override {
    const int64_t k = reference.k;
    for (int64_t batch = 0; batch < reference.batch; ++batch) {
      const std::vector<double> a = gather(reference.a, batch, k);
      const std::vector<double> b = gather(reference.b, batch, k);
      for (int64_t row = 0; row < reference.a.count; ++row) {
        const double* line = a.data() + row * k;
        for (int64_t col = 0; col < reference.b.count; ++col) {
          reference.at(batch, row, col) =
              std::transform_reduce(line, line + k, b.data() + col * k, 0.0);
        }
      }
    }
  }

  void clear_alarm(CUstream_st* /*stream*/) override { alarm_ = {}; }
  Alarm finish() override { return alarm_; }
  Tally tally(const ContentsPass& pass) override { return tally_of(pass); }
  Tally tally(const ResultPass& pass) override { return tally_of(pass); }
  Tally tally(const EpiloguePass& pass) override { return tally_of(pass); }

 private:
  Alarm alarm_;
};

}  // namespace

Backend& host_backend() {
  thread_local HostBackend backend;
  return backend;
}

}  // namespace gemm::oracle
