#include "suites/records.hpp"

#include <csv.h>

#include <algorithm>

#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

using Cells = std::vector<std::string>;
constexpr auto npos = std::string_view::npos;

/// Empty if the quotes break RFC 4180's rules. A `quote` of 0 makes them plain text.
Cells split_csv(std::string_view text, char separator, char quote) {
  const auto add = [](void* cell, size_t size, void* cells) {
    static_cast<Cells*>(cells)->emplace_back(trim({static_cast<const char*>(cell), size}));
  };
  Cells cells;
  csv_parser parser;
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, separator);
  csv_set_quote(&parser, quote);
  const bool valid =
      csv_parse(&parser, text.data(), text.size(), add, nullptr, &cells) == text.size() &&
      csv_fini(&parser, add, nullptr, &cells) == 0;
  csv_free(&parser);
  if (!valid) cells.clear();
  return cells;
}

bool has_odd_quotes(std::string_view text) {
  return std::count(text.begin(), text.end(), '"') % 2 == 1;
}

/// A spreadsheet's error, such as "#REF!" in any language, is a cell and must not hide its row.
bool is_comment(std::string_view line, char separator) {
  line.remove_prefix(line.find_first_not_of(' '));
  if (line[0] != '#') return false;
  const size_t end = line.find(separator);
  const std::string cell(trim(line.substr(0, end)));
  const bool shouts = cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") == npos &&
                      (cell.back() == '!' || cell.back() == '?');
  const bool is_error = shouts || is_one_of(cell, "#N/A #NV #N/D #N/B");
  return !is_error || line.find_first_of("0123456789", end) == npos;
}

/// A comment may follow a number. After other text, "#" may belong to a label.
std::string_view without_comment(std::string_view line, char separator) {
  bool quoted = false, number = true;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '#' && number && !quoted && i > 0 && line[i - 1] == ' ') {
      const size_t last = line.find_last_not_of(' ', i - 1);
      if (last != npos && line[last] != separator) return line.substr(0, i);
    }
    quoted ^= c == '"';
    number = c == separator || (number && (is_digit(c) || c == '.' || c == ' '));
  }
  return line;
}

/// A unit in brackets belongs to the word before it, as in "time (usec)".
Cells split_words(std::string_view line) {
  Cells cells;
  for (const std::string_view word : plumbing::split(line, ' ')) {
    if (word.empty() || word == "#") continue;
    if (word[0] == '(' && !cells.empty()) {
      cells.back().append(" ").append(word);
    } else {
      cells.emplace_back(trim(word));
    }
  }
  return cells;
}

/// Such as "|---|:-:|", or the "----+----" of a database's table.
bool is_rule(std::string_view line) {
  return line.find('-') != npos && line.find_first_not_of("-|:+= \t") == npos;
}

std::string_view without_emphasis(std::string_view cell) {
  constexpr std::string_view marks = "*_`$";
  cell.remove_prefix(std::min(cell.find_first_not_of(marks), cell.size()));
  return trim(cell.substr(0, cell.find_last_not_of(marks) + 1));
}

Cells split_markdown(std::string_view line) {
  Cells cells;
  bool escaped = false;
  for (const std::string_view part : plumbing::split(line.substr(line[0] == '|' ? 1 : 0), '|')) {
    if (escaped) {
      cells.back().back() = '|';
      cells.back() += part;
    } else {
      cells.emplace_back(part);
    }
    escaped = !part.empty() && part.back() == '\\';
  }
  for (std::string& cell : cells) cell = std::string(without_emphasis(trim(cell)));
  return cells;
}

}  // namespace

std::optional<Record> RecordReader::next() {
  while (!rest_.empty()) {
    const std::string_view line = take_line(rest_), text = trim(line);
    Record record;
    record.line = ++line_;
    if (text.empty()) continue;
    record.comment = is_comment(line, static_cast<char>(syntax_));
    if (syntax_ == Syntax::markdown) {
      if (!record.comment) read_markdown(text, record);
    } else if (syntax_ == Syntax::spaces) {
      record.cells = split_words(without_comment(text, ' '));
    } else {
      read_csv(line, record);
    }
    if (!record.cells.empty()) return record;
  }
  return std::nullopt;
}

void RecordReader::read_csv(std::string_view line, Record& record) {
  const char separator = static_cast<char>(syntax_);
  line = without_comment(line, separator);
  if (!record.comment) record.cells = split_csv(line, separator, '"');
  if (!record.cells.empty()) return;

  // If one more quote would mend the line, a quoted cell goes on in the next lines.
  if (!record.comment && !split_csv(std::string(line) + '"', separator, '"').empty()) {
    std::string_view rest = rest_;
    std::string text(line);
    int lines = 0;
    for (bool open = true; open && !rest.empty(); ++lines) {
      const std::string_view more = take_line(rest);
      text.append("\n").append(more);
      open = !has_odd_quotes(more);
    }
    record.cells = split_csv(text, separator, '"');
    if (!record.cells.empty()) {
      rest_ = rest;
      line_ += lines;
      return;
    }
    record.open_quote = true;
  }
  // Quotes that were typed as part of the text, as in: 12" wafers.
  record.cells = split_csv(line, separator, 0);
}

void RecordReader::read_markdown(std::string_view line, Record& record) {
  const bool follows_row = last_row_line_ == line_ - 1;
  if (is_rule(line)) {
    if (follows_row) last_row_line_ = line_;
    return;
  }
  std::string_view rest = rest_;
  const bool is_heading = !follows_row && is_rule(take_line(rest));
  const bool goes_on = in_table_ && (follows_row || line[0] == '|' || !has_outer_bars_);
  if (line.find('|') == npos || !(is_heading || goes_on || line[0] == '|')) {
    in_table_ = false;
    return;
  }
  record.starts_table = is_heading || !goes_on;
  if (record.starts_table) has_outer_bars_ = line[0] == '|';
  in_table_ = true;
  last_row_line_ = line_;
  record.cells = split_markdown(line);
}

}  // namespace gemm::suites
