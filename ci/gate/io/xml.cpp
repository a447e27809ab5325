// XML, SVG and HTML as trees, so that users' text can only ever be text.
#include "io/xml.hpp"

#include <fmt/format.h>

#include <sstream>

#include "io/text.hpp"

namespace gemm::gate {

Element::Element(const char* tag)
    : tree_(std::make_shared<pugi::xml_document>()), node_(tree_->append_child(tag)) {}

Element Element::child(pugi::xml_node node) const {
  Element element = *this;
  element.node_ = node;
  return element;
}

Element Element::add(const char* tag, std::string_view text) {
  return child(node_.append_child(tag)).add_text(text);
}

Element Element::add_copy(const Element& other) { return child(node_.append_copy(other.node_)); }

Element& Element::set(const char* attribute, std::string_view value) {
  node_.append_attribute(attribute).set_value(one_line(value).c_str());
  return *this;
}

Element& Element::set(const char* attribute, double pixels) {
  return set(attribute, fmt::format("{:.1f}", pixels));
}

Element& Element::add_text(std::string_view text) {
  if (!text.empty()) node_.append_child(pugi::node_pcdata).set_value(one_line(text).c_str());
  return *this;
}

Element& Element::add_lines(std::string_view text) {
  for (const std::string& line : lines_of(text)) {
    if (!empty()) node_.append_child(pugi::node_pcdata).set_value("\n");
    add_text(line);
  }
  return *this;
}

std::string Element::as_file() const {
  std::ostringstream text;
  tree_->save(text, "  ");
  return text.str();
}

std::string Element::as_html() const {
  std::ostringstream text;
  node_.print(text, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return text.str();
}

}  // namespace gemm::gate
