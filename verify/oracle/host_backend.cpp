// Runs the oracle's passes and reference as plain loops over host memory.
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <string>
#include <utility>

#include "gemm/error.hpp"
#include "oracle/backend.hpp"
#include "oracle/passes.hpp"

namespace gemm::oracle {
namespace {

template <class Pass>
Tally run(const Pass& pass) {
  Tally tally;
  const Matrix& matrix = pass.matrix;
  for (int64_t offset = -matrix.guard; offset < matrix.span + matrix.guard; ++offset) {
    pass(offset, tally);
  }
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

  void enqueue(const ContentsPass& pass, CUstream_st* /*stream*/) override {
    const Tally tally = run(pass);
    if (pass.mode != ContentsPass::Mode::write) tallies_.push_back(tally);
  }

  void enqueue(const ResultPass& pass, CUstream_st* /*stream*/) override {
    tallies_.push_back(run(pass));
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
              std::inner_product(line, line + k, b.data() + col * k, 0.0);
        }
      }
    }
  }

  std::vector<Tally> finish() override { return std::exchange(tallies_, {}); }

 private:
  std::vector<Tally> tallies_;
};

}  // namespace

Backend& host_backend() {
  thread_local HostBackend backend;
  return backend;
}

}  // namespace gemm::oracle
