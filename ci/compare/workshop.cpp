#include "workshop.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <cstring>

#include "failure.hpp"
#include "io/error.hpp"

namespace gemm::compare {
namespace {

fs::path make_scratch() {
  std::string name = fs::absolute(fs::temp_directory_path() / "gemm-XXXXXX");
  if (!mkdtemp(name.data())) gate::refuse("cannot create {}: {}", name, std::strerror(errno));
  return name;
}

}  // namespace

Workshop::Workshop(Options given)
    : options(std::move(given)),
      programs(fs::read_symlink("/proc/self/exe").parent_path()),
      scripts(is_installed() ? programs.parent_path() / "share/gemm/ci"
                             : fs::path(options.checkout) / "ci"),
      out(options.out.empty() ? own_folder() / "results" : fs::path(options.out)),
      scratch(make_scratch()) {}

Workshop::~Workshop() {
  std::error_code ignored;
  fs::remove_all(scratch, ignored);
}

fs::path Workshop::own_folder() const {
  return is_installed() ? Repository::required(".").git_folder() / "gemm" : programs;
}

fs::path Workshop::claim(const fs::path& folder) const {
  fs::path own = folder;
  if (!options.shard.empty()) own += "-" + options.shard_name();
  fs::create_directories(own);
  // It stays open, and so locked, until the process ends.
  const int lock = open((own / "lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (lock < 0) gate::refuse("cannot write in {}: {}", own.string(), std::strerror(errno));
  if (flock(lock, LOCK_EX | LOCK_NB) != 0)
    gate::refuse("another comparison is using {}", own.string());
  return own;
}

void Workshop::build(const Words& arguments) const {
  const Words script = {"env", "GEMM_BUILD_DIR=" + programs.string(), "bash",
                        scripts / "compare/build.sh"};
  if (run(script + arguments) != 0) throw Failure(exit_unusable);
}

void Workshop::build_programs() const {
  if (is_installed()) return;
  const bool is_plain = options.mode == Mode::baseline && options.sources.empty();
  build(is_plain ? Words{"project", "gemm_bench", "gemm_gate"} : Words{"project", "all"});
}

void Workshop::clear_reports() const {
  std::error_code error;
  fs::create_directories(out, error);
  if (error) gate::refuse("cannot create {}: {}", out.string(), error.message());
  for (const char* name : {"summary.md", "junit.xml", "verdicts.json", "report.html",
                           recheck_files[0], recheck_files[1], "verify.xml", "explanation.md"})
    fs::remove(out / name);
}

}  // namespace gemm::compare
