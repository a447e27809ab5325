#include "suites/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <stdexcept>

#include "suites/columns.hpp"
#include "suites/passed_over.hpp"
#include "suites/records.hpp"
#include "suites/row.hpp"
#include "suites/text.hpp"
#include "suites/tunable_op.hpp"

namespace gemm::suites {
namespace {

constexpr int max_lines_above_header = 1000;

enum class Kind { three_sizes, joined_sizes, tunable_op };

struct Format {
  Syntax syntax;
  Kind kind;

  bool is_started_by(const Record& record) const {
    if (kind == Kind::tunable_op) return is_tunable_op_row(record);
    // None of "M, N and K", "M x N x K" and a command's "-m 8 -n 4 -k 2" is three columns.
    const auto joins = [](const std::string& cell) {
      return ends_with(cell, ",") || is_one_of(cell, "x X × * -m --m -M --M");
    };
    const std::vector<std::string>& cells = record.cells;
    if (syntax == Syntax::spaces && std::any_of(cells.begin(), cells.end(), joins)) return false;
    return is_header(cells, kind == Kind::joined_sizes);
  }
};

/// Those that are least likely to be found by accident come first.
constexpr Format formats[] = {
    {Syntax::markdown, Kind::three_sizes}, {Syntax::markdown, Kind::joined_sizes},
    {Syntax::commas, Kind::three_sizes},   {Syntax::semicolons, Kind::three_sizes},
    {Syntax::tabs, Kind::three_sizes},     {Syntax::bars, Kind::three_sizes},
    {Syntax::commas, Kind::tunable_op},    {Syntax::semicolons, Kind::tunable_op},
    {Syntax::tabs, Kind::tunable_op},      {Syntax::bars, Kind::tunable_op},
    {Syntax::spaces, Kind::three_sizes},   {Syntax::semicolons, Kind::joined_sizes},
    {Syntax::tabs, Kind::joined_sizes},    {Syntax::commas, Kind::joined_sizes}};

/// Lists of shapes that are not read: a text that they have, and what to tell.
constexpr std::pair<std::string_view, std::string_view> unread_formats[] = {
    {"hipblaslt-bench -", "hipblaslt-bench commands; run them, and give what they print"},
    {"rocblas-bench -", "rocblas-bench commands; run them, and give what they print"},
    {"function: matmul",
     "hipBLASLt calls in YAML; run them with hipblaslt-bench --yaml, and give what it prints"},
    {"rocblas_function",
     "rocBLAS calls in YAML; run them with rocblas-bench --yaml, and give what it prints"},
    {"inter_dim",
     "AITER's fused MoE layers; write each layer's two products as rows of "
     "\"m,n,k,groups\", with token * topk as M and the experts as groups"}};

std::invalid_argument no_header(std::string_view text, const std::string& source) {
  for (const auto& [sign, advice] : unread_formats) {
    if (contains(text, sign))
      return std::invalid_argument(fmt::format("{}: this format is not read: {}", source, advice));
  }
  return std::invalid_argument(source +
                               ": no header line names the columns m, n and k; give the sizes "
                               "those headings, in a table such as CSV");
}

/// Markdown has a rule under its header, which a table with bars as separators lacks.
bool may_have(Syntax syntax, std::string_view text) {
  const auto has = [&](auto part) { return text.find(part) != std::string_view::npos; };
  if (syntax == Syntax::markdown) return has("-|") || has("- |") || has("-:|") || has("-: |");
  return syntax == Syntax::commas || has(static_cast<char>(syntax));
}

Format find_format(std::string_view text, const std::string& source) {
  for (const Format& format : formats) {
    if (!may_have(format.syntax, text)) continue;
    RecordReader reader(text, format.syntax);
    // A Markdown page may have a table anywhere, and CUTLASS prints its CSV after a long report.
    const bool anywhere = format.syntax == Syntax::markdown ||
                          (format.syntax == Syntax::commas && format.kind == Kind::three_sizes);
    while (const auto record = reader.next()) {
      if (!anywhere && record->line > max_lines_above_header) break;
      if (format.is_started_by(*record)) return format;
    }
  }
  throw no_header(text, source);
}

/// How people and programs write that a cell has no value.
bool is_blank(const std::string& cell) { return is_one_of(cell, "- – — N/A n/a NA None null"); }

/// False for a blank row, a rule, a subheading or a footnote.
bool has_sizes(const std::vector<std::string>& cells, const std::vector<Column>& columns) {
  std::vector<std::string_view> sizes;
  bool joined = false;
  for (size_t i = 0; i < std::min(cells.size(), columns.size()); ++i) {
    const Field field = columns[i].field;
    const bool is_filler = cells[i].find_first_not_of("-=+:. ") == std::string::npos;
    if (is_size(field) && !is_filler) sizes.emplace_back(cells[i]);
    joined |= field == Field::sizes || field == Field::named_sizes;
  }
  if (sizes.size() != 1) return !sizes.empty();
  if (std::none_of(sizes[0].begin(), sizes[0].end(), is_digit)) return false;
  const auto filled = [](const std::string& cell) { return !cell.empty(); };
  return joined || is_digit(sizes[0][0]) || std::count_if(cells.begin(), cells.end(), filled) > 1;
}

class TableReader {
 public:
  explicit TableReader(Format format) : format_(format) {}

  std::optional<Shape> read(Record record) {
    if (record.comment && started_) return std::nullopt;
    // One word makes a header of joined sizes, and a row may have that word as its label.
    const bool is_row = format_.kind == Kind::joined_sizes && header_ && !record.starts_table &&
                        has_sizes(record.cells, header_->columns);
    const bool is_start = !is_row && format_.is_started_by(record);
    started_ |= is_start;
    if (format_.kind == Kind::tunable_op) {
      return started_ ? read_tunable_op_row(record) : std::nullopt;
    }
    if (is_start) {
      read_header(std::move(record.cells));
    } else if (record.starts_table) {
      header_.reset();
      other_tables_.add(fmt::format("line {}", record.line));
    } else if (header_) {
      return read_row(record);
    }
    return std::nullopt;
  }

  void report(const std::string& source, const Warn& warn) const {
    if (!unread_.empty()) warn(source + ": these columns are not read: " + unread_.text());
    if (!other_tables_.empty()) {
      warn(source + ": passed over tables with other columns, at " + other_tables_.text());
    }
  }

 private:
  void read_header(std::vector<std::string> cells) {
    header_ = header_of(cells, format_.kind == Kind::joined_sizes);
    headings_ = std::move(cells);
    for (size_t i = 0; i < headings_.size(); ++i) {
      if (header_->columns[i].field == Field::none && !headings_[i].empty()) note_unread(i);
      if (is_size(header_->columns[i].field)) least_width_ = i + 1;
    }
  }

  void note_unread(size_t i) {
    unread_.add(headings_[i].empty() ? fmt::format("column {}", i + 1) : quote(headings_[i]));
  }

  /// Cells may be left off at the end, unless only their count shows where each belongs.
  void require_fit(std::vector<std::string>& cells) const {
    const size_t width = headings_.size();
    while (cells.size() > width && (cells.back().empty() || cells.back()[0] == '#')) {
      cells.pop_back();
    }
    const bool spaces = format_.syntax == Syntax::spaces;
    if (cells.size() == width || (cells.size() < width && !spaces)) return;
    throw std::invalid_argument(fmt::format(
        "the row has {} cells and the header {}; {}", cells.size(), width,
        spaces ? "separate them with commas" : "quote a cell that holds the separator"));
  }

  std::optional<Shape> read_row(Record& record) {
    if (record.open_quote) throw std::invalid_argument("a quote opens here and never closes");
    const std::vector<Column>& columns = header_->columns;
    std::vector<std::string>& cells = record.cells;
    if (!has_sizes(cells, columns)) return std::nullopt;
    require_fit(cells);
    cells.resize(std::max(cells.size(), least_width_));
    Row row(header_->dialect);
    for (size_t i = 0; i < cells.size(); ++i) {
      const Field field = columns[i].field;
      const bool has_value = !cells[i].empty() && (field == Field::label || !is_blank(cells[i]));
      if ((has_value || is_size(field)) && !row.set(columns[i], cells[i])) note_unread(i);
    }
    const Shape shape = row.shape();
    require_possible(shape);
    return header_->dialect.from_cutlass && is_repeat(shape) ? std::nullopt : std::optional(shape);
  }

  /// CUTLASS's profiler has a row for each of the hundreds of kernels that run one product.
  bool is_repeat(const Shape& shape) {
    if (!shape.types || !shape.transposes) return false;
    return !products_.insert(key_of(shape)).second;
  }

  Format format_;
  bool started_ = false;
  std::optional<Header> header_;
  std::vector<std::string> headings_;
  size_t least_width_ = 0;  // up to the last size
  ShortList unread_, other_tables_;
  std::set<std::string> products_;
};

}  // namespace

std::vector<Shape> parse_table(std::string_view text, const std::string& source, const Warn& warn) {
  const Format format = find_format(text, source);
  RecordReader records(text, format.syntax);
  TableReader table(format);
  std::vector<Shape> shapes;
  PassedOver passed_over;
  while (auto record = records.next()) {
    const int line = record->line;
    try {
      if (auto shape = table.read(std::move(*record))) {
        shape->origin = fmt::format("{}:{}", source, line);
        shapes.push_back(std::move(*shape));
      }
      if (shapes.size() > max_shapes) {
        throw std::invalid_argument(fmt::format("over {} shapes; split the file", max_shapes));
      }
    } catch (const CannotRun& cause) {
      passed_over.add(line, cause.what());
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}:{}: {}", source, line, error.what()));
    }
  }
  if (shapes.empty() && passed_over.count() > 0) {
    throw std::invalid_argument(fmt::format("{}:{}: {}; no row of the file can run", source,
                                            passed_over.first().line, passed_over.first().text));
  }
  if (shapes.empty() && format.kind == Kind::joined_sizes) throw no_header(text, source);
  if (shapes.empty()) throw std::invalid_argument(source + ": no shapes follow the header");
  if (warn && passed_over.count() > 0) warn(source + ": " + passed_over.text("row"));
  if (warn) table.report(source, warn);
  return shapes;
}

}  // namespace gemm::suites
