// A problem as text, in case names and tuning tables.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "gemm/problem.hpp"

namespace gemm {
namespace {

std::string scale_and_group_keys(const Problem& p) {
  std::string text;
  if (p.scales != Scales::none) text += "/scales:" + std::string(to_string(p.scales));
  const Problem usual = with_scales(p, p.scales);
  const auto append = [&](const char* key, const ScaleSteps& s, const ScaleSteps& usual_steps) {
    if (s == usual_steps) return;
    text +=
        key + std::to_string(s.line) + 'x' + std::to_string(s.k) + 'x' + std::to_string(s.matrix);
  };
  append("/scale_a_steps:", p.scale_a().steps, usual.scale_a().steps);
  append("/scale_b_steps:", p.scale_b().steps, usual.scale_b().steps);
  if (p.fast_accum) text += "/accum:fast";
  if (p.groups != 0) text += "/groups:" + std::to_string(p.groups);
  if (p.group_multiple != 1) text += "/group_multiple:" + std::to_string(p.group_multiple);
  return p.weights_in_a ? text + "/weights:a" : text;
}

/// The keys that tell it from with_epilogue()'s.
std::string epilogue_keys(const Problem& p) {
  std::string text = "/epilogue:" + std::string(to_string(p.epilogue));
  if (p.epilogue_on_rows) text += "/along:rows";
  const auto append = [&](const char* key, int64_t value, int64_t usual) {
    if (value != usual) text += '/' + std::string(key) + ':' + std::to_string(value);
  };
  const Problem usual = with_epilogue(p, p.epilogue);
  append("ldd", p.ldd, usual.ldd);
  if (p.batch > 1) append("stride_d", p.stride_d, usual.stride_d);
  append("align_d", std::min(p.align_d, 16), std::min(usual.align_d, 16));
  append("align_bias", std::min(p.align_bias, 16), std::min(usual.align_bias, 16));
  return text;
}

std::string format_keys(const Problem& p) {
  std::string text;
  if (p.weights != Weights::none) text += "/weights:" + std::string(to_string(p.weights));
  if (p.weight_group != usual_weight_group)
    text += "/weight_group:" + std::to_string(p.weight_group);
  if (p.out != OutputType::own) text += "/out:" + std::string(to_string(p.out));
  return text;
}

}  // namespace

std::string transposes_of(const Problem& p) {
  return {p.trans_a ? 't' : 'n', p.trans_b ? 't' : 'n'};
}

std::string to_string(const Problem& p) {
  std::string text = std::string(to_string(p.types)) + '/' + transposes_of(p) + '/' +
                     std::to_string(p.m) + 'x' + std::to_string(p.n) + 'x' + std::to_string(p.k);
  const auto append = [&](const std::string& key, int64_t value) {
    text += '/' + key + ':' + std::to_string(value);
  };
  const std::array<std::pair<std::string, Storage>, 3> operands = {
      {{"a", p.a()}, {"b", p.b()}, {"c", p.c()}}};
  if (p.column_major) text += "/layout:col";
  for (const auto& [name, s] : operands) {
    if (s.ld != std::max<int64_t>(1, s.cols)) append("ld" + name, s.ld);
  }
  if (p.batch != 1) append("batch", p.batch);
  for (const auto& [name, s] : operands) {
    if (s.batch > 1 && s.stride != s.rows * s.ld) append("stride_" + name, s.stride);
  }
  for (const auto& [name, s] : operands) {
    if (s.alignment < 16) append("align_" + name, s.alignment);
  }
  return text + format_keys(p) + (p.has_d() ? epilogue_keys(p) : "") + scale_and_group_keys(p);
}

std::string tuning_key(const Problem& p) { return to_string(p) + (p.adds_c ? "/beta:1" : ""); }

}  // namespace gemm
