// The text forms of a case.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "suites/cases.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

/// "<types>/<transposes>/<sizes>[/key:value]..."
std::string product_name(const Case& item) {
  std::string name = to_string(item.problem);
  if (item.routing != Routing::uneven) name += fmt::format("/routing:{}", to_string(item.routing));
  if (item.alpha != 1) name += fmt::format("/alpha:{}", item.alpha);
  if (item.beta != 0) name += fmt::format("/beta:{}", item.beta);
  return name;
}

}  // namespace

std::string name_of(const Case& item) {
  std::string name = product_name(item);
  return name.insert(name.find('/') + 1, item.kernel + '/');
}

std::string shape_of(const Case& item) {
  const std::string name = product_name(item);
  return name.substr(name.find('/', name.find('/') + 1) + 1);
}

std::string to_csv(const std::vector<Case>& cases) {
  // A column of a feature is there only if some case has that feature.
  struct Feature {
    const char* heading;
    std::string (*cell)(const Case&);
  };
  std::vector<Feature> features = {
      {"weights", [](const Case& c) { return std::string(to_string(c.problem.weights)); }},
      {"weight_group", [](const Case& c) { return std::to_string(c.problem.weight_group); }},
      {"out", [](const Case& c) { return std::string(to_string(c.problem.out)); }},
      {"epilogue", [](const Case& c) { return std::string(to_string(c.problem.epilogue)); }},
      {"scales", [](const Case& c) { return std::string(to_string(c.problem.scales)); }},
      {"accum", [](const Case& c) { return std::string(c.problem.fast_accum ? "fast" : ""); }},
      {"groups", [](const Case& c) { return std::to_string(c.problem.groups); }},
      {"group_multiple", [](const Case& c) { return std::to_string(c.problem.group_multiple); }},
      {"routing", [](const Case& c) { return std::string(to_string(c.routing)); }},
      {"calls", [](const Case& c) { return fmt::format("{:.0f}", c.calls); }}};
  const auto is_unused = [&](const Feature& feature) {
    return std::all_of(cases.begin(), cases.end(), [&, plain = feature.cell({})](const Case& c) {
      return feature.cell(c) == plain;
    });
  };
  features.erase(std::remove_if(features.begin(), features.end(), is_unused), features.end());

  std::string text =
      "types,transposes,m,n,k,batch,layout,lda,ldb,ldc,stride_a,stride_b,stride_c,alpha,beta,";
  for (const Feature& feature : features) text += std::string(feature.heading) + ',';
  text += "label\n";
  std::set<std::string> seen;
  for (const Case& item : cases) {
    if (!seen.insert(product_name(item)).second) continue;
    const Problem& p = item.problem;
    text +=
        fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},", to_string(p.types),
                    transposes_of(p), p.m, p.n, p.k, p.batch, p.column_major ? "col" : "row", p.lda,
                    p.ldb, p.ldc, p.stride_a, p.stride_b, p.stride_c, item.alpha, item.beta);
    for (const Feature& feature : features) text += feature.cell(item) + ',';
    text += csv_field(item.label) + '\n';
  }
  return text;
}

}  // namespace gemm::suites
