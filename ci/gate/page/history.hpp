// Several runs, oldest first, and the charts of what changed.
#pragma once

#include <string>
#include <vector>

#include "input/run.hpp"
#include "judge/comparison.hpp"
#include "page/chart.hpp"

namespace gemm::gate {

class History {
 public:
  // Refuses runs that were not measured alike.
  explicit History(std::vector<Run> runs);

  const std::vector<Run>& runs() const { return runs_; }

  // Each case as it was last seen, so that runs of different suites add up.
  const Run& latest() const { return latest_; }

  // The last run but one, if the last has a measured case in common with it.
  const Run* previous() const;

  // A case's change since it was first measured, in percent, for each run that measured it.
  std::vector<Point> drift(const std::string& name) const;

 private:
  std::vector<Run> runs_;
  std::vector<CaseIndex> indexes_;
  Run latest_;
};

std::vector<Figure> trend_figures(const History& history);
std::vector<Figure> change_figures(const Comparison& comparison);

}  // namespace gemm::gate
