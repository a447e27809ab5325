#include "provenance/elf_file.hpp"

namespace gemm::provenance {

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw Unreadable();
  return bytes.substr(offset, size);
}

std::string_view string_at(std::string_view bytes, uint64_t offset) {
  const size_t end = bytes.find('\0', offset);
  if (end == std::string_view::npos) throw Unreadable();
  return bytes.substr(offset, end - offset);
}

std::vector<Section> sections_of(std::string_view file) {
  const auto elf = value_at<Elf64_Ehdr>(file);
  if (std::memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_ident[EI_CLASS] != ELFCLASS64 ||
      elf.e_shentsize != sizeof(Elf64_Shdr) || elf.e_shstrndx >= elf.e_shnum) {
    throw Unreadable();
  }
  const auto headers =
      entries_of<Elf64_Shdr>(slice(file, elf.e_shoff, elf.e_shnum * sizeof(Elf64_Shdr)));
  const Elf64_Shdr& table = headers[elf.e_shstrndx];
  const std::string_view names = slice(file, table.sh_offset, table.sh_size);
  // Blackwell's cubins have a second type of section for shared memory.
  constexpr Elf64_Word cuda_shared_memory = SHT_LOPROC + 0x15;
  std::vector<Section> sections;
  sections.reserve(headers.size());
  for (const Elf64_Shdr& header : headers) {
    const bool has_bytes = header.sh_type != SHT_NOBITS && header.sh_type != cuda_shared_memory;
    sections.push_back({header, string_at(names, header.sh_name),
                        has_bytes ? slice(file, header.sh_offset, header.sh_size) : ""});
  }
  return sections;
}

}  // namespace gemm::provenance
