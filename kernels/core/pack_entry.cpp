// The one function that a pack exports, and the table of functions behind it.
#include <string>
#include <vector>

#include "core/boundary.hpp"
#include "core/pack_types.hpp"

struct gemm_pack_plan {
  gemm::Execution execution;
  std::string path = {};
};

namespace gemm {
namespace {

gemm_status list_kernels(const gemm_pack_kernel** kernels, size_t* count) {
  return guarded([&] {
    static const AbiKernels all([] {
      std::vector<KernelInfo> list;
      for (const Kernel& kernel : Registry::of_pack().kernels()) list.push_back(kernel.info);
      return list;
    }());
    *kernels = all.get().data();
    *count = all.get().size();
  });
}

gemm_status create(gemm_context** context) {
  return guarded([&] {
    if (context == nullptr) throw Error(GEMM_BAD_CONTEXT, "the place for the context is null");
    *context = nullptr;
    *context = new gemm_context(Registry::of_pack(), current_device());
  });
}

gemm_status set_workspace_limit(gemm_context* context, size_t bytes) {
  return guarded([&] { checked(context).set_workspace_limit(bytes); });
}

gemm_status load_tuning(gemm_context* context, const char* path) {
  return guarded([&] {
    if (path == nullptr) throw Error(GEMM_BAD_TUNING_TABLE, "the tuning table's path is null");
    checked(context).load_tuning(path);
  });
}

gemm_status clear_tuning(gemm_context* context) {
  return guarded([&] { checked(context).clear_tuning(); });
}

gemm_status list_configs(gemm_context* context, const char* kernel,
                         const gemm_pack_problem* problem, gemm_pack_visitor visit, void* user) {
  return guarded([&] {
    for (const Candidate& candidate : checked(context).candidates(kernel, from_abi(*problem))) {
      visit(user, candidate.config.c_str(), candidate.cost_us);
    }
  });
}

gemm_status make_plan(gemm_context* context, const char* kernel, const gemm_pack_problem* problem,
                      const char* config, gemm_pack_plan** plan) {
  return guarded([&] {
    *plan = new gemm_pack_plan{checked(context).plan(kernel, from_abi(*problem), config)};
  });
}

gemm_status describe(gemm_pack_plan* plan, gemm_pack_plan_info* info) {
  return guarded([&] { *info = plan->execution.describe(); });
}

gemm_status run(gemm_pack_plan* plan, const gemm_pack_launch* launch, const char** path) {
  return guarded([&] {
    if (path == nullptr) return plan->execution.run(from_abi(*launch), launch->stream);
    plan->path.clear();
    plan->execution.run(from_abi(*launch), launch->stream, &plan->path);
    *path = plan->path.c_str();
  });
}

gemm_status set_up(gemm_pack_plan* plan, const gemm_pack_launch* launch) {
  return guarded([&] { plan->execution.set_up(from_abi(*launch), launch->stream); });
}

gemm_status collect(gemm_pack_plan* plan, const gemm_pack_launch* launch) {
  return guarded([&] { plan->execution.collect(from_abi(*launch), launch->stream); });
}

constexpr gemm_pack pack = {
    GEMM_PACK_ABI_VERSION,
    GEMM_VERSION,
    [] { return last_error().c_str(); },
    list_kernels,
    create,
    [](gemm_context* context) { delete context; },
    set_workspace_limit,
    load_tuning,
    clear_tuning,
    list_configs,
    make_plan,
    [](gemm_pack_plan* plan) { delete plan; },
    describe,
    run,
    set_up,
    collect,
};

}  // namespace
}  // namespace gemm

const gemm_pack* gemm_pack_entry() { return &gemm::pack; }
