// The tokens of JSON as Google Benchmark writes it: with NaN, Infinity and raw control characters,
// which JSON libraries refuse. It holds only a block or two of the file.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "io/json.hpp"
#include "io/text_file.hpp"

namespace gemm::gate {

class JsonScanner {
 public:
  explicit JsonScanner(std::string path);

  const std::string& path() const { return file_.path(); }

  // The first character of the next token; NUL at the end of the file.
  char peek();
  bool at_end() { return peek() == '\0' && !reaches(at_); }

  // Passes the next token if it is this mark.
  bool accept(char mark);
  void expect(char mark);

  void read_string(std::string& value);
  void read_scalar(Field& field);  // Leaves its key

  // Names the next token's line, and quotes the text around it. `advice` ends the message.
  [[noreturn]] void refuse_token(std::string_view advice = "");

 private:
  bool reaches(std::size_t offset) { return offset < text_.size() || load_up_to(offset); }
  bool load_up_to(std::size_t offset);
  template <class Predicate>
  std::size_t end_of_run(std::size_t offset, Predicate belongs);
  void forget_passed_text();
  void read_word(Field& field);
  [[noreturn]] void refuse_cut_off() const;

  TextFile file_;
  std::string text_;
  std::size_t at_ = 0;
  std::size_t forgotten_lines_ = 0;
};

}  // namespace gemm::gate
