#include "oracle/operand_set.hpp"

#include <utility>

#include "oracle/diagnosis.hpp"

namespace gemm::oracle {
namespace {

constexpr std::array<Side, 2> sides = {Side::left, Side::right};

/// The caller's name for an input.
Operand operand_of(Side side, const Problem& problem) {
  return (side == Side::left) != problem.column_major ? Operand::a : Operand::b;
}

}  // namespace

OperandSet::OperandSet(const TrialSpec& spec, const Reference& reference, Backend& backend)
    : spec_(spec),
      reference_(reference),
      backend_(backend),
      memory_(spec, backend),
      operands_{memory_.a.data, memory_.b.data, memory_.c.data, spec.alpha, spec.beta} {
  if (spec.problem.column_major) std::swap(operands_.a, operands_.b);
}

void OperandSet::reset(uint64_t key) {
  key_ = key;
  c_key_ = mix(key + static_cast<uint64_t>(Operand::c));
  for (const Side side : sides) vary(side, {});
  c_holds_a_result_ = false;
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

void OperandSet::start_c(Start start, float alpha, float beta) {
  operands_.alpha = alpha;
  operands_.beta = beta;
  const bool possible = beta == 0 && (start != Start::last_result || c_holds_a_result_);
  start_ = possible ? start : Start::random;
}

void OperandSet::distrust() {
  for (Input& each : inputs_) each.written = false;
  c_holds_a_result_ = false;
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
  const Values values{
      spec_.distribution,   operand, key_of(side), p.k, operand == Operand::a ? thinning_for(p) : 1,
      input(side).variation};
  // BLAS forbids reading A and B when alpha is 0.
  return {side == Side::left ? memory_.a : memory_.b, values,
          spec_.alpha == 0 ? Contents::Fill::nan : Contents::Fill::values,
          side == Side::left ? !p.trans_a : p.trans_b};
}

Contents OperandSet::contents_of_c() const {
  Contents result{memory_.c, {spec_.distribution, Operand::c, c_key_}};
  if (start_ == Start::nan) result.fill = Contents::Fill::nan;
  if (start_ == Start::zeros) result.fill = Contents::Fill::zeros;
  return result;
}

ResultPass OperandSet::result_pass() const {
  TrialSpec launched = spec_;
  launched.alpha = operands_.alpha;
  launched.beta = operands_.beta;
  return {contents_of_c(),
          reference_,
          {input(Side::left).variation, updates(Side::left)},
          {input(Side::right).variation, updates(Side::right)},
          bound_for(launched),
          launched.alpha,
          launched.beta};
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
  if (start_ != Start::last_result) backend_.enqueue(ContentsPass{contents_of_c()}, stream);
}

void OperandSet::check(CUstream_st* stream) {
  backend_.enqueue(result_pass(), stream);
  for (const Side side : sides) backend_.enqueue(ContentsPass{contents(side), false}, stream);
  c_holds_a_result_ = true;
}

Tally OperandSet::tally_of_c() { return backend_.tally(result_pass()); }

std::string OperandSet::findings() {
  std::string text;
  const auto add = [&](const std::string& finding) {
    text += (text.empty() ? "" : "; ") + finding;
  };
  const Tally result = tally_of_c();
  if (result.wrong > 0) add(describe_errors(result, memory_.c, spec_.problem.column_major));
  if (result.damaged > 0) add(describe_damage(result, memory_.c, 'C'));
  for (const Side side : sides) {
    const ContentsPass pass{contents(side), false};
    const Tally tally = backend_.tally(pass);
    const char name = pass.values.operand == Operand::a ? 'A' : 'B';
    if (tally.damaged > 0) add(describe_damage(tally, pass.matrix, name));
  }
  return text;
}

}  // namespace gemm::oracle
