// XML, SVG and HTML as trees, so that users' text can only ever be text.
#pragma once

#include <memory>
#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace gemm::gate {

// A handle: its copies are the same element. All text passes through `one_line`.
class Element {
 public:
  explicit Element(const char* tag);  // The root of a new tree

  // These two return the new last child.
  Element add(const char* tag, std::string_view text = "");
  Element add_copy(const Element& other);

  Element& set(const char* attribute, std::string_view value);
  Element& set(const char* attribute, double pixels);
  Element& add_text(std::string_view text);
  Element& add_lines(std::string_view text);  // Below what is there, as `lines_of` gives them

  bool empty() const { return !node_.first_child(); }

  std::string as_file() const;
  std::string as_html() const;

 private:
  Element child(pugi::xml_node node) const;

  std::shared_ptr<pugi::xml_document> tree_;
  pugi::xml_node node_;
};

}  // namespace gemm::gate
