// The table and the explanations that `compare` prints. The verdict comes last, where a log ends.
#include <algorithm>

#include "io/text.hpp"
#include "report/causes.hpp"
#include "report/formats.hpp"
#include "report/wording.hpp"

namespace gemm::gate {
namespace {

constexpr std::size_t most_unchanged_rows = 500;
constexpr std::size_t most_explanations = 50;
constexpr std::size_t widest_column = 80;

std::string aligned(const std::vector<Cells>& rows) {
  std::array<std::size_t, std::tuple_size_v<Cells>> widths{};
  for (std::size_t row = 1; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (rows[0][i].empty()) continue;
      const std::size_t width = std::max(rows[row][i].size(), rows[0][i].size());
      widths[i] = std::max(widths[i], std::min(width, widest_column));
    }
  }
  std::string text;
  for (const Cells& row : rows) {
    text += fmt::format("{:<{}}", row.front(), widths.front());
    for (std::size_t i = 1; i + 1 < row.size(); ++i) {
      if (widths[i] > 0) text += fmt::format("  {:>{}}", row[i], widths[i]);
    }
    text += "  " + row.back() + "\n";
  }
  return text;
}

std::string table(const Comparison& comparison) {
  const bool hide_unchanged = comparison.count(Verdict::unchanged) > most_unchanged_rows;
  std::vector<Cells> rows = {column_titles(comparison)};
  for (const Finding& finding : comparison.findings) {
    if (finding.verdict == Verdict::skipped) continue;
    if (finding.verdict != Verdict::unchanged || !hide_unchanged) rows.push_back(cells(finding));
  }
  return rows.size() > 1 ? aligned(rows) + "\n" : "";
}

std::string explanation(const Finding& finding) {
  std::string text = fmt::format("{}: {}", one_line(finding.name), to_string(finding.verdict));
  if (finding.judged()) text += ", " + change_in_words(finding);
  for (const std::string& reason : reasons(finding)) {
    // The bar keeps a message's later lines from passing for the gate's own.
    text += "\n  " + join(lines_of(reason), "\n  | ");
  }
  for (const Command& command : commands(finding)) {
    text += fmt::format("\n  {:<10} {}", command.purpose + ":", command.line);
  }
  return text + "\n\n";
}

}  // namespace

std::string terminal_report(const Comparison& comparison) {
  std::string text = one_line(subject(comparison)) + "\n\n" + table(comparison);
  const std::vector<const Finding*> explained = worth_explaining(comparison);
  for (std::size_t i = 0; i < std::min(explained.size(), most_explanations); ++i) {
    text += explanation(*explained[i]);
  }
  if (explained.size() > most_explanations) {
    text += fmt::format("--json=FILE explains {} more.\n", explained.size() - most_explanations);
  }
  for (const std::string& total : totals(comparison)) text += one_line(total) + "\n";
  if (!comparison.environment_changes.empty()) {
    text += "Changed since the baseline:" + listing(comparison.environment_changes) + "\n";
  }
  for (const std::string& warning : warnings(comparison)) {
    text += "warning: " + one_line(warning) + "\n";
  }
  for (const std::string& line : advice(comparison)) text += line + "\n";
  return text + headline(comparison) + "\n";
}

}  // namespace gemm::gate
