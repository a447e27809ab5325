// Charts of how fast the cases of one run are. A run without what a chart needs gives none.
#pragma once

#include <vector>

#include "input/run.hpp"
#include "page/chart.hpp"

namespace gemm::gate {

enum class Ladders { all, one_per_type };

std::vector<Figure> ladder_figures(const Run& run, Ladders which);
std::vector<Figure> size_figures(const Run& run);
std::vector<Figure> shape_figures(const Run& run);
std::vector<Figure> roofline_figures(const Run& run);

}  // namespace gemm::gate
