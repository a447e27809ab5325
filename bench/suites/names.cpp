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
  const bool any_fused =
      std::any_of(cases.begin(), cases.end(), [](const Case& c) { return c.problem.has_d(); });
  std::string text = fmt::format(
      "types,transposes,m,n,k,batch,layout,lda,ldb,ldc,stride_a,stride_b,stride_c,alpha,beta,{}"
      "label\n",
      any_fused ? "epilogue," : "");
  std::set<std::string> seen;
  for (const Case& item : cases) {
    if (!seen.insert(product_name(item)).second) continue;
    const Problem& p = item.problem;
    text += fmt::format("{},{}{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}{}\n", to_string(p.types),
                        p.trans_a ? 't' : 'n', p.trans_b ? 't' : 'n', p.m, p.n, p.k, p.batch,
                        p.column_major ? "col" : "row", p.lda, p.ldb, p.ldc, p.stride_a, p.stride_b,
                        p.stride_c, item.alpha, item.beta,
                        any_fused ? fmt::format("{},", to_string(p.epilogue)) : "",
                        csv_field(item.label));
  }
  return text;
}

}  // namespace gemm::suites
