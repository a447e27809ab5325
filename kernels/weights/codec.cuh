// How a cell's codes become the registers that tensor cores take as A, and the reverse.
//
// In a step of 16 along K, a thread has four registers of two weights each. Those of even number
// belong to its first line and the others to the next line, so that its sums are neighbours in the
// output. A register's codes lie 16 bits apart in a word, and a mask or two makes 16-bit numbers of
// both. These are the codes' values over a power of two, the gain, which the multiplier makes up.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device/elements.cuh"
#include "gemm/elements.hpp"
#include "weights/layout.hpp"

namespace gemm::weights {

inline constexpr int cell_threads = 128, step_depth = 16;
/// A thread reads its codes in parts of 16 bytes, which lie as [part][thread].
inline constexpr int part_words = 4;
inline constexpr int half_steps = cell_depth / step_depth / 2;

/// The first of a thread's two lines in its strip.
GEMM_HOST_DEVICE constexpr int first_line(int thread) { return thread / 4 * 2; }
/// The first of a register's two places along K, in its step.
GEMM_HOST_DEVICE constexpr int first_depth(int thread, int reg) {
  return thread % 4 * 2 + reg / 2 * 8;
}

template <class In>
struct Numbers {
  static constexpr bool is_f16 = std::is_same_v<In, __half>;
  static constexpr int fraction_bits = is_f16 ? 10 : 7, bias = is_f16 ? 15 : 127;
  using Pair = std::conditional_t<is_f16, __half2, __nv_bfloat162>;

  static GEMM_HOST_DEVICE constexpr int gain_log2(Codes codes) {
    if (codes == Codes::e2m1) return bias - 1;
    if (codes == Codes::e4m3) return bias - 7;
    return is_f16 ? 0 : 6;
  }
  /// A byte that is a power of two has its exponent from this bit of the number on.
  static constexpr int exponent_byte_at = is_f16 ? 8 : 7;
};

template <class In>
GEMM_HOST_DEVICE float2 floats_of(uint32_t pair) {
  if constexpr (Numbers<In>::is_f16) return __half22float2(same_bits<__half2>(pair));
  return {same_bits<float>(pair << 16), same_bits<float>(pair & 0xffff0000)};
}

GEMM_HOST_DEVICE constexpr uint32_t twice(uint32_t half) { return half * 0x10001; }

/// Some bits of both numbers of a register. They lie in one of two neighbouring words, and a
/// rotation to the left by `turn` brings them to their place.
struct Field {
  int word, turn;
  uint32_t mask;

  GEMM_HOST_DEVICE constexpr uint32_t stored(uint32_t pair) const {
    const uint32_t bits = pair & twice(mask);
    return bits >> (turn & 31) | bits << (-turn & 31);
  }

  /// Right only under the mask. It is a shift wherever that will do, since more units can shift.
  GEMM_HOST_DEVICE constexpr uint32_t turned(uint32_t bits) const {
    const uint32_t above = ~0U << (turn & 31);
    return ((twice(mask) & above) != 0 ? bits << (turn & 31) : 0) |
           ((twice(mask) & ~above) != 0 ? bits >> (-turn & 31) : 0);
  }
};

struct Fields {
  Field first, second;
};

/// `index` counts the registers of two words. No mask tiles a word with E2M1 numbers, so some of
/// them come in two fields: in FP16 half, and in BF16 a quarter, from what both words have left.
template <class In>
GEMM_HOST_DEVICE constexpr Fields fields_of(Codes codes, int index) {
  constexpr int point = Numbers<In>::fraction_bits;
  constexpr uint32_t sign = 0x8000, magnitude = 7U << (point - 1);
  if (codes == Codes::int8 || codes == Codes::e4m3) {
    const int word = index / 2, at = index % 2 * 8;
    if (codes == Codes::int8) return {{word, -at, 0xff}, {}};
    return {{word, 8 - at, sign}, {word, point - 3 - at, 0x7fU << (point - 3)}};
  }
  const int word = index / 4, reg = index % 4;
  if (codes == Codes::int4) return {{word, -4 * reg, 0xf}, {}};
  if constexpr (Numbers<In>::is_f16) {
    if (reg < 2) return {{word, 3 * reg, sign | magnitude}, {}};
    return {{word, reg - 1, sign}, {word, 15 - 3 * reg, magnitude}};
  } else {
    if (reg < 3) return {{word, reg == 2 ? -6 : 6 * reg, sign | magnitude}, {}};
    return {{1, 5 - word, 0x8100}, {0, 3 - 7 * word, 0x00c0}};
  }
}

/// A small float's exponent and fraction become the low bits of the number's own. An integer, which
/// comes as an unsigned one, stays as it is.
template <class In>
GEMM_HOST_DEVICE constexpr uint32_t number_of(Codes codes, uint32_t code) {
  constexpr int point = Numbers<In>::fraction_bits;
  if (codes == Codes::e2m1) return (code >> 3) << 15 | (code & 7) << (point - 1);
  if (codes == Codes::e4m3) return (code >> 7) << 15 | (code & 127) << (point - 3);
  return code;
}

/// word & mask | rest. The compiler would make two instructions of it if both were constants.
GEMM_HOST_DEVICE uint32_t masked(uint32_t word, uint32_t mask, uint32_t rest) {
#ifdef __CUDA_ARCH__
  uint32_t result = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(result) : "r"(word), "r"(mask), "r"(rest));
  return result;
#else
  return (word & mask) | rest;
#endif
}

/// Half of a thread's share of a cell.
template <class In, Codes codes, int blocks>
class HalfCell {
 public:
  GEMM_HOST_DEVICE HalfCell(const uint8_t* cell, int half, int thread, bool has_zero_points) {
    constexpr CellFormat format{codes, blocks};
    for (int part = 0; part < parts; ++part)
      codes_[part] =
          read_part(cell + ((half * parts + part) * cell_threads + thread) * sizeof(Part));
    const int run = blocks == 1 ? thread / 4 : thread / 4 * 2 + half;
    multipliers_ =
        reinterpret_cast<const Run<multiplier_size>*>(cell + format.multipliers_at())[run];
    for (auto& word : zero_points_.values)
      word = static_cast<Word<1>>(0x01010101U << (code_bits - 1));
    if (codes == Codes::int4 && has_zero_points)
      zero_points_ = reinterpret_cast<const Run<1>*>(cell + format.zero_points_at())[run];
  }

  /// The second half, of the first.
  GEMM_HOST_DEVICE HalfCell next(const uint8_t* cell, int thread, bool has_zero_points) const {
    HalfCell second(cell, 1, thread, has_zero_points);
    if (blocks == 1) second.zero_points_ = zero_points_;
    return second;
  }

  template <int width>
  static constexpr bool scales_sums =
      CellFormat{codes, blocks}.may_scale_sums() && width <= widest_scaling_sums;

  /// Of the thread's two lines, if the cell is one block.
  GEMM_HOST_DEVICE float2 multipliers() const { return floats_of<In>(multipliers_of(0)); }

  /// `step` counts from the start of this half.
  template <bool scaled = true>
  GEMM_HOST_DEVICE void decode(int step, uint32_t (&a)[4]) const {
    const int block = step * own_blocks / half_steps;
    const Pair multipliers = same_bits<Pair>(multipliers_of(block));
    for (int reg = 0; reg < 4; ++reg) {
      const Pair values = value(4 * step + reg, block);
      a[reg] = same_bits<uint32_t>(scaled ? __hmul2(values, of_line(multipliers, reg)) : values);
    }
  }

 private:
  using N = Numbers<In>;
  using Pair = typename N::Pair;
  using Part = Vector<uint32_t, part_words>;
  static constexpr int code_bits = CellFormat{codes, blocks}.code_bits();
  static constexpr int multiplier_size = CellFormat{codes, blocks}.multiplier_size();
  static constexpr int parts = code_bits / 4, own_blocks = ceil_div(blocks, 2);
  /// Fields of `size` bytes, for both lines of each of the half's blocks.
  template <int size>
  using Word = std::conditional_t<size * own_blocks == 1, uint16_t, uint32_t>;
  template <int size>
  using Run = Vector<Word<size>, ceil_div(size* own_blocks, 2)>;

  /// The compiler would read it word by word, from a quarter of the banks.
  static GEMM_HOST_DEVICE Part read_part(const uint8_t* at) {
#ifdef __CUDA_ARCH__
    Part part;
    asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part.values[0]), "=r"(part.values[1]), "=r"(part.values[2]),
                   "=r"(part.values[3])
                 : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(at))));
    return part;
#else
    return *reinterpret_cast<const Part*>(at);
#endif
  }

  static GEMM_HOST_DEVICE Pair of_line(const Pair& both, int reg) {
    return reg % 2 == 0 ? Pair(both.x, both.x) : Pair(both.y, both.y);
  }

  /// The two lines' bytes, each in its half of a word.
  static GEMM_HOST_DEVICE uint32_t bytes_of(const Run<1>& run, int block) {
    const uint32_t word = run.values[block / 2];
#ifdef __CUDA_ARCH__
    return __byte_perm(word, 0, block % 2 == 0 ? 0x4140 : 0x4342);
#else
    return (word >> (block % 2 * 16) & 0xff) | (word >> (block % 2 * 16) & 0xff00) << 8;
#endif
  }

  GEMM_HOST_DEVICE uint32_t multipliers_of(int block) const {
    if constexpr (multiplier_size == 1) {
      return bytes_of(multipliers_, block) << N::exponent_byte_at;
    } else {
      return multipliers_.values[block];
    }
  }

  static GEMM_HOST_DEVICE Pair fused(uint32_t x, uint32_t factor, uint32_t addend) {
    const auto a = same_bits<Pair>(x), b = same_bits<Pair>(factor), c = same_bits<Pair>(addend);
#ifdef __CUDA_ARCH__
    return __hfma2(a, b, c);
#else
    return {In(fmaf(a.x, b.x, c.x)), In(fmaf(a.y, b.y, c.y))};
#endif
  }

  /// A code less its zero point, exactly. In FP16 it is the fraction of a number near 1024, or for
  /// the high four bits near 64. BF16's fraction is too short for that, but its smallest numbers
  /// are evenly spaced through all eight bits.
  GEMM_HOST_DEVICE Pair integer(uint32_t word, int reg, int block) const {
    const bool high = code_bits == 4 && reg % 2 == 1;
    const uint32_t mask = twice(code_bits == 8 ? 0xff : high ? 0xf0 : 0x0f);
    if (code_bits == 8 ? reg % 2 == 1 : reg >= 2) word >>= 8;
    const uint32_t zeros = bytes_of(zero_points_, block);
    if constexpr (N::is_f16) {
      constexpr uint32_t of_1024 = 0x6400, of_64 = 0x5400, minus_1 = 0xbc00, of_960 = 0x6380;
      const Pair less =
          fused(zeros | twice(of_1024), twice(minus_1), code_bits == 4 ? of_960 << 16 : 0);
      return __hadd2(same_bits<Pair>(masked(word, mask, twice(high ? of_64 : of_1024))),
                     of_line(less, reg));
    } else {
      constexpr uint32_t two_to_127 = 0x7f00, two_to_123 = 0x7d00, sign = 0x8000;
      const Pair less = fused(zeros, twice(sign | two_to_127), 0);
      return fused(word & mask, twice(high ? two_to_123 : two_to_127),
                   same_bits<uint32_t>(of_line(less, reg)));
    }
  }

  /// `index` counts the half's registers.
  GEMM_HOST_DEVICE Pair value(int index, int block) const {
    constexpr int regs = 32 / code_bits;
    const Fields fields = fields_of<In>(codes, index % regs);
    const auto word_of = [&](const Field& field) {
      const int word = index / regs * 2 + field.word;
      return codes_[word / part_words].values[word % part_words];
    };
    const Field first = fields.first, second = fields.second;
    if constexpr (codes == Codes::int4 || codes == Codes::int8) {
      return integer(word_of(first), index % 4, block);
    } else {
      const uint32_t bits = first.turned(word_of(first)) & twice(first.mask);
      return same_bits<Pair>(
          second.mask == 0 ? bits
                           : masked(second.turned(word_of(second)), twice(second.mask), bits));
    }
  }

  Part codes_[parts];
  Run<multiplier_size> multipliers_;
  Run<1> zero_points_;
};

template <class In, Codes codes, int blocks>
struct KnownFormat {
  using Half = HalfCell<In, codes, blocks>;
};

/// Calls `use` with the KnownFormat, so that a whole loop needs only one branch.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class In, class Use>
GEMM_HOST_DEVICE void with_known(const CellFormat& format, const Use& use) {
  const auto is = [&](Codes codes, int blocks) {
    return format.codes == codes && format.blocks == blocks;
  };
  // clang-format off
  if (is(Codes::int4, 1)) return use(KnownFormat<In, Codes::int4, 1>{});
  if (is(Codes::e2m1, 4)) return use(KnownFormat<In, Codes::e2m1, 4>{});
  if (is(Codes::e2m1, 8)) return use(KnownFormat<In, Codes::e2m1, 8>{});
  if (is(Codes::int4, 4)) return use(KnownFormat<In, Codes::int4, 4>{});
  if (is(Codes::int4, 8)) return use(KnownFormat<In, Codes::int4, 8>{});
  if (is(Codes::int8, 1)) return use(KnownFormat<In, Codes::int8, 1>{});
  if (is(Codes::int8, 4)) return use(KnownFormat<In, Codes::int8, 4>{});
  if (is(Codes::int8, 8)) return use(KnownFormat<In, Codes::int8, 8>{});
  // clang-format on
  use(KnownFormat<In, Codes::e4m3, 1>{});
}

}  // namespace gemm::weights
