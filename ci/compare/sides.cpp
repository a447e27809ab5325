#include "sides.hpp"

#include <algorithm>
#include <fstream>

#include "checkout.hpp"
#include "failure.hpp"
#include "io/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace gemm::compare {
namespace {

using gate::refuse;

void replace_link(const fs::path& target, const fs::path& link) {
  fs::remove(link);
  fs::create_symlink(target, link);
}

std::string abi_of(const fs::path& checkout) {
  std::ifstream header(checkout / "kernels/include/gemm/pack.h");
  std::string line;
  while (std::getline(header, line) && !gate::starts_with(line, "#define GEMM_PACK_ABI_VERSION")) {
  }
  return line;
}

// gemm_bench takes the libgemm.so that lies beside it, so each side gets a copy of the program.
class Library : public Sides {
 public:
  Library(const Workshop& shop, fs::path top)
      : shop_(shop), top_(std::move(top)), work_(shop.claim(shop.own_folder() / "compare")) {
    for (const char* side : {"head", "base"}) {
      fs::create_directories(work_ / side);
      replace_file(shop.programs / "gemm_bench", work_ / side / "gemm_bench");
    }
    replace_link(shop.programs / "../lib", work_ / "lib");  // An installed program's own libraries
    head = work_ / "head/libgemm.so";
    base = work_ / "base/libgemm.so";
    const bool builds_head = shop.is_installed() || shop.options.mode == Mode::bisect;
    bench = (builds_head ? work_ / "head" : shop.programs) / "gemm_bench";
  }

  void build_working_tree() override {
    if (!shop_.is_installed()) return;
    say("Building the working tree");
    compile(top_, work_ / "build-head", head);
  }

  void build(const Repository& repository, const std::string& commit,
             const fs::path& file) override {
    repository.export_to(work_ / "source", commit);
    if (abi_of(work_ / "source") != abi_of(top_)) {
      refuse(
          "the library of commit {} has another pack ABI than this checkout's, so the two cannot "
          "be paired. Compare with a later commit, or record the baseline again with --accept",
          short_hash(commit));
    }
    compile(work_ / "source", work_ / "build", file);
  }

 private:
  void compile(const fs::path& source, const fs::path& folder, const fs::path& file) const {
    shop_.build({"library", source, folder});
    replace_file(folder / "libgemm.so", file);
  }

  const Workshop& shop_;
  fs::path top_, work_;
};

class Sources : public Sides {
 public:
  Sources(const Workshop& shop, const char* head_name, const char* base_name) : shop_(shop) {
    const fs::path folder =
        shop.options.shard.empty() ? shop.out : shop.out / shop.options.shard_name();
    fs::create_directories(folder);
    head = fs::canonical(folder) / head_name;
    base = fs::canonical(folder) / base_name;
    bench = shop.programs / "gemm_bench";
    bench_flags = {"--load=" + head.string()};
  }

  void build_working_tree() override {
    for (const std::string& source : shop_.options.sources) {
      if (!fs::is_regular_file(source)) refuse("there is no file {}", source);
    }
    const fs::path here = fs::current_path();
    make({here, here, here}, shop_.options.sources, head, "");
  }

  void build(const Repository& repository, const std::string& commit,
             const fs::path& file) override {
    const Words sources = sources_in(repository, commit);
    if (sources.empty()) refuse("the commit {} has none of the sources", short_hash(commit));
    const fs::path tree = fs::weakly_canonical(folder_for(repository, commit));
    repository.export_to(tree, commit);
    const fs::path here = (tree / fs::relative(".", repository.top())).lexically_normal();
    fs::create_directories(here);
    make({repository.top(), tree, here}, sources, file, python_of(shop_.options, commit));
  }

  bool are_in(const Repository& repository, const std::string& commit) const override {
    return !sources_in(repository, commit).empty();
  }

  void require_new(const Repository& repository, const std::string& commit,
                   const std::string& kernel) const override {
    const char* mark = shop_.options.in_python() ? "gemm_suite" : "Registration";
    const Words own = sources_in(repository, commit);
    for (const char* quote : {"\"", "'"}) {
      for (const std::string& name :
           repository.files_with(commit, {mark, quote + kernel + quote})) {
        const auto is_like = [&](const fs::path& source) {
          return source.extension() == fs::path(name).extension();
        };
        if (std::count(own.begin(), own.end(), from_here(repository.top() / name)) > 0 ||
            std::none_of(shop_.options.sources.begin(), shop_.options.sources.end(), is_like))
          continue;
        refuse(
            "the commit {} has the kernel {} in {}, so it is not new. To compare the two, move the "
            "file with `git mv`, and change most of it only in a later commit",
            short_hash(commit), kernel, name);
      }
    }
  }

 protected:
  virtual fs::path folder_for(const Repository& repository, const std::string& commit) = 0;
  // `python` is empty for the head's.
  virtual void make(const Checkout& checkout, const Words& sources, const fs::path& file,
                    const std::string& python) const = 0;

  const Workshop& shop_;

 private:
  static std::string from_here(const fs::path& file) {
    return "./" + file.lexically_relative(fs::current_path()).string();
  }

  Words sources_in(const Repository& repository, const std::string& commit) const {
    Words present;
    for (const std::string& source : shop_.options.sources) {
      if (repository.has_file(commit, source)) {
        present.push_back(source);
      } else if (const fs::path name = repository.earlier_name(commit, source); !name.empty()) {
        present.push_back(from_here(name));
      }
    }
    return present;
  }
};

class Packs : public Sources {
 public:
  explicit Packs(const Workshop& shop)
      : Sources(shop, "libhead.so", "libbase.so"), gemm_try_(shop.programs / "gemm_try") {
    if (fs::exists(gemm_try_)) return;
    shop.build({"install", shop.scratch / "installed"});
    gemm_try_ = shop.scratch / "installed/bin/gemm_try";
  }

 private:
  fs::path folder_for(const Repository& /*repository*/, const std::string& /*commit*/) override {
    return shop_.scratch / "source";
  }

  void make(const Checkout& checkout, const Words& sources, const fs::path& file,
            const std::string& /*python*/) const override {
    if (!shop_.options.build.empty()) checkout.run({"bash", "-c", shop_.options.build});
    Words command = Words{gemm_try_} + sources;
    for (const std::string& flag : shop_.options.nvcc_flags)
      command.push_back("--nvcc=" + checkout.relocated(flag));
    checkout.run(command + Words{"--build-only", "--pack=" + file.string()});
  }

  fs::path gemm_try_;
};

class PythonFile : public Sources {
 public:
  explicit PythonFile(const Workshop& shop) : Sources(shop, "head.py", "base.py") {}

 private:
  // The file runs among its commit's others, so each commit keeps its export.
  fs::path folder_for(const Repository& repository, const std::string& commit) override {
    if (commits_.empty()) {
      commits_ = shop_.claim(repository.git_folder() / "gemm/python") / "commits";
      fs::remove_all(commits_);
    }
    return commits_ / commit / "source";
  }

  void make(const Checkout& checkout, const Words& sources, const fs::path& file,
            const std::string& python) const override {
    fs::path environment;
    if (!shop_.options.build.empty()) {
      environment = fs::path(file).replace_extension(".venv");
      checkout.run({"bash", shop_.scripts / "compare/environment.sh",
                    python.empty() ? "python3" : python, environment, shop_.options.build});
    }
    fs::remove(file);  // Never through a link
    gate::write_text(file, checkout.stub_for(sources.front(), environment));
  }

  fs::path commits_;
};

}  // namespace

void replace_file(const fs::path& from, const fs::path& to) {
  fs::remove(to);
  fs::copy_file(from, to);
}

std::unique_ptr<Sides> library_sides(const Workshop& shop, const fs::path& top) {
  return std::make_unique<Library>(shop, top);
}

std::unique_ptr<Sides> source_sides(const Workshop& shop) {
  if (shop.options.in_python()) return std::make_unique<PythonFile>(shop);
  return std::make_unique<Packs>(shop);
}

Repository compared_repository(const Workshop& shop) {
  const Options& options = shop.options;
  const bool is_current = shop.is_installed() || !options.sources.empty();
  const Repository found = Repository::required(is_current ? "." : options.checkout);
  const std::string top = found.top();
  for (const std::string& source : options.sources) {
    if (*fs::relative(source, top).begin() == "..") refuse("{} is outside {}", source, top);
  }
  if (options.sources.empty() && !fs::exists(found.top() / "kernels/include/gemm/pack.h"))
    refuse("{} is not a checkout of gemm; name your kernels with --source=FILE", top);
  return found;
}

std::unique_ptr<Sides> compared_sides(const Workshop& shop, const Repository& repository) {
  return shop.options.sources.empty() ? library_sides(shop, repository.top()) : source_sides(shop);
}

std::string named_commit(const Repository& repository, const std::string& name) {
  std::string commit = repository.commit(name);
  if (commit.empty()) {
    refuse("{} has no commit {}; a shallow clone must fetch it first", repository.top().string(),
           name);
  }
  return commit;
}

}  // namespace gemm::compare
