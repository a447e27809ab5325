// The sections of a 64-bit ELF file, which a pack is, and each cubin in it too.
#pragma once

#include <elf.h>

#include <cstring>
#include <exception>
#include <string_view>
#include <vector>

namespace gemm::provenance {

/// What every function here throws for bytes that are not what they should be.
class Unreadable : public std::exception {};

struct Section {
  Elf64_Shdr header;
  std::string_view name;
  std::string_view bytes;
};

std::vector<Section> sections_of(std::string_view file);

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size);

/// Up to the next NUL.
std::string_view string_at(std::string_view bytes, uint64_t offset);

template <class Value>
Value value_at(std::string_view bytes, uint64_t offset = 0) {
  Value value;
  const std::string_view source = slice(bytes, offset, sizeof value);
  std::memcpy(&value, source.data(), source.size());
  return value;
}

template <class Entry>
std::vector<Entry> entries_of(std::string_view table) {
  std::vector<Entry> entries(table.size() / sizeof(Entry));
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = value_at<Entry>(table, i * sizeof(Entry));
  return entries;
}

}  // namespace gemm::provenance
