// The decision table, in every situation.
#include "judge/decision.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

namespace gemm::gate {
namespace {

constexpr Direction directions[] = {Direction::faster, Direction::unchanged, Direction::unclear,
                                    Direction::slower};

std::vector<Situation> all_situations() {
  std::vector<Situation> all;
  for (const Against against :
       {Against::other_build, Against::same_machine, Against::other_card, Against::other_host})
    for (const Launches launches : {Launches::same, Launches::changed, Launches::not_known})
      for (const Direction change : directions)
        for (const Direction past_cards : directions)
          for (int bits = 0; bits < 16 && past_cards <= std::max(change, Direction::unchanged);
               ++bits)
            all.push_back({against, launches, change, past_cards, (bits & 1) != 0, (bits & 2) != 0,
                           (bits & 4) != 0, (bits & 8) != 0});
  return all;
}

TEST(DecisionTable, JudgesAProvedSlowdownByWhatRanAndWhere) {
  const auto verdicts = [](Against against, Launches launches) {
    return std::pair(decide({against, launches, Direction::slower, Direction::unchanged}).verdict,
                     decide({against, launches, Direction::slower, Direction::slower}).verdict);
  };
  for (const Launches launches : {Launches::same, Launches::changed, Launches::not_known}) {
    for (const Against against : {Against::other_build, Against::same_machine})
      EXPECT_EQ(verdicts(against, launches), std::pair(Verdict::slower, Verdict::slower));
    EXPECT_EQ(verdicts(Against::other_card, launches),
              launches == Launches::same ? std::pair(Verdict::environment, Verdict::noisy)
                                         : std::pair(Verdict::noisy, Verdict::slower));
  }
}

TEST(DecisionTable, NeverFailsWithoutProofOrPassesChangedCodeWhenUncertain) {
  for (const Situation& s : all_situations()) {
    const Decision decision = decide(s);
    const bool is_known = s.against == Against::other_card && s.launches == Launches::same;
    if (s.change != Direction::slower || s.is_cublas || s.disturbed || is_known) {
      EXPECT_NE(decision.verdict, Verdict::slower) << decision.reason_code;
    }
    if (s.change >= Direction::unclear && !s.is_cublas && !is_known) {
      EXPECT_LE(decision.verdict, Verdict::noisy) << decision.reason_code;
    }
  }
}

TEST(DecisionTable, EveryRowIsReachedAndInTheManual) {
  std::ostringstream manual;
  manual << std::ifstream(BASELINES_FOLDER "/../docs/gate.md").rdbuf();
  std::set<std::string> codes = {std::string(not_paired)};
  for (const Situation& s : all_situations()) codes.emplace(decide(s).reason_code);
  Situation on_the_host;
  on_the_host.slower_launcher = true;
  codes.emplace(decide(on_the_host).reason_code);
  EXPECT_EQ(codes.size(), 15U);
  for (const std::string& code : codes)
    EXPECT_NE(manual.str().find("`" + code + "`"), std::string::npos) << code;
}

}  // namespace
}  // namespace gemm::gate
