// The names that frameworks and libraries give to types.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "suites/shape.hpp"

namespace gemm::suites {

/// Takes the suite's names and such as "torch.bfloat16", "CUDA_R_16BF" and "bf16_r".
std::optional<Types> find_types(std::string_view name);
/// Also for a type that no kernel takes, such as "fp64", but not for a mistyped name.
bool is_type(std::string_view name);
/// Throws with a sentence that starts with `what`: CannotRun, if the name is a type's.
Types types_named(std::string_view name, std::string_view what = "types");
/// "f32, tf32, ..."
std::string names_of_types();
/// These throw as types_named() does.
Weights weights_named(std::string_view name, std::string_view what);
OutputType output_named(std::string_view name, std::string_view what);

/// Finds a product's Types from what is said of each of its parts.
class TypeChoice {
 public:
  /// `all` stands for every part that is not named.
  enum Part { all, a, b, output, arithmetic };

  /// `what` is for messages. A part that is set again takes the new name.
  void set(Part part, std::string_view what, std::string_view name);

  /// Sets what the parts narrow down: the types, the output and, if the source `has_weights`, the
  /// format of a B that is narrower than A. Throws CannotRun, naming the parts, if no product has
  /// them.
  void settle(Shape& shape, bool has_weights) const;

 private:
  std::array<std::optional<Types>, 5> parts_;
  std::optional<Weights> weights_;  // B's name as such
  std::optional<Element> output_;
  std::array<std::string, 5> sources_;
};

}  // namespace gemm::suites
