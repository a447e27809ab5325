#include "hopper/tensor_map.hpp"

#include <array>
#include <string>

#include "gemm/cuda_check.hpp"

namespace gemm::hopper {
namespace {

/// Looked up at run time, since a program that links the driver does not start without one.
decltype(&cuTensorMapEncodeTiled) encoder() {
  static void* const function = [] {
    void* found = nullptr;
    check_cuda(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000,
                                                cudaEnableDefault),
               "finding cuTensorMapEncodeTiled");
    if (found == nullptr) throw Error(GEMM_CUDA_ERROR, "the driver has no cuTensorMapEncodeTiled");
    return found;
  }();
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

CUtensorMapDataType data_type(Element element, const Box& box) {
  if (box.round_to_tf32) return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  if (box.in_words) return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  switch (element) {
    case Element::f32:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case Element::i32:
      return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case Element::f16:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case Element::bf16:
      return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    default:  // TMA can only copy these.
      return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  }
}

}  // namespace

CUtensorMap make_tensor_map(const Storage& s, const void* data, const Box& box) {
  const auto wide = [](int64_t value) { return static_cast<cuuint64_t>(value); };
  const int size = size_of(s.element), word = box.in_words ? 8 : 1;
  const std::array extents = {wide(s.cols / word), wide(s.rows),
                              wide(has_batches(s) ? s.batch : 1)};
  const std::array strides = {wide(s.ld * size), wide((has_batches(s) ? s.stride : s.ld) * size)};
  const std::array<cuuint32_t, 3> box_extents = {static_cast<cuuint32_t>(box.cols / word),
                                                 static_cast<cuuint32_t>(box.rows),
                                                 static_cast<cuuint32_t>(box.matrices)};
  const std::array<cuuint32_t, 3> steps = {1, 1, 1};
  CUtensorMap map{};
  const auto encode = [&] {
    return encoder()(&map, data_type(s.element, box), 3, const_cast<void*>(data), extents.data(),
                     strides.data(), box_extents.data(), steps.data(),
                     CU_TENSOR_MAP_INTERLEAVE_NONE, box.swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CUresult result = encode();
  if (result == CUDA_ERROR_INVALID_CONTEXT) {
    // A thread has no context until its first runtime call that needs one.
    check_cuda(cudaFree(nullptr), "starting CUDA on this thread");
    result = encode();
  }
  if (result != CUDA_SUCCESS) {
    throw Error(GEMM_CUDA_ERROR,
                "cuTensorMapEncodeTiled failed with error " + std::to_string(result));
  }
  return map;
}

}  // namespace gemm::hopper
