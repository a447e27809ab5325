// Registers a launcher that you already have, with its limits:
//
//   const gemm::Registration registration(
//       gemm::Launcher("my_sgemm", gemm::Types::f32, my_sgemm).multiples(128, 128, 8));
//
// Problems outside the limits are declined with the reason. By default a launcher is given dense,
// row-major matrices without transposes, in GPU memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gemm/kernel.hpp"

namespace gemm {

class Launcher {
 public:
  using Function = std::function<void(const Problem&, const Operands&, cudaStream_t)>;

  /// Any other signature: wrap it in a lambda that passes on what it needs.
  Launcher(std::string name, Types types, Function function) : function_(std::move(function)) {
    info_.name = std::move(name);
    info_.types = types;
  }

  /// `function(M, N, K, alpha, A, B, beta, C)`, which launches on the default stream, or the same
  /// with a cudaStream_t after C. A returned cudaError_t is checked.
  template <class Result, class Size, class Scalar, class In, class Out, class... Stream>
  Launcher(std::string name, Types types,
           Result (*function)(Size, Size, Size, Scalar, In*, In*, Scalar, Out*, Stream...))
      : Launcher(std::move(name), types, adapt(function)) {
    static_assert((std::is_same_v<Stream, cudaStream_t> && ...) && sizeof...(Stream) <= 1,
                  "only a cudaStream_t may follow C; wrap other signatures in a lambda");
    info_.default_stream = sizeof...(Stream) == 0;
    only_if(
        [](const Problem& p) {
          return holds<In>(input_element(p.types)) && holds<Out>(output_element(p.types));
        },
        "its pointers do not match the types it is registered with");
    only_if(
        [](const Problem& p) {
          return static_cast<uint64_t>(std::max({p.m, p.n, p.k})) <=
                 static_cast<uint64_t>(std::numeric_limits<Size>::max());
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
    const auto divides = [](int64_t step, int64_t size) { return step <= 1 || size % step == 0; };
    return only_if(
        [=](const Problem& p) { return divides(m, p.m) && divides(n, p.n) && divides(k, p.k); },
        "M, N and K must be multiples of " + std::to_string(m) + ", " + std::to_string(n) +
            " and " + std::to_string(k));
  }

  /// Every row of A, B and C must start at a multiple of `bytes`.
  Launcher& alignment(int bytes) {
    return only_if(
        [=](const Problem& p) {
          return bytes <= 1 || (p.a().rows_aligned(bytes) && p.b().rows_aligned(bytes) &&
                                p.c().rows_aligned(bytes));
        },
        "every row must be aligned to " + std::to_string(bytes) + " bytes");
  }

  /// The transposes that it computes, among "nn" (the default), "nt", "tn" and "tt".
  Launcher& transposes(std::vector<std::string> names) {
    transposes_ = std::move(names);
    return *this;
  }

  /// It honours Problem::lda, ldb and ldc, so it is given padded matrices too.
  Launcher& padded() {
    padded_ = true;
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
    KernelInfo info = info_;
    if (info.architectures.is_host()) info.default_stream = false;
    return {info, [self = *this](const Problem& p, const Device&) { return self.offer(p); }};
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

  template <class Result, class Size, class Scalar, class In, class Out, class... Stream>
  static Function adapt(Result (*function)(Size, Size, Size, Scalar, In*, In*, Scalar, Out*,
                                           Stream...)) {
    return [function](const Problem& p, const Operands& o, [[maybe_unused]] cudaStream_t stream) {
      // Many launchers leave out const; verification checks that A and B are unchanged.
      const auto input = [](const void* data) { return static_cast<In*>(const_cast<void*>(data)); };
      const auto call = [&] {
        return function(static_cast<Size>(p.m), static_cast<Size>(p.n), static_cast<Size>(p.k),
                        static_cast<Scalar>(o.alpha), input(o.a), input(o.b),
                        static_cast<Scalar>(o.beta), static_cast<Out*>(o.c), Stream{stream}...);
      };
      if constexpr (std::is_same_v<Result, cudaError_t>) {
        check_cuda(call(), "launching the kernel");
      } else {
        call();
      }
    };
  }

  Offer offer(const Problem& p) const {
    const std::string transposes{p.trans_a ? 't' : 'n', p.trans_b ? 't' : 'n'};
    if (std::count(transposes_.begin(), transposes_.end(), transposes) == 0) {
      return decline("it does not take the transposes " + transposes);
    }
    if (!padded_ && (p.lda != p.a().cols || p.ldb != p.b().cols || p.ldc != p.c().cols)) {
      return decline("it takes only dense matrices");
    }
    for (const Limit& limit : limits_) {
      if (!limit.accepts(p)) return decline(limit.reason);
    }
    return {{Candidate{"default", 0, 0, [plan = plan(p)] { return plan; }}}, {}};
  }

  Plan plan(const Problem& problem) const {
    const bool on_gpu = !info_.architectures.is_host();
    return {[function = function_, problem, on_gpu](const Operands& operands, const Queue& queue) {
              function(problem, operands, queue.stream);
              if (on_gpu) check_cuda(cudaGetLastError(), "launching the kernel");
            },
            main_};
  }

  KernelInfo info_;
  Function function_;
  std::vector<Limit> limits_;
  std::vector<std::string> transposes_{"nn"};
  bool padded_ = false;
  MainLaunch main_;
};

}  // namespace gemm
