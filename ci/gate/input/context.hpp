// Where and how a run was measured, and which differences between two runs matter.
#pragma once

#include <string>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

// "nvidia-h100-80gb-hbm3"; "none" without a GPU.
std::string gpu_slug(const Run& run);

// Whether gemm_bench timed it on a GPU, where the noise of the method is known.
bool timed_on_gpu(const Run& run);

// Differences that make two times different quantities, each as "key: before -> after".
std::vector<std::string> conflicts(const Run& before, const Run& after);

// Differences that leave them comparable, but may explain a change.
std::vector<std::string> environment_changes(const Run& before, const Run& after);

// Whether both runs state `key`, with different values.
bool differ_in(const Run& a, const Run& b, std::string_view key);

// Whether all their times are known to come from one and the same card.
bool on_one_card(const Run& a, const Run& b);

// Records that `run` also holds times from the cards of `source`.
void add_cards(Run& run, const Run& source);

// Refuses two runs with conflicts; `advice` ends the message.
void require_comparable(const Run& a, const Run& b, std::string_view advice);

// The context of runs that are joined into one: they must have been measured alike. It has no
// probes, which stay with each run's cases.
Record joint_context(const std::vector<Run>& runs);

// The keys that are fit to commit or publish.
Record public_context(const Record& context);

}  // namespace gemm::gate
