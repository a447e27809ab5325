// Many shell patterns, matched against many names. A name is tried only on the patterns whose
// rarest piece of plain text it holds.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace gemm::gate {

class Patterns {
 public:
  Patterns() = default;
  explicit Patterns(std::vector<std::string> patterns);

  std::optional<std::size_t> last_match(const std::string& name) const;

  // The patterns that match none of `names`.
  std::vector<std::string> unmatched(const std::vector<const std::string*>& names) const;

 private:
  std::vector<std::size_t> candidates(const std::string& name) const;
  bool matches(std::size_t index, const std::string& name) const;

  std::vector<std::string> patterns_;
  std::unordered_map<std::size_t, std::vector<std::size_t>> by_piece_;  // By the piece's hash
  std::set<std::size_t> piece_sizes_;
};

}  // namespace gemm::gate
