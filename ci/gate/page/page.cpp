// Puts the report's sections together. One with nothing to show is left out.
#include "page/page.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "io/text.hpp"
#include "page/assets.hpp"
#include "page/speed_figures.hpp"
#include "report/causes.hpp"
#include "report/wording.hpp"

namespace gemm::gate {
namespace {

// What a browser shows without stalling.
constexpr std::size_t most_figures = 24;
constexpr std::size_t most_rows = 5000;
constexpr std::size_t most_explanations = 100;

// The sections, and a link to each.
class Outline {
 public:
  explicit Outline(Element parent) : links_(parent.add("nav")), parent_(std::move(parent)) {}

  Element add(const std::string& id, std::string_view title, std::string_view note) {
    links_.add("a", title).set("href", "#" + id);
    Element section = parent_.add("section").set("id", id);
    section.add("h2", title);
    section.add("p", note).set("class", "note");
    return section;
  }

 private:
  Element links_;
  Element parent_;
};

Element add_each(Element parent, const char* tag, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) parent.add(tag, text);
  return parent;
}

void add_note(Element& parent, const std::string& text, std::string_view style = "note") {
  parent.add("p", text).set("class", style);
}

void note_left_out(Element& parent, std::size_t count, std::size_t most) {
  if (count > most) add_note(parent, fmt::format("{} more are not shown.", count - most));
}

// Returns its body.
Element add_table(Element& parent, const std::vector<std::string>& titles) {
  Element table = parent.add("div").set("class", "scroll").add("table");
  add_each(table.add("thead").add("tr"), "th", titles);
  return table.add("tbody");
}

void add_gallery(Element parent, const std::vector<Figure>& figures) {
  Element gallery = parent.add("div").set("class", "figures");
  for (std::size_t i = 0; i < std::min(figures.size(), most_figures); ++i) {
    add_figure(gallery, figures[i]);
  }
  note_left_out(parent, figures.size(), most_figures);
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

void add_explanations(Element& section, const Comparison& comparison) {
  const std::vector<const Finding*> findings = worth_explaining(comparison);
  Element list = section.add("dl");
  for (std::size_t i = 0; i < std::min(findings.size(), most_explanations); ++i) {
    const Finding& finding = *findings[i];
    const std::string_view verdict = to_string(finding.verdict);
    Element term = list.add("dt", finding.name + ": ");
    term.add("span", verdict).set("class", verdict);
    term.add_text(" " + change_in_words(finding));
    for (const std::string& reason : reasons(finding)) list.add("dd").add_lines(reason);
    for (const Command& command : commands(finding)) {
      list.add("dd", "To " + command.purpose + ": ").add("code", command.line);
    }
  }
  note_left_out(section, findings.size(), most_explanations);
}

// The verdict and what changed, for someone who reads no further.
void add_verdict(Element& body, const std::optional<Comparison>& comparison) {
  constexpr std::size_t most_named = 5;
  if (!comparison) {
    body.add("h1", "No verdict: there is nothing to compare with");
    return;
  }
  const ExitCode outcome = comparison->outcome();
  const char* style = outcome == ExitCode::fail ? "slower" : "noisy";
  body.add("h1", headline(*comparison)).set("class", outcome == ExitCode::pass ? "" : style);
  Element list = body.add("ul");
  const std::vector<const Finding*> findings = worst_first(*comparison);
  for (std::size_t i = 0; i < std::min(findings.size(), most_named); ++i) {
    const Finding& finding = *findings[i];
    if (finding.verdict >= Verdict::unchanged) break;
    const std::string change =
        finding.judged() ? ", " + format_change(judged_interval(finding).estimate) : "";
    list.add("li", fmt::format("{}: {}{}", finding.name, to_string(finding.verdict), change));
  }
  if (comparison->left_out > 0) {
    list.add("li", "Not run, and not judged here: " + count_of(comparison->left_out, "case") +
                       " of the other side");
  }
  if (!comparison->environment_changes.empty()) {
    list.add("li", "Also changed: " + join(comparison->environment_changes, "; "));
  }
}

void add_changes(Outline& outline, const Comparison& comparison) {
  Element section =
      outline.add("changes", "Changes", "Against " + file_name(comparison.baseline) + ".");
  add_gallery(section, change_figures(comparison));
  add_explanations(section, comparison);
  for (const std::string& total : totals(comparison)) add_note(section, total);
  for (const std::string& warning : warnings(comparison)) add_note(section, "Warning: " + warning);
}

std::string figure_or_dash(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, digits) : "-";
}

// All of a row is of the measurement that has the verdict, which may be a second one.
void fill_case_row(Element row, const Case& last, const Finding* finding, const History& history) {
  const Case& item = finding && finding->measured ? *finding->measured : last;
  const Reading* judged = finding ? finding->judged() : nullptr;
  const Interval range = finding ? judged_interval(*finding) : Interval();
  std::string_view verdict = finding ? to_string(finding->verdict) : "";
  if (item.wrong()) verdict = to_string(Verdict::wrong);
  if (!finding && item.outcome == Outcome::skipped) verdict = to_string(Verdict::skipped);
  std::vector<double> drift;
  for (const Point& point : history.drift(item.name)) drift.push_back(point.y);
  const std::string ran =
      item.traits.empty() ? "" : fmt::format("{} {}", item.traits[0], item.traits[1]);
  add_each(row, "td",
           {owned(item.name, item.is_users), format_time(item.time.us.value),
            figure_or_dash(item.tflops, 2), figure_or_dash(item.gbps, 0),
            figure_or_dash(item.time.vs_cublas.value, 3), judged ? name_of(judged->quantity) : "-",
            format_time(judged ? judged->before_us : unknown),
            format_time(judged ? judged->after_us : unknown),
            std::isnan(range.estimate) ? "-" : format_change(range.estimate),
            finding ? visible_in_words(*finding) : "-"});
  row.add("td", verdict).set("class", verdict);
  add_sparkline(row.add("td"), drift);
  row.add("td", item.measured() ? ran : item.message);
}

void add_cases(Element section, const History& history,
               const std::optional<Comparison>& comparison) {
  std::unordered_map<std::string_view, const Finding*> findings;
  if (comparison) {
    for (const Finding& finding : comparison->findings) findings.emplace(finding.name, &finding);
  }
  const std::deque<Case>& cases = history.latest().cases;
  Element rows = add_table(
      section, {"Case", "Time", "TFLOP/s", "GB/s", "vs_cublas", "By", "Before", "Now", "Change",
                "Visible", "Verdict", history.runs().size() > 1 ? "Trend" : "", "Details"});
  for (std::size_t i = 0; i < std::min(cases.size(), most_rows); ++i) {
    fill_case_row(rows.add("tr"), cases[i], findings[cases[i].name], history);
  }
  note_left_out(section, cases.size(), most_rows);
}

void add_runs(Element section, const History& history) {
  Element rows =
      add_table(section, {"Run", "File", "Date", "Commit", "Card", "Driver", "cuBLAS", "Cases"});
  int number = 0;
  for (const Run& run : history.runs()) {
    const Record& context = run.context;
    add_each(rows.add("tr"), "td",
             {std::to_string(++number), file_name(run.path), context.text("date"),
              context.text("commit"), context.text("gpu_id"), context.text("driver_version"),
              context.text("cublas_version"), std::to_string(run.cases.size())});
  }
}

// What must not be missed by someone who looks only at the charts.
void add_alerts(Element& body, const History& history) {
  for (const Run& run : history.runs()) {
    if (run.complete) continue;
    add_note(body, file_name(run.path) + " is incomplete: the run was interrupted.", "wrong");
  }
  const std::deque<Case>& cases = history.latest().cases;
  const auto wrong = std::count_if(cases.begin(), cases.end(), std::mem_fn(&Case::wrong));
  if (wrong == 0) return;
  add_note(body, "Wrong, and so in no chart: " + count_of(wrong, "case") + ".", "wrong");
}

void add_charts(Outline& outline, const History& history) {
  const auto add = [&](const std::string& id, std::string_view title, std::string_view note,
                       const std::vector<Figure>& figures) {
    if (!figures.empty()) add_gallery(outline.add(id, title, note), figures);
  };
  const Run& run = history.latest();
  add("ladder", "Ladder", "Each kernel on one problem; in brackets, its speed over cuBLAS's.",
      ladder_figures(run, Ladders::all));
  add("size", "Speed by size", "Square problems.", size_figures(run));
  add("shape", "Beside cuBLAS", "Right of the line is faster than cuBLAS.", shape_figures(run));
  add("roofline", "Roofline", "Point at a dot to see its case.", roofline_figures(run));
  add("trend", "Trend", "Time against the first run; higher is slower.", trend_figures(history));
}

}  // namespace

std::string html_page(const History& history, const std::optional<Comparison>& comparison) {
  Element body("main");
  add_verdict(body, comparison);
  add_note(body, conditions(history.latest()));
  add_alerts(body, history);
  Outline outline(body);
  if (comparison) add_changes(outline, *comparison);
  add_charts(outline, history);
  const std::string sides = comparison ? " " + commits(*comparison) + "." : "";
  add_cases(outline.add("cases", "Cases", "The last measurement of each." + sides), history,
            comparison);
  add_runs(outline.add("runs", "Runs", "In the order given."), history);
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Benchmark report</title><style>{}{}</style></head>
<body>{}
<script>{}</script></body></html>
)",
      page_css, chart_css(), body.as_html(), page_script);
}

std::string ladder_svg(const Run& run) {
  const std::vector<Figure> figures = ladder_figures(run, Ladders::one_per_type);
  if (figures.empty()) {
    refuse("{}: has no problem that two kernels ran; run gemm_bench --suite=ladder", run.path);
  }
  return standalone_svg(figures, conditions(run));
}

}  // namespace gemm::gate
