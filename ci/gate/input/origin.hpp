// Where a time came from: the card, as its probes measured it, and the build of the kernel.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/json.hpp"

namespace gemm::gate {

// What can hold a kernel back. Each has a probe.
namespace limit {
enum : std::size_t { tensor, fma, memory, launch, count };
constexpr std::array<std::string_view, count> names = {"tensor", "fma", "memory", "launch"};
}  // namespace limit

using PerLimit = std::array<double, limit::count>;

struct Probes {
  Probes() = default;
  explicit Probes(const Record& record);  // Unknown unless it has them all

  bool known() const { return version > 0; }
  bool comparable_with(const Probes& other) const { return known() && version == other.version; }
  void add_to(Record& record) const;

  double version = 0;
  PerLimit us{};
};

// Unknown unless all are comparable.
Probes typical_probes(const std::vector<Probes>& all);

// Each part may be empty. Paths are cut out of them.
class Build {
 public:
  Build() = default;
  // Shares its memory with `likely_same` if it is.
  Build(const Record& record, std::string_view prefix, const Build& likely_same);

  std::string_view compiler() const { return part(0); }
  std::string_view flags() const { return part(1); }
  std::string_view code_hash() const { return part(2); }
  void add_to(Record& record) const;

  // The parts that both have alike.
  Build common_with(const Build& other) const;

 private:
  using Parts = std::array<std::string, 3>;

  std::string_view part(std::size_t i) const { return parts_ ? (*parts_)[i] : std::string_view(); }

  std::shared_ptr<const Parts> parts_;
};

}  // namespace gemm::gate
