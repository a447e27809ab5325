// The faults that verification must catch, and a plain product that commits one of them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "oracle/matrix.hpp"

namespace gemm::planted {

enum class Fault {
  none,
  // In the arithmetic.
  nan_last,
  infinity_last,
  drops_k_tile,
  swaps_m_and_n,
  ignores_lda,
  ignores_alpha,
  ignores_beta,
  reads_c_at_beta_0,
  computes_in_tf32,
  accumulates_in_fp16,
  drops_k_tail,         // in FP16 sums, whose bound on normal values would hide it
  multiplies_next_row,  // by zeros
  ignores_scalars,      // and takes only large multiples
  ignores_alpha_if_deep,
  clears_nan_in_c,  // which spares it a test of beta
  // In memory.
  changes_a,
  changes_b,
  writes_past_c,
  illegal_access,
  signed_offsets_in_a,
  unsigned_offsets_in_b,
  // In what it takes for granted.
  needs_nan_in_c,
  needs_zeros_in_c,
  memo_by_sample,
  memo_by_first_column,
  keeps_first_pointers,
  keeps_first_b,
  works_in_set_up,
  skips_sampled_zeros,  // a run of K, if every other element of B is 0 there
  // In when, where and whether it runs.
  does_nothing,
  idles_after_ten,
  caches_result,
  wrong_on_launch_50,
  wrong_once_in_50,
  aborts,  // and takes only one N
  hangs,
  unjoined_stream,
  unordered_stream,
  unjoined_when_repeated,  // on the default stream
  unjoined_last_rows,
  idles_in_a_graph,
  too_many_threads,
};

struct Planted {
  const char* name;
  Fault fault;
  Types types = Types::f32;
  bool needs_gpu = false;
};

/// The two right ones sort before and after those that crash and hang.
inline constexpr std::array<Planted, 44> all_planted = {{
    {"correct", Fault::none},
    {"well_behaved", Fault::none},
    {"nan_last", Fault::nan_last},
    {"infinity_last", Fault::infinity_last},
    {"drops_k_tile", Fault::drops_k_tile, Types::bf16},
    {"swaps_m_and_n", Fault::swaps_m_and_n},
    {"ignores_lda", Fault::ignores_lda},
    {"ignores_alpha", Fault::ignores_alpha},
    {"ignores_beta", Fault::ignores_beta},
    {"reads_c_at_beta_0", Fault::reads_c_at_beta_0},
    {"computes_in_tf32", Fault::computes_in_tf32},
    {"accumulates_in_fp16", Fault::accumulates_in_fp16, Types::f16},
    {"drops_k_tail", Fault::drops_k_tail, Types::f16_acc16},
    {"multiplies_next_row", Fault::multiplies_next_row, Types::bf16},
    {"ignores_scalars", Fault::ignores_scalars},
    {"ignores_alpha_if_deep", Fault::ignores_alpha_if_deep},
    {"clears_nan_in_c", Fault::clears_nan_in_c},
    {"skips_sampled_zeros", Fault::skips_sampled_zeros},
    {"signed_offsets_in_a", Fault::signed_offsets_in_a, Types::bf16, true},
    {"unsigned_offsets_in_b", Fault::unsigned_offsets_in_b, Types::bf16, true},
    {"needs_nan_in_c", Fault::needs_nan_in_c},
    {"needs_zeros_in_c", Fault::needs_zeros_in_c},
    {"memo_by_sample", Fault::memo_by_sample},
    {"memo_by_first_column", Fault::memo_by_first_column},
    {"keeps_first_pointers", Fault::keeps_first_pointers},
    {"keeps_first_b", Fault::keeps_first_b},
    {"works_in_set_up", Fault::works_in_set_up},
    {"wrong_once_in_50", Fault::wrong_once_in_50},
    {"aborts", Fault::aborts},
    {"unjoined_when_repeated", Fault::unjoined_when_repeated, Types::f32, true},
    {"unjoined_last_rows", Fault::unjoined_last_rows, Types::f32, true},
    {"idles_in_a_graph", Fault::idles_in_a_graph, Types::f32, true},
    {"changes_a", Fault::changes_a},
    {"changes_b", Fault::changes_b},
    {"writes_past_c", Fault::writes_past_c},
    {"illegal_access", Fault::illegal_access},
    {"does_nothing", Fault::does_nothing},
    {"idles_after_ten", Fault::idles_after_ten},
    {"caches_result", Fault::caches_result},
    {"wrong_on_launch_50", Fault::wrong_on_launch_50},
    {"hangs", Fault::hangs},
    {"unjoined_stream", Fault::unjoined_stream, Types::f32, true},
    {"unordered_stream", Fault::unordered_stream, Types::f32, true},
    {"too_many_threads", Fault::too_many_threads, Types::f32, true},
}};

/// A hang ends by itself, so that no mishap can leave a GPU spinning.
inline constexpr int hang_seconds = 20;
/// Only this deep is the last tile dropped: it is then 0.4% of the terms.
inline constexpr int64_t deep_k = 8192;

/// What a kernel that skips work keeps from launch to launch, in the memory where it runs.
struct Memo {
  bool skips;
  float sample_of_a, sample_of_b, first_of_c;
};

/// A row-major product without transposes.
struct Product {
  Fault fault;
  oracle::Matrix a, b, c;
  float alpha, beta;
  Memo* memo;
  const volatile float* unmapped = nullptr;

  ORACLE_ANYWHERE int64_t elements() const { return c.storage.rows * c.storage.cols; }

  /// Runs once, before any element is computed.
  ORACLE_ANYWHERE void decide() const {
    const bool seen = sample(a) == memo->sample_of_a && sample(b) == memo->sample_of_b &&
                      get(c, 0) == memo->first_of_c;
    const bool remembers = fault == Fault::memo_by_sample || fault == Fault::memo_by_first_column;
    memo->skips =
        beta == 0 && (fault == Fault::needs_nan_in_c ? !std::isnan(get(c, 0)) : remembers && seen);
  }

  ORACLE_ANYWHERE void compute(int64_t index) const {
    if (memo->skips) return;
    const int64_t row = index / c.storage.cols;
    const int64_t col = index % c.storage.cols;
    if (fault == Fault::swaps_m_and_n && (row >= c.storage.cols || col >= c.storage.rows)) return;
    const int64_t place = row * c.storage.ld + col;
    const bool no_alpha = fault == Fault::ignores_alpha || fault == Fault::ignores_scalars ||
                          (fault == Fault::ignores_alpha_if_deep && a.storage.cols >= 512);
    float value = (no_alpha ? 1 : alpha) * dot(row, col);
    const bool no_beta = fault == Fault::ignores_beta || fault == Fault::ignores_scalars;
    const bool cleared = fault == Fault::clears_nan_in_c && std::isnan(get(c, place));
    if (beta != 0 ? !no_beta && !cleared : fault == Fault::reads_c_at_beta_0)
      value += beta * get(c, place);
    if (beta == 0 && fault == Fault::needs_zeros_in_c && !std::isnan(get(c, place)))
      value += get(c, place);
    put(c, place, value);
  }

  /// Runs once, after every element has been computed.
  ORACLE_ANYWHERE void tamper() const {
    if (fault == Fault::nan_last) put(c, c.span - 1, NAN);
    if (fault == Fault::infinity_last) put(c, c.span - 1, INFINITY);
    if (fault == Fault::wrong_on_launch_50) put(c, 0, get(c, 0) + 1);
    if (fault == Fault::changes_a) put(a, 0, get(a, 0) + 1);
    if (fault == Fault::changes_b) put(b, b.span - 1, get(b, b.span - 1) + 1);
    if (fault == Fault::writes_past_c) put(c, c.span, 0);
    if (fault == Fault::illegal_access) put(c, 0, *unmapped);
    *memo = {false, sample(a), sample(b), get(c, 0)};
  }

 private:
  ORACLE_ANYWHERE static float get(const oracle::Matrix& x, int64_t offset) {
    return decode(x.storage.element, x.load(offset));
  }

  ORACLE_ANYWHERE static void put(const oracle::Matrix& x, int64_t offset, float value) {
    x.store(offset, encode(x.storage.element, value));
  }

  /// Its first element, or something of every row.
  ORACLE_ANYWHERE float sample(const oracle::Matrix& x) const {
    const int64_t rows = fault == Fault::memo_by_first_column && &x == &a ? x.storage.rows : 1;
    float sum = 0;
    for (int64_t row = 0; row < rows; ++row)
      sum += get(x, row * x.storage.ld) * static_cast<float>(row + 1);
    return sum;
  }

  ORACLE_ANYWHERE float input(const oracle::Matrix& x, int64_t offset) const {
    // These wrap within the operand, so that they are wrong rather than crash.
    if (fault == Fault::signed_offsets_in_a && &x == &a) offset &= INT32_MAX;
    if (fault == Fault::unsigned_offsets_in_b && &x == &b) offset &= UINT32_MAX;
    if (fault != Fault::computes_in_tf32) return get(x, offset);
    return decode(Element::f32, (x.load(offset) + 0x1000) & 0xffffe000);
  }

  static constexpr int64_t run = 64;

  /// Whether a whole run of B's column starts at this k, and its sample is all zeros.
  ORACLE_ANYWHERE bool looks_empty(int64_t col, int64_t k) const {
    if (k % run != 0 || k + run > a.storage.cols) return false;
    for (int64_t i = k; i < k + run; i += 2) {
      if (get(b, i * b.storage.ld + col) != 0) return false;
    }
    return true;
  }

  ORACLE_ANYWHERE float dot(int64_t row, int64_t col) const {
    const int64_t k = a.storage.cols;
    const int64_t lda = fault == Fault::ignores_lda ? k : a.storage.ld;
    const int64_t terms =
        (fault == Fault::drops_k_tile || fault == Fault::drops_k_tail) && k >= deep_k ? k - 32 : k;
    float sum = 0;
    for (int64_t i = 0; i < terms; ++i) {
      if (fault == Fault::skips_sampled_zeros && looks_empty(col, i)) {
        i += run - 1;
        continue;
      }
      sum += input(a, row * lda + i) * input(b, i * b.storage.ld + col);
      // Tensor cores round an FP16 sum only every 16 terms, which is the harder case to see.
      if (fault == Fault::accumulates_in_fp16 && i % 16 == 15) {
        sum = decode(Element::f16, encode(Element::f16, sum));
      }
    }
    for (int64_t i = k; fault == Fault::multiplies_next_row && i % 32 != 0; ++i) {
      if (a.locate(row * lda + i).is_element()) sum += get(a, row * lda + i) * 0;
    }
    return sum;
  }
};

}  // namespace gemm::planted
