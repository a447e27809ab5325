// What passes between C++ and Python. gemm_suite/_bridge.py and _host.py mirror these structures.
#pragma once

#include <cstdint>

#include "gemm/gemm.h"

namespace gemm::python {

/// A gemm::Operand at its address, without the dimensions that the problem does not use.
struct Array {
  const char *role, *element;
  const void* data;
  int64_t dimensions, shape[3], strides[3];
};

struct Call {
  const char* kernel;  // "<types>/<name>"
  const char *problem, *config;
  int32_t is_set_up;
  int32_t gpu;  // -1 for the host
  const Array* arrays;
  int64_t array_count;
  const char *epilogue, *scales, *weights;
  int64_t weight_group;
  int32_t fast_accum;
  float alpha, beta;
  CUstream_st* stream;
  /// Set if the function returned the product, in the output's layout. It lasts until the next
  /// launch on this output, or the next `prepare`.
  const void* result;
  int64_t result_ld;
};

/// A step of a trial of the user's own operation. `action` names a method in _operation.py.
struct Request {
  const char* action;
  const char* kernel;
  int64_t m, n, k;
  uint64_t seed;
  int32_t gpu;
  int64_t set, turn;  // -1 for no turn
  CUstream_st* stream;
  double answer;
};

/// `lacking` is for a module or a file that is not there; `wrong` for an operation's result.
enum class Status : int32_t { done, fault, declined, lacking, wrong, bad_operation, no_memory };

/// One Python file.
struct Table {
  using Entry = void (*)(Call*);

  const char* kernels;  // JSON
  Entry prepare, launch;
  void (*operate)(Request*);
  Status status;      // of the last entry
  const char* error;  // unless that is done
  // A launch sets these.
  const char *versions, *code_hash;
  const char* configs;  // after a problem's first in the default: all of them, between spaces
  double host_us;       // in the kernel's own function
};

/// The Python that runs a program.
struct Host {
  const char* program;                 // the executable's path
  Table* files;                        // one for each Python file of --load, in order
  Table* against;                      // if that is a Python file, which this process can only list
  const char* const* against_command;  // starts its own process, given a socket as one more word
  int socket;                          // not 0 in that process
};

}  // namespace gemm::python

/// Exported by libgemm_python.so, and called once for each copy of it.
extern "C" GEMM_EXPORT gemm_status gemm_python_open(gemm::python::Table* table);
