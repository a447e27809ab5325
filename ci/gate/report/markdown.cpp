// The report for a pull request or a job summary: what needs attention first, the rest folded.
#include <algorithm>
#include <functional>

#include "io/text.hpp"
#include "report/causes.hpp"
#include "report/formats.hpp"
#include "report/wording.hpp"

namespace gemm::gate {
namespace {

// Three sections of this size fit the 65,536 characters of a GitHub comment.
constexpr std::size_t most_section_bytes = 19'000;

std::size_t most_backticks_in_a_row(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

// Users' text goes in code, the one place where GitHub makes no link, mention or emoji of it.
std::string code(std::string_view text) {
  const std::string line = one_line(text);
  const std::string fence(most_backticks_in_a_row(line) + 1, '`');
  const std::string padding = fence.size() > 1 ? " " : "";
  return fence + padding + line + padding + fence;
}

// For an item of a nested list.
std::string code_lines(std::string_view text) {
  const std::vector<std::string> lines = lines_of(text);
  if (lines.size() <= 1) return code(text);
  const std::string indent = "\n    ";
  const std::string block = join(lines, indent);
  const std::string fence(most_backticks_in_a_row(block) + 3, '`');
  return join({fence, block, fence}, indent);
}

// Of the columns that have a title.
std::string table_line(const Cells& row, const Cells& titles) {
  std::string line = "|";
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (titles[i].empty()) continue;
    line += ' ';
    for (const char c : row[i]) line += c == '|' ? std::string("\\|") : std::string(1, c);
    line += " |";
  }
  return line + "\n";
}

Cells marked_cells(const Finding& finding) {
  Cells row = cells(finding);
  row.front() = code(row.front());
  if (!finding.passes()) row.back() = "**" + row.back() + "**";
  return row;
}

std::string explanation(const Finding& finding) {
  std::string text = fmt::format("- {}: **{}**", code(finding.name), to_string(finding.verdict));
  if (finding.judged()) text += ", " + change_in_words(finding);
  for (const std::string& reason : reasons(finding)) text += "\n  - " + code_lines(reason);
  for (const Command& command : commands(finding)) {
    text += fmt::format("\n  - To {}: {}", command.purpose, code(command.line));
  }
  return text + "\n";
}

std::string section(const std::vector<const Finding*>& findings,
                    const std::function<std::string(const Finding&)>& describe) {
  std::string text;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const std::string item = describe(*findings[i]);
    if (text.size() + item.size() > most_section_bytes) {
      return text + fmt::format("\nAnd {} more.\n\n", findings.size() - i);
    }
    text += item;
  }
  return text.empty() ? text : text + "\n";
}

std::string table(const Cells& titles, const std::vector<const Finding*>& findings) {
  if (findings.empty()) return {};
  Cells alignments;
  alignments.fill("--:");
  alignments.front() = alignments.back() = ":--";
  return table_line(titles, titles) + table_line(alignments, titles) +
         section(findings,
                 [&](const Finding& finding) { return table_line(marked_cells(finding), titles); });
}

std::string bullets(std::string_view title, const std::vector<std::string>& items) {
  if (items.empty()) return {};
  std::string text = fmt::format("{}:\n\n", title);
  for (const std::string& item : items) text += "- " + code(item) + "\n";
  return text + "\n";
}

}  // namespace

std::string markdown_report(const Comparison& comparison) {
  std::vector<const Finding*> changed;
  std::vector<const Finding*> unchanged;
  for (const Finding* finding : worst_first(comparison)) {
    if (finding->verdict < Verdict::unchanged) changed.push_back(finding);
    if (finding->verdict == Verdict::unchanged) unchanged.push_back(finding);
  }
  std::string text = fmt::format("### Performance gate, {}\n\n{}\n\n", headline(comparison),
                                 code(subject(comparison)));
  const Cells titles = column_titles(comparison);
  text += table(titles, changed);
  text += section(worth_explaining(comparison), explanation);
  text += bullets("Weighted by calls", totals(comparison));
  text += bullets("Changed since the baseline", comparison.environment_changes);
  text += bullets("Warnings", warnings(comparison));
  for (const std::string& line : advice(comparison)) text += line + "\n\n";
  if (unchanged.empty()) return text;
  return text + fmt::format("<details><summary>{}</summary>\n\n{}</details>\n",
                            count_of(unchanged.size(), "unchanged case"), table(titles, unchanged));
}

}  // namespace gemm::gate
