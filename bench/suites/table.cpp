#include "suites/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "suites/text.hpp"

namespace gemm::suites {
namespace {

struct Record {
  std::vector<std::string> cells;
  int line = 0;
  bool comment = false;
  bool open_quote = false;
};

/// Splits text into records as RFC 4180 does, with any separator and any line ending.
class RecordReader {
 public:
  RecordReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  std::optional<Record> next() {
    if (rest_.empty()) return std::nullopt;
    Record record;
    record.line = line_;
    skip_spaces();
    record.comment = at('#');
    do {
      record.cells.push_back(read_cell(record));
    } while (take(separator_));
    take('\r');
    take('\n');
    ++line_;
    return record;
  }

 private:
  bool at(char c) const { return !rest_.empty() && rest_.front() == c; }

  bool take(char c) {
    if (!at(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_spaces() {
    while (take(' ')) {
    }
  }

  std::string_view take_until(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string read_quoted(Record& record) {
    std::string cell;
    while (true) {
      cell += take_until("\"");
      record.open_quote = !take('"');
      if (!take('"')) break;
      cell += '"';
    }
    line_ += static_cast<int>(std::count(cell.begin(), cell.end(), '\n'));
    return cell;
  }

  std::string read_cell(Record& record) {
    skip_spaces();
    const bool quoted = !record.comment && take('"');
    std::string cell = quoted ? read_quoted(record) : "";
    cell += take_until(std::string{separator_, '\r', '\n'});
    // A comment may follow a number. After other text, "#" may belong to a label.
    const size_t end = cell.find_first_not_of("0123456789. ");
    if (!quoted && end != std::string::npos && end > 0 && cell.compare(end - 1, 2, " #") == 0) {
      cell.erase(end);
      take_until("\r\n");
    }
    return std::string(trim(cell));
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

/// The field of each column; empty for a column that is not ours.
using Columns = std::vector<std::string_view>;

bool is_size(std::string_view field) { return field == "M" || field == "N" || field == "K"; }

std::optional<Columns> as_header(const Record& record) {
  Columns columns(record.cells.size());
  std::transform(record.cells.begin(), record.cells.end(), columns.begin(), field_named);
  for (const std::string_view size : {"M", "N", "K"}) {
    if (std::find(columns.begin(), columns.end(), size) == columns.end()) return std::nullopt;
  }
  return columns;
}

void require_distinct(const Columns& columns) {
  for (const std::string_view field : columns) {
    if (field.empty() || std::count(columns.begin(), columns.end(), field) == 1) continue;
    throw std::invalid_argument(fmt::format("two columns give {}; rename or remove one", field));
  }
}

char find_separator(std::string_view text, const std::string& source) {
  constexpr int max_lines_above_header = 1000;
  for (const char separator : {',', ';', '\t', '|'}) {
    RecordReader reader(text, separator);
    for (auto record = reader.next(); record && record->line <= max_lines_above_header;
         record = reader.next()) {
      if (as_header(*record)) return separator;
    }
  }
  throw std::invalid_argument(source +
                              ": no header line names the columns m, n and k; "
                              "start the table with a line such as \"m,n,k\"");
}

/// Empty for a row without sizes, such as a blank one or a subheading.
std::optional<Shape> read_row(Record record, const Columns& columns) {
  if (record.open_quote) throw std::invalid_argument("a quote opens here and never closes");
  std::vector<std::string>& cells = record.cells;
  while (cells.size() > columns.size() && (cells.back().empty() || cells.back()[0] == '#')) {
    cells.pop_back();
  }
  if (cells.size() > columns.size()) {
    throw std::invalid_argument(
        fmt::format("the row has {} cells and the header {}; quote a cell that holds the separator",
                    cells.size(), columns.size()));
  }
  cells.resize(columns.size());
  bool has_size = false;
  for (size_t i = 0; i < cells.size(); ++i) has_size |= is_size(columns[i]) && !cells[i].empty();
  if (!has_size) return std::nullopt;
  Shape shape;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (is_size(columns[i]) || !cells[i].empty()) set_field(shape, columns[i], cells[i]);
  }
  return shape;
}

}  // namespace

std::vector<Shape> parse_table(std::string_view text, const std::string& source) {
  RecordReader reader(text, find_separator(text, source));
  std::optional<Columns> columns;
  std::vector<Shape> shapes;
  while (const auto record = reader.next()) {
    const std::string origin = fmt::format("{}:{}", source, record->line);
    try {
      if (record->comment && columns) continue;
      if (const auto header = as_header(*record)) {
        require_distinct(*header);
        columns = header;
      } else if (auto shape = columns ? read_row(*record, *columns) : std::nullopt) {
        shape->origin = origin;
        shapes.push_back(std::move(*shape));
      }
      if (shapes.size() > max_shapes) {
        throw std::invalid_argument(fmt::format("over {} shapes; split the file", max_shapes));
      }
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(origin + ": " + error.what());
    }
  }
  if (shapes.empty()) throw std::invalid_argument(source + ": no shapes follow the header");
  return shapes;
}

}  // namespace gemm::suites
