// What the gate knows of a run or a baseline, whatever file it came from.
#pragma once

#include <array>
#include <cmath>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "input/build.hpp"
#include "input/estimate.hpp"
#include "input/traits.hpp"
#include "io/json.hpp"

namespace gemm::gate {

constexpr int results_version = 1;

constexpr JsonAdvice run_advice = {"a benchmark leaves one when its filter matches nothing",
                                   "the program that wrote it was stopped, or the disk is full",
                                   "results and baselines are what --benchmark_out=FILE and "
                                   "`gemm_gate accept` write, and no more"};

// The card while a case ran, at its worst.
struct CardState {
  static constexpr double clock_wander = 0.03;  // A clock moves by less in the course of a run.

  double sm_clock_mhz = unknown;
  double other_processes = 0;
  std::string throttle_reasons;

  // Why its times cannot be trusted; empty if they can.
  std::string disturbance(double usual_other_processes = 0) const;
};

// Where a case's times come from. A row or a baseline's line has its file's, unless it names its
// own.
struct Origin {
  std::string gpu_id;
  std::string commit;         // Of gemm
  std::string source_commit;  // Of the user's sources

  const std::string& measured_commit() const {
    return source_commit.empty() ? commit : source_commit;
  }

  // A list of cards names none of them for certain.
  bool is_on_card_of(const Origin& other) const {
    return !gpu_id.empty() && gpu_id.find(',') == std::string::npos && gpu_id == other.gpu_id;
  }
};

constexpr std::array<std::pair<std::string_view, std::string Origin::*>, 3> origin_keys = {
    {{"gpu_id", &Origin::gpu_id},
     {"commit", &Origin::commit},
     {"source_commit", &Origin::source_commit}}};

// Stands for a part of an origin that is not known, and not its file's.
constexpr std::string_view no_origin = "unknown";

Origin origin_in(const Record& record);

enum class Outcome { measured, skipped, failed, bad_time };

// A single launch's typical time; its graph time, stored as "train"; the slowest launches'.
enum class Quantity { time, graph, tail };
constexpr std::array<Quantity, 3> all_quantities = {Quantity::time, Quantity::graph,
                                                    Quantity::tail};

std::string_view to_string(Quantity quantity);

struct Timing {
  Estimate us;
  Estimate vs_cublas;
  Estimate against_ratio;
  double best_us = unknown;  // In a baseline: the best accepted, as on the card of `us`

  // The logarithm of `us` over the best.
  double drift() const { return best_us < us.value ? std::log(us.value / best_us) : 0; }
};

// Each repetition gives a launcher's quickest call. Even those vary fivefold on a busy host.
struct HostTimes {
  double least_us = unknown;         // Ours, in its best repetition
  double most_against_us = unknown;  // The other build's, in its worst
  int rows = 0;
};

struct Case {
  std::string name;      // Without Google Benchmark's suffixes; unique in its run
  std::string run_name;  // As the file has it
  Outcome outcome = Outcome::measured;
  std::string message;  // Why it was not measured

  Timing time;
  Timing graph;
  Timing tail;
  HostTimes host;
  std::string graph_clock;
  double graph_launches = 0;
  Stragglers stragglers;

  std::string launch_hash;
  std::string against_launch_hash;
  std::string against_wrong;  // Why the other build has no time: its own fault,
  std::string against_error;  // or the machine's
  Traits traits;
  Traits against_traits;
  Build build;
  Build against_build;
  Origin origin;
  CardState card;

  double calls = unknown;  // By a model
  double tflops = unknown;
  double gbps = unknown;
  double rung = unknown;
  bool is_users = false;  // Its kernel came with --load
  std::string reproduce;
  std::string profile;

  bool measured() const { return outcome == Outcome::measured; }
  bool wrong() const { return outcome == Outcome::failed || outcome == Outcome::bad_time; }

  const Timing& operator[](Quantity quantity) const { return this->*member(quantity); }
  Timing& operator[](Quantity quantity) { return this->*member(quantity); }

 private:
  static Timing Case::* member(Quantity quantity) {
    if (quantity == Quantity::time) return &Case::time;
    return quantity == Quantity::graph ? &Case::graph : &Case::tail;
  }
};

// Whether both have the quantity, measured in the same way.
bool comparable(const Case& a, const Case& b, Quantity quantity);

enum class Launches { same, changed, not_known };
Launches launches_between(const std::string& hash_before, const std::string& hash_after);

struct Run {
  std::string path;
  Record context;
  std::deque<Case> cases;  // Grows without a second copy, which a large run would feel
  bool is_baseline = false;
  bool complete = true;
  std::vector<std::string> warnings;
};

// `reproduce` and `profile` are most of a run's size, and only the judged run's are ever shown.
enum class Commands { keep, drop };

// Reads Google Benchmark's or nvbench's JSON, or a baseline.
Run read_run(const std::string& path, Commands commands = Commands::keep);

// Reads a run that is to be judged or stored: not a baseline, and not interrupted.
Run read_results(const std::string& path, Commands commands = Commands::keep);

void require_complete(const Run& run);

// The cases of a run by name. The run must outlive it.
class CaseIndex {
 public:
  explicit CaseIndex(const Run& run);
  const Case* find(std::string_view name) const;

 private:
  // Sorted by the name's hash: with 100,000 cases, a node for each costs more than parsing them.
  std::vector<std::pair<std::size_t, const Case*>> cases_;
};

}  // namespace gemm::gate
