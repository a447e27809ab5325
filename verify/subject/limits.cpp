// First any one problem that the kernel takes is searched for, the anchor. Then its sizes are moved
// towards the wanted ones, one at a time.
#include "subject/limits.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iterator>
#include <utility>

namespace gemm::subject {
namespace {

using Sizes = std::vector<int64_t>;

constexpr int64_t largest_size = int64_t{1} << 30;
constexpr std::array<int64_t Problem::*, 3> dimensions = {&Problem::m, &Problem::n, &Problem::k};

Problem resized(const Problem& p, int64_t m, int64_t n, int64_t k) {
  return dense_problem(p.types, m, n, k, p.trans_a, p.trans_b, p.batch);
}

Problem with_size(Problem p, int64_t Problem::* size, int64_t value) {
  p.*size = value;
  return resized(p, p.m, p.n, p.k);
}

/// A reason such as "N must be 14336" often names a size that would do.
void collect_numbers(const std::string& reason, std::set<int64_t>& numbers) {
  constexpr size_t most = 16;
  for (const char *at = reason.data(), *end = at + reason.size(); at < end; ++at) {
    if (std::isdigit(static_cast<unsigned char>(*at)) == 0) continue;
    int64_t number = 0;
    at = std::from_chars(at, end, number).ptr - 1;
    if (number > 0 && number <= largest_size && numbers.size() < most) numbers.insert(number);
  }
}

/// Powers of two, and their products with the odd factors that tiles and models have.
Sizes round_sizes() {
  Sizes sizes;
  for (const int64_t odd : {1, 3, 5, 7}) {
    for (int64_t size = odd; size <= 65536; size *= 2) sizes.push_back(size);
  }
  return sizes;
}

/// Sizes from `wanted` up, nearest first, that share a remainder with `taken` or have none.
Sizes sizes_from(int64_t wanted, int64_t taken) {
  std::set<int64_t> sizes;
  const auto add = [&](int64_t step) {
    sizes.insert(wanted + (step - wanted % step) % step);
    sizes.insert(wanted + (taken % step + step - wanted % step) % step);
  };
  for (int64_t step = 1; step <= 65536; step *= 2) add(step);
  for (int64_t step = 1; step * step <= taken; ++step) {
    if (taken % step != 0) continue;
    add(step);
    add(taken / step);
  }
  return {sizes.begin(), sizes.end()};
}

/// The least problem with the declared multiples, which leaves the search only what `only_if`
/// hides.
std::vector<Problem> with_declared(const KernelInfo& kernel, std::vector<Problem> known) {
  const std::vector<int64_t>& steps = kernel.declared.multiples;
  if (*std::max_element(steps.begin(), steps.end()) <= 1) return known;
  const Problem p = dense_problem(kernel.types, steps[0], steps[1], steps[2]);
  known.push_back(kernel.declared.column_major ? dense_problem(p.types, p.n, p.m, p.k) : p);
  return known;
}

Features within(const Declarations& declared, Features wanted) {
  if (wanted.groups != 0) wanted.group_multiple = declared.group_multiple;
  return wanted;
}

}  // namespace

Limits::Limits(Types types, Ask ask, std::vector<Problem> known, const Features& features,
               bool column_major)
    : types_(types),
      ask_(std::move(ask)),
      features_(features),
      column_major_(column_major),
      known_(std::move(known)) {
  if (features.groups != 0) settle_groups();
}

Limits::Limits(const PackContext& context, const KernelInfo& kernel, const Features& features,
               std::vector<Problem> known)
    : Limits(
          kernel.types,
          [context, name = kernel.name](const Problem& problem) -> std::optional<std::string> {
            try {
              context.configs(name, problem);
              return std::nullopt;
            } catch (const Error& error) {
              if (error.status() == GEMM_NO_DEVICE) throw;
              return error.what();
            }
          },
          with_declared(kernel, std::move(known)), within(kernel.declared, features),
          kernel.declared.column_major) {}

/// Kernels are often compiled for one number of experts, or for powers of two.
void Limits::settle_groups() {
  constexpr int64_t most = 2048;
  const int64_t wanted = features_.groups;
  std::set<int64_t> counts;
  if (search(Effort::quick, counts)) return;
  for (const int64_t size : round_sizes()) counts.insert(size);
  counts.erase(counts.upper_bound(most), counts.end());
  for (const Problem& given : known_) counts.insert(given.groups);
  counts.erase(0);
  // Upwards from the wanted one, then downwards.
  Sizes order(counts.upper_bound(wanted), counts.end());
  order.insert(order.end(), std::make_reverse_iterator(counts.lower_bound(wanted)), counts.rend());
  for (const int64_t count : order) {
    features_.groups = count;
    if (std::set<int64_t> named; search(Effort::quick, named)) return;
  }
  features_.groups = wanted;
}

Problem Limits::posed(Problem problem) const {
  problem.epilogue_on_rows = problem.weights_in_a = column_major_ && !problem.column_major;
  return with_features(problem, features_);
}

std::optional<Problem> Limits::search(Effort effort, std::set<int64_t>& named) const {
  std::optional<Problem> found;
  const auto attempt = [&](int64_t m, int64_t n, int64_t k) {
    for (int t = 0; t < 4 && !found; ++t) {
      const Problem p = dense_problem(types_, m, n, k, t / 2 != 0, t % 2 != 0);
      if (const std::optional<std::string> reason = ask_(posed(p))) {
        collect_numbers(*reason, named);
      } else {
        found = p;
      }
    }
  };
  const auto combine = [&](const Sizes& first, const Sizes& second, const Sizes& third) {
    for (const int64_t x : first) {
      for (const int64_t y : second) {
        for (const int64_t z : third) {
          attempt(x, y, z);
          attempt(z, x, y);
          attempt(y, z, x);
          if (found) return;
        }
      }
    }
  };

  for (const Problem& given : known_) {
    const Problem p = as_row_major(given);
    attempt(p.m, p.n, p.k);
  }
  const Sizes round = round_sizes();
  for (const int64_t size : round) attempt(size, size, size);
  constexpr int64_t many_factors = int64_t{4096} * 9 * 5 * 7 * 11 * 13;
  attempt(many_factors, many_factors, many_factors);
  if (effort == Effort::quick) return found;
  // One limit's reason may hide the next one's.
  Sizes likely = {1, 256, 4096};
  for (size_t seen = 0; !found && seen < named.size();) {
    seen = named.size();
    likely = {1, 256, 4096};
    likely.insert(likely.end(), named.begin(), named.end());
    combine(likely, likely, likely);
  }
  combine(round, round, {256, 4096});
  for (int64_t size = 64; size <= 65536 && !found; size += 64) {
    for (const int64_t others : {256, 4096}) combine({size}, {others}, {others});
  }
  return found;
}

bool Limits::takes_any_usual_size() const {
  std::set<int64_t> named;
  return search(Effort::quick, named).has_value();
}

const std::vector<Problem>& Limits::anchors() {
  if (anchors_) return *anchors_;
  std::set<int64_t> named;
  const std::optional<Problem> first = search(Effort::thorough, named);
  anchors_.emplace();
  if (!first) return *anchors_;
  for (int t = 0; t < 4; ++t) {
    // Other transposes may need longer rows than the first one found.
    for (const int64_t times : {1, 256}) {
      const auto scaled = [&](int64_t size) { return std::min(size * times, largest_size); };
      const Problem p = dense_problem(types_, scaled(first->m), scaled(first->n), scaled(first->k),
                                      t / 2 != 0, t % 2 != 0);
      if (!takes(p)) continue;
      anchors_->push_back(p);
      break;
    }
  }
  return *anchors_;
}

Problem Limits::approach(const Problem& from, int64_t Problem::* size, int64_t wanted) const {
  // Above its largest size, one near that is wanted.
  for (; wanted > 0; wanted /= 2) {
    for (const int64_t value : sizes_from(wanted, from.*size)) {
      const Problem p = with_size(from, size, value);
      if (takes(p)) return p;
    }
  }
  return from;
}

std::optional<Problem> Limits::nearest(const Problem& wanted) {
  if (takes(wanted)) return wanted;
  if (!takes_anything()) return std::nullopt;
  Problem p = anchors().front();
  for (const Problem& anchor : anchors()) {
    if (transposes_of(anchor) == transposes_of(wanted)) p = anchor;
  }
  p.batch = wanted.batch;
  if (const Problem same_sizes = resized(p, wanted.m, wanted.n, wanted.k); takes(same_sizes)) {
    return same_sizes;
  }
  p = resized(p, p.m, p.n, p.k);
  if (!takes(p)) return std::nullopt;

  auto order = dimensions;
  std::stable_sort(order.begin(), order.end(),
                   [&](auto left, auto right) { return wanted.*left < wanted.*right; });
  const Problem anchor = p;
  for (size_t i = 0; i < order.size(); ++i) {
    p = approach(p, order[i], wanted.*order[i]);
    // Equal sizes would hide a kernel that mixes them up.
    for (size_t j = 0; j < i; ++j) {
      const bool collides = wanted.*order[i] > wanted.*order[j] && p.*order[i] == p.*order[j];
      if (collides) p = approach(p, order[i], p.*order[i] + 1);
    }
  }
  if (!(p == anchor)) return p;
  // No size moves alone, as when it takes only squares.
  for (const int64_t size : sizes_from(wanted.*order[1], anchor.m)) {
    const Problem square = resized(p, size, size, size);
    if (takes(square)) return square;
  }
  return p;
}

}  // namespace gemm::subject
