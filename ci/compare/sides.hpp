// The two sides of a comparison, head and base: libgemm.so, packs of .cu files, or a Python file.
#pragma once

#include <memory>

#include "workshop.hpp"

namespace gemm::compare {

class Sides {
 public:
  virtual ~Sides() = default;

  fs::path head, base;  // The files that are measured
  fs::path bench;       // The gemm_bench that runs `head`
  Words bench_flags;    // What it needs for that
  std::string good;     // In a bisection, the commit that alone runs in --base-python

  // Empty for the head's.
  std::string python_of(const Options& options, const std::string& commit) const {
    return good.empty() || commit == good ? options.base_python : "";
  }

  virtual void build_working_tree() = 0;
  virtual void build(const Repository& repository, const std::string& commit,
                     const fs::path& file) = 0;
  virtual bool are_in(const Repository& /*repository*/, const std::string& /*commit*/) const {
    return true;
  }
  // Refuses a kernel that the commit's side lacks, if the commit has it in another file.
  virtual void require_new(const Repository& /*repository*/, const std::string& /*commit*/,
                           const std::string& /*kernel*/) const {}
};

// Copies it as a new file, since a process may have the old one mapped.
void replace_file(const fs::path& from, const fs::path& to);

// The library of the gemm checkout at `top`.
std::unique_ptr<Sides> library_sides(const Workshop& shop, const fs::path& top);

// The files of --source.
std::unique_ptr<Sides> source_sides(const Workshop& shop);

// The repository whose commits are compared: that of the sources, or else a checkout of gemm.
Repository compared_repository(const Workshop& shop);
std::unique_ptr<Sides> compared_sides(const Workshop& shop, const Repository& repository);

// Refuses a name that is no commit.
std::string named_commit(const Repository& repository, const std::string& name);

}  // namespace gemm::compare
