#include "suites/row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr std::string_view lacking = "which no kernel computes";

template <class Exception = std::invalid_argument>
Exception refusal(const Column& column, std::string_view value, std::string_view cause) {
  return Exception(fmt::format("{} is {}, {}", column.name, quote(value), cause));
}

void require_plain(bool plain, const Column& column, std::string_view value) {
  if (!plain) throw refusal<CannotRun>(column, value, lacking);
}

/// A complex one is written as "(1, 0)" or "1+i0".
float parse_scalar(const Column& column, std::string_view value) {
  require_plain(!contains_any(value, "( i") || !contains_any(value, "0 1"), column, value);
  return parse_real(column.name, value);
}

bool parse_flag(const Column& column, std::string_view value) {
  const std::string word = keyword(value);
  if (is_one_of(word, "t true yes y 1 10 trans transposed opt cublasopt")) return true;
  if (is_one_of(word, "n false no f 0 00 notrans opn cublasopn")) return false;
  require_plain(!is_one_of(word, "c opc cublasopc"), column, value);
  throw refusal(column, value, "not n or t");
}

bool parse_column_major(const Column& column, std::string_view value) {
  const std::string word = keyword(value);
  if (is_one_of(word, "col column colmajor columnmajor")) return true;
  if (is_one_of(word, "row rowmajor")) return false;
  require_plain(!is_one_of(word, "nk2 nk32 nk64 tk2 tk32 tk64"), column, value);  // interleaved
  throw refusal(column, value, "not row or col");
}

bool is_off(std::string_view value) {
  const std::string word = keyword(value);
  return (!word.empty() && word.find_first_not_of('0') == npos) ||
         is_one_of(
             word,
             "false f no n off disabled none nan default identity linear linearcombination dense "
             "epiloguedefault cublasltepiloguedefault");
}

bool is_on(std::string_view value) {
  return is_one_of(keyword(value), "true t yes y on enabled 1 10 100") || is_one_of(value, "✓ ✔");
}

bool parse_switch(const Column& column, std::string_view value) {
  if (!is_on(value) && !is_off(value)) throw refusal(column, value, "not true or false");
  return is_on(value);
}

std::optional<Epilogue> find_epilogue(std::string_view name) {
  for (const EpilogueFacts& facts : all_epilogues) {
    if (keyword(facts.name) == keyword(name)) return facts.epilogue;
  }
  return std::nullopt;
}

std::string epilogue_names() {
  std::string names;
  for (const EpilogueFacts& facts : all_epilogues) append_item(names, facts.name);
  return names;
}

Epilogue parse_epilogue(const Column& column, std::string_view value) {
  if (is_off(value)) return Epilogue::none;
  if (const auto epilogue = find_epilogue(value)) return *epilogue;
  const std::string cause = "not one of " + epilogue_names();
  if (contains_any(keyword(value), "elu glu silu swish tanh sigmoid residual bgrad"))
    throw refusal<CannotRun>(column, value, cause);
  throw refusal(column, value, cause);
}

/// Also in the form "rowwise" or "per_tensor".
Scales parse_scales(const Column& column, std::string_view value) {
  if (is_off(value)) return Scales::none;
  for (const Scales scales : all_scales) {
    if (is_one_of(keyword(value), fmt::format("{0} {0}wise per{0}", to_string(scales))))
      return scales;
  }
  if (contains_any(keyword(value), "mx nvf 1x16 1x32"))
    throw refusal<CannotRun>(column, value, "which belong to a format; name that under \"types\"");
  throw refusal(column, value, "not one of none, tensor, row, block");
}

/// One group is a plain product.
int64_t parse_groups(const Column& column, std::string_view value) {
  const int64_t groups = parse_whole(column.name, value, 0);
  return groups > 1 ? groups : 0;
}

/// GPTQ writes -1 for one scale in each channel.
int64_t parse_weight_group(const Column& column, std::string_view value) {
  if (is_one_of(keyword(value), "channel perchannel channelwise")) return per_channel;
  return is_off(value) ? usual_weight_group : parse_whole(column.name, value, per_channel);
}

/// Whether the value bears out a guess at the column's meaning.
bool fits(Field field, std::string_view value) {
  switch (field) {
    case Field::batch:
    case Field::foreign_groups:
      return is_count(value);
    case Field::groups:  // Also a mistyped number, which is then refused. "decode" is a category.
      return value.find_first_not_of("+-") == value.find_first_of("0123456789");
    case Field::types:
    case Field::type_d:
    case Field::arithmetic:
      return is_type(value);
    case Field::out:  // A layer's width is a number, and weights may be a file or a size.
    case Field::weights:
      return is_type(value) || is_one_of(keyword(value), "own none");
    case Field::operand_a:
    case Field::operand_b:
    case Field::operand_c:
    case Field::operand_d:
      return is_type(value) || (value.find(':') != npos && !is_digit(value[0]));
    default:
      return true;
  }
}

}  // namespace

bool Row::set(const Column& column, std::string_view value) {
  if (column.rank == Column::guessed && !fits(column.field, value)) return false;
  try {
    return read(column, value);
  } catch (const CannotRun& cause) {
    pass_over(cause.what());
    return true;
  }
}

void Row::pass_over(const std::string& cause) {
  if (cannot_run_.empty()) cannot_run_ = cause;
}

bool Row::read(const Column& column, std::string_view value) {
  const std::string& name = column.name;
  const std::string word = keyword(value);
  const auto transposes = [&]() -> Transposes& {
    if (!shape_.transposes) shape_.transposes.emplace();
    return *shape_.transposes;
  };
  // clang-format off
  switch (column.field) {
    case Field::none: return false;
    case Field::m: shape_.m = parse_whole(name, value, 1); break;
    case Field::n: shape_.n = parse_whole(name, value, 1); break;
    case Field::k: shape_.k = parse_whole(name, value, 1); break;
    case Field::sizes: case Field::named_sizes: set_joined_sizes(column, value); break;
    case Field::batch: shape_.batch = parse_whole(name, value, 1); break;
    case Field::lda: shape_.lda = parse_whole(name, value, 1); break;
    case Field::ldb: shape_.ldb = parse_whole(name, value, 1); break;
    case Field::ldc: shape_.ldc = parse_whole(name, value, 1); break;
    case Field::stride_a: shape_.stride_a = parse_whole(name, value, 0); break;
    case Field::stride_b: shape_.stride_b = parse_whole(name, value, 0); break;
    case Field::stride_c: shape_.stride_c = parse_whole(name, value, 0); break;
    case Field::alpha: shape_.alpha = parse_scalar(column, value); break;
    case Field::beta: shape_.beta = parse_scalar(column, value); break;
    case Field::accumulate:  // into C, or in a type
      if (is_type(value)) types_.set(TypeChoice::arithmetic, name, value);
      else if (parse_switch(column, value) && !shape_.beta) shape_.beta = 1;
      break;
    case Field::epilogue: shape_.epilogue = parse_epilogue(column, value); break;
    case Field::bias: has_bias_ |= is_type(value) || parse_switch(column, value); break;
    case Field::activation: if (!is_off(value)) activation_ = value; break;
    case Field::blas_scale: blas_scales_ += is_off(value) ? "0" : word; break;
    case Field::label: shape_.label = value; break;
    case Field::calls: shape_.calls = parse_whole(name, value, 0); break;
    case Field::scales: shape_.scales = parse_scales(column, value); break;
    case Field::fast_accum: shape_.fast_accum = parse_switch(column, value); break;
    case Field::groups: shape_.groups = parse_groups(column, value); break;
    case Field::group_multiple: shape_.group_multiple = parse_whole(name, value, 1); break;
    case Field::routing: return set_routing(value);

    case Field::transposes: shape_.transposes = transposes_named(value, name); break;
    case Field::trans_a: transposes().a = parse_flag(column, value); break;
    case Field::trans_b: transposes().b = parse_flag(column, value); break;
    case Field::layout:
      if (is_one_of(word, "nn nt tn tt")) shape_.transposes = transposes_named(word);
      else shape_.column_major = parse_column_major(column, value);
      break;
    case Field::layout_a: a_.column_major = parse_column_major(column, value); break;
    case Field::layout_b: b_.column_major = parse_column_major(column, value); break;
    case Field::layout_c: c_.column_major = parse_column_major(column, value); break;

    case Field::types: types_.set(TypeChoice::all, name, value); break;
    case Field::arithmetic:
      if (word == "fast") shape_.fast_accum = true;
      else if (is_off(value)) shape_.fast_accum = shape_.fast_accum.value_or(false);
      else types_.set(TypeChoice::arithmetic, name, value);
      break;
    case Field::type_a: case Field::type_b: case Field::type_c: case Field::type_d:
      set_type(column.field, name, value);
      break;
    case Field::out: shape_.out = output_named(value, name); break;
    case Field::weights: shape_.weights = weights_named(value, name); break;
    case Field::weight_group: shape_.weight_group = parse_weight_group(column, value); break;
    case Field::allow_tf32: allows_tf32_ |= parse_switch(column, value); break;

    case Field::operand_a: set_operand(Field::type_a, a_, column, value); break;
    case Field::operand_b: set_operand(Field::type_b, b_, column, value); break;
    case Field::operand_c: set_operand(Field::type_c, c_, column, value); break;
    case Field::operand_d: set_operand(Field::type_d, d_, column, value); break;
    case Field::runtime_type_a: case Field::runtime_type_b:
      // The operand itself then says only "f8", which is taken for e4m3.
      require_plain(is_one_of(word, "invalid static e4m3"), column, value);
      break;
    case Field::kind: require_plain(is_one_of(word, "gemm universal"), column, value); break;
    case Field::operation: case Field::op_class:
      // FP32 operands reach a tensor core rounded, except in these kernels of three TF32 products.
      allows_tf32_ |= word.find("tensorop") != npos;
      splits_f32_ |= word.find("s1688gemm") != npos;
      break;

    case Field::foreign_groups:
      if (parse_whole(name, value, 0) <= 1) break;
      throw refusal<CannotRun>(column, value, "but M may be one group's rows or all groups'; give "
                                              "\"groups\" instead, with the total as M");
    case Field::foreign_scales:
      if (is_off(value)) break;
      throw refusal<CannotRun>(column, value, "which is not read; give \"scales\" instead, as one "
                                              "of none, tensor, row, block");
    case Field::density:
      require_plain(value == "100%" || parse_real(name, value) == 1, column, value);
      break;
    case Field::fusion:
      if (is_off(value)) break;
      throw refusal<CannotRun>(column, value, "which is not read; give \"epilogue\" instead, as "
                                              "one of " + epilogue_names());
    case Field::extra: require_plain(is_off(value), column, value); break;
  }
  // clang-format on
  if (shape_.alpha == 0.0F) {
    throw std::invalid_argument("alpha is 0, which leaves no product to time");
  }
  return true;
}

bool Row::set_routing(std::string_view value) {
  const auto named =
      std::find_if(suite_routings.begin(), suite_routings.end(),
                   [&](Routing routing) { return keyword(value) == to_string(routing); });
  if (named != suite_routings.end()) {
    routing_ = *named;
    return true;
  }
  unknown_routing_ = value;
  return shape_.groups.value_or(0) != 0;  // shape() then refuses it.
}

void Row::set_sizes(int64_t m, int64_t n, int64_t k) {
  shape_.m = m;
  shape_.n = n;
  shape_.k = k;
}

void Row::set_joined_sizes(const Column& column, std::string_view value) {
  std::string text(value);
  for (const std::string_view times : {"×", "X", "*"}) {
    for (size_t at = 0; (at = text.find(times, at)) != npos;) {
      text.replace(at, times.size(), std::string("x ", times.size()));
    }
  }
  const auto is_bracket = [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; };
  text.erase(std::remove_if(text.begin(), text.end(), is_bracket), text.end());
  const auto parts = plumbing::split(text, text.find('x') != npos ? 'x' : ',');
  std::map<std::string, std::string_view> sizes;
  for (size_t i = 0; parts.size() == 3 && i < 3; ++i) {
    const size_t equals = parts[i].find('=');
    if (equals != npos) {
      sizes[keyword(parts[i].substr(0, equals))] = trim(parts[i].substr(equals + 1));
    } else if (column.field == Field::sizes) {
      sizes[{"mnk"[i]}] = trim(parts[i]);
    } else {
      throw refusal(column, value,
                    "in an unknown order; if it is MxNxK, give the column that name");
    }
  }
  if (sizes.count("m") + sizes.count("n") + sizes.count("k") < 3) {
    throw refusal(column, value, "not M, N and K; write such as 4096x1024x512");
  }
  shape_.m = parse_whole("M", sizes["m"], 1);
  shape_.n = parse_whole("N", sizes["n"], 1);
  shape_.k = parse_whole("K", sizes["k"], 1);
}

void Row::set_operand(Field type_field, Operand& operand, const Column& column,
                      std::string_view value) {
  const size_t colon = value.find(':');
  set_type(type_field, column.name, value.substr(0, colon));
  if (colon != npos) operand.column_major = parse_column_major(column, value.substr(colon + 1));
}

void Row::set_type(Field field, const std::string& name, std::string_view value) {
  if (field == Field::type_a || field == Field::type_b) {
    types_.set(field == Field::type_a ? TypeChoice::a : TypeChoice::b, name, value);
  } else if (keyword(value) != "void") {
    Operand& operand = field == Field::type_c ? c_ : d_;
    operand.type = value;
    operand.column = name;
  }
}

void Row::settle_types(Shape& shape) const {
  TypeChoice choice = types_;
  const Operand& output = d_.type.empty() ? c_ : d_;
  if (!output.type.empty()) choice.set(TypeChoice::output, output.column, output.type);
  // In a library's own mixed products, B has no scales.
  choice.settle(shape, !dialect_.from_blas && !dialect_.from_cutlass);
  if (shape.types == Types::f32 && allows_tf32_)
    shape.types = splits_f32_ ? Types::f32_split : Types::tf32;
  if (shape.weight_group == shape.k && shape.k > usual_weight_group &&
      std::count(all_weight_groups.begin(), all_weight_groups.end(), shape.k) == 0)
    shape.weight_group = per_channel;
  // Tables also state the block of a format that has only one.
  if (shape.weights && shape.weight_group == facts_of(*shape.weights).format.block &&
      !has_weight_group(*shape.weights))
    shape.weight_group.reset();
  if (shape.types) return;
  if (shape.scales.value_or(Scales::none) != Scales::none || shape.fast_accum.value_or(false))
    shape.types = Types::e4m3;
  if (shape.weights.value_or(Weights::none) != Weights::none) shape.types = Types::bf16;
  shape.types_are_implied = shape.types.has_value();
}

/// Those that other tools give in parts.
void Row::add_features(Shape& shape) const {
  const Epilogue stated = shape.epilogue.value_or(Epilogue::none);
  if (!activation_.empty() || (has_bias_ && !facts_of(stated).has_bias)) {
    shape.epilogue = has_bias_ ? find_epilogue("bias" + activation_) : std::nullopt;
    if (stated != Epilogue::none && stated != shape.epilogue)
      throw CannotRun("the epilogue and the bias or activation differ; give one of them");
    if (!shape.epilogue) {
      throw CannotRun(fmt::format("the activation is {} {} a bias, {}", quote(activation_),
                                  has_bias_ ? "with" : "without", lacking));
    }
  }
  if (blas_scales_.find_first_not_of('0') == npos) return;
  // 1 or "s" is a scalar, and 2 or "v" a vector. The others are blocks of 32 or fewer.
  const bool scalars = blas_scales_.size() <= 2 && blas_scales_.find_first_not_of("01s") == npos;
  if (!scalars && !is_one_of(blas_scales_, "22 vv"))
    throw CannotRun(
        fmt::format("scaleA and scaleB are not both scalars or both vectors, {}", lacking));
  shape.scales = scalars ? Scales::tensor : Scales::row;
}

void Row::share_out_rows(Shape& shape) const {
  if (routing_.value_or(Routing::uneven) != Routing::uneven && !shape.groups)
    throw std::invalid_argument("routing is given, but no groups; give their number");
  if (shape.groups == 0) shape.group_multiple.reset();  // One group has no rows to share out.
  // Without groups, a column named "routing" may mean something else.
  if (shape.groups.value_or(0) == 0) return;
  if (!unknown_routing_.empty())
    throw std::invalid_argument("routing is " + quote(unknown_routing_) +
                                ", not one of uneven, even, skewed");
  shape.routing = routing_.value_or(dialect_.m_per_group ? Routing::even : Routing::uneven);
  if (dialect_.m_per_group && __builtin_mul_overflow(shape.m, *shape.groups, &shape.m))
    throw std::invalid_argument("the groups have more rows than any GPU can hold");
}

Shape Row::shape() const {
  if (!cannot_run_.empty()) throw CannotRun(cannot_run_);
  Shape shape = shape_;
  if (dialect_.from_blas) {  // Its bias goes by rows, which are the columns of the row-major form.
    shape.column_major = true;
    shape = in_row_major(shape);
  }
  add_features(shape);
  share_out_rows(shape);
  settle_types(shape);
  if (shape.beta.value_or(0) != 0 && !c_.type.empty() && !d_.type.empty() &&
      (find_types(c_.type) != find_types(d_.type) || c_.column_major != d_.column_major)) {
    throw CannotRun(fmt::format("{} is read and differs from {} in type or layout, {}", c_.column,
                                d_.column, lacking));
  }
  const std::optional<bool> output = d_.column_major ? d_.column_major : c_.column_major;
  if (!a_.column_major && !b_.column_major && !output) return shape;

  // An operand stored in the other order than the result is transposed.
  const bool column_major = output.value_or(shape.column_major.value_or(false));
  Transposes transposes = shape.transposes.value_or(Transposes{});
  if (a_.column_major) transposes.a = *a_.column_major != column_major;
  if (b_.column_major) transposes.b = *b_.column_major != column_major;
  shape.transposes = transposes;
  shape.column_major = column_major;
  return in_row_major(shape);
}

}  // namespace gemm::suites
