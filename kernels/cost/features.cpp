#include "cost/features.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/activation.hpp"
#include "cost/groups.hpp"

namespace gemm::cost {
namespace {

constexpr int64_t line_bytes = 128;

template <class Number>
float real(Number number) {
  return static_cast<float>(number);
}

/// The binary logarithm to within 0.002, in a fraction of the library's time.
template <class Number>
float lg(Number number) {
  constexpr int mantissa_bits = 23, bias = 127;
  const float value = real(number);
  int32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  const float fraction = real(bits & ((1 << mantissa_bits) - 1)) * (1.0F / (1 << mantissa_bits));
  return real((bits >> mantissa_bits) - bias) +
         fraction * (1.4235F + fraction * (-0.5878F + fraction * 0.1643F));
}

int64_t row_alignment(const Storage& s) {
  constexpr int64_t most = 1 << 15;
  const int64_t offset = s.alignment < line_bytes ? s.alignment : 0;
  const int64_t all = (s.rows > 1 ? s.ld * size_of(s.element) : 0) | offset | most;
  return all & -all;
}

/// The share of a line's worth of a row that lies in two lines.
float straddling(int64_t alignment) {
  return 1 - real(std::min(alignment, line_bytes)) / line_bytes;
}

}  // namespace

Source::Source(const Storage& storage, bool is_k_major)
    : k_major(is_k_major),
      alignment(row_alignment(storage)),
      value_bytes(size_of(storage.element)),
      bytes(storage.bytes()) {}

Setting::Setting(const Problem& p) : a(p.a(), !p.trans_a), b(p.b(), p.trans_b) {}

Setting::Setting(const Problem& p, const Repack& repack) : Setting(p) {
  for (const auto& [source, operand] : {std::pair(&a, &repack.a), {&b, &repack.b}}) {
    if (operand->repacking == Repacking::none) continue;
    const double given_bytes = source->bytes, given_value = source->value_bytes;
    *source = {operand->result, operand->k_major()};
    if (repack.scans) source->bytes *= double{fp16_parts} / bf16_parts;
    if (repack.splits()) source->value_bytes = repack.scans ? given_value : 1.5 * given_value;
    copied_bytes += given_bytes * (repack.scans ? 2 : 1) + source->bytes;
    launches_before = repack.scans ? 3 : 1;
  }
}

Setting& Setting::transpose() {
  std::swap(a, b);
  transposed = true;
  return *this;
}

Features::Features(const Setting& setting, const Problem& problem, const Device& device)
    : setting_(setting),
      p_(problem),
      device_(device),
      m_(real(setting.transposed ? problem.n : problem.m)),
      n_(real(setting.transposed ? problem.m : problem.n)),
      k_(real(problem.k)),
      sms_(real(device.sm_count)),
      cycle_us_(real(1e-3 / device.clock_ghz)),
      byte_us_(real(1e-3 / device.memory_gbps)),
      a_bytes_(real(setting.a.value_bytes) * (1 + straddling(setting.a.alignment))),
      b_bytes_(real(setting.b.value_bytes) * (1 + straddling(setting.b.alignment))),
      output_size_(real(size_of(problem.output()))),
      copy_us_(real(setting.copied_bytes) * byte_us_),
      unaligned_c_(real(!problem.c().rows_aligned(16))),
      adds_c_(real(problem.adds_c)),
      activates_(real(activates(problem.epilogue))) {
  const double filled = filled_share(problem);
  groups_ = real(static_cast<double>(problem.groups) * filled);
  setting_.b.bytes *= filled;
  const double inputs = setting_.a.bytes + setting_.b.bytes;
  read_us_ = real(inputs) * byte_us_;
  write_us_ = real(problem.d().bytes()) * byte_us_;
  read_c_us_ = adds_c_ * real(problem.c().bytes()) * byte_us_;
  missing_ = real(inputs / (inputs + static_cast<double>(device.l2_bytes)));

  const auto seams_us = [&](const Source& s) {
    return s.k_major
               ? 0
               : real(s.bytes / s.value_bytes) * straddling(s.alignment) * line_bytes * byte_us_;
  };
  row_seams_us_ = seams_us(setting_.a) / m_;
  col_seams_us_ = seams_us(setting_.b) / n_;
  (setting.transposed ? row_seams_us_ : col_seams_us_) +=
      seams_us({problem.d(), false}) / real(problem.n);
}

Features::Step Features::step_of(const Sketch& s) const {
  const float rows = real(s.rows), cols = real(s.cols), depth = k_ / real(s.k_steps);
  Step step{};
  step.a = m_ / rows * depth * a_bytes_;
  step.b = n_ / cols * depth * b_bytes_;
  step.requested = step.a / real(s.cluster.n) + step.b / real(s.cluster.m);

  // Blocks go down the columns of a band of tiles, and then on to the next band or matrix.
  const float band = std::min(rows, real(s.band_rows * s.cluster.m));
  const float tiles = std::min(real(s.blocks), real(s.cluster_tiles) * real(s.cluster.sharers()));
  step.wave_cols = std::clamp(tiles / band, 1.0F, cols);
  step.wave_rows = std::min(rows, tiles / step.wave_cols);
  // Each group has a B of its own.
  const float b_share = std::max(1 / step.wave_rows, std::min(1.0F, groups_ / rows));
  step.distinct = real(s.blocks) * (step.a / step.wave_cols + step.b * b_share);

  const bool goes_down = s.band_rows > 1 && s.rows > s.cluster.m;
  step.run = goes_down ? std::min<int64_t>(s.band_rows, s.rows) : s.cols;
  if (s.cluster.size() == 1 && s.splits != TileSchedule::stream_k)
    step.paired = real(step.run & -2) / real(step.run) * (goes_down ? step.b : step.a);
  return step;
}

Terms Features::terms(const Sketch& s) const {
  const auto [a, b, requested, paired, distinct, wave_rows, wave_cols, run] = step_of(s);
  const float rows = real(s.rows), cols = real(s.cols);
  const float outputs = m_ * n_ / (rows * cols), output_bytes = outputs * output_size_;
  const float blocks = real(s.blocks), load = blocks / sms_, busy = std::min(1.0F, load);
  // Clusters cannot use every SM.
  const int cluster = s.cluster.size();
  const int sms = cluster == 1 ? device_.sm_count : device_.resident_clusters[cluster] * cluster;
  const int sm_blocks = s.blocks <= sms ? 1 : ceil_div(s.blocks, sms);
  const float rounds = sm_blocks <= s.resident ? 1 : real(ceil_div(sm_blocks, s.resident));
  // These count a cycle for each step or tile: of a block, of an SM, and of blocks in a row.
  const float steps = s.steps() * cycle_us_, sm_steps = real(sm_blocks) * steps,
              chain = rounds * steps;
  const float splits = real(s.slots > 0), tiles = (s.whole_tiles + splits) * cycle_us_;
  const float sm_tiles = real(sm_blocks) * tiles, stores = s.pingpong ? 0 : sm_tiles;
  const float streams = real(s.splits == TileSchedule::stream_k);
  const float readers =
      std::min(blocks, std::max(cols / real(s.cluster.n), rows / real(s.cluster.m)));
  // clang-format off
  return {
      // What a launch always takes, and the kernels before it.
      1, real(setting_.launches_before), copy_us_,
      // Memory. What L2 does not hold is read again by each wave, and by each of stream-K's blocks.
      read_us_, write_us_, read_c_us_, (rows - 1) * row_seams_us_ + (cols - 1) * col_seams_us_,
      s.steps() * distinct * missing_ * byte_us_,
      streams * s.shared_steps * blocks * requested * missing_ * byte_us_,
      // The busiest SM, which slows down as the others draw power.
      sm_steps * s.math_cycles, sm_steps * s.math_cycles * busy * busy, sm_steps * s.operand_cycles,
      sm_steps * (a + b), sm_steps * real(s.tile.m + s.tile.n),
      // L2, which serves one line to one reader at a time.
      steps * load * (requested - paired), steps * load * paired, steps * readers,
      // Waits.
      chain, chain / real(s.stages - 1), chain * (s.math_cycles + s.operand_cycles),
      (a + b) * cycle_us_, rounds * tiles, adds_c_ * rounds * tiles,
      // Storing tiles, and the last one.
      stores * output_bytes, stores * real(s.tile.m * s.tile.n), activates_ * stores * outputs,
      (sm_tiles - stores) * outputs, adds_c_ * sm_tiles * output_bytes,
      unaligned_c_ * sm_tiles * outputs, unaligned_c_ * adds_c_ * sm_tiles * outputs,
      output_bytes * cycle_us_,
      // Clusters, and sharing out K.
      real(cluster - 1), real(cluster > 1), real(s.cluster.k > 1) * sm_tiles * outputs,
      splits, streams, s.shared_steps * cycle_us_, real(s.slots) * outputs * cycle_us_ / sms_,
      splits * outputs * cycle_us_, busy};
  // clang-format on
}

CommonInputs Features::common_inputs() const {
  const Source &a = setting_.a, &b = setting_.b, d(p_.d(), false);
  const float l2_us = real(device_.l2_bytes) * byte_us_;
  const auto in_line = [](const Source& s) { return lg(std::min(s.alignment, line_bytes)); };
  const auto in_l2 = [&](const Source& s) { return lg(real(s.bytes) * byte_us_ / l2_us); };
  // clang-format off
  return {
      lg(m_), lg(n_), lg(k_), lg(p_.batch), lg(1 + p_.groups), real(p_.groups != 0),
      // The operands.
      real(a.k_major), lg(a.alignment), in_line(a), lg(a.value_bytes), in_l2(a),
      real(b.k_major), lg(b.alignment), in_line(b), lg(b.value_bytes), in_l2(b),
      unaligned_c_, lg(d.alignment), in_line(d), lg(d.value_bytes), in_l2(d),
      // What else it computes.
      adds_c_, real(p_.has_d()), activates_, real(facts_of(p_.epilogue).gated),
      real(p_.scales != Scales::none), real(p_.scales == Scales::block), real(p_.fast_accum),
      real(p_.types == Types::int8),
      // The operands' way to the main kernel.
      real(setting_.transposed), real(setting_.a_in_registers), real(setting_.launches_before),
      lg(1 + copy_us_), lg(1 + read_us_ + write_us_),
      // How the GPU's arithmetic compares with its memory.
      lg(sms_ * byte_us_ / cycle_us_)};
  // clang-format on
}

Inputs Features::inputs(const Sketch& s) const {
  const auto [a, b, requested, paired, distinct, wave_rows, wave_cols, run] = step_of(s);
  const float steps = s.steps(), blocks = real(s.blocks);
  const float tiles = real(s.cluster_tiles) * real(s.cluster.sharers());
  const int64_t rows = ceil_div(s.rows, s.cluster.m), cols = ceil_div(s.cols, s.cluster.n);
  // clang-format off
  return {
      // The block.
      lg(s.tile.m), lg(s.tile.n), lg(s.tile.k), real(s.tile.n % 64 != 0), real(s.tile.n % 32 != 0),
      lg(s.warps), lg(s.math_cycles), lg(1 + s.operand_cycles), lg(s.stages), lg(s.resident),
      real(s.pingpong), real(s.any_layout), real(s.shallow),
      lg(s.cluster.m), lg(s.cluster.n), lg(s.cluster.k), real(s.cluster.size() > 1),
      // Its tiles, and how full they are.
      lg(s.rows), lg(s.cols), lg(s.k_steps), real(std::min<int64_t>(rows, 3)),
      real(std::min<int64_t>(cols, 3)), m_ / real(s.rows * s.tile.m), n_ / real(s.cols * s.tile.n),
      k_ / real(s.k_steps * s.tile.k), real(s.rows * s.cols) / real(rows * cols * s.cluster.sharers()),
      // Their order, which decides what neighbouring SMs load.
      lg(wave_rows), lg(wave_cols), real(s.band_rows > 1 && rows > 1), lg(run), real(run % 2) / real(run),
      lg(std::min<int64_t>(16, run & -run)), lg(steps * distinct * byte_us_ / read_us_),
      lg(a), lg(b), lg(a + b), lg(requested), paired / requested,
      // How the work is dealt out.
      std::min(1.0F, blocks / sms_), lg(blocks / sms_), lg(steps), lg(1 + s.whole_tiles),
      tiles * real(s.k_steps) / (blocks * steps), s.shared_steps / steps, lg(1 + real(s.slots) / tiles),
      real(s.slots > 0), real(s.splits == TileSchedule::stream_k), real(s.splits % 2)};
  // clang-format on
}

}  // namespace gemm::cost
