#include "core/execution.hpp"

#include <algorithm>
#include <utility>

#include "core/cuda_calls.hpp"
#include "core/epilogue_pass.hpp"
#include "core/kernel_loading.hpp"
#include "gemm/operand_list.hpp"
#include "weights/layout.hpp"

namespace gemm {
namespace {

struct alignas(Problem::max_alignment) HostBlock {
  char bytes[Problem::max_alignment];
};

void check_pointer(const void* pointer, int alignment, gemm_status status, const char* name) {
  if (pointer == nullptr) throw Error(status, std::string(name) + " is null");
  if (alignment_of(pointer) < alignment) {
    throw Error(status, std::string(name) + " is not aligned to the " + std::to_string(alignment) +
                            " bytes that the plan was made for");
  }
}

void check_input(const Problem& p, const Operands& o, bool is_a) {
  is_a ? check_pointer(o.a, p.align_a, GEMM_BAD_A, "a")
       : check_pointer(o.b, p.align_b, GEMM_BAD_B, "b");
  const Format format = is_a ? p.format_a() : p.format_b();
  if (format.scales != Scales::none) {
    is_a ? check_pointer(o.scale_a, 4, GEMM_BAD_SCALE_A, "scale_a")
         : check_pointer(o.scale_b, 4, GEMM_BAD_SCALE_B, "scale_b");
  }
  if (format.block != 0) {
    is_a ? check_pointer(o.block_scale_a, p.block_scale_a().alignment, GEMM_BAD_BLOCK_SCALE_A,
                         "block_scale_a")
         : check_pointer(o.block_scale_b, p.block_scale_b().alignment, GEMM_BAD_BLOCK_SCALE_B,
                         "block_scale_b");
  }
  if (format.has_zero_points) check_pointer(o.zero_points, 1, GEMM_BAD_ZERO_POINTS, "zero_points");
}

void check_packed(const Operands& o) {
  check_pointer(o.packed_weights, weights::packed_alignment, GEMM_BAD_PACKED_WEIGHTS,
                "packed_weights");
}

void check_inputs(const Problem& p, const Operands& o) {
  if (p.groups != 0) check_pointer(o.offsets, sizeof(int32_t), GEMM_BAD_OFFSETS, "offsets");
  for (const bool is_a : {true, false}) {
    const bool is_packed = p.packed && is_a == p.weights_in_a;
    is_packed ? check_packed(o) : check_input(p, o, is_a);
  }
}

void check_outputs(const Problem& p, const Operands& o) {
  if (!p.has_d() || o.beta != 0) check_pointer(o.c, p.align_c, GEMM_BAD_C, "c");
  if (!p.has_d()) return;
  check_pointer(o.d, p.align_d, GEMM_BAD_D, "d");
  if (facts_of(p.epilogue).has_bias) check_pointer(o.bias, p.align_bias, GEMM_BAD_BIAS, "bias");
  const bool lies_as_c =
      !facts_of(p.epilogue).gated && p.ldd == p.ldc && (p.batch == 1 || p.stride_d == p.stride_c);
  if (o.beta != 0 && o.d == o.c && !lies_as_c) {
    throw Error(GEMM_BAD_D, "d is c, but differs from it in size, leading dimension or stride");
  }
}

void check_current_device(const Device& device) {
  int current = 0;
  check_cuda(cudaGetDevice(&current), "finding the current device");
  if (current == device.index) return;
  throw Error(GEMM_BAD_CONTEXT, "the context belongs to device " + std::to_string(device.index) +
                                    ", but device " + std::to_string(current) + " is current");
}

void require_scalars(const Declarations& declared, const Operands& operands) {
  if (declared.takes(operands.alpha, operands.beta)) return;
  throw Error(GEMM_UNSUPPORTED, std::string("it takes only alpha = 1 and beta = ") +
                                    (declared.plain_beta() == 0 ? '0' : '1'));
}

bool concerns_one_candidate(const Error& error) {
  return error.status() == GEMM_UNSUPPORTED || error.status() == GEMM_OUT_OF_MEMORY ||
         error.status() == GEMM_CUDA_ERROR;
}

void read_resources(const MainLaunch& main, const Device& device, gemm_pack_plan_info& info) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, main.function), "reading a kernel's resources");
  info.registers = attributes.numRegs;
  info.local_bytes = static_cast<int32_t>(attributes.localSizeBytes);
  info.shared_bytes = static_cast<int32_t>(attributes.sharedSizeBytes + main.dynamic_shared_bytes);
  if (main.threads <= 0) return;
  int threads_per_sm = 0;
  info.threads = main.threads;
  check_cuda(
      cudaDeviceGetAttribute(&threads_per_sm, cudaDevAttrMaxThreadsPerMultiProcessor, device.index),
      "reading a device attribute");
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&info.blocks_per_sm, main.function,
                                                           main.threads, main.dynamic_shared_bytes),
             "reading a kernel's occupancy");
  info.occupancy = static_cast<double>(info.blocks_per_sm) * main.threads / threads_per_sm;
}

}  // namespace

void check_for_packing(const Problem& p, const Operands& o) {
  check_input(p, o, p.weights_in_a);
  check_packed(o);
}

bool has_product(const Problem& p) { return p.m > 0 && p.n > 0 && p.k > 0 && p.batch > 0; }

Execution::Execution(const Kernel& kernel, const Problem& problem, std::string_view config,
                     const Planner& planner, Workspace& workspace)
    : kernel_(kernel),
      planner_(planner),
      workspace_(workspace),
      given_(problem),
      row_major_(as_row_major(problem)),
      chosen_kernel_(kernel.info.name) {
  require_device(kernel, planner.device);
  if (!has_product(problem)) return;
  auto [choice, plan] = prepare_best(config);
  plan_ = std::move(plan);
  source_ = choice.source;
  workspace_bytes_ = choice.candidate.workspace_bytes;
  chosen_config_ = choice.candidate.config;
  if (const size_t colon = chosen_config_.find(':'); colon != std::string::npos) {
    chosen_kernel_ = chosen_config_.substr(0, colon);
    chosen_config_.erase(0, colon + 1);
  }
}

std::pair<Choice, Plan> Execution::prepare_best(std::string_view config) {
  if (const auto quick =
          config.empty() ? planner_.quick_choice(kernel_, row_major_) : std::nullopt) {
    try {
      return prepare_first({*quick});
    } catch (const Error& error) {
      if (!concerns_one_candidate(error)) throw;
    }
  }
  return prepare_first(planner_.choices(kernel_, row_major_, config));
}

std::pair<Choice, Plan> Execution::prepare_first(const std::vector<Choice>& choices) {
  std::optional<Error> failure;
  for (const Choice& choice : choices) {
    try {
      Plan plan = choice.candidate.prepare();
      // Users' kernels and cuBLAS leave loading to their first launch.
      if (!kernel_.info.architectures.is_host()) {
        require_room_to_load(plan.main.function != nullptr ? plan.main.function : &kernel_);
      }
      return {choice, std::move(plan)};
    } catch (const Error& error) {
      if (!concerns_one_candidate(error)) throw;
      if (error.status() == GEMM_OUT_OF_MEMORY)
        lacked_memory_at_ = std::chrono::steady_clock::now();
      // A fault tells more than a refusal.
      if (!failure ||
          (failure->status() == GEMM_UNSUPPORTED && error.status() != GEMM_UNSUPPORTED)) {
        failure = error;
      }
    }
  }
  throw failure.value_or(Error(GEMM_INTERNAL_ERROR, "there was no candidate to prepare"));
}

bool Execution::may_improve() const {
  constexpr std::chrono::seconds patience(1);
  return lacked_memory_at_ && std::chrono::steady_clock::now() - *lacked_memory_at_ >= patience;
}

void Execution::run(Operands operands, cudaStream_t stream, std::string* path) {
  if (given_.m == 0 || given_.n == 0 || given_.batch == 0) return;
  const bool on_host = kernel_.info.architectures.is_host();
  const bool multiplies = given_.k > 0 && operands.alpha != 0;
  if (!allows_scalars(given_, operands.alpha, operands.beta))
    throw Error(GEMM_UNSUPPORTED, "an INT32 output takes only alpha = 1, and a beta of 0 or 1");
  if (multiplies) check_inputs(given_, operands);
  check_outputs(given_, operands);
  if (!on_host) check_current_device(planner_.device);

  if (multiplies) {
    require_scalars(kernel_.info.declared, operands);
    multiply(as_given_to_kernel(operands), stream, path);
    if (!on_host) check_cuda(cudaGetLastError(), "launch error");
  } else if (given_.has_d() || operands.beta != 1) {
    run_epilogue_pass(row_major_, operands, nullptr, on_host, stream);
  }
}

void Execution::set_up(Operands operands, cudaStream_t stream) {
  if (given_.packed && plan_.pack) {
    check_for_packing(given_, operands);
    return plan_.pack(as_given_to_kernel(operands), stream);
  }
  if (workspace_bytes_ > 0 && !own_workspace_ && !kernel_.info.architectures.is_host()) {
    const RelaxedCapture relaxed;
    void* data = nullptr;
    if (succeeded(cudaMalloc(&data, workspace_bytes_))) own_workspace_.reset(data, cudaFree);
  }
  if (!plan_.set_up) return;
  operands = as_given_to_kernel(operands);
  plan_.set_up(operands, stream);
  set_up_for_ = operands;
}

Operands Execution::as_given_to_kernel(Operands operands) const {
  if (!kernel_.info.reference) operands.host_offsets = nullptr;
  return given_.column_major ? with_inputs_swapped(operands) : operands;
}

void Execution::collect(const Operands& o, cudaStream_t stream) const {
  if (plan_.collect && o.alpha != 0) plan_.collect(given_.has_d() ? o.d : o.c, stream);
}

void Execution::launch(const Plan& plan, const Operands& o, const Queue& queue, std::string* path) {
  const auto is_unchanged = [&](Role role) {
    return address_of(o, role) == address_of(set_up_for_, role);
  };
  if (plan.set_up &&
      (&plan != &plan_ || !std::all_of(all_roles.begin(), all_roles.end(), is_unchanged))) {
    plan.set_up(o, queue.stream);
    set_up_for_ = {};
  }
  plan.run(o, queue);
  if (path != nullptr && plan.path) *path = plan.path(queue);
}

void Execution::multiply(const Operands& operands, cudaStream_t stream, std::string* path) {
  if (workspace_bytes_ == 0 || own_workspace_) {
    return launch(plan_, operands, {stream, own_workspace_.get()}, path);
  }
  if (kernel_.info.architectures.is_host()) {
    const auto memory = std::make_unique<HostBlock[]>(workspace_bytes_ / sizeof(HostBlock) + 1);
    return launch(plan_, operands, {stream, memory.get()}, path);
  }
  const Workspace::Lease lease = workspace_.lease(workspace_bytes_, stream);
  const Plan& plan = lease.data() != nullptr ? plan_ : plan_without_workspace();
  launch(plan, operands, {stream, lease.data()}, path);
}

const Plan& Execution::plan_without_workspace() {
  if (fallback_) return *fallback_;
  std::vector<Choice> lean;
  for (Candidate& candidate : planner_.candidates(kernel_, row_major_)) {
    if (candidate.workspace_bytes == 0) lean.push_back({std::move(candidate), "cost_model"});
  }
  if (!lean.empty()) return fallback_.emplace(prepare_first(lean).second);
  throw Error(GEMM_OUT_OF_MEMORY, "no memory for " + std::to_string(workspace_bytes_) +
                                      " bytes of workspace, which " + kernel_.info.name + " needs");
}

gemm_pack_plan_info Execution::describe() const {
  gemm_pack_plan_info info{chosen_kernel_.c_str(),
                           chosen_config_.c_str(),
                           source_,
                           workspace_bytes_,
                           -1,
                           -1,
                           -1,
                           -1,
                           -1,
                           -1};
  if (plan_.main.function != nullptr) read_resources(plan_.main, planner_.device, info);
  return info;
}

}  // namespace gemm
