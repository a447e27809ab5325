// How the suite shares a grouped product's rows out. Kernels see only the offsets that come of it.
#pragma once

#include <array>
#include <string_view>

namespace gemm {

enum class Routing {
  uneven,  // each row picks a group, and one group is up to three times as likely as another
  even,    // sizes differ by at most 1
  skewed,  // the nth most likely group is n times less likely than the first
  // Suites cannot ask for these.
  single,  // one group has every row
  gaps,    // the first group, the last and about half of the others are empty
  broken,  // offsets out of order, below 0 and past the last row
};

inline constexpr std::array<Routing, 3> suite_routings = {Routing::uneven, Routing::even,
                                                          Routing::skewed};

inline std::string_view to_string(Routing routing) {
  constexpr std::array<std::string_view, 6> names = {"uneven", "even", "skewed",
                                                     "single", "gaps", "broken"};
  return names.at(static_cast<size_t>(routing));
}

}  // namespace gemm
