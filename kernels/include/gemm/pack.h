/* The binary interface of a pack: a shared library of kernels, such as libgemm.so.
 *
 * A pack exports one function, gemm_pack_entry, and keeps all else hidden, so that two builds of it
 * load into one process without sharing anything. Kernel authors use kernel.hpp and programs use
 * loader.hpp; both sit on this. A new feature is a new attribute or role, and changes nothing here:
 * a pack declines a problem that sets an attribute which it does not know. */
#ifndef GEMM_PACK_H
#define GEMM_PACK_H

#include "gemm/gemm.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GEMM_PACK_ABI_VERSION 2

/* One that is left out has its default. A name that comes several times gives a list. */
typedef struct gemm_pack_attribute {
  const char* name;
  int64_t value;
} gemm_pack_attribute;

/* See gemm::Operand. */
typedef struct gemm_pack_operand {
  int32_t role, element;
  int64_t shape[3], strides[3];
  int32_t by_columns, alignment;
} gemm_pack_operand;

typedef struct gemm_pack_problem {
  int64_t m, n, k, batch;
  const gemm_pack_operand* operands;
  size_t operand_count;
  const gemm_pack_attribute* attributes;
  size_t attribute_count;
} gemm_pack_problem;

/* The attributes are those of gemm::KernelInfo and its declarations. */
typedef struct gemm_pack_kernel {
  const char* name;
  const gemm_pack_attribute* attributes;
  size_t attribute_count;
} gemm_pack_kernel;

typedef struct gemm_pack_launch {
  const void* const* addresses; /* by role */
  size_t address_count;
  const int32_t* host_offsets;
  float alpha, beta;
  struct CUstream_st* stream;
} gemm_pack_launch;

/* The strings live as long as the plan. Resources are -1 where unknown. */
typedef struct gemm_pack_plan_info {
  const char* kernel; /* for "auto", the kernel that it chose */
  const char* config;
  const char* source; /* "requested", "gpu_table", "architecture_table" or "cost_model" */
  uint64_t workspace_bytes;
  int32_t registers, local_bytes, shared_bytes, threads, blocks_per_sm;
  double occupancy;
} gemm_pack_plan_info;

typedef struct gemm_pack_plan gemm_pack_plan;

typedef void (*gemm_pack_visitor)(void* user, const char* config, double cost_us);

typedef struct gemm_pack {
  uint32_t abi_version; /* first in every version */
  const char* version;
  const char* (*last_error)(void);
  gemm_status (*kernels)(const gemm_pack_kernel** kernels, size_t* count);
  gemm_status (*create)(gemm_context** context);
  void (*destroy)(gemm_context* context);
  gemm_status (*set_workspace_limit)(gemm_context* context, size_t bytes);
  gemm_status (*load_tuning)(gemm_context* context, const char* path);
  /* Forgets every tuning table, the built-in ones too. */
  gemm_status (*clear_tuning)(gemm_context* context);
  gemm_status (*configs)(gemm_context* context, const char* kernel,
                         const gemm_pack_problem* problem, gemm_pack_visitor visit, void* user);
  /* An empty `config` lets the pack choose. A plan must not outlive its context. */
  gemm_status (*plan)(gemm_context* context, const char* kernel, const gemm_pack_problem* problem,
                      const char* config, gemm_pack_plan** plan);
  void (*destroy_plan)(gemm_pack_plan* plan);
  gemm_status (*describe)(gemm_pack_plan* plan, gemm_pack_plan_info* info);
  /* Unless `path` is null, it also names the way of computing that the operands' values chose, and
   * may wait for the stream to find it. The string is empty if there is only one, and lasts until
   * the next call. */
  gemm_status (*run)(gemm_pack_plan* plan, const gemm_pack_launch* launch, const char** path);
  /* Runs the plan's set-up for these addresses and B's present values. Without this call, `run`
   * does that each time. The plan then has its own workspace, so its launches must not overlap.
   * For a packed problem it enqueues the packing of the weights, which `run` never does. */
  gemm_status (*set_up)(gemm_pack_plan* plan, const gemm_pack_launch* launch);
  /* For a kernel that declares `returns`: moves the product of the last `run` with these arguments
   * into C. */
  gemm_status (*collect)(gemm_pack_plan* plan, const gemm_pack_launch* launch);
} gemm_pack;

GEMM_EXPORT const gemm_pack* gemm_pack_entry(void);

#ifdef __cplusplus
}
#endif

#endif
