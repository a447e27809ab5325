// Cuts a table's text into rows of cells.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemm::suites {

/// The four kinds of CSV have their separator as their value.
enum class Syntax : char {
  markdown,
  commas = ',',
  semicolons = ';',
  tabs = '\t',
  bars = '|',
  spaces = ' '
};

struct Record {
  std::vector<std::string> cells;  // trimmed; at least one
  int line = 0;
  bool comment = false;       // it starts with "#"
  bool open_quote = false;    // a quote opens in it and never closes
  bool starts_table = false;  // in Markdown, where one file holds tables of all kinds
};

/// Passes over blank lines, and over Markdown's prose and rules.
class RecordReader {
 public:
  RecordReader(std::string_view text, Syntax syntax) : rest_(text), syntax_(syntax) {}

  std::optional<Record> next();

 private:
  void read_csv(std::string_view line, Record& record);
  void read_markdown(std::string_view line, Record& record);

  std::string_view rest_;
  Syntax syntax_;
  int line_ = 0;
  int last_row_line_ = -1;
  bool in_table_ = false, has_outer_bars_ = false;
};

}  // namespace gemm::suites
