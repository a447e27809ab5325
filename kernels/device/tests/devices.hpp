// GPUs as values, for testing planning without one. Shared memory is as in the CUDA Programming
// Guide's table of compute capabilities, and the rest as in each card's whitepaper or datasheet.
#pragma once

#include <string>
#include <vector>

#include "gemm/device.hpp"

namespace gemm::testing {

inline Device hopper_device() {
  return {0,         "Hopper", 90,   132,  227 << 10,
          228 << 10, 50 << 20, 1.98, 3350, {0, 132, 66, 39, 30, 22, 17, 15, 15}};
}

inline Device ada_device() {
  return {0, "Ada", 89, 128, 99 << 10, 100 << 10, 72 << 20, 2.5, 1008, {}};
}

/// No document gives the number of clusters, so it is estimated, for GPCs of 16 SMs.
inline Device card(const std::string& name, int capability, int sms, size_t shared_kib_per_sm,
                   size_t l2_mib, double ghz, double gbps) {
  Device device{0,
                name,
                capability,
                sms,
                (shared_kib_per_sm - 1) << 10,
                shared_kib_per_sm << 10,
                l2_mib << 20,
                ghz,
                gbps};
  for (int size = 1; capability >= 90 && size <= Device::max_cluster_size; ++size) {
    device.resident_clusters[size] = sms / 16 * (16 / size) + sms % 16 / size;
  }
  return device;
}

inline Device h100_pcie() { return card("NVIDIA H100 PCIe", 90, 114, 228, 50, 1.755, 2039); }
inline Device b200() { return card("NVIDIA B200", 100, 148, 228, 126, 1.965, 7672); }

inline std::vector<Device> common_cards() {
  return {card("NVIDIA A100-SXM4-80GB", 80, 108, 164, 40, 1.41, 2039),
          card("NVIDIA A10", 86, 72, 100, 6, 1.695, 600),
          card("NVIDIA GeForce RTX 3090", 86, 82, 100, 6, 1.695, 936),
          card("NVIDIA L4", 89, 58, 100, 48, 2.04, 300),
          card("NVIDIA L40S", 89, 142, 100, 96, 2.52, 864),
          card("NVIDIA GeForce RTX 4090", 89, 128, 100, 72, 2.52, 1008),
          h100_pcie(),
          card("NVIDIA H100 80GB HBM3 MIG 1g.10gb", 90, 16, 228, 6, 1.98, 419),
          b200(),
          card("NVIDIA GeForce RTX 5090", 120, 170, 100, 96, 2.407, 1792)};
}

}  // namespace gemm::testing
