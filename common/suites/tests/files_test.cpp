// Suite files as people save them.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "suites/source.hpp"
#include "suites/tests/refusal.hpp"

namespace gemm::suites {
namespace {

using namespace std::string_literals;

std::vector<Shape> read_bytes(const std::string& bytes) {
  struct File {
    std::string path = testing::TempDir() + "shapes-" + std::to_string(getpid()) + ".csv";
    ~File() { std::remove(path.c_str()); }
  } file;
  std::ofstream(file.path, std::ios::binary) << bytes;
  return read_suite(file.path);
}

std::string describe(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) {
    const Transposes transposes = shape.transposes.value_or(Transposes{});
    text += to_string(problem_of(shape, shape.types.value_or(Types::f32), transposes)) + ' ';
  }
  return text;
}

TEST(SuiteFile, ASpreadsheetsErrorIsNoComment) {
  for (const std::string error : {"#DIV/0!", "#N/A", "#NAME?", "#BEZUG!"}) {
    for (const char s : {',', ';', '\t', ' '}) {
      const std::string rest = {s, '2', s, '3', '\n'}, header = {'m', s, 'n', s, 'k', '\n'};
      std::string text = header;
      text.append("1").append(rest).append(error).append(rest);
      EXPECT_TRUE(mentions(refusal_of([&] { read_bytes(text); }), ":3: M is \"" + error)) << text;
    }
  }
  EXPECT_EQ(read_bytes("m,n,k\n#4,5,6\n#slow!,5,6\n#TODO!, soon\n1,2,3\n").size(), 1U);
}

TEST(SuiteFile, EveryWayOfSavingGivesTheSameShapes) {
  for (const std::string text : {
           "m,n,k\n4096,16,8\n1,2,3\n",
           "M;N;K\r\n4096;16;8\r\n1;2;3",
           "m\tn\tk\r4096\t16\t8\r1\t2\t3\r",
           "\xEF\xBB\xBFk,Notes,n,m\n8,\"a, \"\"b\"\"\nc\",16,4096\n3,,2,1\n",
           "Our shapes, 12\" wafers\nsep=;\n\nm;n;k;;\n4096,0;16,00;8;;\n;;;;\n1;2;3;;\n",
           "# columns: m, n, k\n m , n , k \n# 5,5,5\n4096.0 , 1.6E+01 , 8 # big, once\n\n1,2,3\n",
           "\"m\",\"n\",\"k\",label\n,,,Decode\n\"4,096\",\"16\",\"8\"\nm,n,k,label\n1,2,3,x\n",
           "m;n;k\n4\u00A0096;16\u00A0;8\n1;2;3\n",
           "\"Llama\" shapes\n\"unclosed\nlabel,m,n,k\n\"big\" one,4096,16,8\n\"x\",1,2,3\n",
           "# m,n,k\n# a,\"quote\n4096,16,8 # one,\"more\n1,2,3\n",
           "label,m,n,k\n\"3 #1\",4096,16,8\n12\" wafer,1,2,3\n",
           "m,n,k\nLlama 3 8B\n4096,16,8\n---,---,---\n1,2,3\nTotal,,\n",
           "\x1B[1;32m| m | n | k |\x1B[0m\n|-|-|-|\n|4096|16|8|\n|\x1B[31m1\x1B[m|2|3|\n",
           "m\u00A0n\u00A0k\n4096\u00A016 8\n1 2 3\n",
           "m|n|k\n4096|16|8\n1|2|3\n",
           "# m n k\n4096 16  8\n   1  2  3 # small\n",
           "M (tokens),N (out),K (in)\n4096,16,8\n1,2,3\n",
           "label;M x N x K\nsize;4096x16x8\nkernel;1 X 2 X 3\n",
           "label,\"Shape (M, N, K)\"\nup,\"(4096, 16, 8)\"\ndown,\"[1,2,3]\"\n",
       }) {
    EXPECT_EQ(describe(read_bytes(text)), "f32/nn/4096x16x8 f32/nn/1x2x3 ") << text;
  }
}

TEST(SuiteFile, AnExponentIsReadOnlyWhereNoDigitIsLost) {
  EXPECT_EQ(describe(read_bytes("m;n;k\n1,31072E+05;1e+05;4.0960e3\n")),
            "f32/nn/131072x100000x4096 ");
  for (const std::string size : {"1.31E+05", "1,31E+05", "4.10E+03", "1E+05", "1.04858e+06"}) {
    EXPECT_PRED2(mentions, refusal_of([&] { read_bytes("m;n;k\n1;1;" + size); }),
                 ":2: K is \"" + size + "\", which may have lost its last digits");
  }
}

TEST(SuiteFile, Utf16IsRead) {
  std::string bytes = "\xFF\xFE";
  for (const char c : "m\tn\tk\r\n1\t2\t3\r\n"s) bytes += {c, '\0'};
  EXPECT_EQ(describe(read_bytes(bytes)), "f32/nn/1x2x3 ");
}

TEST(SuiteFile, OptionalColumnsMayBeLeftEmpty) {
  const std::vector<Shape> shapes = read_bytes(
      "DType;M;N;K;Trans A;trans_b;LDA;Batch count;alpha;beta;Label\n"
      "BFloat16;8;4;2;N;TRUE;16;3;0,5;-1;layer #1\n"
      ";8;4;2\n");
  EXPECT_EQ(describe(shapes), "bf16/nt/8x4x2/lda:16/batch:3 f32/nn/8x4x2 ");
  EXPECT_EQ(shapes[0].alpha, 0.5F);
  EXPECT_EQ(shapes[0].beta, -1.0F);
  EXPECT_EQ(shapes[0].label, "layer #1");
  EXPECT_FALSE(shapes[1].types || shapes[1].transposes);
}

TEST(SuiteFile, WhatIsWrongOrAmbiguousGetsLineAndCause) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"", "no header line"},
           {"1,2,3\n", "no header line"},
           {"m,n,k\n", "no shapes follow"},
           {"m,n,k\n1,1,1\n\n1,1,4O96\n", ".csv:4: K is \"4O96\", not a whole number"},
           {"m,n,k,label\n1,1,1,\"a\nb\"\n1,1.5,1\n", ":4: N is \"1.5\", not a whole"},
           {"m,n,k\n1.024,1,1\n", ":2: M is \"1.024\", which may be thousands or a fraction"},
           {"m;n;k\n1,000;1;1\n", ":2: M is \"1,000\", which may be thousands or a fraction"},
           {"m,n,k\n4,096,1,1\n", ":2: the row has 4 cells and the header 3"},
           {"m,n,k\n1,1\n", ":2: K is \"\", not a whole number"},
           {"m,n,k\n-1,1,1\n", ":2: M is \"-1\", but must be at least 1"},
           {"m,n,k,K\n1,1,1,1\n", ":1: two columns give K"},
           {"m,n,k,types\n1,1,1,f64\n", ":2: types is \"f64\", not one of f32"},
           {"m,n,k,label\n1,1,1,\"open\n2,2,2,x\n", ":2: a quote opens here and never closes"},
           {"m,n,k,label\n1,1,1,\"open\n2,2,2,\"x\"\n", ":2: a quote opens here"},
           {"m,n,k,label\r1,1,1,\"a\rb\"\r\r1,x,1\r", ":5: N is \"x\""},
           {"m,n,k\n1,1,1\n2;2;2\n", ":3: M is \"2;2;2\""},
           {"m,n,k\n\uFF14,\uFF14,\uFF14\n", ":2: M is"},
           {"The sizes M, N and K\n1,2,3\n", "no header line"},
           {"m n k A Transpose\n1 2 3 T\n", ":2: the row has 4 cells and the header 5"},
           {"shape\n1x2x3\n", ":2: \"shape\" is \"1x2x3\", in an unknown order"},
           {"MxNxK\n1x2\n", ":2: MxNxK is \"1x2\", not M, N and K"},
           {"kernel,rows\nnaive,4\n", "no header line"},
           {"m,n,k,lda\n4,8,16,4\n", "if the matrices are column-major, set layout to col"},
           {"m,n,k,ldc\n8,8,8,4\n", ":2: ldc is 4, but must be at least 8"},
           {"PK\3\4\0\0"s, "is not UTF-8 text; save it as CSV"}}) {
    EXPECT_PRED2(mentions, refusal_of([&text = text] { describe(read_bytes(text)); }), cause);
  }
}

TEST(SuiteFile, LimitsAreKept) {
  std::string text = "m,n,k\n";
  for (size_t i = 0; i < max_shapes; ++i) text += "1,2,3\n";
  EXPECT_EQ(read_bytes(text).size(), max_shapes);
  EXPECT_PRED2(mentions, refusal_of([&] { read_bytes(text + "1,2,3\n"); }), "over 10000 shapes");
  EXPECT_PRED2(mentions, refusal_of([] { read_bytes(std::string(9 << 20, '\n')); }), "too large");
}

}  // namespace
}  // namespace gemm::suites
