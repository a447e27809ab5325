// Makes a shape from the cells of one row, or from the keys of --shapes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "suites/columns.hpp"
#include "suites/shape.hpp"
#include "suites/types.hpp"

namespace gemm::suites {

class Row {
 public:
  explicit Row(Dialect dialect = {}) : dialect_(dialect) {}

  /// False if the value shows that the column means something else than was guessed. Throws if it
  /// is malformed.
  bool set(const Column& column, std::string_view value);
  void set_sizes(int64_t m, int64_t n, int64_t k);
  /// Makes shape() throw CannotRun. Until then, a malformed cell is still found.
  void pass_over(const std::string& cause);

  /// Throws if the cells do not go together.
  Shape shape() const;

 private:
  /// An operand's own layout, and for C and D its type.
  struct Operand {
    std::optional<bool> column_major;
    std::string type, column;
  };

  bool read(const Column& column, std::string_view value);
  bool set_routing(std::string_view value);
  void set_joined_sizes(const Column& column, std::string_view value);
  void set_operand(Field type_field, Operand& operand, const Column& column,
                   std::string_view value);
  void set_type(Field field, const std::string& name, std::string_view value);
  void settle_types(Shape& shape) const;
  void add_features(Shape& shape) const;
  void share_out_rows(Shape& shape) const;

  Dialect dialect_;
  Shape shape_;
  TypeChoice types_;
  Operand a_, b_, c_, d_;
  std::optional<Routing> routing_;
  std::string activation_, blas_scales_, unknown_routing_, cannot_run_;
  bool has_bias_ = false, allows_tf32_ = false, splits_f32_ = false;
};

}  // namespace gemm::suites
