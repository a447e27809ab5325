// Turns suites and shapes into cases: a kernel and the product that it runs. See docs/suites.md.
// Bad input throws std::invalid_argument, whose message is for the user.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gemm/kernel_info.hpp"
#include "gemm/problem.hpp"
#include "gemm/routing.hpp"

namespace gemm::suites {

inline constexpr size_t max_cases = 100'000;

struct Case {
  std::string kernel;
  Problem problem;
  float alpha = 1, beta = 0;
  std::string label;
  Routing routing = Routing::uneven;
  double calls = 0;  // of all the rows that name it
};

/// "f32/warptile/nn/64x64x64", then "/key:value" for all that is not the default.
std::string name_of(const Case& item);

/// The part of the name from the sizes on, which --shapes reads.
std::string shape_of(const Case& item);

/// A suite file with the distinct products of these cases.
std::string to_csv(const std::vector<Case>& cases);

/// The values of the flags with the same names. Empty means the default.
struct Selection {
  std::vector<std::string> suites;  // names or files; without these and shapes: ladder, standard
  std::vector<std::string> shapes;  // "MxNxK" or ranges, one an element
  std::vector<std::string> types;
  std::vector<std::string> transposes;  // "nn", "nt", "tn", "tt"
  std::vector<std::string> kernels;     // names, "loaded" or "all"
  /// Asked about the kernels that do not run by default; true adds the case. May be empty.
  std::function<bool(const Case&)> also;
  /// Told of what was passed over, such as a log's FP64 calls. May be empty.
  std::function<void(const std::string&)> warn;
  /// Without suites and shapes, `auto` also runs `coverage`, which is to be gated and never tuned.
  bool with_coverage = false;
};

/// The kernels of libgemm.so and of the packs given with --load.
struct Catalog {
  std::vector<KernelInfo> builtin, loaded;
};

/// No name comes twice, and the cases of one problem are neighbours. By default `ladder` runs its
/// rungs and all else runs `auto`, each with the loaded kernels too.
std::vector<Case> select_cases(const Selection& selection, const Catalog& catalog);

}  // namespace gemm::suites
