// Where the programs are, and where one run of gemm_compare may write.
#pragma once

#include <array>

#include "options.hpp"
#include "repository.hpp"

namespace gemm::compare {

// The second and third measurements, among the results.
inline constexpr std::array recheck_files = {"recheck.json", "recheck-long.json"};

class Workshop {
 public:
  explicit Workshop(Options given);
  ~Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  const Options options;
  const fs::path programs;  // A checkout's build folder, or an installation's bin
  const fs::path scripts;   // ci/
  const fs::path out;
  const fs::path scratch;  // Lasts as long as this

  bool is_installed() const { return options.checkout.empty(); }

  // For what is kept between runs. It dirties neither an installation nor a working tree.
  fs::path own_folder() const;

  // Takes a folder for this process alone. Each shard has its own.
  fs::path claim(const fs::path& folder) const;

  // Calls ci/compare/build.sh.
  void build(const Words& arguments) const;

  // Builds the checkout, if this is one.
  void build_programs() const;

  // Reports of an earlier run must not pass for this one's.
  void clear_reports() const;
};

}  // namespace gemm::compare
