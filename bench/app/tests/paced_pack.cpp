// Host kernels of a known duration. The pack is built twice, as a base and as a slower change.
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <locale>
#include <string>

#include <unistd.h>

#include "gemm/launcher.hpp"

namespace {

constexpr bool changed = CHANGED;

void paced(int m, int n, int k, float alpha, const float* a, const float* b, float beta, float* c) {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::microseconds(changed ? 400 : 200);
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += a[i / n * k + j] * b[j * n + i % n];
    c[i] = alpha * sum + (beta == 0 ? 0 : beta * c[i]);
  }
  while (std::chrono::steady_clock::now() < end) {
  }
}

gemm::Launcher on_host(const char* name, decltype(&paced) function = paced) {
  return gemm::Launcher(name, gemm::Types::f32, function)
      .architectures(gemm::Architectures::host());
}

template <class... Arguments>
void talks(Arguments... arguments) {
  std::puts(changed ? "the change's own output" : "the base's own output");
  paced(arguments...);
}

/// Sends gemm_bench the signal that $STOP_SIGNAL numbers, at a known point of the run.
template <class... Arguments>
void stops_the_run(Arguments... arguments) {
  if (const char* number = std::getenv("STOP_SIGNAL")) {
    kill(getppid(), static_cast<int>(std::strtol(number, nullptr, 10)));
    sleep(10);
  }
  paced(arguments...);
}

template <class... Arguments>
void tires(Arguments... arguments) {
  static int launches = 0;
  if (changed || ++launches < 40) paced(arguments...);
}

template <class... Arguments>
void mended(Arguments... arguments) {
  if (!changed) std::abort();
  paced(arguments...);
}

/// As a pack does that takes its user's locale, where that groups digits.
struct GroupedDigits : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\1"; }
};

const std::locale earlier = std::locale::global(std::locale(std::locale(), new GroupedDigits));

const gemm::Registration registrations[] = {
    gemm::Registration(on_host("paced")),
    gemm::Registration(on_host("narrowed").multiples(changed ? 16 : 1, 1, 1)),
    gemm::Registration(on_host(changed ? "added" : "removed")),
    gemm::Registration(on_host("tires", tires)),
    gemm::Registration(on_host("mended", mended)),
    gemm::Registration(on_host("talks", talks)),
    gemm::Registration(on_host("stops_the_run", stops_the_run)),
};

}  // namespace
