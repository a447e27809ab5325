// A pack that offers each kernel of another as "delayed_<name>", followed by a planted delay.
// It reads two files from its own folder, so that copies of it can differ in one process:
// wrapped.so, the other pack, and delays.txt, lines of "<types>/<nn>/<M>x<N>x<K> <nanoseconds>".
// If the other pack is libgemm_inside.so, the delay is inside its kernels and nothing follows them.
#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "core/pack_types.hpp"
#include "delay.hpp"
#include "gemm/cuda_check.hpp"
#include "gemm/loader.hpp"
#include "inside.hpp"

struct gemm_pack_plan {
  gemm_pack_plan* wrapped;  // of the other pack's own type
  gemm::KernelInfo kernel;
  std::chrono::nanoseconds delay;
};

namespace gemm::selftest {
namespace {

constexpr std::string_view prefix = "delayed_";
constexpr std::chrono::seconds longest_delay{1};

std::filesystem::path own_folder() {
  Dl_info self{};
  dladdr(&prefix, &self);
  return std::filesystem::path(self.dli_fname).parent_path();
}

std::map<std::string, std::chrono::nanoseconds> read_delays(const std::filesystem::path& path) {
  std::map<std::string, std::chrono::nanoseconds> delays;
  std::ifstream file(path);
  std::string problem;
  for (int64_t nanoseconds = 0; file >> problem >> nanoseconds;) {
    delays[problem] = std::chrono::nanoseconds(nanoseconds);
    if (delays[problem] > longest_delay) break;
  }
  if (!file.eof()) {
    throw Error(GEMM_BAD_KERNEL, path.string() + " must list problems with delays of at most 1 s");
  }
  return delays;
}

std::vector<KernelInfo> renamed(std::vector<KernelInfo> kernels) {
  for (KernelInfo& kernel : kernels) kernel.name.insert(0, prefix);
  return kernels;
}

struct Wrapped {
  Pack pack{own_folder() / "wrapped.so"};
  std::map<std::string, std::chrono::nanoseconds> delays = read_delays(own_folder() / "delays.txt");
  decltype(&gemm_plant_inside) plant_inside = reinterpret_cast<decltype(&gemm_plant_inside)>(
      dlsym(dlopen(pack.path().c_str(), RTLD_NOW | RTLD_NOLOAD), "gemm_plant_inside"));
  AbiKernels listed{renamed(pack.kernels())};
};

const Wrapped& wrapped() {
  static const Wrapped instance;
  return instance;
}

const gemm_pack& api() { return wrapped().pack.api(); }

thread_local std::string last_error;

/// Runs a call that returns the other pack's status, and keeps the message of either's failure.
template <class Call>
gemm_status forward(const Call& call) try {
  const gemm_status status = call();
  if (status != GEMM_SUCCESS) last_error = api().last_error();
  return status;
} catch (const std::exception& error) {
  last_error = error.what();
  return status_of(error);
}

template <auto function, class... Arguments>
gemm_status unchanged(Arguments... arguments) {
  return forward([&] { return (api().*function)(arguments...); });
}

const KernelInfo& find_kernel(const std::string& name, Types types) {
  for (const KernelInfo& kernel : wrapped().pack.kernels()) {
    if (std::string(prefix) + kernel.name == name && kernel.types == types) return kernel;
  }
  throw Error(GEMM_BAD_KERNEL, "there is no kernel " + name + " for these types");
}

gemm_status list_kernels(const gemm_pack_kernel** kernels, size_t* count) {
  return forward([&] {
    *kernels = wrapped().listed.get().data();
    *count = wrapped().listed.get().size();
    return GEMM_SUCCESS;
  });
}

gemm_status list_configs(gemm_context* context, const char* name, const gemm_pack_problem* form,
                         gemm_pack_visitor visit, void* user) {
  return forward([&] {
    const KernelInfo& kernel = find_kernel(name, from_abi(*form).types);
    return api().configs(context, kernel.name.c_str(), form, visit, user);
  });
}

gemm_status make_plan(gemm_context* context, const char* name, const gemm_pack_problem* form,
                      const char* config, gemm_pack_plan** result) {
  return forward([&] {
    const Problem problem = from_abi(*form);
    gemm_pack_plan plan{nullptr, find_kernel(name, problem.types), {}};
    const auto planted = wrapped().delays.find(to_string(problem));
    if (planted != wrapped().delays.end()) plan.delay = planted->second;
    const gemm_status status =
        api().plan(context, plan.kernel.name.c_str(), form, config, &plan.wrapped);
    if (status == GEMM_SUCCESS) *result = new gemm_pack_plan(plan);
    return status;
  });
}

void destroy_plan(gemm_pack_plan* plan) {
  if (plan != nullptr) api().destroy_plan(plan->wrapped);
  delete plan;
}

gemm_status describe(gemm_pack_plan* plan, gemm_pack_plan_info* info) {
  return forward([&] { return api().describe(plan->wrapped, info); });
}

gemm_status run(gemm_pack_plan* plan, const gemm_pack_launch* launch, const char** path) {
  return forward([&] {
    static const Device device = current_device();
    const auto plant_inside = wrapped().plant_inside;
    if (plant_inside != nullptr) {
      check_cuda(plant_inside(cycles_in(plan->delay, device)), "planting a delay");
    }
    const gemm_status status = api().run(plan->wrapped, launch, path);
    if (status != GEMM_SUCCESS || plant_inside != nullptr) return status;
    gemm_plant_after(plan->delay.count(), plan->kernel.architectures.is_host(),
                     plan->kernel.default_stream ? cudaStreamLegacy : launch->stream);
    return status;
  });
}

gemm_status set_up(gemm_pack_plan* plan, const gemm_pack_launch* launch) {
  if (!plan->kernel.declared.prepares) return GEMM_SUCCESS;
  return forward([&] { return api().set_up(plan->wrapped, launch); });
}

gemm_status collect(gemm_pack_plan* plan, const gemm_pack_launch* launch) {
  if (!plan->kernel.declared.returns) return GEMM_SUCCESS;
  return forward([&] { return api().collect(plan->wrapped, launch); });
}

constexpr gemm_pack pack = {
    GEMM_PACK_ABI_VERSION,
    GEMM_VERSION,
    [] { return last_error.c_str(); },
    list_kernels,
    unchanged<&gemm_pack::create>,
    [](gemm_context* context) { api().destroy(context); },
    unchanged<&gemm_pack::set_workspace_limit>,
    unchanged<&gemm_pack::load_tuning>,
    unchanged<&gemm_pack::clear_tuning>,
    list_configs,
    make_plan,
    destroy_plan,
    describe,
    run,
    set_up,
    collect,
};

}  // namespace
}  // namespace gemm::selftest

const gemm_pack* gemm_pack_entry() { return &gemm::selftest::pack; }
