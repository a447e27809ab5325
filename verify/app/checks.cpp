// Most checks verify a list of cases; those here do more.
#include "app/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "app/combinations.hpp"
#include "app/common_checks.hpp"
#include "app/feature_checks.hpp"
#include "app/neighbours.hpp"
#include "subject/first_checks.hpp"

namespace gemm::verify {
namespace {

using oracle::Distribution;

constexpr int many_launches = 100, few_launches = 6;

template <Cases (*cases_of)(Limits&)>
void verify_list(Examiner& examiner) {
  examiner.verify_each(cases_of(examiner.limits()));
}

/// What gemm_bench checks before it times a case.
void given_shapes(Examiner& examiner) {
  for (const Case& item : examiner.subject().given) {
    const std::optional<Examiner::Run> run = examiner.prepare(item);
    if (!run || !examiner.verify(*run, subject::check_reuse)) continue;
    examiner.verify(*run, subject::check_other_values);
    if (examiner.subject().python != nullptr) verify_every_config(examiner, item);
  }
}

/// With its usual features; and with groups, if it takes both, as those go another way.
template <class Action>
void on_both_paths(Examiner& examiner, const Action& action) {
  action();
  const Declarations& declared = examiner.subject().info.declared;
  if (declared.groups != Takes::also) return;
  Features features = declared.usual_features();
  features.groups = 16;
  if (declared.takes(Scales::block) && !features.fast_accum) features.scales = Scales::block;
  if (facts_of(features.epilogue).has_bias) return;
  examiner.use(features);
  action();
}

void huge_output(Examiner& examiner) {
  on_both_paths(examiner, [&] {
    examiner.verify_each(huge_cases(examiner.limits(), &Problem::c, int64_t{1} << 31));
  });
}

/// Signed offsets overflow at 2^31 and unsigned ones at 2^32, for which not every card has room.
void huge_inputs(Examiner& examiner) {
  on_both_paths(examiner, [&] {
    for (const auto operand : {&Problem::a, &Problem::b}) {
      if (examiner.verify_each(huge_cases(examiner.limits(), operand, int64_t{1} << 32))) continue;
      examiner.verify_each(huge_cases(examiner.limits(), operand, int64_t{1} << 31));
    }
  });
}

void random_problems(Examiner& examiner) {
  examiner.verify_each(random_cases(examiner.limits(), examiner.options().seed));
}

void configs(Examiner& examiner) {
  verify_configs(examiner, config_probes(examiner.limits()), 32, 128);
}

void no_workspace(Examiner& examiner) {
  examiner.limit_workspace(0);
  verify_list<config_probes>(examiner);
  verify_list<layout_cases>(examiner);
  const bool is_scaled = takes_scales(examiner.subject().info.types);
  examiner.use({Epilogue::swiglu, is_scaled ? Scales::block : Scales::none, false, 5});
  examiner.verify_each(feature_cases(examiner.limits(), true, examiner.options().seed));
}

/// Each launch must be right and equal to the first, bit for bit.
void repeat(Examiner& examiner, const Examiner::Run& run, int launches) {
  std::optional<uint64_t> first;
  for (int launch = 1; launch <= launches; ++launch) {
    const std::string name = fmt::format("{}, launch {} of {}", run.name, launch, launches);
    if (!examiner.verify({name, run.trial, run.kernel, run.stream})) return;
    const uint64_t checksum = run.trial.digest().checksum;
    if (checksum != first.value_or(checksum)) {
      return examiner.fail(name, "within the error bound, but not the first launch's bits");
    }
    first = checksum;
  }
  // A cache may start only once it has seen the same values many times.
  if (launches > few_launches && !examiner.verify(run, subject::check_reuse)) return;
  if (run.kernel.declared.scalars == Scalars::accumulates) return;
  // With nothing between them, launches may overlap and meet in the workspace.
  oracle::Launchable burst = run.kernel;
  burst.launch = [&](const Operands& operands, CUstream_st* stream) {
    for (int i = 0; i < 3; ++i) run.kernel.launch(operands, stream);
  };
  examiner.verify({run.name + ", three launches back to back", run.trial, burst, run.stream},
                  on_new_inputs);
}

void repeats(Examiner& examiner) {
  const Subject& subject = examiner.subject();
  const bool quick = examiner.options().quick;
  bool is_first = true;
  examiner.for_some(race_cases(examiner.limits()), [&](Case item) {
    // Others' kernels may add in any order; on whole numbers every order gives the same bits.
    if (subject.loaded || subject.info.reference) item.distribution = Distribution::integers;
    const std::optional<Examiner::Run> run = examiner.prepare(item);
    if (!run) return false;
    const int launches = std::exchange(is_first, false) ? many_launches : few_launches;
    repeat(examiner, *run, quick ? 1 : examiner.is_small_enough(item.problem) ? launches : 2);
    return true;
  });
}

std::optional<double> relative_error(Examiner& examiner, const std::optional<Examiner::Run>& run) {
  if (!run || !examiner.verify(*run)) return std::nullopt;
  return run->trial.digest().relative_error;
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
      const Problem wanted = dense_problem(Types::f32_split, side, side, k);
      const Case item{examiner.limits().nearest(wanted).value_or(wanted), 1,
                      examiner.subject().info.declared.plain_beta(), 0, values};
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

bool on_gpu(const Subject& subject, const Options&) { return !subject.on_host(); }

bool full_size(const Subject& subject, const Options& options) {
  return !subject.on_host() && !options.quick;
}

template <FeatureCheck check>
bool declares(const Subject& subject, const Options&) {
  const std::vector<Features> all = every_combination(subject.info);
  return std::any_of(all.begin(), all.end(),
                     [](const Features& f) { return check_of(f) == check; });
}

bool has_shapes(const Subject& subject, const Options&) { return !subject.given.empty(); }

bool splits_fp32(const Subject& subject, const Options& options) {
  return subject.info.types == Types::f32_split && !subject.info.reference &&
         full_size(subject, options);
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks = {
      {"reuse", always, reuse, true},
      {"graph", may_be_captured, graph, true},
      {"shapes", has_shapes, given_shapes, true},
      {"edges", always, verify_list<edge_cases>, true},
      {"layouts", always, verify_list<layout_cases>},
      {"scalars", always, verify_list<scalar_cases>},
      {"accuracy", always, verify_list<accuracy_cases>},
      {"random", always, random_problems, true},
      {"batches", takes_batches, verify_list<batch_cases>},
      {"epilogues", declares<FeatureCheck::epilogues>, epilogues},
      {"scales", declares<FeatureCheck::scales>, scales},
      {"groups", declares<FeatureCheck::groups>, groups},
      {"formats", declares<FeatureCheck::formats>, formats},
      {"configs", always, configs, true},
      {"no_workspace", is_auto, no_workspace},
      {"repeats", always, repeats},
      {"late_inputs", on_gpu, late_inputs},
      {"two_streams", may_overlap, two_streams},
      {"extremes", always, verify_list<extreme_cases>},
      {"large", full_size, verify_list<large_cases>},
      {"huge_output", full_size, huge_output},
      {"huge_inputs", full_size, huge_inputs},
      {"sgemm_accuracy", splits_fp32, sgemm_accuracy},
  };
  return checks;
}

}  // namespace gemm::verify
