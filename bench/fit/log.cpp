#include "fit/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "plumbing/input_file.hpp"
#include "suites/records.hpp"
#include "suites/shapes_flag.hpp"
#include "suites/text.hpp"
#include "tune/gpu_facts.hpp"

namespace gemm::fit {
namespace {

constexpr size_t max_log_mib = 256;

using Key = std::tuple<std::string, std::string, std::string, std::string>;

struct Row {
  const std::vector<std::string>&header, &cells;

  std::optional<std::string> find(const char* column) const {
    const auto place = std::find(header.begin(), header.end(), suites::keyword(column));
    return place == header.end() ? std::nullopt : std::optional(cells[place - header.begin()]);
  }

  std::string operator[](const char* column) const {
    if (auto cell = find(column)) return *cell;
    throw std::invalid_argument(
        fmt::format("there is no column {}; give the file of gemm_tune --log", column));
  }
};

/// The inverse of tuning_key(), for what a suite can hold.
Problem problem_named(const std::string& key) {
  const size_t first = key.find('/'), second = key.find('/', first + 1);
  const auto types = parse_types(key.substr(0, first));
  if (types && second != std::string::npos) {
    const suites::Shape shape = suites::parse_shapes(key.substr(second + 1)).front();
    Problem problem = problem_of(
        shape, *types, suites::transposes_named(key.substr(first + 1, second - first - 1)));
    if (tuning_key(problem) == key && !problem.column_major && problem.flops() > 0) return problem;
  }
  throw std::invalid_argument("problem is " + suites::quote(key) +
                              ", which gemm_tune never writes");
}

void add(const Row& row, std::map<Key, Search>& searches) {
  if (row.cells.size() != row.header.size()) {
    throw std::invalid_argument(
        fmt::format("it has {} cells for {} columns", row.cells.size(), row.header.size()));
  }
  if (row["log_version"] != "1") {
    throw std::invalid_argument("log_version is " + suites::quote(row["log_version"]) +
                                ", and this release reads 1");
  }
  if (row.find("cache") == "warm") {
    throw std::invalid_argument("it was timed with --cache=warm, and the models are of a cold L2");
  }
  const std::string gpu = row["gpu"];
  const std::string facts = row["gpu_facts"];
  const auto [place, is_new] = searches.try_emplace({gpu, facts, row["problem"], row["kernel"]});
  Search& search = place->second;
  if (is_new)
    search = {tune::device_from(gpu, facts), problem_named(row["problem"]), row["kernel"], {}};
  const double us = suites::parse_real("measured_us", row["measured_us"]);
  if (us <= 0) throw std::invalid_argument("measured_us is not above 0");
  double& shortest = search.measured_us.try_emplace(row["config"], us).first->second;
  shortest = std::min(shortest, us);
}

}  // namespace

std::vector<Search> read_logs(const std::vector<std::string>& paths) {
  std::map<Key, Search> searches;
  for (const std::string& path : paths) {
    const std::string text = plumbing::read_text(path, max_log_mib);
    const size_t separator = text.find_first_of(",;\t");
    if (separator == std::string::npos) throw std::invalid_argument(path + " is empty, or not CSV");
    suites::RecordReader reader(text, static_cast<suites::Syntax>(text[separator]));
    std::vector<std::string> header;
    while (const auto record = reader.next()) {
      std::vector<std::string> words = record->cells;
      std::transform(words.begin(), words.end(), words.begin(), suites::keyword);
      if (std::all_of(words.begin(), words.end(), std::mem_fn(&std::string::empty))) continue;
      // Logs may have been joined.
      if (header.empty() || words.front() == "problem") {
        header = std::move(words);
        continue;
      }
      try {
        add({header, record->cells}, searches);
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(fmt::format("{}:{}: {}", path, record->line, error.what()));
      }
    }
  }
  std::vector<Search> all;
  all.reserve(searches.size());
  for (auto& entry : searches) all.push_back(std::move(entry.second));
  return all;
}

}  // namespace gemm::fit
