// Flags, help text, and the command that a failure prints.
#include "app/options.hpp"

#include <CLI/CLI.hpp>

#include "plumbing/text.hpp"

namespace gemm::verify {
namespace {

constexpr const char* footer = R"(
Tests are named <check>.<types>/<kernel>. GoogleTest's flags apply too, such as
--gtest_filter, --gtest_list_tests and --gtest_output=xml:FILE.

Examples:
  gemm_verify                                  every kernel of libgemm.so
  gemm_verify --kernels=auto --types=f16,bf16
  gemm_verify --load=./libmine.so --seed=7     your own kernels, on other values
  gemm_verify --load=./libmine.so --shapes=4096x14336x4096
  gemm_verify --gtest_filter='repeats.*'       one check
  compute-sanitizer --tool racecheck --kernel-name-exclude kns=oracle gemm_verify --sanitizer

Exit codes: 0 passed; 1 a kernel was wrong, crashed or hung; 2 bad usage, or a kernel
could not be tested; 4 every selected test needs a GPU that is not there.)";

using plumbing::shell_word;

}  // namespace

std::optional<int> parse_options(int argc, char** argv, Options& options) {
  options.program = argv[0];
  CLI::App app("Checks GEMM kernels, element by element, against a float64 reference.",
               "gemm_verify");
  app.footer(footer);
  app.set_version_flag("--version", "gemm_verify " GEMM_VERSION);
  app.add_option("--load", options.packs, "Test this pack or .py file instead of libgemm.so")
      ->type_name("PACK");
  app.add_option("--kernels", options.kernels, "Only these kernels, of any pack")
      ->delimiter(',')
      ->type_name("NAME,...");
  app.add_option("--types", options.types, "Only these types, such as f32,bf16")
      ->delimiter(',')
      ->type_name("TYPES,...");
  app.add_option("--shapes", options.shapes, "Test these sizes too, as in gemm_bench")
      ->delimiter(',')
      ->type_name("MxNxK,...");
  app.add_option("--suite", options.suites, "Test this suite's shapes too")->type_name("NAME|FILE");
  app.add_option("--transposes", options.transposes, "Of those shapes")
      ->delimiter(',')
      ->type_name("nn|nt|tn|tt,...");
  app.add_option("--seed", options.seed, "Seeds values, random problems and samples")
      ->capture_default_str();
  app.add_option("--timeout", options.timeout_s,
                 "Seconds after which one launch counts as hung (default: 30, more for Python)")
      ->check(CLI::PositiveNumber);
  app.add_flag("--quick", options.quick, "A few small problems of each check");
  app.add_flag("--sanitizer", options.sanitizer,
               "For compute-sanitizer or a debugger: --quick in one process, without guard bands "
               "or reference kernels");
  app.add_flag("--verbose", options.verbose, "GoogleTest's own output, with a line for each test");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_passed : exit_usage;
  }
  options.quick |= options.sanitizer;
  return std::nullopt;
}

std::string reproduce_command(const Options& options, const std::string& kernel,
                              const std::string& test) {
  std::string command = shell_word(options.program);
  for (const std::string& pack : options.packs) command += " --load=" + shell_word(pack);
  if (!options.packs.empty() || options.sanitizer || options.names_shapes()) {
    command += " --kernels=" + kernel;
  }
  for (const std::string& suite : options.suites) command += " --suite=" + shell_word(suite);
  for (const std::string& shape : options.shapes) command += " --shapes=" + shell_word(shape);
  for (const std::string& name : options.transposes) command += " --transposes=" + shell_word(name);
  // Without them, a shape would take the kernel's default types.
  if (options.names_shapes()) {
    for (const std::string& name : options.types) command += " --types=" + shell_word(name);
  }
  if (options.quick) command += options.sanitizer ? " --sanitizer" : " --quick";
  return command + " --seed=" + std::to_string(options.seed) + " --gtest_filter=" + test;
}

}  // namespace gemm::verify
