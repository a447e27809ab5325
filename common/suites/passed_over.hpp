// Counts the rows of a table or the calls of a log that give no shape, for one message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemm::suites {

/// "1 call", "2 calls".
std::string count_of(int64_t count, std::string_view noun);

class PassedOver {
 public:
  struct Cause {
    int line;  // the first that has it
    std::string text;
  };

  void add(int line, const std::string& cause);
  int64_t count() const { return count_; }
  const Cause& first() const { return causes_.front(); }
  /// "passed over 3 rows, from line 2: <cause>; from line 7: <another cause>".
  std::string text(std::string_view noun) const;

 private:
  int64_t count_ = 0;
  std::vector<Cause> causes_;
};

}  // namespace gemm::suites
