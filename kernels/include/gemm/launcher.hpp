// Registers a launcher that you already have, with its limits and declarations:
//
//   const gemm::Registration registration(
//       gemm::Launcher("my_sgemm", gemm::Types::f32, my_sgemm).multiples(128, 128, 8).reads_c());
//
// Problems outside the limits are declined with the reason. By default a launcher is given dense,
// row-major matrices without transposes, in GPU memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gemm/kernel.hpp"
#include "gemm/signatures.hpp"

namespace gemm {

class Launcher {
 public:
  using Function = std::function<void(const Problem&, const Operands&, cudaStream_t)>;

  /// Any other signature: wrap it in a lambda that passes on what it needs.
  Launcher(std::string name, Types types, Function function) : function_(std::move(function)) {
    info_.name = std::move(name);
    info_.types = types;
  }

  /// `function(M, N, K, alpha, A, B, beta, C)`; or `function(M, N, K, A, B, C)` or
  /// `function(A, B, C, M, N, K)`, which imply without_scalars(). It launches on the default
  /// stream, unless a cudaStream_t comes last. A returned cudaError_t is checked.
  template <class Result, class... Params, class Form = signatures::Form<Result (*)(Params...)>,
            class = typename Form::Size>
  Launcher(std::string name, Types types, Result (*function)(Params...))
      : Launcher(std::move(name), types, Function(signatures::form_of(function))) {
    info_.default_stream = !Form::has_stream;
    if (!Form::has_scalars) without_scalars();
    only_if([](const Problem& p) { return !p.has_d(); },
            "its signature has no D; wrap it in a lambda that passes Operands::d");
    only_if([](const Problem& p) { return !p.scaled_or_grouped(); },
            "its signature has no scales or offsets; wrap it in a lambda that passes them");
    only_if(
        [](const Problem& p) {
          return holds<typename Form::In>(p.a().element) && holds<typename Form::Out>(p.output());
        },
        "its pointers do not match the types it is registered with");
    only_if(
        [](const Problem& p) {
          return static_cast<uint64_t>(std::max({p.m, p.n, p.k})) <=
                 static_cast<uint64_t>(std::numeric_limits<typename Form::Size>::max());
        },
        "a size does not fit its parameter's type");
  }

  /// Takes only problems for which `accepts` holds, and gives `reason` for the others.
  Launcher& only_if(std::function<bool(const Problem&)> accepts, std::string reason) {
    limits_.push_back({std::move(accepts), std::move(reason)});
    return *this;
  }

  /// M, N and K must be multiples of these.
  Launcher& multiples(int64_t m, int64_t n, int64_t k) {
    info_.declared.multiples = {m, n, k};
    const auto divides = [](int64_t step, int64_t size) { return step <= 1 || size % step == 0; };
    return only_if(
        [=](const Problem& p) { return divides(m, p.m) && divides(n, p.n) && divides(k, p.k); },
        "M, N and K must be multiples of " + std::to_string(m) + ", " + std::to_string(n) +
            " and " + std::to_string(k));
  }

  /// Every row of every operand must start at a multiple of `bytes`.
  Launcher& alignment(int bytes) {
    return only_if(
        [=](const Problem& p) {
          return bytes <= 1 || (p.a().rows_aligned(bytes) && p.b().rows_aligned(bytes) &&
                                p.c().rows_aligned(bytes) && p.d().rows_aligned(bytes) &&
                                (p.bias().cols == 0 || p.align_bias % bytes == 0));
        },
        "every row must be aligned to " + std::to_string(bytes) + " bytes");
  }

  /// The transposes that it computes, among "nn", "nt", "tn" and "tt". Without "nn", the first is
  /// the one in which it is measured. The default is "nn", or for a format that needs it "nt".
  Launcher& transposes(std::vector<std::string> names) {
    const auto unknown = [](const std::string& name) {
      return name.size() != 2 || name.find_first_not_of("nt") != std::string::npos;
    };
    names.erase(std::remove_if(names.begin(), names.end(), unknown), names.end());
    transposes_ = std::move(names);
    return *this;
  }

  /// The epilogues that it computes, into Operands::d. List Epilogue::none too if it also takes
  /// plain products. Its function must be one that takes the Problem and the Operands.
  Launcher& epilogues(std::vector<Epilogue> list) {
    info_.declared.epilogues = std::move(list);
    return *this;
  }

  /// The scales that it applies, from Operands::scale_a and scale_b. List Scales::none too if it
  /// also takes products without any.
  Launcher& scales(std::vector<Scales> list) {
    info_.declared.scales = std::move(list);
    return *this;
  }

  /// The elements that it can write. List OutputType::own too if it also writes its types' own.
  Launcher& outputs(std::vector<OutputType> list) {
    info_.declared.outputs = std::move(list);
    return *this;
  }

  /// The formats of B that it takes under a 16-bit A, and for integers how much of K may share a
  /// scale. List Weights::none too if it also takes a B like A.
  Launcher& weights(std::vector<Weights> list, std::vector<int64_t> groups = {usual_weight_group}) {
    info_.declared.weights = std::move(list);
    info_.declared.weight_groups = std::move(groups);
    return *this;
  }

  /// It sums FP8 products in the tensor cores throughout; with Takes::also, only where
  /// Problem::fast_accum allows that.
  Launcher& fast_accum(Takes which = Takes::only) {
    info_.declared.fast_accum = which;
    return *this;
  }

  /// It computes Problem::groups products, of the rows that Operands::offsets gives.
  Launcher& groups(Takes which = Takes::only) {
    info_.declared.groups = which;
    return *this;
  }

  /// Every group's rows must be a multiple of this, as when a tile belongs to one group.
  Launcher& group_multiple(int rows) {
    info_.declared.group_multiple = rows;
    return *this;
  }

  /// It honours every leading dimension and step of the Problem, so it is given padded matrices
  /// too.
  Launcher& padded() {
    padded_ = true;
    return *this;
  }

  /// It takes all three matrices column-major, as cuBLAS does. Its sizes, transposes and limits are
  /// those of the column-major problem.
  Launcher& column_major() {
    info_.declared.column_major = true;
    return *this;
  }

  /// It reads C even at beta = 0, as `alpha * sum + beta * C` does. C then holds finite values.
  Launcher& reads_c() {
    info_.declared.reads_c = true;
    return *this;
  }

  /// It computes C = A B only.
  Launcher& without_scalars() {
    info_.declared.scalars = Scalars::none;
    return *this;
  }

  /// It computes C += A B only.
  Launcher& accumulates() {
    info_.declared.scalars = Scalars::accumulates;
    return *this;
  }

  /// Set-up that is not timed, such as making TMA maps or packing weights. It runs again whenever
  /// the problem, an address or B's values change, and never sees A's values. It has any signature
  /// that a launcher may have, or takes only the Problem and the Operands.
  template <class SetUp>
  Launcher& prepare(SetUp function) {
    if constexpr (std::is_invocable_v<SetUp&, const Problem&, const Operands&>) {
      set_up_ = [function = std::move(function)](const Problem& p, const Operands& o,
                                                 cudaStream_t) mutable { function(p, o); };
    } else if constexpr (std::is_convertible_v<SetUp, Function>) {
      set_up_ = std::move(function);
    } else {
      set_up_ = signatures::form_of(+function);
    }
    info_.declared.prepares = true;
    return *this;
  }

  /// It rounds the parts of a split K, or dequantized inputs, to 16 bits, as PyTorch does by
  /// default.
  Launcher& rounds_partial_sums() {
    info_.declared.rounds_partial_sums = true;
    return *this;
  }

  /// Two of its calls must not run at once, as when they share one buffer.
  Launcher& one_stream() {
    info_.declared.one_stream = true;
    return *this;
  }

  /// As a dependent launch it reads B, its scales or the bias before it waits for the previous
  /// kernel.
  Launcher& constant_weights() {
    info_.declared.constant_weights = true;
    return *this;
  }

  /// It ignores the stream that it is given.
  Launcher& default_stream() {
    info_.default_stream = true;
    return *this;
  }

  /// The GPUs that it runs on; Architectures::host() for a CPU function on host memory.
  Launcher& architectures(Architectures range) {
    info_.architectures = range;
    return *this;
  }

  /// Its main __global__ function, so that results show registers, spills and occupancy.
  template <class... Params>
  Launcher& resources_of(void (*kernel)(Params...), int threads, size_t dynamic_shared_bytes = 0) {
    main_ = {reinterpret_cast<const void*>(kernel), threads, dynamic_shared_bytes};
    return *this;
  }

  operator Kernel() const {
    Launcher self = *this;
    KernelInfo& info = self.info_;
    if (info.architectures.is_host()) info.default_stream = false;
    const bool needs_k_contiguous = facts_of(info.types).input.has_own_scales() ||
                                    info.declared.usual_features().weights != Weights::none;
    const char* along_k = info.declared.column_major ? "tn" : "nt";
    info.declared.transposes =
        transposes_.value_or(std::vector<std::string>{needs_k_contiguous ? along_k : "nn"});
    return {info, [self](const Problem& p, const Device&) {
              return self.offer(self.info_.declared.column_major ? as_column_major(p) : p);
            }};
  }

 private:
  struct Limit {
    std::function<bool(const Problem&)> accepts;
    std::string reason;
  };

  template <class T>
  static bool holds(Element element) {
    if constexpr (std::is_void_v<T>) {
      return true;
    } else {
      return sizeof(T) == static_cast<size_t>(size_of(element));
    }
  }

  /// `p` is in the launcher's own layout.
  Offer offer(const Problem& p) const {
    const std::vector<std::string>& taken = info_.declared.transposes;
    if (std::count(taken.begin(), taken.end(), transposes_of(p)) == 0) {
      return decline("it does not take the transposes " + transposes_of(p) +
                     (p.column_major ? " in column-major terms" : ""));
    }
    for (const Storage& operand : {p.a(), p.b(), p.c(), p.d()}) {
      if (!padded_ && operand.ld != operand.cols) return decline("it takes only dense matrices");
    }
    const Problem dense = with_groups(p, p.groups);
    if (!padded_ && !(with_scales(dense, p.scales) == p))
      return decline("it takes only dense groups, and scales in their usual layout");
    if (p.weights_in_a)
      return decline("it takes groups, block scales and weights in its own layout only");
    if (p.epilogue_on_rows) return decline("its epilogue goes by the columns of its own layout");
    for (const Limit& limit : limits_) {
      if (!limit.accepts(p)) return decline(limit.reason);
    }
    return {{Candidate{"default", 0, 0, [plan = plan(p)] { return plan; }}}, {}};
  }

  Plan plan(const Problem& problem) const {
    const auto bind = [&](const Function& function, const char* action) {
      return [=, on_gpu = !info_.architectures.is_host()](Operands operands, cudaStream_t stream) {
        if (problem.column_major) operands = with_inputs_swapped(operands);
        function(problem, operands, stream);
        if (on_gpu) check_cuda(cudaGetLastError(), action);
      };
    };
    Plan result{[run = bind(function_, "launching the kernel")](
                    const Operands& operands, const Queue& queue) { run(operands, queue.stream); },
                main_};
    if (set_up_) result.set_up = bind(set_up_, "preparing the kernel");
    return result;
  }

  KernelInfo info_;
  std::optional<std::vector<std::string>> transposes_;
  Function function_, set_up_;
  std::vector<Limit> limits_;
  bool padded_ = false;
  MainLaunch main_;
};

}  // namespace gemm
