#include "core/pack_types.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "gemm/error.hpp"

namespace gemm {
namespace {

using Attributes = std::vector<gemm_pack_attribute>;

template <class AnyInfo, class Visit>
void for_each_fact(AnyInfo& k, const Visit& visit) {
  visit("types", k.types);
  visit("min_capability", k.architectures.min);
  visit("max_capability", k.architectures.max);
  visit("rung", k.rung);
  visit("dispatchable", k.dispatchable);
  visit("batched", k.batched);
  visit("reference", k.reference);
  visit("default_stream", k.default_stream);
  auto& d = k.declared;
  visit("reads_c", d.reads_c);
  visit("scalars", d.scalars);
  visit("column_major", d.column_major);
  visit("prepares", d.prepares);
  visit("transposes", d.transposes);
  visit("returns", d.returns);
  visit("epilogues", d.epilogues);
  visit("scales", d.scales);
  visit("fast_accum", d.fast_accum);
  visit("groups", d.groups);
  visit("group_multiple", d.group_multiple);
  visit("rounds_partial_sums", d.rounds_partial_sums);
  visit("one_stream", d.one_stream);
  visit("constant_weights", d.constant_weights);
  visit("outputs", d.outputs);
  visit("weights", d.weights);
  visit("weight_groups", d.weight_groups);
  visit("multiples", d.multiples);
  visit("packs_weights", d.packs_weights);
}

/// The only strings are transposes, which cross as two bits.
constexpr std::array<const char*, 4> transposes = {"nn", "nt", "tn", "tt"};

template <class Field>
void write(Attributes& to, const char* name, const Field& field) {
  if constexpr (std::is_same_v<Field, std::string>) {
    to.push_back({name, (field[0] == 't' ? 2 : 0) + (field[1] == 't' ? 1 : 0)});
  } else if constexpr (std::is_class_v<Field>) {
    for (const auto& each : field) write(to, name, each);
  } else {
    to.push_back({name, static_cast<int64_t>(field)});
  }
}

template <class Field>
void assign(Field& field, int64_t value, bool is_first) {
  if constexpr (std::is_same_v<Field, std::string>) {
    field = transposes.at(value);
  } else if constexpr (std::is_class_v<Field>) {
    if (is_first) field.clear();
    typename Field::value_type item{};
    assign(item, value, true);
    field.push_back(item);
  } else {
    field = static_cast<Field>(value);
  }
}

/// Returns how many of the attributes have that name.
template <class Field>
size_t read(const gemm_pack_attribute* from, size_t count, const char* name, Field& field) {
  size_t found = 0;
  for (size_t i = 0; i < count; ++i) {
    if (std::strcmp(from[i].name, name) == 0) assign(field, from[i].value, found++ == 0);
  }
  return found;
}

}  // namespace

AbiProblem::AbiProblem(const Problem& p) {
  for (const Operand& x : operands_of(p)) {
    operands_.push_back({static_cast<int32_t>(x.role),
                         static_cast<int32_t>(x.element),
                         {x.shape[0], x.shape[1], x.shape[2]},
                         {x.strides[0], x.strides[1], x.strides[2]},
                         x.by_columns,
                         x.alignment});
  }
  const Problem plain;
  Attributes defaults;
  for_each_attribute(plain, [&](const char* name, auto value) { write(defaults, name, value); });
  auto usual = defaults.begin();
  for_each_attribute(p, [&](const char* name, auto value) {
    if (static_cast<int64_t>(value) != usual++->value) write(attributes_, name, value);
  });
  form_ = {p.m,
           p.n,
           p.k,
           p.batch,
           operands_.data(),
           operands_.size(),
           attributes_.data(),
           attributes_.size()};
}

Problem from_abi(const gemm_pack_problem& form) {
  Problem p;
  p.m = form.m;
  p.n = form.n;
  p.k = form.k;
  p.batch = form.batch;
  size_t known = 0;
  for_each_attribute(p, [&](const char* name, auto& field) {
    known += read(form.attributes, form.attribute_count, name, field);
  });
  if (known < form.attribute_count)
    throw Error(GEMM_UNSUPPORTED, "the problem has a feature that came after this pack was built");
  for (size_t i = 0; i < form.operand_count; ++i) {
    const gemm_pack_operand& x = form.operands[i];
    lay_out(p, {static_cast<Role>(x.role),
                static_cast<Element>(x.element),
                {x.shape[0], x.shape[1], x.shape[2]},
                {x.strides[0], x.strides[1], x.strides[2]},
                x.by_columns != 0,
                x.alignment});
  }
  return p;
}

AbiLaunch::AbiLaunch(const Operands& o, CUstream_st* stream)
    : form_{addresses_.data(), addresses_.size(), o.host_offsets, o.alpha, o.beta, stream} {
  for (const Role role : all_roles) addresses_[static_cast<size_t>(role)] = address_of(o, role);
}

Operands from_abi(const gemm_pack_launch& form) {
  Operands o{nullptr, nullptr, nullptr, form.alpha, form.beta};
  o.host_offsets = form.host_offsets;
  for (size_t i = 0; i < std::min(form.address_count, all_roles.size()); ++i)
    set_address(o, all_roles[i], form.addresses[i]);
  return o;
}

AbiKernels::AbiKernels(std::vector<KernelInfo> kernels) : kernels_(std::move(kernels)) {
  attributes_.reserve(kernels_.size());
  for (const KernelInfo& kernel : kernels_) {
    Attributes& own = attributes_.emplace_back();
    for_each_fact(kernel, [&](const char* name, const auto& field) { write(own, name, field); });
    forms_.push_back({kernel.name.c_str(), own.data(), own.size()});
  }
}

KernelInfo from_abi(const gemm_pack_kernel& form) {
  KernelInfo kernel{form.name};
  for_each_fact(kernel, [&](const char* name, auto& field) {
    read(form.attributes, form.attribute_count, name, field);
  });
  return kernel;
}

}  // namespace gemm
