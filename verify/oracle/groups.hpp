// The groups of a trial's product.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "oracle/backend.hpp"
#include "oracle/trial.hpp"

namespace gemm::oracle {

/// The offsets of `groups` groups that cover `rows` rows between them.
std::vector<int32_t> draw_offsets(int64_t rows, int64_t groups, Routing routing, uint64_t key);

/// Its addresses last as long as it does. Without groups they are null.
class Groups {
 public:
  Groups(const Problem& problem, Backend& backend);

  void draw(Routing routing, uint64_t key);
  /// The groups that have rows.
  int64_t filled() const { return filled_; }

  const int32_t* host_offsets() const { return offsets_.empty() ? nullptr : offsets_.data(); }
  // These are in the backend's memory.
  const int32_t* offsets() const { return static_cast<const int32_t*>(memory_.get()); }
  /// The offsets as they count: each at least the one before it, and at most the number of rows.
  const int32_t* ends() const { return offsets() + offsets_.size(); }
  /// Each row's group.
  const int32_t* owners() const { return ends() + offsets_.size(); }

 private:
  Backend& backend_;
  int64_t rows_, multiple_, filled_ = 0;
  std::vector<int32_t> offsets_;
  std::shared_ptr<void> memory_;
};

}  // namespace gemm::oracle
