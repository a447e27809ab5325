#include "oracle/groups.hpp"

#include <algorithm>
#include <numeric>

#include "oracle/values.hpp"

namespace gemm::oracle {
namespace {

/// SplitMix64, which unlike <random>'s distributions gives the same groups with every library.
struct Random {
  uint64_t state;

  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  size_t below(size_t count) { return next() % count; }
  uint64_t next() { return state = mix(state); }
};

std::vector<double> likelihoods(size_t groups, Routing routing, Random& random) {
  std::vector<double> all(groups);
  for (size_t i = 0; i < groups; ++i) {
    all[i] = routing == Routing::skewed ? 1 / static_cast<double>(i + 1) : 0.5 + random.uniform();
    std::swap(all[i], all[random.below(i + 1)]);
  }
  if (routing != Routing::single && routing != Routing::gaps) return all;
  for (size_t i = 0; i < groups; ++i) {
    if (routing == Routing::single || i == 0 || i == groups - 1 || random.below(2) == 0) all[i] = 0;
  }
  all[groups > 2 ? 1 + random.below(groups - 2) : 0] = 1;
  return all;
}

/// One lies past the last row, so that every row has a group.
void spoil(std::vector<int32_t>& offsets, Random& random) {
  for (size_t i = 0; i < offsets.size(); i += 2) {
    const int32_t wrong[] = {-1, INT32_MIN, offsets[i] / 4, -offsets[i]};
    offsets[i] = wrong[random.below(std::size(wrong))];
  }
  offsets[offsets.size() * 3 / 4] = INT32_MAX;
}

}  // namespace

std::vector<int32_t> draw_offsets(int64_t rows, int64_t groups, Routing routing, uint64_t key) {
  std::vector<int32_t> offsets(static_cast<size_t>(groups));
  if (routing == Routing::even) {
    for (int64_t i = 0; i < groups; ++i) offsets[i] = static_cast<int32_t>(rows * (i + 1) / groups);
    return offsets;
  }
  Random random{key};
  std::vector<double> sums = likelihoods(offsets.size(), routing, random);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  for (int64_t row = 0; row < rows; ++row) {
    const double pick = random.uniform() * sums.back();
    ++offsets[std::upper_bound(sums.begin(), sums.end() - 1, pick) - sums.begin()];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (routing == Routing::broken) spoil(offsets, random);
  return offsets;
}

Groups::Groups(const Problem& p, Backend& backend)
    : backend_(backend),
      rows_(p.grouped_rows()),
      multiple_(p.group_multiple),
      offsets_(static_cast<size_t>(p.groups)) {
  if (p.groups > 0) memory_ = backend.allocate((2 * p.groups + rows_) * sizeof(int32_t), false);
}

void Groups::draw(Routing routing, uint64_t key) {
  if (offsets_.empty()) return;
  const size_t count = offsets_.size();
  std::vector<int32_t> words =
      draw_offsets(rows_ / multiple_, static_cast<int64_t>(count), routing, key);
  for (int32_t& offset : words) offset = static_cast<int32_t>(offset * multiple_);
  std::copy(words.begin(), words.end(), offsets_.begin());
  words.resize(2 * count);
  filled_ = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto begin = static_cast<int64_t>(words.size() - 2 * count);
    const int64_t end = std::clamp<int64_t>(offsets_[i], begin, rows_);
    words[count + i] = static_cast<int32_t>(end);
    words.insert(words.end(), end - begin, static_cast<int32_t>(i));
    filled_ += end > begin ? 1 : 0;
  }
  backend_.copy_in(memory_.get(), words.data(), words.size() * sizeof(int32_t));
}

}  // namespace gemm::oracle
