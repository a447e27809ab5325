#include "oracle/operand_set.hpp"

#include <algorithm>
#include <utility>

#include "oracle/diagnosis.hpp"

namespace gemm::oracle {
namespace {

constexpr std::array<Side, 2> sides = {Side::left, Side::right};

/// The caller's name for an input.
Role operand_of(Side side, const Problem& problem) {
  return (side == Side::left) != problem.column_major ? Role::a : Role::b;
}

int64_t thinning_of(Role input, const TrialSpec& spec) {
  // A sample of 256 elements is then all zeros one time in 25, and a tile of thousands never.
  const int64_t wanted = spec.distribution == Distribution::sparse ? 64 : 1;
  return input == Role::a ? std::max(wanted, thinning_for(spec)) : wanted;
}

}  // namespace

OperandSet::OperandSet(const TrialSpec& spec, const Reference& reference, const Groups& groups,
                       Backend& backend)
    : spec_(spec),
      reference_(reference),
      groups_(groups),
      backend_(backend),
      memory_(spec, backend),
      operands_(memory_.addresses()) {
  operands_.alpha = spec.alpha;
  operands_.beta = spec.beta;
  operands_.host_offsets = groups.host_offsets();
  if (!spec.problem.has_d()) operands_.d = nullptr;
  if (spec.problem.column_major) operands_ = with_inputs_swapped(operands_);
}

Operands OperandSet::dequantized(Operands given) const {
  for (const Side side : sides) {
    if (const void* data = memory_.dequantized.at(static_cast<size_t>(side)).data)
      set_address(given, operand_of(side, spec_.problem), data);
  }
  given.scale_a = given.scale_b = nullptr;
  return given;
}

void OperandSet::reset(uint64_t key) {
  key_ = key;
  c_key_ = mix(key + static_cast<uint64_t>(Role::c));
  for (const Side side : sides) vary(side, {});
  holds_a_result_ = false;
}

void OperandSet::vary(Side side, const Variation& variation) {
  static uint64_t marks = 0;
  input(side) = {variation, ++marks, false};
}

void OperandSet::change(Change change, Side side, uint64_t random) {
  if (change == Change::nothing || reference_.product == nullptr) return;
  const auto next = [&random] { return random = mix(random); };
  if (change == Change::bias) {
    c_key_ = next();
    return;
  }
  if (change == Change::scales) {
    const State before = input(side);
    vary(side, before.variation);
    input(side).rescaled = !before.rescaled;
    return;
  }
  const auto below = [&](int64_t count) { return static_cast<int64_t>(next() % count); };
  if (change == Change::both_inputs || input(side).variation.k < 0) {
    // So far this changes no value, so neither input need be written for it.
    const int64_t k = below(reference_.k);
    for (const Side each : sides) input(each).variation = {0, k, key_of(each)};
  }
  if (change == Change::one_element) {
    Variation variation = input(side).variation;
    variation.odd_line = below(lines(side).count);
    return vary(side, variation);
  }
  c_key_ = next();
  for (const Side each : sides) {
    if (each != side && change == Change::one_input) continue;
    vary(each, {next() | uint64_t{1} << 32, input(each).variation.k, next()});
  }
}

void OperandSet::start_c(Start start, float alpha, float beta, bool reads_c) {
  operands_.alpha = alpha;
  operands_.beta = beta;
  c_is_read_ = beta != 0 || reads_c;
  const bool spoils_c = beta != 0 || (reads_c && start == Start::nan);
  const bool possible =
      (memory_.has_own_d() || !spoils_c) && (start != Start::last_result || holds_a_result_);
  start_ = possible ? start : Start::random;
}

void OperandSet::distrust() {
  for (State& each : inputs_) each.written = false;
  holds_a_result_ = false;
}

void OperandSet::reinterpret(const Problem& from) { memory_.reinterpret(from, spec_.problem); }

uint64_t OperandSet::key_of(Side side) const {
  return mix(key_ + static_cast<uint64_t>(operand_of(side, spec_.problem)));
}

LineUpdate* OperandSet::updates(Side side) const {
  return memory_.updates + (side == Side::left ? 0 : reference_.a.all());
}

Format OperandSet::format(Side side) const {
  const Problem& p = spec_.problem;
  return operand_of(side, p) == Role::a ? p.format_a() : p.format_b();
}

Contents OperandSet::contents(Side side) const {
  const Problem p = as_row_major(spec_.problem);
  const Role operand = operand_of(side, spec_.problem);
  const Format own = format(side);
  Values values{drawn_from(spec_.distribution), operand, key_of(side), p.k};
  // No model's quantized weights hold NaN, and kernels decode them without a thought of it.
  const bool is_like_weights =
      own.block != 0 || (size_of(own.element) == 1 && !is_quantized(p.types));
  if (values.distribution == Distribution::nan_lines &&
      (is_like_weights || !facts_of(own.element).has_nan))
    values.distribution = Distribution::normal;
  values.thinning = thinning_of(operand, spec_);
  values.magnitudes = magnitudes_of(own.element, operand == Role::a);
  values.variation = input(side).variation;
  // BLAS forbids reading A and B when alpha is 0.
  return {memory_[side == Side::left ? Role::a : Role::b], values,
          spec_.alpha == 0 ? Contents::Fill::nan : Contents::Fill::values,
          side == Side::left ? !p.trans_a : p.trans_b};
}

Coding OperandSet::coding(Side side) const {
  const Problem p = as_row_major(spec_.problem);
  const Format own = format(side);
  Coding coding = coding_of(own, (side == Side::left ? input_a : input_b)(p, {}).blocks, p.types,
                            spec_.distribution, mix(key_of(side) + 1));
  if (own.block != 0 && input(side).rescaled && !coding.powers_of_two) coding.rescaling = 0.5F;
  return coding;
}

ScaleValues OperandSet::scale_values(Side side) const {
  const bool whole = drawn_from(spec_.distribution) == Distribution::integers;
  const Format own = format(side);
  if (whole || own.scales == Scales::none) return {mix(~key_of(side)), whole};
  const uint64_t signs = input(side).variation.signs;
  const float gain = signs != 0 ? 1 + Draw{mix(signs)}.uniform() : 1;
  return {mix(~key_of(side)), false, input(side).rescaled ? 0.7F * gain : gain,
          own.block == 0 ? 1 / coding(side).gain : 1};
}

double OperandSet::gain(Side side) const {
  return double{scale_values(side).gain} * coding(side).rescaling;
}

Values OperandSet::like_c(uint64_t key) const {
  return {drawn_from(spec_.distribution), Role::c, key};
}

bool OperandSet::adds_nan() const {
  return spec_.distribution == Distribution::nan_in_c && operands_.beta != 0;
}

Contents OperandSet::contents_of_output() const {
  Contents result{memory_[Role::d], like_c(c_key_)};
  if (start_ == Start::nan || adds_nan()) result.fill = Contents::Fill::nan;
  if (start_ == Start::zeros) result.fill = Contents::Fill::zeros;
  return result;
}

Contents OperandSet::contents_of_c() const {
  if (!memory_.has_own_d()) return contents_of_output();
  return {memory_[Role::c], like_c(mix(c_key_ + 1)),
          c_is_read_ && !adds_nan() ? Contents::Fill::values : Contents::Fill::nan};
}

Contents OperandSet::contents_of_bias() const {
  return {memory_[Role::bias], like_c(mix(c_key_ + 2))};
}

std::optional<Side> OperandSet::side_of(Role role) const {
  const std::optional<bool> is_left = belongs_to_a(role, as_row_major(spec_.problem));
  return is_left ? std::optional(*is_left ? Side::left : Side::right) : std::nullopt;
}

std::vector<Role> OperandSet::inputs() const {
  std::vector<Role> roles = memory_.roles;
  roles.erase(std::find(roles.begin(), roles.end(), memory_.has_own_d() ? Role::d : Role::c));
  return roles;
}

AnyPass OperandSet::pass_over(Role role, bool writes, bool hidden) const {
  if (role == Role::c) return {ContentsPass{contents_of_c(), writes}};
  if (role == Role::bias) return {ContentsPass{contents_of_bias(), writes}};
  const Side side = side_of(role).value_or(Side::left);
  if (role != Role::a && role != Role::b) {
    return {SidePass{memory_[role], role, hidden, writes, scale_values(side), coding(side),
                     input(side).variation, groups_.offsets()}};
  }
  ContentsPass plain{contents(side), writes};
  if (hidden) plain.fill = Contents::Fill::nan;
  const Coding own = coding(side);
  if (own.largest == 0) return {plain};
  return {CodesPass{plain, own, codes_in(own.element)}};
}

std::string OperandSet::name_of(Role role) const {
  const std::optional<Side> side = side_of(role);
  if (!side) return role == Role::c ? "C" : "the " + std::string(to_string(role));
  std::string input = operand_of(*side, spec_.problem) == Role::a ? "A" : "B";
  if (role == Role::a || role == Role::b) return input;
  return input + (is_fp32_scales(role)        ? "'s scales"
                  : role == Role::zero_points ? "'s zero points"
                                              : "'s block scales");
}

ResultPass OperandSet::result_pass(Leniency leniency) const {
  TrialSpec launched = spec_;
  launched.problem.fast_accum |= leniency == Leniency::fast_accum;
  if (leniency == Leniency::rounded_parts || dequantizes_) {
    launched.rounds_partial_sums = true;
    // These whole numbers were not drawn to keep such sums exact.
    if (drawn_from(spec_.distribution) == Distribution::integers)
      launched.distribution = Distribution::normal;
  }
  launched.alpha = operands_.alpha;
  launched.beta = operands_.beta;
  return {contents_of_output(),
          reference_,
          {input(Side::left).variation, updates(Side::left)},
          {input(Side::right).variation, updates(Side::right)},
          bound_for(launched),
          launched.alpha * gain(Side::left) * gain(Side::right),
          launched.beta};
}

AnyPass OperandSet::output_pass(Leniency leniency) const {
  const Problem p = as_row_major(spec_.problem);
  if (!p.has_d()) return {result_pass(leniency)};
  return {EpiloguePass{result_pass(leniency), contents_of_c(), contents_of_bias(), p.epilogue,
                       facts_of(p.epilogue).gated, p.epilogue_on_rows}};
}

void OperandSet::reveal_only(Side side) {
  for (const Role role : inputs()) {
    if (role == Role::c || role == Role::bias) continue;
    backend_.enqueue(pass_over(role, true, side_of(role) != side), nullptr);
  }
  backend_.finish();
  distrust();
}

void OperandSet::write_inputs(CUstream_st* stream) {
  for (const Role role : inputs()) {
    const std::optional<Side> side = side_of(role);
    if (!side || !input(*side).written) backend_.enqueue(pass_over(role, true), stream);
  }
  for (State& each : inputs_) each.written = true;
}

void OperandSet::write(CUstream_st* stream) {
  for (const Side side : sides) {
    if (reference_.product == nullptr) break;
    const int64_t count = lines(side).count;
    backend_.enqueue(UpdatePass{contents(side).values, lines(side), lines(side).all(),
                                Divisor(count), updates(side), scale_values(side), coding(side)},
                     stream);
  }
  write_inputs(stream);
  if (start_ != Start::last_result) backend_.enqueue({ContentsPass{contents_of_output()}}, stream);
  const Problem p = as_row_major(spec_.problem);
  for (const Side side : sides) {
    const Matrix& wide = memory_.dequantized.at(static_cast<size_t>(side));
    if (!dequantizes_ || wide.data == nullptr) continue;
    const Input from = (side == Side::left ? input_a : input_b)(p, memory_.addresses());
    backend_.enqueue({DequantizePass{wide, from, contents(side).rows_are_lines}}, stream);
  }
}

void OperandSet::check(CUstream_st* stream) {
  backend_.enqueue(output_pass(), stream);
  for (const Role role : inputs()) backend_.enqueue(pass_over(role, false), stream);
  holds_a_result_ = true;
}

Tally OperandSet::tally_of_output(Leniency leniency) {
  return backend_.tally(output_pass(leniency));
}

std::string OperandSet::findings() {
  std::string text;
  const auto add = [&](const std::string& finding) {
    text += (text.empty() ? "" : "; ") + finding;
  };
  const Tally result = tally_of_output();
  const char* output = spec_.problem.has_d() ? "D" : "C";
  if (result.wrong > 0)
    add(describe_errors(result, memory_[Role::d], output, spec_.problem.column_major));
  if (result.wrong > 0 && could_hide_fast_accumulation(spec_.problem) &&
      tally_of_output(Leniency::fast_accum).wrong == 0) {
    add("that is within the bound of fast accumulation, which a kernel must declare with "
        ".fast_accum(), or in Python fast_accum=True");
  }
  if (result.wrong > 0 && !spec_.rounds_partial_sums && has_partial_sums(spec_.problem) &&
      tally_of_output(Leniency::rounded_parts).wrong == 0) {
    add("that is within the bound of partial sums or dequantized inputs of 16 bits, which a kernel "
        "must declare with .rounds_partial_sums(), or in Python rounds_partial_sums=True");
  }
  if (result.damaged > 0) add(describe_damage(result, memory_[Role::d], output));
  for (const Role role : inputs()) {
    const Tally tally = backend_.tally(pass_over(role, false));
    if (tally.damaged > 0) add(describe_damage(tally, memory_[role], name_of(role).c_str()));
  }
  return text;
}

}  // namespace gemm::oracle
