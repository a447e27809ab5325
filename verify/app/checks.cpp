// Most checks verify a list of cases; those here do more.
#include "app/checks.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "app/config_sample.hpp"

namespace gemm::verify {
namespace {

using oracle::Distribution;

template <Cases (*cases_of)(Types)>
void verify_list(Examiner& examiner) {
  examiner.verify_each(cases_of(examiner.types()));
}

void random_problems(Examiner& examiner) {
  examiner.verify_each(random_cases(examiner.types(), examiner.options().seed));
}

void configs(Examiner& examiner) {
  const bool quick = examiner.options().quick;
  uint64_t seed = examiner.options().seed;
  examiner.for_some(config_probes(examiner.types()), [&](const Case& item) {
    const std::vector<std::string> offered = examiner.configs(item.problem);
    for (const auto& config : sample_configs(offered, quick ? 4 : 32, quick ? 4 : 128, seed++)) {
      if (const auto run = examiner.prepare(item, config)) examiner.verify(*run);
    }
    return !offered.empty();
  });
}

void no_workspace(Examiner& examiner) {
  examiner.limit_workspace(0);
  verify_list<config_probes>(examiner);
  verify_list<layout_cases>(examiner);
}

/// Each launch must be right and equal to the first, bit for bit.
void repeat(Examiner& examiner, const Examiner::Run& run, int launches) {
  std::optional<oracle::Verdict> first;
  for (int launch = 1; launch <= launches; ++launch) {
    Examiner::Run numbered = run;
    numbered.name += fmt::format(", launch {} of {}", launch, launches);
    const std::optional<oracle::Verdict> verdict = examiner.verify(numbered);
    if (!verdict || !verdict->passed()) return;
    if (!first) first = verdict;
    if (verdict->checksum != first->checksum) {
      return examiner.fail(numbered.name,
                           "within the error bound, but not the first launch's bits");
    }
  }
  // With nothing between them, launches may overlap and meet in the workspace.
  Examiner::Run burst = run;
  burst.name += ", three launches back to back";
  burst.launch = [&](const Operands& operands, CUstream_st* stream) {
    for (int i = 0; i < 3; ++i) run.launch(operands, stream);
  };
  examiner.verify(burst, true);
}

void repeats(Examiner& examiner) {
  const Subject& subject = examiner.subject();
  const bool quick = examiner.options().quick;
  bool is_first = true;
  examiner.for_some(race_cases(examiner.types()), [&](Case item) {
    // Others' kernels may add in any order; on whole numbers every order gives the same bits.
    if (subject.loaded || subject.info.reference) item.distribution = Distribution::integers;
    const std::optional<Examiner::Run> run = examiner.prepare(item);
    if (!run) return false;
    const int launches = std::exchange(is_first, false) ? 100 : 6;
    repeat(examiner, *run, quick ? 1 : launches);
    return true;
  });
}

std::optional<double> relative_error(Examiner& examiner, const std::optional<Examiner::Run>& run) {
  const auto verdict = run ? examiner.verify(*run) : std::nullopt;
  return verdict ? std::optional(verdict->relative_error) : std::nullopt;
}

void sgemm_accuracy(Examiner& examiner) {
  constexpr double most_times_sgemm = 1.5;
  constexpr int64_t side = 2048;
  // The deepest problem needs more than the default, and `auto` would answer with an f32 kernel.
  examiner.limit_workspace(size_t{4} << 30);
  std::string table;
  for (const auto values :
       {Distribution::normal, Distribution::positive, Distribution::wide_range}) {
    for (const int64_t k : {512, 4096, 16384, 65536}) {
      const Case item{dense_problem(Types::f32_split, side, side, k), 1, 0, 0, values};
      const std::optional<Examiner::Run> run = examiner.prepare(item);
      const std::optional<double> ours = relative_error(examiner, run);
      if (!ours) continue;
      const auto sgemm = relative_error(examiner, examiner.prepare_peer("cublas", item));
      if (!sgemm) continue;
      table += fmt::format("\n  {:<10} {:>6} {:>9.2e} {:>9.2e} {:>6.2f}", to_string(values), k,
                           *ours, *sgemm, *ours / *sgemm);
      if (*ours <= most_times_sgemm * *sgemm) continue;
      examiner.fail(run->name, fmt::format("on {} values its error is {:.2f} times cuBLAS SGEMM's",
                                           to_string(values), *ours / *sgemm));
    }
  }
  if (table.empty()) return;
  examiner.note(
      fmt::format("f32_split/{}: relative Frobenius error of {}x{} outputs\n"
                  "  values          K    kernel     SGEMM  ratio{}",
                  examiner.subject().info.name, side, side, table));
}

bool always(const Subject& /*subject*/, const Options& /*options*/) { return true; }

bool takes_batches(const Subject& subject, const Options&) { return subject.info.batched; }

bool is_auto(const Subject& subject, const Options&) { return subject.is_auto(); }

bool full_size(const Subject& subject, const Options& options) {
  return !subject.on_host() && !options.quick;
}

bool claims_fp32(const Subject& subject, const Options&) {
  return subject.info.types == Types::f32 || subject.info.types == Types::f32_split;
}

bool splits_fp32(const Subject& subject, const Options& options) {
  return subject.info.types == Types::f32_split && !subject.info.reference &&
         full_size(subject, options);
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks = {
      {"edges", always, verify_list<edge_cases>},
      {"layouts", always, verify_list<layout_cases>},
      {"scalars", always, verify_list<scalar_cases>},
      {"accuracy", always, verify_list<accuracy_cases>},
      {"random", always, random_problems},
      {"batches", takes_batches, verify_list<batch_cases>},
      {"configs", always, configs},
      {"no_workspace", is_auto, no_workspace},
      {"repeats", always, repeats},
      {"extremes", claims_fp32, verify_list<extreme_cases>},
      {"large", full_size, verify_list<large_cases>},
      {"huge_output", full_size, verify_list<huge_output_cases>},
      {"sgemm_accuracy", splits_fp32, sgemm_accuracy},
  };
  return checks;
}

}  // namespace gemm::verify
