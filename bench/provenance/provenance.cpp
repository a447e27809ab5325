#include "provenance/provenance.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plumbing/text.hpp"
#include "provenance/code_hash.hpp"
#include "provenance/elf_file.hpp"
#include "provenance/flags.hpp"

namespace gemm::provenance {
namespace {

/// Most of a pack is line information, which is never read. Empty for what cannot be mapped.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return;
    struct stat status{};
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
      size_ = static_cast<size_t>(status.st_size);
      start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
    }
    close(file);
  }
  ~MappedFile() {
    if (start_ != MAP_FAILED) munmap(start_, size_);
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const {
    if (start_ == MAP_FAILED) return {};
    return {static_cast<const char*>(start_), size_};
  }

 private:
  void* start_ = MAP_FAILED;
  size_t size_ = 0;
};

}  // namespace

Provenance describe(const std::string& pack_path) {
  const MappedFile file(pack_path);
  Provenance found;
  try {
    const std::vector<Section> sections = sections_of(file.bytes());
    for (const Section& section : sections) {
      if (section.name != record_section) continue;
      const std::vector<std::string_view> lines =
          plumbing::split(string_at(section.bytes, 0), '\n');
      found.compiler = lines.front();
      found.flags = portable_flags({lines.begin() + 1, lines.end()});
    }
    found.code_hash = code_hash(sections);
  } catch (const Unreadable&) {
    return found;
  }
  return found;
}

}  // namespace gemm::provenance
