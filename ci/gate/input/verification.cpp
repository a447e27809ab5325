// What gemm_verify found, from the file that its --gtest_output=xml:FILE writes.
#include "input/verification.hpp"

#include <pugixml.hpp>

#include "io/error.hpp"
#include "plumbing/input_file.hpp"

namespace gemm::gate {
namespace {

constexpr std::size_t max_file_mib = 64;

// GoogleTest starts a message with the place of the assertion, which is in the checker.
std::string without_place(std::string_view message) {
  constexpr std::string_view end_of_place = "\nFailed\n";
  const std::size_t at = message.find(end_of_place);
  return std::string(at == std::string::npos ? message : message.substr(at + end_of_place.size()));
}

}  // namespace

std::vector<FailedCheck> read_failed_checks(const std::string& path) {
  constexpr std::string_view advice = "give the file of `gemm_verify --gtest_output=xml:FILE`";
  pugi::xml_document file;
  const std::string text = plumbing::read_text(path, max_file_mib);
  const pugi::xml_parse_result result =
      file.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) refuse("{}: is not whole XML ({}); {}", path, result.description(), advice);
  const pugi::xpath_node_set tests = file.select_nodes("/testsuites/testsuite/testcase[@result]");
  if (tests.empty()) refuse("{}: holds no test that ran; {}", path, advice);

  std::vector<FailedCheck> failed;
  for (const pugi::xpath_node& found : tests) {
    const pugi::xml_node test = found.node();
    if (!test.child("failure")) continue;
    FailedCheck& check = failed.emplace_back();
    check.name =
        fmt::format("{}.{}", test.attribute("classname").value(), test.attribute("name").value());
    for (const pugi::xml_node failure : test.children("failure")) {
      if (failure.previous_sibling("failure") && failure.next_sibling("failure")) continue;
      check.messages.push_back(without_place(failure.attribute("message").value()));
    }
  }
  return failed;
}

}  // namespace gemm::gate
