#include "settler.hpp"

#include "failure.hpp"
#include "io/text.hpp"

namespace gemm::compare {
namespace {

// The commit that the lines name, or else those that are likely to hold their code: a baseline of
// a dirty tree is committed along with it, and a squashed branch keeps its content.
std::vector<Candidate> candidates(const Repository& repository, std::string named,
                                  const fs::path& baseline) {
  const bool is_dirty = gate::ends_with(named, dirty_mark);
  if (is_dirty) named.resize(named.size() - dirty_mark.size());
  const bool is_hash = named.find_first_not_of("0123456789abcdef") == std::string::npos;
  const std::string commit = is_hash && !named.empty() ? repository.commit(named) : "";
  if (!commit.empty() && !is_dirty) return {{commit, true}};
  // In a shallow clone, the oldest commit seems to have written every file.
  const std::string writer = repository.is_shallow() ? "" : repository.last_to_change(baseline);
  std::vector<Candidate> found;
  if (!writer.empty()) found.push_back({writer, false});
  if (!commit.empty() && commit != writer) found.push_back({commit, false});
  return found;
}

std::string how_to_get(const Repository& repository, const std::string& commit) {
  if (repository.is_shallow()) {
    return fmt::format(
        "this clone is shallow; get the baseline's commit {} with `git fetch --unshallow`, or with "
        "`fetch-depth: 0` for actions/checkout",
        commit);
  }
  if (commit.empty()) return "the baseline names no commit for them; record it again with --accept";
  return fmt::format(
      "no commit here holds the code of the baseline's {}; `git fetch` the branch that it was "
      "recorded on, or record it again with --accept",
      commit);
}

}  // namespace

Settler::Settler(const Workshop& shop, Bench bench, Sides* sources, gate::CompareOptions limits)
    : shop_(shop), bench_(std::move(bench)), sources_(sources), limits_(std::move(limits)) {
  limits_.subset = true;
}

void Settler::settle(gate::Comparison& verdicts) {
  for (auto& [lineage, findings] : cases_to_pair(verdicts)) {
    if (!can_build(lineage.is_users)) continue;
    const std::string obstacle = settle(verdicts, lineage, findings);
    if (findings.empty()) continue;
    leave_unpaired(findings);
    verdicts.warnings.push_back(fmt::format("{} could not be paired: {}",
                                            gate::count_of(findings.size(), "case"), obstacle));
  }
}

std::string Settler::settle(gate::Comparison& verdicts, const Lineage& lineage,
                            Findings& findings) {
  const fs::path folder = lineage.is_users ? "." : shop_.options.checkout;
  const std::optional<Repository> repository = Repository::around(folder);
  // An archive of gemm may have been unpacked inside another repository.
  if (!repository || (!lineage.is_users && !fs::equivalent(repository->top(), folder))) {
    return "this is no git repository, or git refuses it; run in a clone that has the baseline's "
           "commit " +
           lineage.commit;
  }
  std::string obstacle = how_to_get(*repository, lineage.commit);
  for (const Candidate& candidate : candidates(*repository, lineage.commit, verdicts.baseline)) {
    if (findings.empty()) break;
    try {
      const gate::Comparison pairs = blaming_the_commit(
          [&] { return pair(*repository, lineage.is_users, candidate.commit, findings); });
      verdicts.runs.insert(verdicts.runs.end(), pairs.runs.begin(), pairs.runs.end());
      findings = take_verdicts(findings, pairs, candidate);
      if (candidate.is_certain) obstacle = "the baseline's commit does not run them here";
    } catch (const BrokenCommit& failure) {
      if (*failure.what() != '\0') say(failure.what());
      obstacle = fmt::format("commit {} does not build or run here, and the log says why",
                             short_hash(candidate.commit));
    }
  }
  return obstacle;
}

gate::Comparison Settler::pair(const Repository& repository, bool is_users,
                               const std::string& commit, const Findings& findings) {
  say(fmt::format("Building commit {}, to pair {} with it", short_hash(commit),
                  gate::count_of(findings.size(), "case")));
  if (!is_users && !library_) library_ = library_sides(shop_, repository.top());
  Sides& sides = is_users ? *sources_ : *library_;
  sides.build(repository, commit, sides.base);
  Cases cases;
  for (const gate::Finding* finding : findings) cases.push_back(finding->measured);
  const Bench paired = bench_.against(sides, commit);
  const std::string file =
      shop_.out / "paired" / (short_hash(commit) + (is_users ? "-source" : ""));
  fs::create_directories(shop_.out / "paired");
  for (const char* name : recheck_files) fs::remove(file + "-" + name);
  return judge_pairs(paired.only(cases).measure(file + ".json"), limits_,
                     [&](const Cases& suspects, const Recheck& recheck) {
                       return paired.measure_again(suspects, recheck, file + "-");
                     });
}

}  // namespace gemm::compare
