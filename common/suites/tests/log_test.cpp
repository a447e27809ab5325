// The two logs are excerpts of what cuBLAS 13.1 wrote for a PyTorch transformer layer of width 256
// on 192 tokens, with addresses and process ids blanked.
#include <gtest/gtest.h>

#include <regex>

#include <fstream>
#include <sstream>
#include <tuple>

#include "suites/cublas_log.hpp"
#include "suites/source.hpp"
#include "suites/tests/refusal.hpp"

namespace gemm::suites {
namespace {

using Lines = std::vector<std::string>;

constexpr const char* lt_log = TESTS_FOLDER "/pytorch-cublaslt.log";
constexpr const char* cublas_log = TESTS_FOLDER "/pytorch-cublas.log";
const std::string scores = "f32/nt/96x96x64/lda:512/ldb:512/batch:8/stride_a:64/stride_b:64";

Lines describe(const std::vector<Shape>& shapes) {
  Lines lines;
  for (const Shape& s : shapes) {
    lines.push_back(to_string(problem_of(s, *s.types, *s.transposes)) + ' ' + s.label);
  }
  return lines;
}

std::string text_of(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST(CublasLog, CublasLtGivesTheModelsRowMajorShapes) {
  EXPECT_EQ(describe(read_suite(lt_log)),
            (Lines{"bf16/nt/192x768x256 1 call", scores + " 2 calls", "bf16/nt/192x256x256 1 call",
                   "bf16/nt/192x256x256/epilogue:bias 1 call", "bf16/tn/256x1024x192 1 call",
                   "tf32/nn/64x80x48 1 call", "e4m3/nt/64x32x128 1 call",
                   "e4m3/nt/64x32x128/scales:tensor 1 call"}));
}

TEST(CublasLog, CublasGivesTheSameWithEitherLineEnding) {
  const Lines expected = {"bf16/nt/192x768x256 1 call", scores + " 1 call",
                          "tf32/nn/64x80x48 1 call"};
  EXPECT_EQ(describe(read_suite(cublas_log)), expected);
  EXPECT_EQ(describe(parse_cublas_log(replaced(text_of(cublas_log), "\n", "\r\n"), "log")),
            expected);
}

TEST(CublasLog, BetaIsKept) {
  const std::string text = replaced(text_of(lt_log), "beta=0", "beta=1");
  EXPECT_EQ(parse_cublas_log(text, "log").at(0).beta, 1.0F);
}

TEST(CublasLog, ACallWithAnUnknownBetaIsKeptAndWhatIsLeftOutIsNamed) {
  Lines warnings;
  const std::string text = replaced(text_of(lt_log), "beta=0", "beta=?");
  EXPECT_EQ(describe(parse_cublas_log(text, "log", collect(warnings))),
            describe(read_suite(lt_log)));
  EXPECT_EQ(warnings, Lines{"log: the shapes leave out a beta that is logged as \"?\""});
}

TEST(CublasLog, AnEpilogueIsKeptOrNamed) {
  const auto with = [](const std::string& epilogue, Lines& warnings) {
    const std::string text = replaced(text_of(lt_log), "EPILOGUE_BIAS", epilogue);
    return describe(parse_cublas_log(text, "log", collect(warnings))).at(3);
  };
  Lines warnings;
  EXPECT_EQ(with("EPILOGUE_GELU_BIAS", warnings), "bf16/nt/192x256x256/epilogue:bias_gelu 1 call");
  EXPECT_EQ(with("EPILOGUE_RELU_BIAS", warnings), "bf16/nt/192x256x256/epilogue:bias_relu 1 call");
  EXPECT_EQ(with("EPILOGUE_GELU_AUX_BIAS", warnings), "bf16/tn/256x1024x192 1 call");
  EXPECT_EQ(warnings.back(), "log: the shapes leave out \"EPILOGUE_GELU_AUX_BIAS\"");
}

/// The log's FP8 call with other settings, in the words and the order of cuBLASLt 13.1.
std::string fp8_call(const std::string& settings) {
  const std::string log = text_of(lt_log);
  return replaced(log.substr(log.rfind("[2026")), " aScalePointer=0x0 bScalePointer=0x0", settings);
}

const std::string fp8 = "e4m3/nt/64x32x128", both_scales = " aScalePointer=0x1 bScalePointer=0x1";
const std::string by_rows = " aScaleMode=OUTER_VEC_32F bScaleMode=OUTER_VEC_32F";
const std::string by_blocks = " aScaleMode=BLK128x128_32F bScaleMode=VEC128_32F";
const std::string fast = " fastAccumulationFlag=1";

TEST(CublasLog, AScaledCallGivesThePlainProductAndItself) {
  const std::pair<std::string, std::string> calls[] = {
      {both_scales, "/scales:tensor"},
      {" bScalePointer=0x1", "/scales:tensor"},
      {both_scales + by_rows, "/scales:row"},
      {both_scales + by_blocks, "/scales:block"},
      {fast, "/accum:fast"},
      {both_scales + fast + by_rows, "/scales:row/accum:fast"},
      {both_scales + fast + by_blocks, "/scales:block"},
      {" epilogue=EPILOGUE_BIAS" + both_scales + by_rows, "/epilogue:bias/scales:row"}};
  for (const auto& [settings, keys] : calls) {
    Lines warnings;
    EXPECT_EQ(describe(parse_cublas_log(fp8_call(settings), "log", collect(warnings))),
              (Lines{fp8 + " 1 call", fp8 + keys + " 1 call"}));
    EXPECT_EQ(warnings, Lines{}) << settings;
  }
  EXPECT_EQ(describe(parse_cublas_log(fp8_call(""), "log")), Lines{fp8 + " 1 call"});
}

TEST(CublasLog, TheModesOfBlockScalesTellTheFormat) {
  const std::string mx = both_scales + " aScaleMode=VEC32_UE8M0 bScaleMode=VEC32_UE8M0";
  EXPECT_EQ(describe(parse_cublas_log(fp8_call(mx), "log")),
            Lines{"mxfp8" + fp8.substr(4) + " 1 call"});
  for (const auto& [mode, types] : {std::pair("VEC16_UE4M3", "nvfp4"), {"VEC32_UE8M0", "mxfp4"}}) {
    const std::string modes = both_scales + " aScaleMode=" + mode + " bScaleMode=" + mode;
    const std::string call = std::regex_replace(fp8_call(modes), std::regex("8F_E4M3"), "4F_E2M1");
    EXPECT_EQ(describe(parse_cublas_log(call, "log")), Lines{types + fp8.substr(4) + " 1 call"});
  }
}

TEST(CublasLog, ScalesThatNoKernelTakesAreNamed) {
  const std::pair<std::string, std::string> calls[] = {
      {both_scales + " aScaleMode=VEC32_UE8M0 bScaleMode=VEC16_UE4M3",
       R"(the scales "VEC32_UE8M0" by "VEC16_UE4M3")"},
      {both_scales + " aScaleMode=VEC128_32F bScaleMode=BLK128x128_32F",
       R"(the scales "VEC128_32F" by "BLK128x128_32F")"},
      {both_scales + " aScaleMode=OUTER_VEC_32F", R"(the scales "OUTER_VEC_32F" by "SCALAR_32F")"},
      {" dScalePointer=0x1", "a scale of C or D"}};
  for (const auto& [settings, named] : calls) {
    Lines warnings;
    EXPECT_EQ(describe(parse_cublas_log(fp8_call(settings), "log", collect(warnings))),
              Lines{fp8 + " 1 call"});
    EXPECT_EQ(warnings, Lines{"log: the shapes leave out " + named});
  }
}

TEST(CublasLog, WithARowMajorOutputTheBlocksOfScalesKeepTheirOperands) {
  const std::string call =
      replaced(fp8_call(both_scales + " aScaleMode=VEC128_32F bScaleMode=BLK128x128_32F"),
               "cols=64 ld=32]", "cols=64 ld=64 order=ORDER_ROW]");
  EXPECT_EQ(describe(parse_cublas_log(call, "log")).back(),
            "e4m3/nt/32x64x128/scales:block 1 call");
}

TEST(CublasLog, FastAccumulationMeansNothingForWiderInputs) {
  EXPECT_EQ(describe(parse_cublas_log(replaced(fp8_call(fast), "R_8F_E4M3", "R_16BF"), "log")),
            Lines{"bf16/nt/64x32x128 1 call"});
}

TEST(CublasLog, AGroupedCallIsPassedOverAsSuch) {
  Lines warnings;
  const std::string text = replaced(text_of(cublas_log), "SgemmStrided", "SgemmGrouped");
  EXPECT_EQ(parse_cublas_log(text, "log", collect(warnings)).size(), 2U);
  EXPECT_PRED2(mentions, warnings.at(0), "the sizes of a grouped call are not read");
}

TEST(CublasLog, TheConjugateTransposeOfRealNumbersIsTheTranspose) {
  for (const char* log : {lt_log, cublas_log}) {
    EXPECT_EQ(describe(parse_cublas_log(replaced(text_of(log), "OP_T", "OP_C"), "log")),
              describe(read_suite(log)));
  }
}

TEST(CublasLog, ComputeTypesAreReadAsCublasDefinesThem) {
  for (const auto& [element, compute, expected] :
       {std::tuple("R_16F", "COMPUTE_32F_FAST_16F", Types::f16),
        {"R_16F", "COMPUTE_32F_FAST_TF32", Types::f16},
        {"R_16F", "COMPUTE_16F", Types::f16_acc16},
        {"R_16F", "COMPUTE_16F_PEDANTIC", Types::f16_acc16},
        {"R_16BF", "COMPUTE_32F_FAST_16BF", Types::bf16},
        {"R_32F", "COMPUTE_32F_PEDANTIC", Types::f32},
        {"R_32F", "COMPUTE_32F_FAST_16F", Types::tf32},
        {"R_32F", "COMPUTE_32F_FAST_16BF", Types::tf32},
        {"R_32F", "COMPUTE_32F_EMULATED_16BFX9", Types::f32_split}}) {
    for (const char* log : {lt_log, cublas_log}) {
      const std::string text =
          replaced(replaced(text_of(log), "R_16BF", element), "COMPUTE_32F", compute);
      EXPECT_EQ(parse_cublas_log(text, "log").at(0).types, expected) << element << ' ' << compute;
    }
  }
}

TEST(CublasLog, TheHandlesMathModeAppliesToFp32Only) {
  const std::vector<Shape> shapes = parse_cublas_log(
      replaced(text_of(cublas_log), "DEFAULT_MATH", "FP32_EMULATED_BF16X9_MATH"), "log");
  EXPECT_EQ(shapes.at(0).types, Types::bf16);
  EXPECT_EQ(shapes.at(1).types, Types::f32_split);
}

TEST(CublasLog, CallsThatArePassedOverAreCountedWithTheirCause) {
  Lines warnings;
  const std::string doubles = replaced(text_of(lt_log), "R_32F", "R_64F");
  EXPECT_EQ(parse_cublas_log(doubles, "log", collect(warnings)).size(), 6U);
  EXPECT_PRED2(mentions, warnings.at(0), "log: passed over 3 calls, from line 2: A is \"R_64F\"");
  warnings.clear();
  const std::string text = text_of(cublas_log);
  parse_cublas_log(text.substr(0, text.rfind("i!  ldb")), "log", collect(warnings));
  EXPECT_PRED2(mentions, warnings.at(0), "passed over 1 call, from line");
  EXPECT_PRED2(mentions, warnings.at(0), ": the call is cut short");
  EXPECT_PRED2(mentions, refusal_of([&] { parse_cublas_log(text.substr(0, 200), "log"); }),
               "log: the log has no matrix product");
}

}  // namespace
}  // namespace gemm::suites
