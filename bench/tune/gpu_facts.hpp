// A GPU's facts as one cell of text, from which its planning can be repeated elsewhere.
#pragma once

#include <string>

#include "gemm/device.hpp"

namespace gemm::tune {

/// Device's numbers from `capability` on, with spaces between them.
std::string facts_text(const Device& device);

/// Throws std::invalid_argument unless `facts` is of that form, and could be a GPU's or none's.
Device device_from(const std::string& name, const std::string& facts);

}  // namespace gemm::tune
