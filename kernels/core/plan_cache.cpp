#include "core/plan_cache.hpp"

namespace gemm {

size_t PlanCache::Hash::operator()(const Key& key) const {
  const Problem& p = key.second;
  auto hash = static_cast<size_t>(p.types);
  for (const int64_t field : {p.m, p.n, p.k, p.lda, p.ldb, p.ldc, p.batch}) {
    hash = hash * 1000003 + static_cast<size_t>(field);
  }
  return hash;
}

Execution* PlanCache::find(const Key& key) {
  const auto place = places_.find(key);
  if (place == places_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, place->second);
  return &place->second->second;
}

Execution& PlanCache::store(Key key, Execution execution) {
  erase(key);
  if (entries_.size() == capacity) erase(entries_.back().first);
  Entries fresh;  // Joined last, so that a failed allocation leaves both containers in step.
  fresh.emplace_back(key, std::move(execution));
  places_.emplace(std::move(key), fresh.begin());
  entries_.splice(entries_.begin(), fresh);
  return entries_.front().second;
}

void PlanCache::erase(const Key& key) {
  if (const auto place = places_.extract(key)) entries_.erase(place.mapped());
}

void PlanCache::clear() {
  places_.clear();
  entries_.clear();
}

}  // namespace gemm
