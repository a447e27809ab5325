// Reads and writes the keys of probes and builds, which are the same in every kind of file.
#include "input/origin.hpp"

#include <fmt/format.h>

#include "input/estimate.hpp"
#include "io/text.hpp"
#include "plumbing/text.hpp"

namespace gemm::gate {
namespace {

constexpr std::array<std::string_view, 3> build_keys = {"compiler", "flags", "code_hash"};

std::string probe_key(std::size_t i) { return fmt::format("probe_{}_us", limit::names[i]); }

// They tell of the machine, and differ between two checkouts of one commit.
std::string without_paths(const std::string& text) {
  if (text.find('/') == std::string::npos) return text;
  std::vector<std::string> words;
  for (const std::string_view word : plumbing::split(text, ' ')) {
    const std::size_t slash = word.find('/');
    words.emplace_back(word.substr(0, slash)).append(slash == std::string_view::npos ? "" : "...");
  }
  return join(words, " ");
}

}  // namespace

Probes::Probes(const Record& record) : version(record.figure("probe_version")) {
  for (std::size_t i = 0; known() && i < limit::count; ++i) {
    us[i] = record.figure(probe_key(i));
    if (!is_plausible(us[i])) version = 0;
  }
}

void Probes::add_to(Record& record) const {
  if (!known()) return;
  record.add("probe_version", version);
  for (std::size_t i = 0; i < limit::count; ++i) record.add(probe_key(i), rounded(us[i], 6));
}

Probes typical_probes(const std::vector<Probes>& all) {
  Probes typical = all.front();
  for (std::size_t i = 0; i < limit::count; ++i) {
    std::vector<double> times;
    for (const Probes& probes : all) {
      if (!probes.comparable_with(typical)) return {};
      times.push_back(probes.us[i]);
    }
    typical.us[i] = median(times);
  }
  return typical;
}

Build::Build(const Record& record, std::string_view prefix, const Build& likely_same) {
  Parts parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = without_paths(record.text(std::string(prefix).append(build_keys[i])));
  }
  const bool is_same = likely_same.parts_ && *likely_same.parts_ == parts;
  parts_ = is_same ? likely_same.parts_ : std::make_shared<Parts>(parts);
}

void Build::add_to(Record& record) const {
  for (std::size_t i = 0; i < build_keys.size(); ++i) record.add(build_keys[i], part(i));
}

Build Build::common_with(const Build& other) const {
  Record alike;
  for (std::size_t i = 0; i < build_keys.size(); ++i) {
    if (part(i) == other.part(i)) alike.add(build_keys[i], part(i));
  }
  return {alike, "", *this};
}

}  // namespace gemm::gate
