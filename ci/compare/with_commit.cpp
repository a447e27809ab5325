// The working tree against a commit, launch by launch.
#include <set>

#include "failure.hpp"
#include "input/case_name.hpp"
#include "io/files.hpp"
#include "modes.hpp"
#include "verdicts.hpp"

namespace gemm::compare {
namespace {

// As in the change that first registers a kernel.
int publish_uncompared(const Workshop& shop, const gate::Run& results, const Checks& checks) {
  std::string text =
      "\nThe base has none of these kernels, so they were checked and measured, and not "
      "compared.\n";
  const bool is_wrong = has_wrong_case(results) || !checks.failed.empty();
  if (is_wrong) text += "\nFAIL: a kernel is wrong. The log names it.\n";
  for (const std::string& warning : checks.warnings) text += "\nWarning: " + warning + "\n";
  fmt::print("{}", text);
  gate::write_text(shop.out / "summary.md", text);
  return is_wrong ? exit_fail : exit_pass;
}

// Those of which the other side has no case.
std::set<std::string> unmatched_kernels(const gate::Run& results) {
  std::set<std::string> ours, theirs;
  for (const gate::Case& item : results.cases) {
    const std::optional<gate::CaseName> name = gate::parse_case_name(item.name);
    const bool is_matched =
        !item.against_traits.empty() || !item.against_wrong.empty() || !item.against_error.empty();
    if (name && (item.measured() || is_matched)) (is_matched ? theirs : ours).emplace(name->kernel);
  }
  for (const std::string& kernel : theirs) ours.erase(kernel);
  return ours;
}

void require_shards_of(const gate::Run& results, std::string_view key, const std::string& commit) {
  const std::string theirs = results.context.text(key);
  if (theirs == commit) return;
  gate::refuse(
      "the shards have the {} \"{}\", not \"{}\"; merge them where and as they were measured", key,
      theirs, commit);
}

}  // namespace

int compare_with_commit(const Workshop& shop) {
  const Options& options = shop.options;
  const gate::CompareOptions limits = limits_of(options);
  const Repository repository = compared_repository(shop);
  const std::string base = named_commit(repository, options.commits.front());
  // The programs are part of the commit only when the library is compared.
  if (options.sources.empty())
    blaming_the_commit([&] { shop.build_programs(); });
  else
    shop.build_programs();
  shop.clear_reports();

  const std::unique_ptr<Sides> sides = compared_sides(shop, repository);
  const bool has_base = sides->are_in(repository, base);
  const char* head_key = options.sources.empty() ? "commit" : "source_commit";
  // A checkout's programs know their own commit.
  const bool names_head = shop.is_installed() || !options.sources.empty();
  const std::string head = names_head ? repository.state(options.sources) : "";
  Bench bench = Bench(shop, sides.get()).naming(head_key, head);
  if (has_base) bench = bench.against(*sides, base);

  std::optional<gate::Run> results;
  if (!options.shards.empty()) {
    results = merge_shards(shop);
    if (names_head) require_shards_of(*results, head_key, head);
    require_shards_of(*results, "against_commit", has_base ? short_hash(base) : "");
  }
  const Checks checks = blaming_the_commit([&] {
    sides->build_working_tree();
    return options.shard.empty() ? verify(shop, sides->head) : Checks();
  });
  bool lacks_base = has_base;
  const auto build_base = [&] {
    if (!std::exchange(lacks_base, false)) return;
    say("Building " + options.commits.front());
    sides->build(repository, base, sides->base);
  };
  if (!results) build_base();
  if (!options.shard.empty()) return bench.measure_shard(shop);

  return blaming_the_commit([&] {
    if (!results) results = bench.measure(shop.out / "results.json");
    for (const std::string& kernel : unmatched_kernels(*results))
      sides->require_new(repository, base, kernel);
    if (!has_base || results->context.text("against_kernels") == "0")
      return publish_uncompared(shop, *results, checks);
    gate::Comparison verdicts =
        judge_pairs(std::move(*results), limits, [&](const Cases& cases, const Recheck& recheck) {
          build_base();
          return bench.measure_again(cases, recheck, shop.out / "");
        });
    const int code = publish(shop, verdicts, checks);
    explain_in_summary(shop);
    return code;
  });
}

}  // namespace gemm::compare
