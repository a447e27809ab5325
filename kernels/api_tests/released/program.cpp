// A program compiled against the release's headers, which runs with today's libgemm.so.
#include <array>
#include <cstdio>

#include "gemm/gemm.hpp"

int main() try {
  const std::array<float, 4> a{1, 2, 3, 4}, b{5, 6, 7, 8};
  std::array<float, 4> c{1, 1, 1, 1};
  gemm::Context context;
  context.set_workspace_limit(0);
  context.run(gemm::row_major(a.data(), 2, 2), gemm::col_major(b.data(), 2, 2),
              gemm::row_major(c.data(), 2, 2), {2, 1, nullptr, "cpu_reference"});
  const bool right = c == std::array<float, 4>{35, 47, 79, 107};
  return right && gemm_load_tuning(context.get(), nullptr) == GEMM_BAD_TUNING_TABLE ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
