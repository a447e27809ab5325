#include "bench.hpp"

#include <algorithm>

#include "failure.hpp"
#include "input/case_name.hpp"
#include "input/shards.hpp"
#include "io/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace gemm::compare {
namespace {

// Linux refuses an argument of 128 KiB.
constexpr std::size_t longest_filter = 100'000;

// A GPU that is there and cannot be used ends the run, so that it never passes for none.
bool has_gpu(const Workshop& shop) {
  const fs::path program = shop.programs / "gemm_bench";
  if (!fs::exists(program))
    gate::refuse("{} is missing; build it, or unset GEMM_SKIP_BUILD", program.string());
  std::string name;
  if (const int code = run_into(name, {program, "--find-gpu"}); code != 0) throw Failure(code);
  if (name != "none") return true;
  if (shop.options.require_gpu)
    throw Failure(exit_no_gpu, "--require-gpu was given, and there is no usable GPU");
  say("There is no GPU here: only host kernels can be verified and measured");
  return false;
}

}  // namespace

Bench::Bench(const Workshop& shop, const Sides* sides)
    : options_(&shop.options),
      program_(sides ? sides->bench : shop.programs / "gemm_bench"),
      flags_(shop.options.bench_flags + (sides ? sides->bench_flags : Words())),
      filter_(shop.options.filter) {
  if (!has_gpu(shop) && !shop.options.selects_cases)
    flags_ = flags_ + Words{"--suite=ladder", "--kernels=cpu_reference"};
}

Bench Bench::naming(std::string_view key, const std::string& commit) const {
  Bench named = *this;
  if (!commit.empty())
    named.flags_.push_back(fmt::format("--benchmark_context={}={}", key, commit));
  return named;
}

Bench Bench::against(const Sides& sides, const std::string& commit) const {
  Bench paired = naming("against_commit", short_hash(commit));
  paired.flags_.push_back("--against=" + sides.base.string());
  if (const std::string python = sides.python_of(*options_, commit); !python.empty())
    paired.flags_.push_back("--against-python=" + python);
  return paired;
}

Bench Bench::only(const Cases& cases) const {
  Bench narrowed = *this;
  const std::string filter = gate::filter_for(cases);
  if (filter.size() <= longest_filter) narrowed.filter_ = filter;
  return narrowed;
}

int Bench::write(const fs::path& file) const {
  Words command = Words{program_} + flags_ + Words{"--benchmark_out=" + file.string()};
  if (!filter_.empty()) command.push_back("--benchmark_filter=" + filter_);
  std::error_code absent;
  const fs::file_time_type earlier = fs::last_write_time(file, absent);
  const int code = run(command);
  if (code > exit_fail) throw Failure(code);
  // An earlier run's results must not pass for this one's.
  if (fs::last_write_time(file, absent) == earlier)
    gate::refuse("gemm_bench did not write {}; give it only flags that measure", file.string());
  return code;
}

gate::Run Bench::measure(const fs::path& file) const {
  write(file);
  return gate::read_results(file);
}

gate::Run Bench::measure_again(const Cases& cases, const Recheck& recheck,
                               const std::string& stem) const {
  Bench again = only(cases);
  again.flags_ = flags_ + recheck.flags;
  return again.measure(stem + recheck.file);
}

int Bench::measure_shard(const Workshop& shop) const {
  Bench shard = *this;
  shard.flags_.push_back("--shard=" + shop.options.shard);
  return shard.write(shop.out / (shop.options.shard_name() + ".json"));
}

bool has_wrong_case(const gate::Run& run) {
  return std::any_of(run.cases.begin(), run.cases.end(), std::mem_fn(&gate::Case::wrong));
}

gate::Run merge_shards(const Workshop& shop) {
  const std::string& folder = shop.options.shards;
  if (!fs::is_directory(folder)) gate::refuse("--merge={}: there is no such folder", folder);
  Words files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (gate::starts_with(file.stem().string(), "shard-") && file.extension() == ".json")
      files.push_back(file);
  }
  if (files.empty()) gate::refuse("{} holds no shard-*.json; --shard=I/N writes them", folder);
  std::sort(files.begin(), files.end());
  const fs::path joined = shop.out / "results.json";
  gate::write_text(joined, gate::merge_shards(files));
  return gate::read_results(joined);
}

Checks verify(const Workshop& shop, const fs::path& pack) {
  if (shop.options.verification == Verification::none) return {};
  const fs::path file = shop.out / "verify.xml";
  Words command = {shop.programs / "gemm_verify", "--load=" + pack.string(),
                   "--gtest_output=xml:" + file.string()};
  if (shop.options.verification == Verification::quick) command.emplace_back("--quick");
  const int code = run(command);
  if (code == exit_fail) {
    Checks checks{gate::read_failed_checks(file), {}};
    if (checks.failed.empty()) checks.failed.push_back({"", {"it failed; the log says why"}});
    return checks;
  }
  fs::remove(file);
  if (code == exit_pass) return {};
  if (code != exit_unusable && code != exit_no_gpu)
    gate::refuse("gemm_verify was cut off, with the exit code {}", code);
  // gemm_bench checks what it times, so the kernel goes on.
  return {{},
          {"gemm_verify could not test every kernel, and the log says why. What was timed was "
           "checked."}};
}

}  // namespace gemm::compare
