// Runs gemm_bench and gemm_verify.
#pragma once

#include "input/run.hpp"
#include "input/verification.hpp"
#include "sides.hpp"

namespace gemm::compare {

using Cases = std::vector<const gate::Case*>;

// How suspects are measured again.
struct Recheck {
  const char* file;  // One of `recheck_files`
  Words flags;       // For gemm_bench
};

// One way of calling gemm_bench.
class Bench {
 public:
  // Without a GPU, it measures the host reference as it would a GPU kernel, unless one is required.
  // `sides` may be null: then it measures the library that it was built with.
  Bench(const Workshop& shop, const Sides* sides);

  // Records in the results which commit a side is; `commit` may be empty.
  Bench naming(std::string_view key, const std::string& commit) const;
  Bench against(const Sides& sides, const std::string& commit) const;
  Bench only(const Cases& cases) const;

  // A wrong kernel is no failure here: it is in the results.
  gate::Run measure(const fs::path& file) const;

  // Into the recheck's file, whose path begins with `stem`.
  gate::Run measure_again(const Cases& cases, const Recheck& recheck,
                          const std::string& stem) const;

  // Into the folder of results, as --merge finds it. Returns the exit code.
  int measure_shard(const Workshop& shop) const;

 private:
  int write(const fs::path& file) const;

  const Options* options_;
  fs::path program_;
  Words flags_;
  std::string filter_;
};

bool has_wrong_case(const gate::Run& run);

// Joins the shards in the folder of --merge into results.json.
gate::Run merge_shards(const Workshop& shop);

struct Checks {
  std::vector<gate::FailedCheck> failed;
  Words warnings;
};

// As much of gemm_verify as the options ask for.
Checks verify(const Workshop& shop, const fs::path& pack);

}  // namespace gemm::compare
