#include "gemm/loader.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "core/pack_types.hpp"

namespace gemm {
namespace {

namespace fs = std::filesystem;

void check(const gemm_pack* api, gemm_status status) {
  if (status != GEMM_SUCCESS) throw Error(status, api->last_error());
}

fs::path& program() {
  static fs::path path = fs::read_symlink("/proc/self/exe");
  return path;
}

const gemm_pack* open_library(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto entry =
      reinterpret_cast<decltype(&gemm_pack_entry)>(dlsym(library, "gemm_pack_entry"));
  if (entry == nullptr)
    throw std::runtime_error("it has no gemm_pack_entry; build it with gemm_add_pack");
  const gemm_pack* api = entry();
  if (api->abi_version != GEMM_PACK_ABI_VERSION) {
    throw std::runtime_error("its ABI version is " + std::to_string(api->abi_version) +
                             " and this program's is " + std::to_string(GEMM_PACK_ABI_VERSION) +
                             "; build it again with this release");
  }
  return api;
}

const gemm_pack& open_pack(const std::string& path) try {
  std::error_code error;
  // dlopen would look a bare name up in the library path, where another build may lie.
  const fs::path file = fs::canonical(path, error);
  if (error) throw std::runtime_error(error.message());
  return *open_library(file);
} catch (const std::runtime_error& cause) {
  throw Error(GEMM_BAD_KERNEL, "cannot load the pack " + path + ": " + cause.what());
}

}  // namespace

Pack::Pack(const std::string& path) : Pack(path, open_pack(path)) {}

Pack::Pack(const std::string& path, const gemm_pack& api) : path_(path), api_(&api) {
  const gemm_pack_kernel* kernels = nullptr;
  size_t count = 0;
  const gemm_status status = api_->kernels(&kernels, &count);
  if (status != GEMM_SUCCESS) throw Error(status, path + ": " + api_->last_error());
  for (size_t i = 0; i < count; ++i) {
    KernelInfo kernel = from_abi(kernels[i]);
    // A later release may have more types.
    if (static_cast<size_t>(kernel.types) < all_types.size()) kernels_.push_back(std::move(kernel));
  }
}

void Pack::set_program(const std::string& path) { program() = path; }

std::string Pack::own_library(const std::string& name) {
  const fs::path folder = program().parent_path();
  const fs::path beside = folder / name;
  const fs::path installed = folder / GEMM_LIBDIR_FROM_BINDIR / name;
  return fs::exists(beside) || !fs::exists(installed) ? beside : installed.lexically_normal();
}

Pack Pack::builtin() { return Pack(own_library("libgemm.so")); }

PackPlan::PackPlan(const gemm_pack* api, std::shared_ptr<gemm_pack_plan> plan, bool is_packed)
    : api_(api), plan_(std::move(plan)), is_packed_(is_packed) {}

void PackPlan::run(const Operands& o, CUstream_st* stream) const {
  check(api_, api_->run(plan_.get(), AbiLaunch(o, stream).get(), nullptr));
}

std::string PackPlan::run_for_path(const Operands& o, CUstream_st* stream) const {
  const char* path = "";
  check(api_, api_->run(plan_.get(), AbiLaunch(o, stream).get(), &path));
  return path;
}

void PackPlan::set_up(const Operands& o, CUstream_st* stream) const {
  check(api_, api_->set_up(plan_.get(), AbiLaunch(o, stream).get()));
}

void PackPlan::collect(const Operands& o, CUstream_st* stream) const {
  check(api_, api_->collect(plan_.get(), AbiLaunch(o, stream).get()));
}

PlanInfo PackPlan::info() const {
  gemm_pack_plan_info info{};
  check(api_, api_->describe(plan_.get(), &info));
  return {info.kernel,      info.config,       info.source,  info.workspace_bytes, info.registers,
          info.local_bytes, info.shared_bytes, info.threads, info.blocks_per_sm,   info.occupancy};
}

PackContext::PackContext(const Pack& pack) : api_(&pack.api()) {
  gemm_context* context = nullptr;
  check(api_, api_->create(&context));
  context_.reset(context, api_->destroy);
}

void PackContext::set_workspace_limit(size_t bytes) {
  check(api_, api_->set_workspace_limit(context_.get(), bytes));
}

void PackContext::load_tuning(const std::string& path) {
  check(api_, api_->load_tuning(context_.get(), path.c_str()));
}

void PackContext::clear_tuning() { check(api_, api_->clear_tuning(context_.get())); }

std::vector<ConfigCost> PackContext::configs(const std::string& kernel,
                                             const Problem& problem) const {
  std::vector<ConfigCost> found;
  const gemm_pack_visitor collect = [](void* user, const char* config, double cost_us) {
    static_cast<std::vector<ConfigCost>*>(user)->push_back({config, cost_us});
  };
  check(api_,
        api_->configs(context_.get(), kernel.c_str(), AbiProblem(problem).get(), collect, &found));
  return found;
}

PackPlan PackContext::plan(const std::string& kernel, const Problem& problem,
                           const std::string& config) const {
  gemm_pack_plan* plan = nullptr;
  check(api_, api_->plan(context_.get(), kernel.c_str(), AbiProblem(problem).get(), config.c_str(),
                         &plan));
  const auto destroy = [api = api_, context = context_](gemm_pack_plan* p) {
    api->destroy_plan(p);
  };
  return {api_, std::shared_ptr<gemm_pack_plan>(plan, destroy), problem.packed};
}

}  // namespace gemm
