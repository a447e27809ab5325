// Runs the oracle's passes and reference as plain loops over host memory.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "gemm/error.hpp"
#include "oracle/backend.hpp"
#include "oracle/passes.hpp"

namespace gemm::oracle {
namespace {

template <class Findings>
void run(const AnyPass& any, Findings& findings) {
  const auto visit = [&](const auto& pass) {
    const Matrix& matrix = pass.matrix;
    for (int64_t offset = -matrix.guard; offset < matrix.span + matrix.guard; ++offset)
      pass(offset, findings);
  };
  std::visit(visit, any.pass);
}

/// One product's lines, each contiguous. Also stores their norms.
std::vector<double> gather(const Lines& lines, const Lines::Share& share, int64_t length) {
  const int64_t batch = share.matrix;
  std::vector<double> values;
  values.reserve(static_cast<size_t>((share.end - share.begin) * length));
  for (int64_t line = share.begin; line < share.end; ++line) {
    double fourth_powers = 0;
    for (int64_t k = 0; k < length; ++k) {
      const auto value = lines.value<double>(batch, line, k);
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

  void copy_in(void* target, const void* source, size_t bytes) override {
    std::memcpy(target, source, bytes);
  }

  void enqueue(const AnyPass& pass, CUstream_st* /*stream*/) override { run(pass, alarm_); }

  void enqueue(const UpdatePass& pass, CUstream_st* /*stream*/) override {
    for (int64_t index = 0; index < pass.count; ++index) pass(index);
  }

  void enqueue(const Reference& reference, CUstream_st* /*stream*/) override {
    const int64_t k = reference.k;
    for (int64_t product = 0; product < std::max(reference.batch, reference.groups); ++product) {
      const Lines::Share rows = reference.a.share_of(product), cols = reference.b.share_of(product);
      const std::vector<double> a = gather(reference.a, rows, k), b = gather(reference.b, cols, k);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const double* line = a.data() + (row - rows.begin) * k;
        for (int64_t col = cols.begin; col < cols.end; ++col) {
          reference.at(reference.groups > 0 ? 0 : product, row, col) =
              std::transform_reduce(line, line + k, b.data() + (col - cols.begin) * k, 0.0);
        }
      }
    }
  }

  void clear_alarm(CUstream_st* /*stream*/) override { alarm_ = {}; }
  Alarm finish() override { return alarm_; }

  Tally tally(const AnyPass& pass) override {
    Tally tally;
    run(pass, tally);
    return tally;
  }

 private:
  Alarm alarm_;
};

}  // namespace

Backend& host_backend() {
  thread_local HostBackend backend;
  return backend;
}

}  // namespace gemm::oracle
