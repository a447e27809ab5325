#include "provenance/provenance.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>

#include "provenance/elf_file.hpp"
#include "provenance/flags.hpp"

namespace gemm::provenance {
namespace {

std::string pack(const std::string& name) { return PACKS_FOLDER "/lib" + name + ".so"; }
std::string scratch_file() { return testing::TempDir() + "pack-" + std::to_string(getpid()); }

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

Provenance describe_bytes(const std::string& bytes) {
  std::ofstream(scratch_file()) << bytes;
  Provenance found = describe(scratch_file());
  std::remove(scratch_file().c_str());
  return found;
}

std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  return bytes.replace(bytes.find(from), to.size(), to);
}

Elf64_Shdr section_of(const std::string& bytes, std::string_view name) {
  for (const Section& section : sections_of(bytes)) {
    if (section.name == name) return section.header;
  }
  throw std::out_of_range(std::string(name));
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != text.npos; }

TEST(Provenance, NamesTheCompilerAndFlagsWithoutPaths) {
  for (const char* name : {"gemm", "sample_moved"}) {
    const Provenance found = describe(pack(name));
    EXPECT_EQ(found.compiler.substr(0, 5), "nvcc ");
    EXPECT_TRUE(has(found.flags, "-lineinfo")) << found.flags;
    EXPECT_FALSE(has(found.flags, "/")) << found.flags;
    EXPECT_EQ(found.code_hash.size(), 32U);
  }
  const std::string flags = describe(pack("sample_moved")).flags;
  EXPECT_TRUE(has(flags, "-DUNUSED_TILE=64")) << flags;
  EXPECT_TRUE(has(flags, "CUDA_ARCHITECTURES=80-real,90-virtual")) << flags;
}

TEST(Provenance, FlagsKeepOnlyWhatOtherMachinesShare) {
  EXPECT_EQ(portable_flags({"-O3", "-Wall", "", "-Xcompiler=-Wall,-Wextra", "-Xptxas=--verbose",
                            "-Werror=all-warnings", "-Xcompiler=-Wall,-O0", "-Wl,-O1"}),
            "-O3 -Xcompiler=-Wall,-O0 -Wl,-O1");
  EXPECT_EQ(
      portable_flags({"-I/home/a b, c/x", "-isystem", "/opt/x", "-isystem/opt", "-L../../me",
                      "-DFILE=\"/data/x\"", "-Xcompiler=-I/x,-O2,-I~/y", "-ccbin=/bin/g++"}),
      "-I... -isystem ... -isystem... -L... -DFILE=\"... -Xcompiler=-I...,-O2,-I... -ccbin=...");
  EXPECT_EQ(portable_flags({"-Iinclude/x", "-DHALF=1/2", "-DTYPE=long long"}),
            "-Iinclude/x -DHALF=1/2 '-DTYPE=long long'");
}

TEST(Provenance, FolderCommentsAndUnusedFlagsLeaveTheHash) {
  const Provenance plain = describe(pack("sample_plain")), moved = describe(pack("sample_moved"));
  EXPECT_NE(plain.flags, moved.flags);
  EXPECT_EQ(plain.code_hash, moved.code_hash);
}

TEST(Provenance, DeviceCodeAndConstantsChangeTheHash) {
  const std::string bytes = bytes_of(pack("sample_plain"));
  const std::string plain = describe_bytes(bytes).code_hash;
  // The constant in memory, then the operand of an instruction.
  for (const std::string& hash : {describe_bytes(replaced(bytes, "TSRQdcba", "U")).code_hash,
                                  describe_bytes(replaced(bytes, "tsrq", "u")).code_hash,
                                  describe(pack("sample_other_ptx")).code_hash}) {
    EXPECT_EQ(hash.size(), 32U);
    EXPECT_NE(hash, plain);
  }
}

TEST(Provenance, AnyBitOfHostCodeOrDataChangesTheHash) {
  const std::string bytes = bytes_of(pack("sample_plain"));
  const std::string plain = describe_bytes(bytes).code_hash;
  std::mt19937 random(1);
  for (const char* name :
       {".text", ".rodata", ".data", ".data.rel.ro", ".init_array", ".rela.dyn"}) {
    const Elf64_Shdr section = section_of(bytes, name);
    for (int trial = 0; trial < 8; ++trial) {
      std::string changed = bytes;
      char& byte = changed[section.sh_offset + random() % section.sh_size];
      byte = static_cast<char>(byte ^ (1 << random() % 8));
      EXPECT_NE(describe_bytes(changed).code_hash, plain) << name;
    }
  }
}

TEST(Provenance, TuningTablesChangeTheHash) {
  const std::string bytes = bytes_of(pack("gemm"));
  EXPECT_NE(describe_bytes(replaced(bytes, "\twgmma_persistent\t", "\tx")).code_hash,
            describe_bytes(bytes).code_hash);
}

TEST(Provenance, CodeOutsideThePackGivesNoHash) {
  const std::string bytes = bytes_of(pack("sample_plain"));
  const Provenance linked = describe_bytes(replaced(bytes, "libstdc++.so", "libmine++.so"));
  EXPECT_EQ(linked.code_hash, "");
  EXPECT_NE(linked.compiler, "");
  const std::string file_name("k.cubin", sizeof "k.cubin");
  std::string loading = bytes;
  loading.replace(section_of(bytes, ".rodata").sh_offset, file_name.size(), file_name);
  EXPECT_EQ(describe_bytes(loading).code_hash, "");
}

TEST(Provenance, APackWithoutARecordStillHasAHash) {
  std::string bytes = bytes_of(pack("sample_plain"));
  bytes[bytes.rfind(".gemm.build") + 1] = 'x';
  const Provenance found = describe_bytes(bytes);
  EXPECT_EQ(found.compiler + found.flags, "");
  EXPECT_EQ(found.code_hash.size(), 32U);
}

TEST(Provenance, OtherFilesGiveNothing) {
  const auto nothing = [](const Provenance& p) {
    return (p.compiler + p.flags + p.code_hash).empty();
  };
  for (const char* path : {"", "/no/such/file", "/", "/dev/zero", "/proc/self/exe"}) {
    EXPECT_TRUE(nothing(describe(path))) << path;
  }
  const std::string whole = bytes_of(pack("sample_plain"));
  for (const std::string& bytes : {std::string(), std::string(99, '#'), whole.substr(0, 5000)}) {
    EXPECT_TRUE(nothing(describe_bytes(bytes)));
  }
  ASSERT_EQ(mkfifo(scratch_file().c_str(), 0600), 0);
  EXPECT_TRUE(nothing(describe(scratch_file())));
  std::remove(scratch_file().c_str());
}

TEST(Provenance, DamagedHeadersAreSurvived) {
  const std::string bytes = bytes_of(pack("sample_plain"));
  const size_t places[] = {0, section_of(bytes, ".nv_fatbin").sh_offset,
                           value_at<Elf64_Ehdr>(bytes).e_shoff + 128};
  std::mt19937 random(2);
  int unknown = 0;
  for (int trial = 0; trial < 150; ++trial) {
    std::string damaged = bytes;
    damaged.replace(places[trial % 3] + random() % 256, 4, 4, '\xff');
    unknown += describe_bytes(damaged).code_hash.empty() ? 1 : 0;
  }
  EXPECT_GT(unknown, 0);
}

}  // namespace
}  // namespace gemm::provenance
