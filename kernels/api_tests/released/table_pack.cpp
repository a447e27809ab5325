// A pack with the release's gemm_pack, which is shorter than today's. The table ends where readable
// memory does, so a loader that looks past its `size` crashes.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

#include "gemm/pack.h"

struct gemm_context {};
struct gemm_pack_plan {
  gemm_pack_problem problem;
};

namespace {

gemm_status run(gemm_pack_plan* plan, float alpha, const void* a, const void* b, float beta,
                void* c, CUstream_st*) {
  const gemm_pack_problem& p = plan->problem;
  for (int64_t i = 0; i < p.m * p.n; ++i) {
    const int64_t row = i / p.n, col = i % p.n;
    float sum = 0;
    for (int64_t k = 0; k < p.k; ++k) {
      sum += static_cast<const float*>(a)[row * p.lda + k] *
             static_cast<const float*>(b)[k * p.ldb + col];
    }
    float& out = static_cast<float*>(c)[row * p.ldc + col];
    out = alpha * sum + (beta == 0 ? 0 : beta * out);
  }
  return GEMM_SUCCESS;
}

gemm_pack make_table() {
  static gemm_context context;
  static const gemm_pack_kernel kernels[] = {{"first", GEMM_BF16, 80, 90, 3, 1, 0, 1, 0},
                                             {"released", GEMM_F32, 0, 0, 0, 0, 0, 0, 0}};
  const auto succeed = [](auto...) { return GEMM_SUCCESS; };
  return {GEMM_PACK_ABI_VERSION,
          sizeof(gemm_pack),
          "0.1.0",
          [] { return "it takes no transposes"; },
          [](const gemm_pack_kernel** list, size_t* count) {
            *list = kernels;
            *count = 2;
            return GEMM_SUCCESS;
          },
          [](gemm_context** created) {
            *created = &context;
            return GEMM_SUCCESS;
          },
          [](gemm_context*) {},
          succeed,
          succeed,
          succeed,
          [](gemm_context*, const char*, const gemm_pack_problem*, gemm_pack_visitor visit,
             void* user) {
            visit(user, "default", 7);
            return GEMM_SUCCESS;
          },
          [](gemm_context*, const char*, const gemm_pack_problem* p, const char*,
             gemm_pack_plan** plan) {
            if (p->trans_a != 0 || p->trans_b != 0) return GEMM_UNSUPPORTED;
            *plan = new gemm_pack_plan{*p};
            return GEMM_SUCCESS;
          },
          [](gemm_pack_plan* plan) { delete plan; },
          [](gemm_pack_plan*, gemm_pack_plan_info* info) {
            *info = {"released", "default", "cost_model", 1, 2, 3, 4, 5, 6, 0.5};
            return GEMM_SUCCESS;
          },
          run};
}

}  // namespace

const gemm_pack* gemm_pack_entry() {
  static const gemm_pack* const table = [] {
    const auto page = static_cast<size_t>(getpagesize());
    auto* pages =
        static_cast<char*>(mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mprotect(pages, page, PROT_READ | PROT_WRITE) != 0) std::abort();
    return new (pages + page - sizeof(gemm_pack)) gemm_pack(make_table());
  }();
  return table;
}
