// The one user of nlohmann/json: the escapes of strings, both ways.
#include <nlohmann/json.hpp>

#include "io/json.hpp"

namespace gemm::gate {

std::string to_json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool from_json(std::string_view quoted, std::string& text) {
  const auto value = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
  if (value.is_string()) value.get_to(text);
  return value.is_string();
}

}  // namespace gemm::gate
