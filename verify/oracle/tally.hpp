// What a pass over an operand found. Tallies of parts merge into the tally of the whole.
#pragma once

#include <cstdint>

#include "oracle/matrix.hpp"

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
