#include "oracle/operand_set.hpp"

#include <algorithm>
#include <utility>

#include "oracle/diagnosis.hpp"

namespace gemm::oracle {
namespace {

constexpr std::array<Side, 2> sides = {Side::left, Side::right};

/// The caller's name for an input.
Operand operand_of(Side side, const Problem& problem) {
  return (side == Side::left) != problem.column_major ? Operand::a : Operand::b;
}

int64_t thinning_of(Operand input, const TrialSpec& spec) {
  // A sample of 256 elements is then all zeros one time in 25, and a tile of thousands never.
  const int64_t wanted = spec.distribution == Distribution::sparse ? 64 : 1;
  return input == Operand::a ? std::max(wanted, thinning_for(spec.problem)) : wanted;
}

}  // namespace

OperandSet::OperandSet(const TrialSpec& spec, const Reference& reference, Backend& backend)
    : spec_(spec),
      reference_(reference),
      backend_(backend),
      memory_(spec, backend),
      operands_{memory_.a.data, memory_.b.data, memory_.c.data, spec.alpha, spec.beta} {
  if (spec.problem.column_major) std::swap(operands_.a, operands_.b);
  operands_.bias = memory_.bias.data;
  if (spec.problem.has_d()) operands_.d = memory_.d.data;
}

void OperandSet::reset(uint64_t key) {
  key_ = key;
  c_key_ = mix(key + static_cast<uint64_t>(Operand::c));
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
  for (Input& each : inputs_) each.written = false;
  holds_a_result_ = false;
}

void OperandSet::reinterpret(const Problem& from) { memory_.reinterpret(from, spec_.problem); }

uint64_t OperandSet::key_of(Side side) const {
  return mix(key_ + static_cast<uint64_t>(operand_of(side, spec_.problem)));
}

LineUpdate* OperandSet::updates(Side side) const {
  return memory_.updates + (side == Side::left ? 0 : reference_.a.count * reference_.batch);
}

Contents OperandSet::contents(Side side) const {
  const Problem p = as_row_major(spec_.problem);
  const Operand operand = operand_of(side, spec_.problem);
  Values values{drawn_from(spec_.distribution), operand, key_of(side), p.k};
  values.thinning = thinning_of(operand, spec_);
  values.variation = input(side).variation;
  // BLAS forbids reading A and B when alpha is 0.
  return {side == Side::left ? memory_.a : memory_.b, values,
          spec_.alpha == 0 ? Contents::Fill::nan : Contents::Fill::values,
          side == Side::left ? !p.trans_a : p.trans_b};
}

Values OperandSet::like_c(uint64_t key) const {
  return {drawn_from(spec_.distribution), Operand::c, key};
}

bool OperandSet::adds_nan() const {
  return spec_.distribution == Distribution::nan_in_c && operands_.beta != 0;
}

Contents OperandSet::contents_of_output() const {
  Contents result{memory_.d, like_c(c_key_)};
  if (start_ == Start::nan || adds_nan()) result.fill = Contents::Fill::nan;
  if (start_ == Start::zeros) result.fill = Contents::Fill::zeros;
  return result;
}

Contents OperandSet::contents_of_c() const {
  if (!memory_.has_own_d()) return contents_of_output();
  return {memory_.c, like_c(mix(c_key_ + 1)),
          c_is_read_ && !adds_nan() ? Contents::Fill::values : Contents::Fill::nan};
}

Contents OperandSet::contents_of_bias() const { return {memory_.bias, like_c(mix(c_key_ + 2))}; }

std::vector<std::pair<const char*, Contents>> OperandSet::addends() const {
  std::vector<std::pair<const char*, Contents>> all;
  if (memory_.has_own_d()) all.emplace_back("C", contents_of_c());
  if (memory_.bias.data != nullptr) all.emplace_back("the bias", contents_of_bias());
  return all;
}

ResultPass OperandSet::result_pass() const {
  TrialSpec launched = spec_;
  launched.alpha = operands_.alpha;
  launched.beta = operands_.beta;
  return {contents_of_output(),
          reference_,
          {input(Side::left).variation, updates(Side::left)},
          {input(Side::right).variation, updates(Side::right)},
          bound_for(launched),
          launched.alpha,
          launched.beta};
}

EpiloguePass OperandSet::epilogue_pass() const {
  const Problem p = as_row_major(spec_.problem);
  return {result_pass(),
          contents_of_c(),
          contents_of_bias(),
          p.epilogue,
          facts_of(p.epilogue).gated,
          p.epilogue_on_rows};
}

void OperandSet::reveal_only(Side side) {
  Contents hidden = contents(other(side));
  hidden.fill = Contents::Fill::nan;
  backend_.enqueue(ContentsPass{contents(side)}, nullptr);
  backend_.enqueue(ContentsPass{hidden}, nullptr);
  backend_.finish();
  distrust();
}

void OperandSet::write_inputs(CUstream_st* stream) {
  for (const Side side : sides) {
    if (std::exchange(input(side).written, true)) continue;
    backend_.enqueue(ContentsPass{contents(side)}, stream);
  }
}

void OperandSet::write(CUstream_st* stream) {
  for (const Side side : sides) {
    if (reference_.product == nullptr) break;
    const int64_t count = lines(side).count;
    backend_.enqueue(UpdatePass{contents(side).values, lines(side), count * reference_.batch,
                                Divisor(count), updates(side)},
                     stream);
  }
  write_inputs(stream);
  for (const auto& [name, addend] : addends()) backend_.enqueue(ContentsPass{addend}, stream);
  if (start_ != Start::last_result) backend_.enqueue(ContentsPass{contents_of_output()}, stream);
}

void OperandSet::check(CUstream_st* stream) {
  if (spec_.problem.has_d()) {
    backend_.enqueue(epilogue_pass(), stream);
  } else {
    backend_.enqueue(result_pass(), stream);
  }
  for (const auto& [name, addend] : addends())
    backend_.enqueue(ContentsPass{addend, false}, stream);
  for (const Side side : sides) backend_.enqueue(ContentsPass{contents(side), false}, stream);
  holds_a_result_ = true;
}

Tally OperandSet::tally_of_output() {
  return spec_.problem.has_d() ? backend_.tally(epilogue_pass()) : backend_.tally(result_pass());
}

std::string OperandSet::findings() {
  std::string text;
  const auto add = [&](const std::string& finding) {
    text += (text.empty() ? "" : "; ") + finding;
  };
  const Tally result = tally_of_output();
  const char* output = spec_.problem.has_d() ? "D" : "C";
  if (result.wrong > 0) add(describe_errors(result, memory_.d, output, spec_.problem.column_major));
  if (result.damaged > 0) add(describe_damage(result, memory_.d, output));
  const auto check_unchanged = [&](const char* name, const Contents& input) {
    const Tally tally = backend_.tally(ContentsPass{input, false});
    if (tally.damaged > 0) add(describe_damage(tally, input.matrix, name));
  };
  for (const Side side : sides) {
    check_unchanged(operand_of(side, spec_.problem) == Operand::a ? "A" : "B", contents(side));
  }
  for (const auto& [name, addend] : addends()) check_unchanged(name, addend);
  return text;
}

}  // namespace gemm::oracle
