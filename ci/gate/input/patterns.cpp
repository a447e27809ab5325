// Many shell patterns, matched against many names.
#include "input/patterns.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <unordered_set>

#include "plumbing/text.hpp"

namespace gemm::gate {
namespace {

constexpr std::hash<std::string_view> hash_of;

// Text that every matching name holds. Brackets, escapes and all between them count as a `*`.
std::vector<std::string> plain_pieces(std::string pattern) {
  if (const std::size_t first = pattern.find_first_of("[\\"); first != std::string::npos) {
    pattern.replace(first, pattern.find_last_of("[]\\") + 1 - first, "*");
  }
  std::replace(pattern.begin(), pattern.end(), '?', '*');
  const std::vector<std::string_view> pieces = plumbing::split(pattern, '*');
  return {pieces.begin(), pieces.end()};
}

}  // namespace

Patterns::Patterns(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const std::string& pattern : patterns_) {
    for (const std::string& piece : plain_pieces(pattern)) ++uses[piece];
  }
  const auto is_rarer = [&](const std::string& a, const std::string& b) {
    return std::pair(a.empty(), uses[a]) < std::pair(b.empty(), uses[b]);
  };
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = patterns_.size(); i-- > 0;) {
    if (!seen.insert(patterns_[i]).second) continue;
    const std::vector<std::string> pieces = plain_pieces(patterns_[i]);
    const std::string& rarest = *std::min_element(pieces.begin(), pieces.end(), is_rarer);
    by_piece_[hash_of(rarest)].push_back(i);
    piece_sizes_.insert(rarest.size());
  }
}

std::vector<std::size_t> Patterns::candidates(const std::string& name) const {
  std::vector<std::size_t> found;
  for (const std::size_t size : piece_sizes_) {
    for (std::size_t at = 0; at + size <= name.size() && (at == 0 || size > 0); ++at) {
      const auto entry = by_piece_.find(hash_of(std::string_view(name).substr(at, size)));
      if (entry == by_piece_.end()) continue;
      found.insert(found.end(), entry->second.begin(), entry->second.end());
    }
  }
  return found;
}

bool Patterns::matches(std::size_t index, const std::string& name) const {
  return fnmatch(patterns_[index].c_str(), name.c_str(), 0) == 0;
}

std::optional<std::size_t> Patterns::last_match(const std::string& name) const {
  std::optional<std::size_t> last;
  for (const std::size_t index : candidates(name)) {
    if (index > last && matches(index, name)) last = index;
  }
  return last;
}

std::vector<std::string> Patterns::unmatched(const std::vector<const std::string*>& names) const {
  std::vector<bool> idle(patterns_.size());
  for (const auto& [piece, indexes] : by_piece_) {
    for (const std::size_t index : indexes) idle[index] = true;
  }
  for (const std::string* name : names) {
    for (const std::size_t index : candidates(*name)) {
      if (idle[index] && matches(index, *name)) idle[index] = false;
    }
  }
  std::vector<std::string> found;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    if (idle[i]) found.push_back(patterns_[i]);
  }
  return found;
}

}  // namespace gemm::gate
