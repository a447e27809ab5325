#include "tune/gpu_facts.hpp"

#include <algorithm>
#include <locale>
#include <sstream>
#include <stdexcept>

namespace gemm::tune {
namespace {

template <class Action>
void for_each_fact(Device& d, const Action& action) {
  const auto each = [&](auto&... facts) { (action(facts), ...); };
  each(d.capability, d.sm_count, d.shared_per_block, d.shared_per_sm, d.l2_bytes, d.clock_ghz,
       d.memory_gbps);
  for (int size = 1; size <= Device::max_cluster_size; ++size) action(d.resident_clusters[size]);
}

bool is_plausible(const Device& d) {
  constexpr int most_sms = 1 << 16;
  const auto fits = [&](int clusters) { return clusters >= 0 && clusters <= d.sm_count; };
  return d.sm_count > 0 && d.sm_count <= most_sms && d.clock_ghz > 0 && d.memory_gbps > 0 &&
         std::all_of(d.resident_clusters.begin(), d.resident_clusters.end(), fits);
}

}  // namespace

std::string facts_text(const Device& device) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  Device copy = device;
  for_each_fact(copy, [&](const auto& fact) { text << ' ' << fact; });
  return text.str().substr(1);
}

Device device_from(const std::string& name, const std::string& facts) {
  std::istringstream text(facts);
  text.imbue(std::locale::classic());
  Device device{-1, name};
  for_each_fact(device, [&](auto& fact) { text >> fact; });
  if (device.capability > 0) device.index = 0;
  if (text.fail() || !text.eof() || (device.present() && !is_plausible(device))) {
    throw std::invalid_argument("gpu_facts is not the 15 numbers that gemm_tune writes");
  }
  return device;
}

}  // namespace gemm::tune
