#include "suites/shape.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "gemm/error.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

Problem checked_problem(const Shape& shape, Types types, Transposes transposes, bool column_major) {
  Problem p{types, column_major, transposes.a, transposes.b, shape.m, shape.n, shape.k};
  p.weights = shape.weights.value_or(Weights::none);
  p.weight_group = shape.weight_group.value_or(usual_weight_group);
  p.lda = shape.lda.value_or(p.a().cols);
  p.ldb = shape.ldb.value_or(p.b().cols);
  p.ldc = shape.ldc.value_or(p.c().cols);
  const auto validate_so_far = [&] { validate(with_scales(p, Scales::none)); };
  validate_so_far();  // One matrix first, so that the default strides cannot overflow.
  if (shape.batch != 1) {
    p.batch = shape.batch;
    p.stride_a = shape.stride_a.value_or(p.a().rows * p.lda);
    p.stride_b = shape.stride_b.value_or(p.b().rows * p.ldb);
    p.stride_c = shape.stride_c.value_or(p.c().rows * p.ldc);
    validate_so_far();
  }
  p.adds_c = shape.beta.value_or(0) != 0;
  p = with_groups(p, shape.groups.value_or(0));
  p.group_multiple = shape.group_multiple.value_or(1);
  if (p.groups != 0) p.stride_b = shape.stride_b.value_or(p.stride_b);
  validate_so_far();
  p.fast_accum = shape.fast_accum.value_or(false);
  p = with_scales(p, shape.scales.value_or(Scales::none));
  p = with_out(p, shape.out.value_or(OutputType::own));
  p = with_epilogue(p, shape.epilogue.value_or(Epilogue::none));
  validate(p);
  return p;
}

}  // namespace

Transposes transposes_named(std::string_view name, std::string_view what) {
  const std::string word = keyword(name);
  if (is_one_of(word, "nn nt tn tt")) return {word[0] == 't', word[1] == 't'};
  throw std::invalid_argument(fmt::format("{} is {}, not nn, nt, tn or tt", what, quote(name)));
}

Shape in_row_major(Shape shape) {
  if (shape.epilogue.value_or(Epilogue::none) != Epilogue::none ||
      shape.scales.value_or(Scales::none) != Scales::none || shape.groups.value_or(0) != 0 ||
      shape.weights.value_or(Weights::none) != Weights::none)
    return shape;
  if (shape.column_major.value_or(false)) {
    std::swap(shape.m, shape.n);
    std::swap(shape.lda, shape.ldb);
    std::swap(shape.stride_a, shape.stride_b);
    if (shape.transposes) std::swap(shape.transposes->a, shape.transposes->b);
  }
  shape.column_major = false;
  return shape;
}

Problem problem_of(const Shape& shape, Types types, Transposes transposes) {
  try {
    return checked_problem(shape, types, transposes, shape.column_major.value_or(false));
  } catch (const Error& error) {
    const bool may_be_column_major = !shape.column_major && (shape.lda || shape.ldb || shape.ldc);
    throw std::invalid_argument(
        (shape.origin.empty() ? "" : shape.origin + ": ") + error.what() +
        (may_be_column_major ? "; if the matrices are column-major, set layout to col" : ""));
  }
}

void require_possible(const Shape& shape) {
  try {
    checked_problem(shape, shape.types.value_or(Types::f32),
                    shape.transposes.value_or(Transposes{false, !shape.ldb}),
                    shape.column_major.value_or(false));
  } catch (const Error& error) {
    // Other faults may depend on what the shape leaves open, so they wait for problem_of().
    for (const auto status : {GEMM_BAD_SCALES, GEMM_BAD_FAST_ACCUM, GEMM_BAD_EPILOGUE,
                              GEMM_BAD_BATCH, GEMM_BAD_WEIGHTS}) {
      if (error.status() == status) throw CannotRun(error.what());
    }
    const bool is_transposed_wrongly =
        error.status() == GEMM_BAD_TRANS_A || error.status() == GEMM_BAD_TRANS_B;
    if ((is_transposed_wrongly && shape.transposes) ||
        (error.status() == GEMM_BAD_WEIGHT_GROUP && shape.weights))
      throw CannotRun(error.what());
  }
}

std::string key_of(const Shape& shape) {
  return fmt::format("{} {} {} {}", to_string(problem_of(shape, *shape.types, *shape.transposes)),
                     shape.alpha.value_or(1), shape.beta.value_or(0), to_string(shape.routing));
}

}  // namespace gemm::suites
