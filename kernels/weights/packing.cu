#include "weights/packing.hpp"

#include "core/finish.cuh"
#include "gemm/input.hpp"
#include "weights/codec.cuh"

namespace gemm::weights {
namespace {

/// Lines and depths past the matrix's end are packed as zeros.
struct Source {
  Input b;
  Layout layout;
  int64_t n, k;
  uint8_t* packed;

  GEMM_HOST_DEVICE LineFactor& factor(int64_t strip, int line) const {
    return reinterpret_cast<LineFactor*>(packed + layout.factors_at())[strip * strip_lines + line];
  }
};

/// One line, of strips that are counted through all matrices.
class Line {
 public:
  GEMM_HOST_DEVICE Line(const Source& source, int64_t strip, int line)
      : b_(source.b),
        matrix_(strip / source.layout.strips),
        line_(strip % source.layout.strips * strip_lines + line),
        depth_(line_ < source.n ? source.k : 0) {}

  GEMM_HOST_DEVICE int64_t depth() const { return depth_; }
  GEMM_HOST_DEVICE float scale() const { return depth_ > 0 ? b_.scale(matrix_, line_, 0) : 0; }

  GEMM_HOST_DEVICE float block_scale(int64_t k) const {
    if (k >= depth_) return 0;
    if (b_.block_scales == nullptr) return 1;
    const int64_t block = b_.blocks.offset(matrix_, line_, k);
    return decode(b_.blocks.element, bits_at(b_.block_scales, b_.blocks.size, block));
  }

  GEMM_HOST_DEVICE uint8_t zero_point(int64_t k) const {
    return k < depth_ ? b_.zero_points[b_.blocks.offset(matrix_, line_, k)] : 0;
  }

  /// A signed integer becomes an unsigned one, whose zero point is the middle of its range.
  GEMM_HOST_DEVICE uint32_t code(int64_t k) const {
    if (k >= depth_ && depth_ > 0 && b_.zero_points != nullptr) return zero_point(depth_ - 1) & 15;
    uint32_t bits =
        k < depth_ ? static_cast<const uint8_t*>(b_.data)[b_.offset(matrix_, line_, k)] : 0;
    if (b_.codes_log2 != 0) bits = bits >> 4 * (k & 1) & 15;
    return bits ^ (b_.element == Element::i4x2 ? 8 : b_.element == Element::i8 ? 128 : 0);
  }

 private:
  const Input& b_;
  int64_t matrix_, line_, depth_;
};

template <class In>
struct PackFactors : Source {
  GEMM_HOST_DEVICE int64_t runs() const { return layout.lines(); }

  GEMM_HOST_DEVICE void operator()(int64_t run) const {
    const int64_t strip = run / strip_lines;
    const int own = static_cast<int>(run % strip_lines);
    const Line line(*this, strip, own);
    const int room = Numbers<In>::bias - Numbers<In>::gain_log2(layout.cell.codes);
    LineFactor found{line.scale(), 0};
    for (int64_t at = 0; at < line.depth(); at += cell_depth / layout.cell.blocks) {
      const float scale = line.block_scale(at);
      if (std::isnan(scale)) found.factor = scale;  // A multiplier of one byte has no NaN.
      if (std::isfinite(scale) && scale != 0 && ilogbf(scale) - room > found.shift)
        found.shift = ilogbf(scale) - room;
    }
    factor(strip, own) = {ldexpf(found.factor, found.shift), found.shift};
  }
};

/// A run is one thread's share of a cell.
template <class In>
struct PackCells : Source {
  GEMM_HOST_DEVICE int64_t runs() const {
    return layout.matrices * layout.strips * layout.cells * cell_threads;
  }

  GEMM_HOST_DEVICE void operator()(int64_t run) const {
    const int64_t index = run / cell_threads, strip = index / layout.cells;
    const int64_t first_k = index % layout.cells * cell_depth;
    const int thread = static_cast<int>(run % cell_threads), own = first_line(thread);
    uint8_t* const cell = packed + index * layout.cell.bytes();
    const Line first(*this, strip, own), second(*this, strip, own + 1);
    pack_codes(cell, thread, first, second, first_k);
    // The four threads of these lines share out their scales.
    for (int field = thread % 4; field < 2 * layout.cell.blocks; field += 4) {
      pack_scales(cell, own * layout.cell.blocks + field, field % 2 == 0 ? first : second,
                  first_k + field / 2 * (cell_depth / layout.cell.blocks),
                  factor(strip, own + field % 2).shift);
    }
  }

 private:
  GEMM_HOST_DEVICE void pack_codes(uint8_t* cell, int thread, const Line& first, const Line& second,
                                   int64_t first_k) const {
    const Codes codes = layout.cell.codes;
    const int regs = 32 / layout.cell.code_bits();
    for (int index = 0; index < 2 * half_steps * 4; index += regs) {
      uint64_t words = 0;
      for (int i = index; i < index + regs; ++i) {
        const Line line = i % 2 == 0 ? first : second;
        const int64_t at = first_k + i / 4 * step_depth + first_depth(thread, i % 4);
        const uint32_t pair =
            number_of<In>(codes, line.code(at)) | number_of<In>(codes, line.code(at + 1)) << 16;
        const auto [one, other] = fields_of<In>(codes, i - index);
        words |= uint64_t{one.stored(pair)} << 32 * one.word | uint64_t{other.stored(pair)}
                                                                   << 32 * other.word;
      }
      const int word = index / regs * 2;
      const int place =
          (word / part_words * cell_threads + thread) * part_words + word % part_words;
      reinterpret_cast<uint64_t*>(cell)[place / 2] = words;
    }
  }

  GEMM_HOST_DEVICE void pack_scales(uint8_t* cell, int field, Line line, int64_t at,
                                    int shift) const {
    const CellFormat& format = layout.cell;
    float multiplier = ldexpf(line.block_scale(at), Numbers<In>::gain_log2(format.codes) - shift);
    // Decoding would make a number of E4M3's NaN.
    for (int i = 0; format.codes == Codes::e4m3 && i < cell_depth; ++i) {
      if ((line.code(at + i) & 127) == 127) multiplier = NAN;
    }
    const auto bits = same_bits<uint16_t>(static_cast<In>(multiplier));
    if (format.multiplier_size() == 1) {
      cell[format.multipliers_at() + field] =
          static_cast<uint8_t>(bits >> Numbers<In>::exponent_byte_at);
    } else {
      reinterpret_cast<uint16_t*>(cell + format.multipliers_at())[field] = bits;
    }
    if (format.has_zero_points) cell[format.zero_points_at() + field] = line.zero_point(at);
  }
};

struct Gather {
  Input a;
  Strided<uint16_t> target;
  int64_t matrices, m, k;

  GEMM_HOST_DEVICE int64_t runs() const { return matrices * m * target.ld; }

  GEMM_HOST_DEVICE void operator()(int64_t run) const {
    const int64_t matrix = run / target.ld / m, row = run / target.ld % m, at = run % target.ld;
    *target.at(matrix, row, at) =
        at < k ? static_cast<const uint16_t*>(a.data)[a.offset(matrix, row, at)] : 0;
  }
};

template <class In>
void pack_for(const Source& source, bool on_host, cudaStream_t stream) {
  run_finish(PackFactors<In>{source}, on_host, stream);
  run_finish(PackCells<In>{source}, on_host, stream);
}

template <class In>
void load_for() {
  load_kernel(address_of(finish<PackFactors<In>>));
  load_kernel(address_of(finish<PackCells<In>>));
}

}  // namespace

void load_packing(Types types) {
  input_element(types) == Element::f16 ? load_for<__half>() : load_for<__nv_bfloat16>();
  load_kernel(address_of(finish<Gather>));
}

void pack(const Problem& p, const Operands& o, bool on_host, cudaStream_t stream) {
  const Source source{input_b(p, o), Layout(p), p.n, p.k, static_cast<uint8_t*>(o.packed_weights)};
  input_element(p.types) == Element::f16 ? pack_for<__half>(source, on_host, stream)
                                         : pack_for<__nv_bfloat16>(source, on_host, stream);
}

bool gathers_activations(const Problem& p) {
  return !p.k_is_contiguous(true) || !p.a().rows_aligned(16) || p.k % 8 != 0;
}

Storage activations_of(const Problem& p) {
  if (!gathers_activations(p)) return p.a();
  const int64_t ld = round_up(p.k, 8);
  return {p.a().element,         p.m, ld, ld, p.batch, p.stride_a != 0 ? p.m * ld : 0,
          Problem::max_alignment};
}

void gather_activations(const Problem& p, const Operands& o, void* target, cudaStream_t stream) {
  const Storage s = activations_of(p);
  run_finish(Gather{input_a(p, o),
                    {static_cast<uint16_t*>(target), s.ld, s.stride},
                    s.stride != 0 ? s.batch : 1,
                    p.m,
                    p.k},
             false, stream);
}

}  // namespace gemm::weights
