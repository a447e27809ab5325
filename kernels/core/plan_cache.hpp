// The plans of the problems that a context ran last.
#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/execution.hpp"

namespace gemm {

class PlanCache {
 public:
  using Key = std::pair<std::string, Problem>;  // with the kernel's name

  /// Bounds the host memory of a caller whose shapes never repeat.
  static constexpr size_t capacity = 4096;

  /// Null if there is none. Finding a plan counts as using it.
  Execution* find(const Key& key);
  /// Replaces that key's plan or, when full, the one that was used longest ago.
  Execution& store(Key key, Execution execution);
  void clear();

 private:
  using Entries = std::list<std::pair<Key, Execution>>;
  struct Hash {
    size_t operator()(const Key& key) const;
  };

  void erase(const Key& key);

  Entries entries_;  // the last used first
  std::unordered_map<Key, Entries::iterator, Hash> places_;
};

}  // namespace gemm
