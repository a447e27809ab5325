// A kernel is first launched as leniently as can be, and its result read in every layout. If one is
// right, the conditions are tightened one at a time, and each that it fails has its declaration.
// All of that is with the kernel's usual features.
#include "subject/advice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <stdexcept>

#include "isolation/worker.hpp"
#include "oracle/trial.hpp"
#include "subject/gpu.hpp"
#include "subject/limits.hpp"

namespace gemm::subject {
namespace {

using oracle::Change;
using oracle::Start;
using oracle::Step;
using Sizes = std::array<int64_t, 3>;

struct Attempt {
  Sizes sizes;
  int64_t multiple;
  bool on_host;  // small enough for a host kernel too
};

/// The later ones are for a kernel that needs multiples and does not say so.
constexpr std::array<Attempt, 3> attempts = {
    {{{67, 45, 51}, 1, true}, {{768, 512, 256}, 256, true}, {{4096, 2048, 2048}, 2048, false}}};
constexpr double most_host_flops = 3e8, timeout_s = 10;

Problem dense(Types types, const Sizes& s, bool column_major, bool trans_a, bool trans_b) {
  if (!column_major) return dense_problem(types, s[0], s[1], s[2], trans_a, trans_b);
  return as_column_major(dense_problem(types, s[1], s[0], s[2], trans_b, trans_a));
}

/// Sends the declarations found so far whenever they change. Before a launch that may crash, it
/// sends those that would hold if it did.
class Adviser {
 public:
  Adviser(const Failure& failure, const isolation::Sink& send)
      : kernel_(*failure.kernel),
        context_(kernel_.pack),
        limits_(context_, kernel_.info, kernel_.info.declared.usual_features(), failure.known),
        features_(limits_.features()),
        declared_(kernel_.info.declared),
        send_(send),
        found_(kernel_) {}

  void run(const Attempt& attempt) {
    const auto [m, n, k] = attempt.sizes;
    const std::optional<Problem> taken = limits_.nearest(dense_problem(limits_.types(), m, n, k));
    if (!taken || (kernel_.on_host() && taken->flops() > most_host_flops)) return;
    if (features_.groups != 0 && taken->m % attempt.multiple == 0 &&
        attempt.multiple % features_.group_multiple == 0)
      features_.group_multiple = attempt.multiple;
    asked_ = computed_ = featured(declared_.column_major ? as_column_major(*taken) : *taken);
    oracle::Trial trial = trial_of(asked_);
    if (!find_layout(trial)) return;
    if (!find_scalars(trial) || !find_reuse(trial)) return send_({""});
    find_stream(trial);
    find_group_multiple();
    if (attempt.multiple > 1) find_multiples(attempt.multiple);
    find_alignment();
  }

 private:
  Problem featured(const Problem& plain) const { return with_features(plain, features_); }

  oracle::Trial trial_of(const Problem& problem) const {
    return oracle::Trial(kernel_.adapted({problem, 1, 0, 1, oracle::Distribution::integers}));
  }

  /// If `plain`, the kernel gets its plain scalars, whichever the result is expected to have.
  bool is_right(oracle::Trial& trial, const Problem& asked, const Step& step, bool plain = true,
                CUstream_st* stream = nullptr) {
    if (!plan_ || !(planned_ == asked)) plan_ = context_.plan(kernel_.info.name, asked);
    planned_ = asked;
    Declarations declared = declared_;
    declared.column_major = computed_.column_major;
    declared.reads_c |= step.c != Start::nan;  // Beside a D, C would otherwise hold NaN.
    oracle::Launchable kernel = oracle::launchable(*plan_, declared);
    kernel.launch = [&, launch = kernel.launch](Operands operands, CUstream_st* on) {
      if (plain) operands.alpha = 1;
      if (plain) operands.beta = declared_.plain_beta();
      launch(operands, on);
    };
    const oracle::Verdict verdict = trial.verify(kernel, stream, step);
    if (verdict.outcome == oracle::Outcome::crashed) throw std::runtime_error(verdict.failure);
    return verdict.passed();
  }

  static Step on_zeros(Change change = Change::nothing, oracle::Side side = oracle::Side::left) {
    return {change, side, Start::zeros};
  }

  bool find_layout(oracle::Trial& trial) {
    const Sizes sizes = {asked_.m, asked_.n, asked_.k};
    // In the other layout, a feature's operands would have other sizes.
    const int layouts = features_ == Features{} && !asked_.scaled_or_grouped() ? 2 : 1;
    for (int changes = 0; changes < 4 * layouts; ++changes) {
      computed_ = featured(dense(asked_.types, sizes, asked_.column_major != (changes >= 4),
                                 asked_.trans_a != ((changes & 2) != 0),
                                 asked_.trans_b != (changes % 2 != 0)));
      if (!is_valid(computed_)) continue;
      trial.reinterpret(computed_);
      if (!is_right(trial, asked_, on_zeros())) continue;
      if (asked_.column_major && !computed_.column_major) return false;
      if (computed_.column_major && !asked_.column_major) found_ = found_.with("column_major");
      if (changes % 4 != 0) {
        const std::string name = transposes_of(computed_);
        found_ = found_.with(".transposes({\"" + name + "\"})", "transposes=\"" + name + '"');
      }
      return true;
    }
    return false;
  }

  bool find_scalars(oracle::Trial& trial) {
    if (declared_.scalars == Scalars::accumulates) return true;
    const auto right_on = [&](Start c, float alpha, float beta, bool plain) {
      return is_right(trial, asked_, {Change::nothing, {}, c, 0, {{alpha, beta}}}, plain);
    };
    if (!right_on(Start::random, 1, 0, true)) {
      found_ = found_.with("accumulates");
      return right_on(Start::random, 1, 1, true);
    }
    if (!right_on(Start::nan, 1, 0, true)) found_ = found_.with("reads_c");
    try {
      if (allows_scalars(asked_, -1, 2) && !right_on(Start::random, -1, 2, false))
        found_ = found_.with(".without_scalars()", "no parameter alpha or beta");
    } catch (const Error& error) {
      if (error.status() != GEMM_UNSUPPORTED) throw;
    }
    return true;
  }

  /// A kernel may keep what it knows of B and of the addresses, but nothing of A.
  bool find_reuse(oracle::Trial& trial) {
    const oracle::Side b = computed_.column_major ? oracle::Side::left : oracle::Side::right;
    if (!is_right(trial, asked_, on_zeros(Change::one_input, other(b))) ||
        !is_right(trial, asked_, on_zeros(Change::one_element, other(b)))) {
      return false;
    }
    Step moved = on_zeros(Change::both_inputs);
    moved.set = trial.grow(2) - 1;
    keeps_state_ =
        !is_right(trial, asked_, on_zeros(Change::one_input, b)) || !is_right(trial, asked_, moved);
    if (keeps_state_) found_ = found_.with(".prepare(function)", "prepare=function");
    return !keeps_state_ || !declared_.prepares;
  }

  void find_stream(oracle::Trial& trial) {
    if (kernel_.on_host() || kernel_.info.default_stream || keeps_state_) return;
    const auto stream = make_unordered_stream();
    if (!is_right(trial, asked_, on_zeros(), true, stream.get()))
      found_ = found_.with("default_stream");
  }

  /// Whether it is right on other sizes or pointers, in the layout that it was found to compute.
  bool is_right_with(const Sizes& sizes, int64_t offset = 0) {
    const auto like = [&](const Problem& p) {
      return featured(
          oracle::with_offset(dense(p.types, sizes, p.column_major, p.trans_a, p.trans_b), offset));
    };
    if (!limits_.takes(like(asked_)) || sizes[0] % features_.group_multiple != 0) return true;
    oracle::Trial trial = trial_of(like(computed_));
    return is_right(trial, like(asked_), on_zeros());
  }

  void find_group_multiple() {
    int64_t& multiple = features_.group_multiple;
    while (!keeps_state_ && features_.groups != 0 && multiple > declared_.group_multiple) {
      const std::string rows = std::to_string(multiple);
      const Spelling so_far =
          found_.with(".group_multiple(" + rows + ')', "group_multiple=" + rows);
      send_({so_far.text()});
      multiple /= 2;
      if (is_right_with({asked_.m, asked_.n, asked_.k})) continue;
      multiple *= 2;
      found_ = so_far;
      break;
    }
    send_({found_.text()});
  }

  void find_multiples(int64_t enough) {
    Sizes steps = {enough, enough, enough};
    const auto with_steps = [&] {
      const std::string list = fmt::format("({}, {}, {})", steps[0], steps[1], steps[2]);
      return found_.with(".multiples" + list, "multiples=" + list);
    };
    for (size_t i = 0; i < steps.size() && !keeps_state_; ++i) {
      for (; steps[i] > 1; steps[i] /= 2) {
        send_({with_steps().text()});
        Sizes sizes = {asked_.m, asked_.n, asked_.k};
        sizes[i] += steps[i] / 2;
        if (!is_right_with(sizes)) break;
      }
    }
    if (steps != Sizes{1, 1, 1}) found_ = with_steps();
    send_({found_.text()});
  }

  void find_alignment() {
    if (keeps_state_) return;
    send_({found_.with(".alignment(16)", "alignment=16").text()});
    if (is_right_with({asked_.m, asked_.n, asked_.k}, 1)) send_({found_.text()});
  }

  const PackedKernel& kernel_;
  PackContext context_;
  Limits limits_;
  Features features_;
  const Declarations& declared_;
  const isolation::Sink& send_;
  Spelling found_;
  Problem asked_, computed_;  // in the kernel's own layout: what it is told, and what it does
  Problem planned_;
  std::optional<PackPlan> plan_;
  bool keeps_state_ = false;  // so it fails on anything new, which then tells nothing more
};

}  // namespace

std::vector<std::string> advise(const std::vector<Failure>& failures, int device,
                                const std::function<bool(const std::string&)>& goes_on) {
  isolation::Worker worker([&](const isolation::Message& request, const isolation::Sink& send) {
    const Failure& failure = failures[std::stoul(request[0])];
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Standard output may carry results.
    if (!failure.kernel->on_host()) open_gpu(device);
    Adviser(failure, send).run(attempts[std::stoul(request[1])]);
  });
  // Each stays open until an attempt has found the kernel right in some layout.
  std::vector<std::optional<std::string>> found(failures.size());
  for (size_t attempt = 0; attempt < attempts.size(); ++attempt) {
    for (size_t i = 0; i < failures.size(); ++i) {
      const bool on_host = failures[i].kernel->on_host();
      const std::string& name = failures[i].kernel->info.name;
      if (failures[i].kernel->operation) continue;  // No declaration bears on it.
      if (found[i] || (on_host && !attempts[attempt].on_host) || !goes_on(name)) continue;
      worker.call(
          {std::to_string(i), std::to_string(attempt)},
          timeout_s + failures[i].kernel->compile_seconds(),
          [&](const isolation::Message& reply) { found[i] = reply[0]; },
          [&] { return !goes_on(name); });
      if (on_host) worker.stop();  // It may have written anywhere, and a fresh process is cheap.
    }
    worker.stop();
  }
  std::vector<std::string> sentences;
  sentences.reserve(found.size());
  for (const std::optional<std::string>& declarations : found) {
    const std::string text = declarations.value_or("");
    sentences.push_back(text.empty() ? ""
                                     : "on a small product it is right if declared with " + text);
  }
  return sentences;
}

}  // namespace gemm::subject
