// The names that frameworks and libraries give to types.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "gemm/problem.hpp"

namespace gemm::suites {

/// Takes the suite's names and such as "torch.bfloat16", "CUDA_R_16BF" and "bf16_r".
std::optional<Types> find_types(std::string_view name);
/// Also for a type that no kernel takes, such as "int8", but not for a mistyped name.
bool is_type(std::string_view name);
/// Throws with a sentence that starts with `what`: CannotRun, if the name is a type's.
Types types_named(std::string_view name, std::string_view what = "types");

/// Finds a product's Types from what is said of each of its parts.
class TypeChoice {
 public:
  /// `all` stands for every part that is not named.
  enum Part { all, a, b, output, arithmetic };

  /// `what` is for messages. A part that is set again takes the new name.
  void set(Part part, std::string_view what, std::string_view name);

  /// Empty if nothing narrows them. Throws CannotRun, naming the parts, if no Types are made so.
  std::optional<Types> types() const;

 private:
  std::array<std::optional<Types>, 5> parts_;
  std::array<std::string, 5> sources_;
};

}  // namespace gemm::suites
