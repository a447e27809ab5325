// Joins the shards of one run.
#pragma once

#include <string>
#include <vector>

namespace gemm::gate {

// The result file of the whole run. Refuses a missing, doubled, foreign or incomplete shard.
std::string merge_shards(const std::vector<std::string>& paths);

}  // namespace gemm::gate
