// What is known of cards that are not at hand: their peaks, and who shares them.
#include <gtest/gtest.h>

#include <array>

#include "measure/monitor.hpp"
#include "measure/roofline.hpp"

namespace gemm::measure {
namespace {

Device card(const std::string& name, int capability, int sms, double ghz) {
  Device device{0, name, capability, sms};
  device.clock_ghz = ghz;
  return device;
}

struct Datasheet {
  Device device;
  std::array<double, 5> tflops;  // dense, for each of `listed`
  double seen_ghz = 0;  // the highest clock that nvidia-smi shows, if above the datasheet's
};

constexpr std::array listed = {Types::f32, Types::tf32, Types::bf16, Types::f16_acc16, Types::e4m3};

TEST(Roofline, IsNeverBelowTheDatasheetAtTheCardsHighestClockAndCloseToIt) {
  const Datasheet sheets[] = {
      {card("NVIDIA A10", 86, 72, 1.695), {31.2, 62.5, 125, 125, 0}},
      {card("NVIDIA L4", 89, 58, 2.04), {30.3, 60, 121, 121, 242}},
      {card("NVIDIA L40S", 89, 142, 2.52), {91.6, 183, 362, 362, 733}},
      {card("NVIDIA GeForce RTX 3090", 86, 82, 1.695), {35.6, 35.6, 71, 142, 0}, 2.1},
      {card("NVIDIA GeForce RTX 3090 Ti", 86, 84, 1.86), {40, 40, 80, 160, 0}, 2.1},
      {card("NVIDIA GeForce RTX 4090", 89, 128, 2.52), {82.6, 82.6, 165.2, 330.3, 660.6}, 3.105},
      {card("NVIDIA GeForce RTX 5090", 120, 170, 2.407), {104.8, 104.8, 209.5, 419, 838}, 3.09},
      {card("NVIDIA B200", 100, 148, 1.965), {74.5, 1125, 2250, 2250, 4500}}};
  for (const Datasheet& sheet : sheets) {
    const double boost = std::max(1.0, sheet.seen_ghz / sheet.device.clock_ghz);
    for (size_t i = 0; i < listed.size(); ++i) {
      SCOPED_TRACE(sheet.device.name + ' ' + std::string(to_string(listed[i])));
      const double peak = peak_tflops(sheet.device, listed[i]).value_or(0);
      EXPECT_GE(peak, 0.998 * boost * sheet.tflops[i]);  // datasheets round
      EXPECT_LE(peak, 1.06 * boost * sheet.tflops[i]);
    }
    EXPECT_GE(peak_tflops(sheet.device, Types::f32_split), peak_tflops(sheet.device, Types::f32));
  }
}

TEST(Roofline, ANameThatHoldsAnotherIsAnotherCard) {
  for (const Device& device :
       {card("NVIDIA A10G", 86, 80, 1.71), card("NVIDIA RTX A1000", 86, 18, 1.46),
        card("NVIDIA L40", 89, 142, 2.49), card("NVIDIA H20", 90, 78, 1.98)}) {
    EXPECT_FALSE(peak_tflops(device, Types::bf16)) << device.name;
  }
  EXPECT_TRUE(peak_tflops(card("NVIDIA GH200 480GB", 90, 132, 1.98), Types::bf16));
  EXPECT_TRUE(peak_tflops(card("NVIDIA A10-24Q", 86, 72, 1.695), Types::bf16));
  const auto desktop = peak_tflops(card("NVIDIA GeForce RTX 4090", 89, 128, 2.52), Types::f16);
  const auto laptop =
      peak_tflops(card("NVIDIA GeForce RTX 4090 Laptop GPU", 89, 76, 2.04), Types::f16);
  EXPECT_DOUBLE_EQ(laptop.value() / desktop.value(), 76.0 / 128);
}

TEST(Monitor, CountsOthersOnTheCardOrOnOurMigInstance) {
  EXPECT_EQ(count_others({{7}}, 7, false), 0);
  EXPECT_EQ(count_others({{3}, {7}, {9}}, 7, false), 2);
  EXPECT_EQ(count_others({{3, 0, 1}, {7, 0, 2}, {9, 0, 2}}, 7, false), 1);
  EXPECT_EQ(count_others({{3, 0, 1}, {7, 0, 2}}, 7, false), 0);
}

TEST(Monitor, AListThatMayBePartialNeverMeansAFreeCard) {
  EXPECT_FALSE(count_others({}, 7, false));
  EXPECT_FALSE(count_others({{3}}, 7, false));  // as under MPS, whose server is listed in our place
  EXPECT_FALSE(count_others({}, 7, true));
  EXPECT_FALSE(count_others({{7}}, 7, true));
  EXPECT_FALSE(count_others({{3000, 0, 1}, {3001, 0, 2}}, 7, true));
  EXPECT_EQ(count_others({{7}, {8}}, 7, true), 1);
  EXPECT_EQ(count_others({{3000}, {3001}}, 7, true), 1);
}

}  // namespace
}  // namespace gemm::measure
