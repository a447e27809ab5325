// Puts the report's sections together. One with nothing to show is left out.
#include "page/page.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "io/text.hpp"
#include "page/assets.hpp"
#include "page/speed_figures.hpp"
#include "report/wording.hpp"

namespace gemm::gate {
namespace {

// What a browser shows without stalling.
constexpr std::size_t most_figures = 24;
constexpr std::size_t most_rows = 5000;
constexpr std::size_t most_explanations = 100;

struct Section {
  std::string id;
  std::string title;
  std::string note;
  std::string html;
};

std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     style.empty() ? "" : fmt::format(" class=\"{}\"", style), escape_xml(text));
}

std::string elements(std::string_view tag, const std::vector<std::string>& texts) {
  std::string html;
  for (const std::string& text : texts) html += element(tag, text);
  return html;
}

std::string left_out(std::size_t count, std::size_t most) {
  return count > most ? element("p", fmt::format("{} more are not shown.", count - most), "note")
                      : "";
}

std::string table(const std::vector<std::string>& titles, const std::string& rows) {
  return "<div class=\"scroll\"><table><thead><tr>" + elements("th", titles) +
         "</tr></thead><tbody>\n" + rows + "</tbody></table></div>";
}

std::string gallery(const std::vector<Figure>& figures) {
  if (figures.empty()) return {};
  std::string html = "<div class=\"figures\">\n";
  for (std::size_t i = 0; i < std::min(figures.size(), most_figures); ++i) {
    html += inline_svg(figures[i]) + "\n";
  }
  return html + "</div>" + left_out(figures.size(), most_figures);
}

// A page gets passed around, so it names files without their folders.
std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string conditions(const Run& run) {
  constexpr std::array<std::array<std::string_view, 3>, 4> facts = {
      {{"gpu_name", "", ""},
       {"cublas_version", "cuBLAS ", ""},
       {"cache", "", " cache"},
       {"load", "", ""}}};
  std::vector<std::string> parts;
  for (const auto& [key, before, after] : facts) {
    const std::string value = run.context.text(key);
    if (value.empty() || value == "none") continue;
    parts.push_back(fmt::format("{}{}{}", before, value, after));
  }
  return join(parts, ", ");
}

std::string explanations(const Comparison& comparison) {
  const std::vector<const Finding*> findings = worth_explaining(comparison);
  std::string html;
  for (std::size_t i = 0; i < std::min(findings.size(), most_explanations); ++i) {
    const Finding& finding = *findings[i];
    const std::string_view verdict = to_string(finding.verdict);
    html += fmt::format("<dt>{}: {} {}</dt>", escape_xml(finding.name),
                        element("span", verdict, verdict), change_in_words(finding));
    html += elements("dd", finding.reasons);
    for (const Command& command : commands(finding)) {
      html += fmt::format("<dd>To {}: {}</dd>\n", command.purpose, element("code", command.line));
    }
  }
  return "<dl>" + html + "</dl>" + left_out(findings.size(), most_explanations);
}

Section changes(const std::optional<Comparison>& comparison) {
  if (!comparison) return {};
  std::string html = gallery(change_figures(*comparison)) + explanations(*comparison);
  if (!comparison->environment_changes.empty()) {
    html += element("p", "Also changed: " + join(comparison->environment_changes, "; "), "note");
  }
  for (const std::string& warning : comparison->warnings) {
    html += element("p", "Warning: " + warning, "note");
  }
  return {"changes", "Changes",
          fmt::format("Against {}: {}.", file_name(comparison->baseline), tally(*comparison)),
          html};
}

std::string figure_or_dash(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, digits) : "-";
}

std::string case_row(const Case& item, const Finding* finding, const History& history) {
  const Interval range = interval(finding ? finding->time : std::nullopt);
  std::string_view verdict = finding ? to_string(finding->verdict) : "";
  if (item.wrong()) verdict = to_string(Verdict::wrong);
  if (!finding && item.outcome == Outcome::skipped) verdict = to_string(Verdict::skipped);
  std::vector<double> drift;
  for (const Point& point : history.drift(item.name)) drift.push_back(point.y);
  const std::string ran =
      item.traits.empty() ? "" : fmt::format("{} {}", item.traits[0], item.traits[1]);
  return "<tr>" +
         elements("td", {item.name, format_time(item.time_us.value), figure_or_dash(item.tflops, 2),
                         figure_or_dash(item.gbps, 0), figure_or_dash(item.vs_cublas.value, 3),
                         std::isnan(range.estimate) ? "-" : format_change(range.estimate)}) +
         element("td", verdict, verdict) + "<td>" + sparkline(drift) + "</td>" +
         element("td", item.measured() ? ran : item.message) + "</tr>\n";
}

std::string case_table(const History& history, const std::optional<Comparison>& comparison) {
  std::unordered_map<std::string_view, const Finding*> findings;
  if (comparison) {
    for (const Finding& finding : comparison->findings) findings.emplace(finding.name, &finding);
  }
  const std::deque<Case>& cases = history.latest().cases;
  std::string rows;
  for (std::size_t i = 0; i < std::min(cases.size(), most_rows); ++i) {
    rows += case_row(cases[i], findings[cases[i].name], history);
  }
  return R"(<input id="filter" type="search" placeholder="Filter" aria-label="Filter" hidden>)" +
         table({"Case", "Time", "TFLOP/s", "GB/s", "vs_cublas", "Change", "Verdict",
                history.runs().size() > 1 ? "Trend" : "", "Details"},
               rows) +
         left_out(cases.size(), most_rows);
}

std::string run_table(const History& history) {
  std::string rows;
  int number = 0;
  for (const Run& run : history.runs()) {
    const Record& context = run.context;
    rows += "<tr>" +
            elements("td", {std::to_string(++number), file_name(run.path), context.text("date"),
                            context.text("commit"), context.text("gpu_id"),
                            context.text("driver_version"), context.text("cublas_version"),
                            std::to_string(run.cases.size())}) +
            "</tr>\n";
  }
  return table({"Run", "File", "Date", "Commit", "Card", "Driver", "cuBLAS", "Cases"}, rows);
}

// What must not be missed by someone who looks only at the charts.
std::string alerts(const History& history) {
  std::string html;
  for (const Run& run : history.runs()) {
    if (run.complete) continue;
    html += element("p", file_name(run.path) + " is incomplete: the run was interrupted.", "wrong");
  }
  const std::deque<Case>& cases = history.latest().cases;
  const auto wrong = std::count_if(cases.begin(), cases.end(), std::mem_fn(&Case::wrong));
  if (wrong == 0) return html;
  return html +
         element("p", "Wrong, and so in no chart: " + count_of(wrong, "case") + ".", "wrong");
}

std::vector<Section> sections(const History& history, const std::optional<Comparison>& comparison) {
  const Run& run = history.latest();
  return {
      changes(comparison),
      {"ladder", "Ladder", "Each kernel on one problem; in brackets, its speed over cuBLAS's.",
       gallery(ladder_figures(run, Ladders::all))},
      {"size", "Speed by size", "Square problems.", gallery(size_figures(run))},
      {"shape", "Beside cuBLAS", "Right of the line is faster than cuBLAS.",
       gallery(shape_figures(run))},
      {"roofline", "Roofline", "Point at a dot to see its case.", gallery(roofline_figures(run))},
      {"trend", "Trend", "Time against the first run; higher is slower.",
       gallery(trend_figures(history))},
      {"cases", "Cases", "The last measurement of each.", case_table(history, comparison)},
      {"runs", "Runs", "In the order given.", run_table(history)},
  };
}

}  // namespace

std::string html_page(const History& history, const std::optional<Comparison>& comparison) {
  std::string links;
  std::string body;
  for (const Section& section : sections(history, comparison)) {
    if (section.html.empty()) continue;
    links += fmt::format("<a href=\"#{}\">{}</a>", section.id, section.title);
    body +=
        fmt::format("<section id=\"{}\">{}{}\n{}</section>\n", section.id,
                    element("h2", section.title), element("p", section.note, "note"), section.html);
  }
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Benchmark report</title><style>{}{}</style></head>
<body><h1>Benchmark report</h1>{}{}<nav>{}</nav>
{}<script>{}</script></body></html>
)",
      page_css, chart_css(), element("p", conditions(history.latest()), "note"), alerts(history),
      links, body, page_script);
}

std::string ladder_svg(const Run& run) {
  const std::vector<Figure> figures = ladder_figures(run, Ladders::one_per_type);
  if (figures.empty()) {
    refuse("{}: has no problem that two kernels ran; run gemm_bench --suite=ladder", run.path);
  }
  return standalone_svg(figures, conditions(run));
}

}  // namespace gemm::gate
