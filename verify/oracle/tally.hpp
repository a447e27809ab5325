// What a pass over an operand found. Tallies of parts merge into the tally of the whole.
#pragma once

#include <cmath>
#include <cstdint>

#include "oracle/matrix.hpp"
#include "oracle/values.hpp"

namespace gemm::oracle {

struct Range {
  int64_t first = INT64_MAX, last = INT64_MIN;

  ORACLE_ANYWHERE void merge(const Range& other) {
    if (other.first < first) first = other.first;
    if (other.last > last) last = other.last;
  }
  ORACLE_ANYWHERE void add(int64_t value) { merge({value, value}); }
};

struct WorstElement {
  double fraction = 0;
  int64_t offset = INT64_MAX;
  double actual = 0, expected = 0, allowed = 0;

  ORACLE_ANYWHERE bool yields_to(double other_fraction, int64_t other_offset) const {
    return other_fraction > fraction || (other_fraction == fraction && other_offset < offset);
  }
};

/// One element of C beside its reference.
struct Judgement {
  int64_t offset;
  Position position;
  uint32_t bits, start_bits;
  double actual, expected, allowed, fraction;
};

/// All that is kept of a launch that passes: its largest error, as a fraction of the allowed one.
struct Alarm {
  double worst = 0;

  ORACLE_ANYWHERE void add(const Judgement& element) {
    worst = std::isnan(element.fraction) ? INFINITY : fmax(worst, element.fraction);
  }
  ORACLE_ANYWHERE void add_damage(int64_t /*offset*/) { worst = INFINITY; }
};

/// What it takes to describe a failure, or to compare two results.
struct Tally {
  // Elements of C against the reference.
  int64_t wrong = 0;
  int64_t unwritten = 0;  // wrong, and still holding their starting bits
  Range batches, rows, cols;
  WorstElement worst;
  double squared_error = 0, squared_value = 0;
  uint64_t checksum = 0;
  // Memory that no kernel may write.
  int64_t damaged = 0;
  Range damage;

  ORACLE_ANYWHERE void add(const Judgement& e) {
    checksum += mix(mix(static_cast<uint64_t>(e.offset)) + e.bits);
    if (std::isfinite(e.expected)) {
      squared_error += (e.actual - e.expected) * (e.actual - e.expected);
      squared_value += e.expected * e.expected;
    }
    if (worst.yields_to(e.fraction, e.offset)) {
      worst = {e.fraction, e.offset, e.actual, e.expected, e.allowed};
    }
    if (e.fraction <= 1) return;
    ++wrong;
    unwritten += e.bits == e.start_bits;
    batches.add(e.position.batch);
    rows.add(e.position.row);
    cols.add(e.position.col);
  }

  ORACLE_ANYWHERE void add_damage(int64_t offset) {
    ++damaged;
    damage.add(offset);
  }

  ORACLE_ANYWHERE void merge(const Tally& other) {
    wrong += other.wrong;
    unwritten += other.unwritten;
    batches.merge(other.batches);
    rows.merge(other.rows);
    cols.merge(other.cols);
    if (worst.yields_to(other.worst.fraction, other.worst.offset)) worst = other.worst;
    squared_error += other.squared_error;
    squared_value += other.squared_value;
    checksum += other.checksum;
    damaged += other.damaged;
    damage.merge(other.damage);
  }
};

}  // namespace gemm::oracle
