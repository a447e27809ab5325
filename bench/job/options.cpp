#include "job/options.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "program/host.hpp"
#include "suites/source.hpp"
#include "suites/text.hpp"
#include "suites/types.hpp"

namespace gemm::bench {
namespace {

constexpr const char* examples = R"(Examples:
  gemm_bench --benchmark_filter=warptile                 one rung beside cuBLAS
  gemm_bench --benchmark_out=results.json                the default suites, for gemm_gate
  gemm_bench --types=bf16 --shapes=1..256x8192x8192      auto, with M = 1, 2, 4, ... 256
  gemm_bench --load=libmine.so --kernels=loaded --suite=shapes.csv
  gemm_bench --suite=standard --against=base/libgemm.so  two builds, launch by launch
  ncu --clock-control none --nvtx --nvtx-include "warptile/" \
      gemm_bench --profile --benchmark_filter=warptile

Exit codes: 0 done; 1 a kernel was wrong, crashed or hung; 2 bad usage, nothing matched or
output not written; 4 every selected case needs a GPU that is not there.)";

constexpr double max_seconds = 86'400;

/// The two sides of "<first><separator><second>".
std::pair<std::string, std::string> halves(const std::string& text, char separator,
                                           const char* usage) {
  const size_t at = text.find(separator);
  if (at == std::string::npos) throw std::invalid_argument(usage);
  return {text.substr(0, at), text.substr(at + 1)};
}

double parse_seconds(const std::string& flag, std::string text) {
  if (!text.empty() && text.back() == 's') text.pop_back();
  const double seconds = suites::parse_real(flag, text);
  if (seconds >= 0 && seconds <= max_seconds) return seconds;
  throw std::invalid_argument(flag + " is " + text + ", not from 0 to 86400 seconds");
}

Shard parse_shard(const std::string& text) {
  const auto [index, count] = halves(text, '/', "--shard takes I/N, such as 1/4");
  const Shard shard{static_cast<size_t>(suites::parse_whole("I in --shard=I/N", index, 1)),
                    static_cast<size_t>(suites::parse_whole("N in --shard=I/N", count, 1))};
  if (shard.index <= shard.count) return shard;
  throw std::invalid_argument("I in --shard=I/N is " + index + ", but may be at most " + count);
}

/// Declares the flags on a CLI11 parser, a group of the help text at a time.
class Flags {
 public:
  explicit Flags(Options& options) : o_(options) {
    app_.footer(examples);
    app_.set_version_flag("--version", "gemm_bench " GEMM_VERSION);
    app_.allow_extras();
    app_.get_formatter()->column_width(40);
    add_selection();
    add_measurement();
    add_output();
  }

  CLI::App& app() { return app_; }

 private:
  using Setter = std::function<void(const std::string&)>;

  CLI::Option* value(const std::string& name, const char* type, const char* help,
                     const Setter& set) {
    return app_.add_option_function<std::string>(name, set, help)
        ->type_name(type)
        ->group(group_)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  template <class Value>
  CLI::Option* option(const std::string& name, const char* type, const char* help, Value& to) {
    return app_.add_option(name, to, help)->type_name(type)->group(group_)->take_last();
  }

  void seconds(const std::string& name, const char* help, std::optional<double>& to) {
    value(name, "SECONDS", help,
          [&to, name](const std::string& s) { to = parse_seconds(name, s); });
  }

  CLI::Option* list(const std::string& name, const char* type, const std::string& help,
                    std::vector<std::string>& to) {
    return app_.add_option(name, to, help)->type_name(type)->group(group_)->allow_extra_args(false);
  }

  CLI::Option* comma_list(const std::string& name, const char* type, const std::string& help,
                          std::vector<std::string>& to) {
    return list(name, type, help, to)->delimiter(',');
  }

  CLI::Option* flag(const std::string& name, const char* help,
                    const std::function<void(bool)>& set) {
    return app_.add_flag_function(
                   name, [set](int64_t count) { set(count > 0); }, help)
        ->group(group_);
  }

  CLI::Option* flag(const std::string& name, const char* help, bool& to) {
    return flag(name, help, [&to](bool on) { to = on; });
  }

  void add_selection() {
    group_ = "What runs";
    suites::Selection& s = o_.selection;
    list("--suite", "NAME|FILE",
         suites::builtin_suite_names() +
             "; a CSV file; a cuBLAS log. Default: ladder, standard and coverage",
         s.suites);
    comma_list("--shapes", "MxNxK,...",
               "Sizes; ranges such as 128..4096 (doubling) or 128..4096+128; then keys such as "
               "/beta:1, /epilogue:bias, /scales:block, /groups:8, /weights:int4 or /out:f32",
               s.shapes);
    comma_list("--types", "TYPES,...", suites::names_of_types(), s.types);
    comma_list("--transposes", "nn|nt|tn|tt,...", "Of A and B, row-major", s.transposes);
    comma_list("--kernels", "NAME,...",
               "Kernels to run in place of the suite's own; also loaded, all", s.kernels);
    option("--benchmark_filter", "REGEX", "Only the cases that match; after -, those that do not",
           o_.filter)
        ->envname("BENCHMARK_FILTER");
    value("--shard", "I/N", "Only every Nth case, from the Ith",
          [this](const std::string& given) { o_.shard = parse_shard(given); });
    list("--load", "PACK", "Add the kernels of a pack or .py file", o_.packs);
    option("--against", "PACK", "Alternate with another build's kernels", o_.against);
    option("--python", "PATH", "The interpreter of .py files (default: python3)", o_.python);
    option("--against-python", "PATH", "That of --against; alone, it runs the file of --load",
           o_.against_python);
    comma_list("--pair", "OURS:THEIRS,...", "Alternate with a kernel of another name", pairs_)
        ->each([this](const std::string& pair) {
          o_.pairs.insert(halves(pair, ':', "--pair takes OURS:THEIRS, the names of two kernels"));
        });
    option("--config", "NAME", "Run this configuration, not the tuned one", o_.config);
    list("--tuning", "FILE", "Use a table from gemm_tune", o_.tuning);
    option("--device", "INDEX", "The GPU (default 0)", o_.device)->check(CLI::Range(0, 1023));
    flag("--benchmark_list_tests", "List the cases and stop", o_.list);
    flag("--print-suite", "Print the selected products as a suite file and stop", o_.print_suite);
    flag("--find-gpu", "Print the GPU's name, or none, and stop", o_.find_gpu);
  }

  void set_min_time(const std::string& given) {
    const std::string name = "--benchmark_min_time";
    if (!given.empty() && given.back() == 'x') {
      const int64_t rounds = suites::parse_whole(name, given.substr(0, given.size() - 1), 1);
      if (rounds > 1'000'000) throw std::invalid_argument(name + " may be at most 1000000x");
      o_.rounds = static_cast<int>(rounds);
    } else {
      o_.repetition_seconds = parse_seconds(name, given);
    }
  }

  void add_measurement() {
    group_ = "Measurement";
    value("--cache", "", "Flush L2 before each launch (default), or not",
          [this](const std::string& given) {
            o_.method.cache = given == "warm" ? measure::Cache::warm : measure::Cache::cold;
          })
        ->check(CLI::IsMember({"cold", "warm"}));
    flag("--sustained", "Keep the card under load, without rests", [this](bool on) {
      o_.method.load = on ? measure::Load::sustained : measure::Load::rested;
    });
    option("--benchmark_repetitions", "N", "Repetitions of each case (default 5)", o_.repetitions)
        ->check(CLI::Range(1, 10'000))
        ->envname("BENCHMARK_REPETITIONS");
    value("--benchmark_min_time", "SECONDS|Nx", "Wall-clock time, or launches, of a repetition",
          [this](const std::string& given) { set_min_time(given); })
        ->envname("BENCHMARK_MIN_TIME");
    seconds("--benchmark_min_warmup_time", "Wall-clock time of the warm-up", o_.warmup_seconds);
    flag("--benchmark_enable_random_interleaving", "Run the cases in random order", o_.shuffle);
    flag("--against-first", "Launch the other build first, to swap places in GPU memory",
         o_.against_first);
    value("--seed", "N", "Of the operands (default 1)",
          [this](const std::string& given) { o_.seed = suites::parse_whole("--seed", given, 0); });
    seconds("--timeout", "A launch that takes longer has hung (default: 15, more for large cases)",
            o_.timeout_seconds);
    flag("--profile", "Time nothing; run each case once inside NVTX ranges", o_.profile);
  }

  void add_output() {
    group_ = "Output";
    option("--benchmark_out", "FILE", "Write the results here", o_.out)->envname("BENCHMARK_OUT");
    const CLI::IsMember formats({"json", "csv", "console"});
    option("--benchmark_out_format", "", "Of that file", o_.out_format)->check(formats);
    option("--benchmark_format", "", "Of standard output", o_.format)->check(formats);
    option("--benchmark_time_unit", "", "In JSON and CSV (default us)", o_.time_unit)
        ->check(CLI::IsMember({"ns", "us", "ms", "s"}));
    flag("--benchmark_report_aggregates_only", "Leave out the repetitions",
         o_.report_aggregates_only);
    flag("--benchmark_display_aggregates_only", "The same, on standard output only",
         o_.display_aggregates_only);
    comma_list("--benchmark_context", "KEY=VALUE,...", "Add to the context", context_pairs_)
        ->each([this](const std::string& pair) {
          const auto [key, text] = halves(pair, '=', "--benchmark_context takes KEY=VALUE");
          o_.context[key] = text;
        });
    // The table has no colour, and its counters are always in columns.
    for (const char* name : {"--benchmark_color", "--benchmark_counters_tabular", "--v"}) {
      app_.add_flag(name)->group("");
    }
  }

  Options& o_;
  CLI::App app_{"Verifies GEMM kernels and times them beside cuBLAS.", "gemm_bench"};
  std::string group_;
  std::vector<std::string> pairs_, context_pairs_;
};

void refuse_extras(CLI::App& app) {
  if (app.remaining().empty()) return;
  const std::string given = app.remaining().front();
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string close = suites::nearest(given.substr(0, given.find('=')), known);
  throw std::invalid_argument("unknown argument " + suites::quote(given) + "; " +
                              (close.empty() ? "see --help" : "the nearest are " + close));
}

/// In the reverse order that CLI11 wants. It would take the argument after "--flag=" as the value.
std::vector<std::string> without_empty_values(const std::vector<std::string>& arguments) {
  std::vector<std::string> kept;
  for (auto argument = arguments.rbegin(); argument + 1 != arguments.rend(); ++argument) {
    if (argument->rfind("--", 0) != 0 || argument->find('=') != argument->size() - 1) {
      kept.push_back(*argument);
    } else if (argument->rfind("--benchmark_", 0) != 0) {  // Google Benchmark's mean the default.
      throw std::invalid_argument(*argument + " has no value");
    }
  }
  return kept;
}

void settle_sides(Options& options) {
  if (options.against_python.empty()) return;
  if (options.against.empty() && options.packs.size() == 1) options.against = options.packs.front();
  if (program::is_python(options.against)) return;
  throw std::invalid_argument("--against-python needs one .py file, in --against or in --load");
}

void refuse_conflicts(const Options& options) {
  if (options.profile && (!options.out.empty() || options.paired())) {
    throw std::invalid_argument(
        "--profile times nothing, so it takes no --benchmark_out, --against or --pair");
  }
  if (options.timeout_seconds == 0.0) throw std::invalid_argument("--timeout must be above 0");
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments) {
  Options options;
  options.program = arguments.at(0);
  Flags flags(options);
  try {
    flags.app().parse(without_empty_values(arguments));
  } catch (const CLI::Success& answer) {
    flags.app().exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  refuse_extras(flags.app());
  settle_sides(options);
  refuse_conflicts(options);
  // A Python file may change the working folder.
  for (std::string& table : options.tuning) table = std::filesystem::absolute(table);
  return options;
}

}  // namespace gemm::bench
