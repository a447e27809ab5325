// The signatures that gemm::Launcher calls without a lambda.
#pragma once

#include <type_traits>

#include "gemm/cuda_check.hpp"
#include "gemm/problem.hpp"

namespace gemm::signatures {

/// What every form has.
template <class SizeType, class InType, class OutType, class... Stream>
struct Parameters {
  static_assert((std::is_same_v<Stream, cudaStream_t> && ...) && sizeof...(Stream) <= 1,
                "only a cudaStream_t may come last; wrap other signatures in a lambda");
  using Size = SizeType;
  using In = InType;
  using Out = OutType;
  static constexpr bool has_stream = sizeof...(Stream) == 1;

  /// Calls `pass(M, N, K, A, B, C)` with these types, and checks a cudaError_t that it returns.
  template <class Pass>
  static void call(const Problem& p, const Operands& o, const Pass& pass) {
    // Many launchers leave out const; verification checks that A and B are unchanged.
    const auto input = [](const void* data) { return static_cast<In*>(const_cast<void*>(data)); };
    const auto run = [&] {
      return pass(static_cast<Size>(p.m), static_cast<Size>(p.n), static_cast<Size>(p.k),
                  input(o.a), input(o.b), static_cast<Out*>(o.c));
    };
    if constexpr (std::is_same_v<decltype(run()), cudaError_t>) {
      check_cuda(run(), "launching the kernel");
    } else {
      run();
    }
  }
};

/// Holds a function of one of the forms below, and is itself a Launcher::Function.
template <class Pointer>
struct Form {};

/// (M, N, K, alpha, A, B, beta, C)
template <class Result, class S, class Scalar, class I, class O, class... Stream>
struct Form<Result (*)(S, S, S, Scalar, I*, I*, Scalar, O*, Stream...)>
    : Parameters<S, I, O, Stream...> {
  static constexpr bool has_scalars = true;
  Result (*function)(S, S, S, Scalar, I*, I*, Scalar, O*, Stream...);

  void operator()(const Problem& p, const Operands& o, [[maybe_unused]] cudaStream_t stream) const {
    this->call(p, o, [&](S m, S n, S k, I* a, I* b, O* c) {
      return function(m, n, k, static_cast<Scalar>(o.alpha), a, b, static_cast<Scalar>(o.beta), c,
                      Stream{stream}...);
    });
  }
};

/// (M, N, K, A, B, C)
template <class Result, class S, class I, class O, class... Stream>
struct Form<Result (*)(S, S, S, I*, I*, O*, Stream...)> : Parameters<S, I, O, Stream...> {
  static constexpr bool has_scalars = false;
  Result (*function)(S, S, S, I*, I*, O*, Stream...);

  void operator()(const Problem& p, const Operands& o, [[maybe_unused]] cudaStream_t stream) const {
    this->call(p, o, [&](S m, S n, S k, I* a, I* b, O* c) {
      return function(m, n, k, a, b, c, Stream{stream}...);
    });
  }
};

/// (A, B, C, M, N, K)
template <class Result, class S, class I, class O, class... Stream>
struct Form<Result (*)(I*, I*, O*, S, S, S, Stream...)> : Parameters<S, I, O, Stream...> {
  static constexpr bool has_scalars = false;
  Result (*function)(I*, I*, O*, S, S, S, Stream...);

  void operator()(const Problem& p, const Operands& o, [[maybe_unused]] cudaStream_t stream) const {
    this->call(p, o, [&](S m, S n, S k, I* a, I* b, O* c) {
      return function(a, b, c, m, n, k, Stream{stream}...);
    });
  }
};

template <class Result, class... Params>
Form<Result (*)(Params...)> form_of(Result (*function)(Params...)) {
  return {{}, function};
}

}  // namespace gemm::signatures
