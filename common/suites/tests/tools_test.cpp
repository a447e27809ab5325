// Shape lists as other tools write them.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <tuple>

#include "plumbing/text.hpp"
#include "suites/table.hpp"
#include "suites/tests/refusal.hpp"

namespace gemm::suites {
namespace {

using Lines = std::vector<std::string>;
using Examples = std::map<std::string, std::string>;

/// With "*" for types that are left open.
Lines products(const std::string& text, const Warn& warn = {}) {
  Lines names;
  for (const Shape& shape : parse_table(text, "file", warn)) {
    std::string name = to_string(problem_of(shape, shape.types.value_or(Types::f32),
                                            shape.transposes.value_or(Transposes{})));
    if (!shape.types) name.replace(0, 3, "*");
    if (shape.beta.value_or(0) != 0)
      name += "/beta:" + std::to_string(static_cast<int>(*shape.beta));
    names.push_back(name);
  }
  return names;
}

Lines warnings_of(const std::string& text) {
  Lines warnings;
  products(text, collect(warnings));
  return warnings;
}

void expect_products(const std::string& start, const Examples& examples) {
  for (const auto& [text, product] : examples)
    EXPECT_EQ(products(start + text), Lines{product}) << text;
}

void expect_refusals(const std::string& start, const Examples& examples) {
  for (const auto& [text, cause] : examples) {
    EXPECT_PRED2(mentions, refusal_of([&, &text = text] { products(start + text); }), cause);
  }
}

TEST(OtherColumns, TransposesAndBatchesHaveManyNames) {
  expect_products("m,n,k,", {{"a_t,b_t\n8,4,2,true,false", "*/tn/8x4x2"},
                             {"A Transpose,B Transpose\n8,4,2,N,T", "*/nt/8x4x2"},
                             {"transpose_a,transpose_b\n8,4,2,1,1", "*/tt/8x4x2"},
                             {"layout_a,layout_b\n8,4,2,row,col", "*/nt/8x4x2"},
                             {"batch_size\n8,4,2,6", "*/nn/8x4x2/batch:6"},
                             {"B\n8,4,2,6", "*/nn/8x4x2/batch:6"},
                             {"accumulate\n8,4,2,True", "*/nn/8x4x2/beta:1"},
                             {"batch,dtype\n8,4,2,-,N/A", "*/nn/8x4x2"}});
}

TEST(OtherColumns, TypesComeFromAllTheColumnsThatNameThem) {
  for (const auto& [columns, values, types] :
       {std::tuple("dtype", "torch.bfloat16", "bf16"),
        {"dtype", "torch.float8_e4m3fn", "e4m3"},
        {"dtype,outdtype", "torch.half,torch.float32", "f16_f32"},
        {"dtype,out_dtype", "torch.float8_e4m3fn,torch.bfloat16", "e4m3"},
        {"dtype,a_dtype,b_dtype", "bf16,fp8,fp8", "e4m3"},
        {"dtype,accum", "f16,f16", "f16_acc16"},
        {"dtype,accum", "tf32,f32", "tf32"},
        {"dtype,accumulate", "f16,fp32", "f16"},
        {"dtype,accumulate", "f16,fp16", "f16_acc16"},
        {"Input,Output,Accumulation", "FP16,FP32,FP32", "f16_f32"},
        {"input,output,acc", "images,logits,0.9", "*"},
        {"dtype,outdtype", "f32_split,f32", "f32_split"},
        {"dtype,allow_tf32", "torch.float32,True", "tf32"},
        {"dtype,allow_tf32", "torch.float16,True", "f16"},
        {"a_type,b_type,c_type,d_type,compute_type", "f32_r,f32_r,f32_r,f32_r,xf32_r", "tf32"},
        {"accum", "f32", "*"}}) {
    EXPECT_EQ(products(std::string("m,n,k,") + columns + "\n8,4,2," + values),
              Lines{types + std::string("/nn/8x4x2")})
        << values;
  }
}

TEST(OtherColumns, ARowThatCannotRunIsPassedOverWithOneWarning) {
  for (const auto& [column, values] :
       Examples{{"dtype", "fp64 int4 mxfp6 f8_fnuz_r cf32 w4a16"},
                {"accum", "bf16"},
                {"dtype,accum", "f16,i32_r"},
                {"dtype,out_dtype", "bf16,int32 fp8,e5m2 int8,int8"},
                {"dtype,weight_dtype", "f32,int4 fp8,e5m2 bf16,nf4"},
                {"weights,weight_group", "int4,48"},
                {"weights,transposes", "int4,nn"},
                {"dtype,scales", "bf16,row fp8,mxfp8"},
                {"dtype,fast_accum", "bf16,True"},
                {"groups,epilogue", "4,bias"},
                {"groups,batch", "4,2"},
                {"epilogue", "relu bias_sigmoid"},
                {"bias,activation", "False,relu True,tanh True,swiglu"},
                {"bias,epilogue", "True,swiglu"},
                {"trans_a", "C"},
                {"alpha", "1+i0"},
                {"sparsity", "0.5"},
                {"scaleAB", "True"},
                {"num_groups", "4"}}) {
    for (const std::string_view value : plumbing::split(values, ' ')) {
      const std::string text = "m,n,k," + column + "\n1,1,1," + std::string(value) + "\n8,4,2";
      EXPECT_EQ(products(text), Lines{"*/nn/8x4x2"}) << text;
      const Lines warnings = warnings_of(text);
      ASSERT_EQ(warnings.size(), 1U) << text;
      EXPECT_PRED2(mentions, warnings[0], "file: passed over 1 row, from line 2: ");
    }
  }
}

TEST(OtherColumns, QuantizedFormatsAreReadByTheirUsualNames) {
  expect_products(
      "transposes,m,n,k,",
      {{"dtype\nnt,8,4,64,torch.int8", "int8/nt/8x4x64"},
       {"dtype,out_dtype,accum\nnt,8,4,64,s8,int32,i32_r", "int8/nt/8x4x64"},
       {"dtype,out_dtype,scales\nnt,8,4,64,int8,bf16,row", "int8/nt/8x4x64/scales:row"},
       {"dtype\nnt,8,4,64,float8_e5m2", "e5m2/nt/8x4x64"},
       {"dtype\nnt,8,4,64,NVFP4", "nvfp4/nt/8x4x64"},
       {"dtype,out_dtype\nnt,8,4,64,bf16,float32", "bf16/nt/8x4x64/out:f32"},
       {"dtype,out_dtype\nnt,8,4,64,f16,float32", "f16_f32/nt/8x4x64"},
       {"dtype,out\nnt,8,4,64,fp8,fp8", "e4m3/nt/8x4x64/out:e4m3"},
       {"dtype,out\nnt,8,4,64,bf16,4096", "bf16/nt/8x4x64"},
       {"weights\nnt,8,4,64,uint4", "bf16/nt/8x4x64/weights:uint4"},
       {"weights,weight_group\nnt,8,4,64,mxfp4,32", "bf16/nt/8x4x64/weights:mxfp4"},
       {"dtype,weight_dtype,group_size\nnt,8,4,64,half,int4,32",
        "f16/nt/8x4x64/weights:int4/weight_group:32"},
       {"dtype,weight_dtype,out_dtype\nnt,8,4,64,half,fp8,f32",
        "f16/nt/8x4x64/weights:e4m3/out:f32"},
       {"weights,group_size\nnt,8,4,64,int8,-1.0", "bf16/nt/8x4x64/weights:int8/weight_group:-1"},
       {"weights,group_size\nnt,8,4,64,int8,-1", "bf16/nt/8x4x64/weights:int8/weight_group:-1"},
       {"weights,group_size\nnt,8,4,2880,int8,2880",
        "bf16/nt/8x4x2880/weights:int8/weight_group:-1"}});
}

TEST(OtherColumns, TheWarningCountsEveryRowAndNamesTheFirstCauses) {
  std::string text = "m,n,k,sparsity\n8,4,2,0\n";
  for (const char digit : std::string("1123456")) text.append("8,4,2,0.").append({digit, '\n'});
  const std::string warning = warnings_of(text).at(0);
  EXPECT_PRED2(mentions, warning, "passed over 7 rows, from line 3: \"sparsity\" is \"0.1\"");
  EXPECT_PRED2(mentions, warning, "; from line 5: \"sparsity\" is \"0.2\"");
  EXPECT_PRED2(mentions, warning, "\"0.4\", which no kernel computes; from line 8: other causes");
}

TEST(OtherColumns, AMalformedRowIsAnErrorEvenIfItCouldNotRun) {
  expect_refusals("dtype,m,n,k,epilogue\nf16,8,4,2\n",
                  {{"fp64,8,4,4O96", "file:3: K is \"4O96\""},
                   {"bf61,8,4,2", "file:3: \"dtype\" is \"bf61\""},
                   {"f16,8,4,2,bais", "file:3: epilogue is \"bais\""}});
}

TEST(OtherColumns, AListWithNoRowThatCanRunIsRefusedWithTheCause) {
  expect_refusals(
      "m,n,k,",
      {{"post_op\n8,4,2,add",
        "file:2: \"post_op\" is \"add\", which is not read; give \"epilogue\""},
       {"sparse\n8,4,2,True\n4,4,4,True", "; no row of the file can run"},
       {"Epilogue\n8,4,2,relu", "epilogue is \"relu\""},
       {"bias\n8,4,2,Ture", "bias is \"Ture\", not true or false"},
       {"scaleAB\n8,4,2,True", "\"scaleAB\" is"},
       {"sparsity\n8,4,2,0.9", "\"sparsity\" is"},
       {"density\n8,4,2,10", "density is"},
       {"num_groups\n8,4,2,8", "\"num_groups\" is"},
       {"transA\n8,4,2,C", "trans_a is \"C\""},
       {"dtype\n8,4,2,torch.complex64", "\"dtype\" is \"torch.complex64\""},
       {"dtype\n8,4,2,torch.float8_e4m3fnuz", "\"dtype\" is"},
       {"dtype,outdtype\n8,4,2,bf16,i8", "\"dtype\" is \"bf16\", out_dtype is \"i8\": no kernel"},
       {"dtype,weight_dtype\n8,4,2,f32,fp8", "\"weight_dtype\" is \"fp8\": no kernel"},
       {"dtype,accum\n8,4,2,bf16,f16", "accum is \"f16\": no kernel"},
       {"a_t,transpose_a\n8,4,2,n,t", "two columns give"}});
  const std::string off =
      "m,n,k,bias,activation,sparsity,density,groups\n8,4,2,False,None,0.0,1.0,1";
  EXPECT_EQ(products(off), Lines{"*/nn/8x4x2"});
  EXPECT_EQ(warnings_of(off), Lines{});
}

TEST(OtherColumns, OneWarningNamesEveryColumnThatIsNotRead) {
  const std::string text =
      ",m,n,k,batch,batch_size,Time (us),,A,B,groups,beta (GB/s)\n"
      "0,8,4,2,3,7,1.5,,1.25,2.5,decode,900\n"
      "m,n,k,Time (us),owner\n1,1,1,2,me\n";
  EXPECT_EQ(products(text), (Lines{"*/nn/8x4x2/batch:3", "*/nn/1x1x1"}));
  EXPECT_EQ(warnings_of(text),
            Lines{"file: these columns are not read: \"batch_size\", \"Time (us)\", "
                  "\"beta (GB/s)\", column 1, \"A\", \"B\", \"groups\", \"owner\""});
  EXPECT_EQ(warnings_of("m,n,k,label,,\n1,1,1,x,,\n"), Lines{});
}

TEST(OtherColumns, ACountIsReadAsSpreadsheetsWriteItUnderEveryHeading) {
  for (const std::string count : {"2048", "2048.00", "\"2,048\"", "2 048", "2'048", "2.048E+03"}) {
    expect_products("m,n,k,", {{"groups\n8,4,2," + count, "*/nn/8x4x2/groups:2048"},
                               {"B\n8,4,2," + count, "*/nn/8x4x2/batch:2048"}});
    expect_refusals("m,n,k,", {{"G\n8,4,2," + count, "give \"groups\" instead"}});
  }
  // These may be billions of something.
  EXPECT_EQ(warnings_of("m,n,k,B,G\n8,4,2,7B,2.147"),
            Lines{"file: these columns are not read: \"B\", \"G\""});
}

TEST(OtherColumns, AMistypedNumberOfGroupsIsRefused) {
  expect_refusals("m,n,k,groups\n8,4,2,", {{"1O", "file:2: groups is \"1O\", not a whole number"},
                                           {"2.5", "not a whole number"},
                                           {"-4", "must be at least 0"},
                                           {"2.048", "may be thousands or a fraction"}});
}

TEST(OtherColumns, ASwitchIsNotOnJustBecauseItIsNotOff) {
  for (const std::string column : {"accumulate", "allow_tf32", "fast_accum", "bias"})
    expect_refusals("m,n,k," + column, {{"\n8,4,2,FALSCH", "is \"FALSCH\", not true or false"}});
}

TEST(OtherColumns, ABiasAndAnActivationMakeAnEpilogue) {
  expect_products("m,n,k,",
                  {{"bias\n8,4,2,True", "*/nn/8x4x2/epilogue:bias"},
                   {"has_bias,act\n8,4,2,1,SiLU", "*/nn/8x4x2/epilogue:bias_silu"},
                   {"bias,epilogue\n8,4,2,1,bias_relu", "*/nn/8x4x2/epilogue:bias_relu"}});
}

TEST(OtherColumns, AHeadingSaysWhetherMIsOneGroupsRows) {
  for (const std::string headings :
       {"Groups,M (per group)", "#Groups,M per group", "num_experts,m [per expert]",
        "num_groups,expected_m_per_group"}) {
    const Shape shape = parse_table(headings + ",N,K\n3,8,4,2", "file").at(0);
    EXPECT_EQ(std::tuple(shape.m, shape.groups, shape.routing), std::tuple(24, 3, Routing::even))
        << headings;
  }
  expect_products("n,k,", {{"num_groups,M (total)\n4,2,3,8", "*/nn/8x4x2/groups:3"},
                           {"groups,M per group,M\n4,2,3,8,24", "*/nn/24x4x2/groups:3"},
                           {"experts,groups,M per group\n4,2,64,1,8", "*/nn/8x4x2"}});
  expect_refusals("n,k,groups,M per group\n", {{"4,2,65536,281474976710656", "more rows than"},
                                               {"4,2,#REF!,8", "groups is \"#REF!\""}});
}

TEST(OtherColumns, ASizeInAnotherUnitIsRefused) {
  expect_refusals("m,n,",
                  {{"K (bytes)\n8,4,2", "file:1: \"K (bytes)\" is not a number of elements"},
                   {"K (x1024)\n8,4,2", "is not a number of elements"},
                   {"K (per group),groups\n8,4,2,2", "only M can be grouped"}});
}

TEST(OtherColumns, ASweepMayStartAtOneGroupAndAtTheUsualAccumulation) {
  const std::vector<Shape> shapes =
      parse_table("m,n,k,groups,routing\n8,4,2,1,even\n8,4,2,2,even", "file");
  ASSERT_EQ(shapes.size(), 2U);
  EXPECT_EQ(std::pair(*shapes[0].groups, shapes[0].routing), std::pair(0L, Routing::uneven));
  EXPECT_EQ(std::pair(*shapes[1].groups, shapes[1].routing), std::pair(2L, Routing::even));
  EXPECT_EQ(products("m,n,k,types,accum\n8,4,2,e4m3,default\n8,4,2,e4m3,fast"),
            (Lines{"e4m3/nn/8x4x2", "e4m3/nn/8x4x2/accum:fast"}));
}

TEST(OtherColumns, ALongValueIsCutBetweenCharacters) {
  const std::string start(79, 'a');
  expect_refusals("m,n,k,dtype\n8,4,2,", {{start + "\u00E9", '"' + start + "...\""}});
}

TEST(DeepBench, ItsProgramsOutputIsRead) {
  EXPECT_EQ(products("   Running training benchmark\n   Times\n------------------\n"
                     "    m       n      k      a_t     b_t      precision        time (usec) \n"
                     "    512     16    256      0      1         half                  21\n"
                     "    640 300000    128      1      0        float                 815\n"),
            (Lines{"f16/nt/512x16x256", "f32/tn/640x300000x128"}));
}

TEST(BlasBenchmarks, TheirRowsAreColumnMajor) {
  EXPECT_EQ(products("[0]:transA,transB,m,n,k,lda,ldb,ldc,d_type,bias_vector,hipblaslt-Gflops\n"
                     "    T,N,64,32,16,24,16,64,bf16_r,0,1.5\n    --Solution index: 7\n"),
            Lines{"bf16/nt/32x64x16/ldb:24"});
}

TEST(BlasBenchmarks, ScalesAndEpiloguesBelongToTheRowMajorProduct) {
  const std::string start =
      "transA,transB,m,n,k,hipblaslt-Gflops,a_type,scaleA,scaleB,bias_vector,activation_type\n"
      "T,N,64,32,16,1.5,";
  expect_products(start, {{"f8_r,1,1,0,none", "e4m3/nt/32x64x16/scales:tensor"},
                          {"f8_r,2,2,1,none", "e4m3/nt/32x64x16/epilogue:bias/scales:row"},
                          {"f16_r,0,0,1,gelu", "f16/nt/32x64x16/epilogue:bias_gelu"}});
  expect_refusals(start, {{"f8_r,3,3,0,none", "not both scalars or both vectors"},
                          {"f8_r,2,1,0,none", "not both scalars or both vectors"},
                          {"f16_r,1,1,0,none", "for e4m3, int8, e5m2 only"}});
}

const std::string cutlass =
    "Problem,Provider,OperationKind,Operation,Status,gemm_kind,m,n,k,A,B,C,D,alpha,beta,"
    "split_k_slices,batch_count,runtime_input_datatype_a,op_class,accum,cta_m,Runtime\n";

std::string cutlass_row(const std::string& operands, const std::string& kernel = "tensorop_gemm",
                        const std::string& accum = "f32", const std::string& beta = "0") {
  return "1,CUTLASS,gemm,cutlass_" + kernel + ",success,universal,64,32,16," + operands + ",1," +
         beta + ",1,1,invalid," + kernel.substr(0, kernel.find('_')) + ',' + accum + ",128,0.5\n";
}

TEST(Cutlass, EveryLayoutGivesTheProductOnTheSameMemory) {
  for (int bits = 0; bits < 8; ++bits) {
    const bool a = (bits & 1) != 0, b = (bits & 2) != 0, c = (bits & 4) != 0;
    const auto operand = [](bool column) { return std::string(column ? "f16:column" : "f16:row"); };
    const Shape shape = parse_table(cutlass + cutlass_row(operand(a) + ',' + operand(b) + ',' +
                                                          operand(c) + ',' + operand(c)),
                                    "file")
                            .at(0);
    EXPECT_EQ(shape.column_major, false);
    const Problem read = problem_of(shape, *shape.types, *shape.transposes);
    const Problem p = c ? as_column_major(read) : read;
    // A is 64 x 16, B is 16 x 32 and C is 64 x 32.
    EXPECT_EQ(std::tuple(p.m, p.n, p.k), std::tuple(64, 32, 16));
    EXPECT_EQ(std::tuple(p.lda, p.ldb, p.ldc), std::tuple(a ? 64 : 16, b ? 16 : 32, c ? 64 : 32));
  }
}

TEST(Cutlass, TypesFollowTheOperandsTheAccumulatorAndTheInstruction) {
  const std::string f32 = "f32:row,f32:row,f32:row,f32:row",
                    f16 = "f16:row,f16:row,f16:row,f16:row";
  expect_products(
      cutlass,
      {{cutlass_row(f32, "simt_sgemm"), "f32/nn/64x32x16"},
       {cutlass_row(f32, "tensorop_s1688tf32gemm"), "tf32/nn/64x32x16"},
       {cutlass_row(f32, "tensorop_s1688gemm_128x128"), "f32_split/nn/64x32x16"},
       {cutlass_row("tf32:row,tf32:row,f32:row,f32:row", "tensorop_s1688gemm_tf32"),
        "tf32/nn/64x32x16"},
       {cutlass_row(f16, "tensorop_h16816gemm", "f16"), "f16_acc16/nn/64x32x16"},
       {cutlass_row(f16, "tensorop_gemm", "f32", "2"), "f16/nn/64x32x16/beta:2"},
       {cutlass_row("f16:row,f16:row,f32:row,f32:row"), "f16_f32/nn/64x32x16"},
       {cutlass_row("fe4m3:row,fe4m3:column,void:column,bf16:column"), "e4m3/nt/32x64x16"}});
  EXPECT_EQ(products("m,n,k,A,B,C,batch_count\n8,4,2,bf16:column,bf16:row,bf16:row,5"),
            Lines{"bf16/tn/8x4x2/batch:5"});
}

TEST(Cutlass, OtherOperationsAndTypesAreRefusedByName) {
  expect_refusals(
      cutlass,
      {{cutlass_row("cf32:row,cf32:row,cf32:row,cf32:row"), "file:2: A is \"cf32\""},
       {cutlass_row("fe4m3:row,fe5m2:row,bf16:row,bf16:row"), "B is \"fe5m2\""},
       {cutlass_row("f16:nk32,f16:row,f16:row,f16:row"), "A is \"nk32\""},
       {cutlass_row("f16:row,f16:row,f32:row,f16:row", "tensorop", "f32", "1"),
        "C is read and differs from D"},
       {"1,CUTLASS,spgemm,x,success,spgemm,8,8,8", "\"OperationKind\" is \"spgemm\""},
       {"1,CUTLASS,gemm,x,success,planar_complex,8,8,8", "gemm_kind is \"planar_complex\""},
       {"1,CUTLASS,gemm,x,success,universal,8,8,8,f8:row,f8:row,,,1,0,1,1,e5m2",
        "runtime_input_datatype_a is \"e5m2\""}});
}

TEST(Cutlass, AProductCountsOnceHoweverManyKernelsRanIt) {
  std::string text = "Its report" + std::string(5000, '\n') + "CSV Results:\n\n" + cutlass;
  for (size_t i = 0; i <= max_shapes; ++i) text += cutlass_row("f16:row,f16:row,f16:row,f16:row");
  Lines warnings;
  EXPECT_EQ(products(text, collect(warnings)), Lines{"f16/nn/64x32x16"});
  EXPECT_EQ(warnings, Lines{"file: these columns are not read: \"Problem\", \"Provider\", "
                            "\"Status\", \"split_k_slices\", \"cta_m\", \"Runtime\""});
}

TEST(TunableOp, RowsAreColumnMajor) {
  const Examples rows = {
      {"GemmTunableOp_BFloat16_TN,tn_640_24_128_ld_128_128_640,Default,0.01", "bf16/nt/24x640x128"},
      {"GemmTunableOp_float_NT,nt_64_32_16,Gemm_Rocblas_7,0.5", "f32/tn/32x64x16"},
      {"GemmTunableOp_tf32_NN,nn_64_32_16_ld_72_24_80", "tf32/nn/32x64x16/lda:24/ldb:72/ldc:80"},
      {"GemmTunableOp_bfx9_NN,nn_4_2_8_ld_4_8_4_compute_bf16x9_r", "f32_split/nn/2x4x8"},
      {"GemmTunableOp_Half_TN;tn_64_1_16_ld_16_1_64;Default;0,5", "f16/nt/1x64x16"},
      {"GemmStridedBatchedTunableOp_Half_NN,nn_64_32_16_B_6_ld_64_16_64",
       "f16/nn/32x64x16/batch:6"},
      {"GemmStridedBatchedTunableOp_Half_TT,tt_64_32_16_B_6,Default,1", "f16/tt/32x64x16/batch:6"},
      {"GemmStridedBatchedTunableOp_Half_NN,nn_64_32_16_B_6_ld_64_16_64,Default,1,BLAS_PARAMS: - "
       "{ function: matmul, M: 64, stride_a: 0, stride_b: 512, stride_c: 2048, alpha: 1.0000, "
       "beta: 1.0000, c_type: f32_r, d_type: f16_r, compute_type: f32_r }",
       "f16_f32/nn/32x64x16/batch:6/stride_b:0/beta:1"}};
  expect_products("", rows);
  EXPECT_EQ(
      products("Validator,PT_VERSION,2.9.0\nValidator,GCN_ARCH_NAME,gfx942:sramecc+\nA title,,\n"
               "GemmTunableOp_Half_NN,nn_4_2_1\nValidator,PT_VERSION,2.9.0\n"),
      Lines{"f16/nn/2x4x1"});
}

TEST(TunableOp, ABiasGoesByTheColumnsOfTheRowMajorProduct) {
  expect_products("GemmAndBiasTunableOp_Half_TN,tn_24_6_16_ld_16_16_24",
                  {{"", "f16/nt/6x24x16/epilogue:bias"},
                   {"_act_GELU", "f16/nt/6x24x16/epilogue:bias_gelu"},
                   {"_act_RELU,Default,0.1", "f16/nt/6x24x16/epilogue:bias_relu"},
                   {",Default,0.1,BLAS_PARAMS: - { M: 24, activation: GELU, bias_type: f16_r }",
                    "f16/nt/6x24x16/epilogue:bias_gelu"},
                   {"_bias_None", "f16/nt/6x24x16/beta:1"}});
}

const std::string scaled_e4m3 = "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_";

TEST(TunableOp, AScaledRowGivesItsScalesAndItsBias) {
  expect_products(
      scaled_e4m3 + "BFloat16_TN,tn_48_16_32",
      {{"_ld_32_32_48_rw_1_bias_None", "e4m3/nt/16x48x32/scales:row"},
       {"_ld_64_32_48_rw_0_bias_None,Default,0.01", "e4m3/nt/16x48x32/ldb:64/scales:tensor"},
       {"_ld_32_32_48_rw_1_bias_BFloat16", "e4m3/nt/16x48x32/epilogue:bias/scales:row"},
       {"_ld_32_32_48_rw_1", "e4m3/nt/16x48x32/scales:row"},
       {",Default,0.01", "e4m3/nt/16x48x32/scales:tensor"}});
}

const std::string cuda_scaled =
    scaled_e4m3 +
    "BFloat16_TN,tn_48_16_32_ld_32_32_48_a_Float8_e4m3fn_b_Float8_e4m3fn_c_BFloat16_as_";

TEST(TunableOp, OnCudaAScaledRowAlsoTellsOfBlocksAndFastAccumulation) {
  expect_products(
      cuda_scaled + "Float_bs_Float_ast_",
      {{"0_bst_0_dscale_0_fast_1_bias_None", "e4m3/nt/16x48x32/scales:tensor/accum:fast"},
       {"1_bst_1_dscale_0_fast_0_bias_BFloat16,Default,0.1",
        "e4m3/nt/16x48x32/epilogue:bias/scales:row"},
       {"5_bst_4_dscale_0_fast_1_bias_None", "e4m3/nt/16x48x32/scales:block"}});
}

TEST(TunableOp, RowsThatCannotRunAreCounted) {
  std::string text = "GemmTunableOp_Half_NN,nn_4_2_1\n";
  for (const std::string& row :
       Lines{"GemmTunableOp_Half_TN,tn_8_*_8_ld_8_8_8,Default,0.1",
             "GemmStridedBatchedTunableOp_Half_NN,nn_*_8_8_B_*_ld_*_8_*",
             "GemmTunableOp_c10::complex<float>_NN,nn_8_8_8,Default,1,{ M: 8, alpha: (1.0, 0.0) }",
             "GemmAndBiasTunableOp_Half_TN,tn_8_8_8_ld_8_8_8_act_RELU_bias_None",
             cuda_scaled + "Float8_e8m0fnu_bs_Float8_e8m0fnu_ast_3_bst_3_dscale_0_fast_0_bias_None",
             cuda_scaled + "Float_bs_Float_ast_4_bst_5_dscale_0_fast_0_bias_None",
             cuda_scaled + "Float_bs_Float_ast_0_bst_0_dscale_1_fast_0_bias_None",
             scaled_e4m3 + "BFloat16_TN,tn_8_8_8_ld_8_8_8_rw_0_bias_None_swz_1_1"})
    text += row + '\n';
  EXPECT_EQ(products(text), Lines{"f16/nn/2x4x1"});
  EXPECT_PRED2(mentions, warnings_of(text).at(0),
               "passed over 8 rows, from line 2: a size is \"*\"");
}

TEST(TunableOp, AScaledRowThatIsBrokenOrOfOtherTypesIsRefused) {
  expect_refusals(scaled_e4m3 + "BFloat16_TN,tn_48_16_32_ld_32_32_48",
                  {{"_rw", "which is cut short"},
                   {"_rw_2_bias_None", "cannot be read from \"2\" on"},
                   {"_rw_1_bias_", "the signature is"},
                   {"_rw_1_bias_No", "the signature is"},
                   {"_rw_1_bias_None_more_1", "the signature is"}});
  expect_refusals(
      "ScaledGemmTunableOp_",
      {{"Float8_e4m3fn_Float8_e4m3fn_Float8_e5m2_TN,tn_8_8_8", "no kernel has this mix"},
       {"Float8_e4m3fn_Float8_e5m2_BFloat16_TN,tn_8_8_8", "is \"Float8_e5m2\""},
       {"Float8_e4m3fnuz_Float8_e4m3fnuz_Half_TN,tn_8_8_8", "is \"Float8_e4m3fnuz\""},
       {"Float4_e2m1fn_x2_Float4_e2m1fn_x2_Half_TN,tn_8_8_8", "\"Float4_e2m1fn_x2\""},
       {"Float8_e4m3fn_TN,tn_8_8_8", "is not a TunableOp product"}});
}

TEST(OtherColumns, AnEpilogueKeepsItsColumnsInAnyLayout) {
  EXPECT_EQ(
      products("m,n,k,Epilogue,layout_c\n8,4,2,Bias GELU,row\n8,4,2,swiglu,col\n8,4,2,none,col"),
      (Lines{"*/nn/8x4x2/epilogue:bias_gelu", "*/nn/8x4x2/layout:col/epilogue:swiglu",
             "*/nn/4x8x2"}));
}

TEST(TunableOp, OtherOperatorsAndBrokenRowsAreRefusedByName) {
  expect_refusals(
      "Validator,PT_VERSION,2.9.0\n",
      {{"GemmTunableOp_Half_NN,nn_8_8_8_ld_8_8_8_rw_1", "the signature is"},
       {"GemmTunableOp_c10::complex<float>_NN,nn_8_8_8", "types is \"c10::complex<float>\""},
       {"GemmTunableOp_double_NN,nn_8_8_8", "types is \"double\""},
       {"GemmTunableOp_Half_NN,nn_8_8_8_ld_8_8", "the signature is \"nn_8_8_8_ld_8_8\""},
       {"GemmStridedBatchedTunableOp_Half_NN,nn_8_8_8", "the signature is"},
       {"GemmTunableOp_Half_NN,nn_8_8_8_ld_4_8_8", "file:2: ldb is 4"},
       {",nn_8_8_8", "is not a TunableOp product"},
       {"GemmTun", "is not a TunableOp product"},
       {"", "no shapes"}});
}

TEST(Markdown, EveryWayOfWritingATableGivesTheSameShapes) {
  for (const std::string text : {
           "| m | n | k |\n|---|---|---|\n| 4096 | 16 | 8 |\n| 1 | 2 | 3 |\n",
           "m | n | k\n:-: | --: | :--\n4096 | 16 | 8\n1 | 2 | 3\n\nThat is all.\n",
           "| # | **M** | `N` | $K$ | Note |\n|-|-|-|-|-|\n| 1 | **4,096** | `16` | 8 | \"a \\| b "
           "|\n"
           "| | *Llama* | | | |\n\n| 2 | 1 | 2 | 3\n",
           "Sizes, m, n, k\n\n|m|n|k|\n|--|--|--|\n|4096|16|8|\n1|2|3\n\nRun `a | b`, as in 1, "
           "2.\n",
           "| Shape (M\u00D7N\u00D7K) | Kernel |\n|---|---|\n| 4096\u00D716\u00D78 | a |\n| 1 x 2 "
           "x 3 | b |\n",
           "| Kernel | Time |\n|---|---|\n| M=4096, N=16, K=8 | 1 |\n| K=3, M=1, N=2 | 2 |\n",
       }) {
    EXPECT_EQ(products(text), (Lines{"*/nn/4096x16x8", "*/nn/1x2x3"})) << text;
  }
}

TEST(Markdown, TablesOfOtherThingsArePassedOverWithAWarning) {
  const std::string text =
      "# Results\n\n| m | n | k |\n|---|---|---|\n| 8 | 4 | 2 |\n\n"
      "| SMs | Clock | Watts |\n|---|---|---|\n| 132 | 1980 | 700 |\n\n"
      "## More\n\n| k | n | m |\n|---|---|---|\n| 1 | 2 | 3 |\n";
  EXPECT_EQ(products(text), (Lines{"*/nn/8x4x2", "*/nn/3x2x1"}));
  EXPECT_EQ(warnings_of(text), Lines{"file: passed over tables with other columns, at line 7"});
  expect_refusals(text, {{"| 1 | 2.5 | 3 |", "file:16: N is \"2.5\""}});
}

TEST(OtherTools, AFormatThatIsNotReadIsNamed) {
  expect_refusals(
      "", {{"hipblaslt-bench --api_method c -m 8 -n 4 -k 2 --transA T --transB N",
            "hipblaslt-bench commands"},
           {"./rocblas-bench -f gemm -m 8 -n 4 -k 2\n./rocblas-bench -f gemm -m 1 -n 1 -k 1",
            "rocblas-bench commands"},
           {"- { function: matmul, M: 8, N: 4, K: 2 }", "hipBLASLt calls in YAML"},
           {"token,model_dim,inter_dim,expert,topk\n8,64,32,4,2", "AITER's fused MoE layers"},
           {"./my_bench -m 8 -n 4 -k 2\n./my_bench -n 1 -m 2 -k 3", "no header line"}});
}

TEST(OtherTools, DamagedFilesAreReadOrRefusedByName) {
  const std::string alphabet = "0123456789,;\t\"\r\n#. -|\\_:=x(*emnk\xC2\xA0";
  std::mt19937 random(1);
  for (const std::string& sample :
       Lines{"m,n,k,label\n4096,16,8,\"a,b\"\n1,2,3,c\n",
             cutlass + cutlass_row("f16:row,f16:column,f16:row,f16:row"),
             "Validator,A,1\nGemmStridedBatchedTunableOp_Half_NN,nn_4_2_6_B_6_ld_4_6_4,x,beta: 1\n",
             "| MxNxK | label |\n|---|---|\n| 8x4x2 | a\\|b |\n", "m n k time (us)\n8 4 2 1\n"}) {
    for (int trial = 0; trial < 2000; ++trial) {
      std::string text = sample;
      for (int i = 0; i < 3; ++i)
        text[random() % text.size()] = alphabet[random() % alphabet.size()];
      try {
        for (const Shape& s : parse_table(text, "file")) EXPECT_GT(std::min({s.m, s.n, s.k}), 0);
      } catch (const std::invalid_argument& error) {
        EXPECT_EQ(std::string(error.what()).rfind("file:", 0), 0U) << text;
      }
    }
  }
}

}  // namespace
}  // namespace gemm::suites
