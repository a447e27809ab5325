// What is known of a case once it has run, and its form on the way from worker to supervisor.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/worker.hpp"

namespace gemm::bench {

/// Values under the keys of docs/results.md.
struct Facts {
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> strings;
};

enum class Status {
  measured,
  skipped,  // declined, or without its GPU
  failed,   // wrong, or its launch was refused
  crashed,  // or hung: the process that ran it cannot go on
};

struct Repetition {
  double us = 0;
  Facts facts;
};

struct Result {
  Status status = Status::measured;
  std::string message;  // why there is no time; for a measured case, a remark or nothing
  Facts facts;          // those that hold for every repetition
  std::vector<Repetition> repetitions;

  bool is_error() const { return status == Status::failed || status == Status::crashed; }
  /// The case's fact, or the median of its repetitions' facts.
  std::optional<double> typical(const std::string& key) const;
  std::vector<double> times_us() const;
};

inline Result without_time(Status status, std::string message) {
  return {status, std::move(message), {}, {}};
}

double median(std::vector<double> values);

/// Sends a result as a series of messages, from which `absorb` rebuilds it in an empty one.
void send_result(const Result& result, const support::Sink& sink);
void absorb(Result& result, const support::Message& message);

}  // namespace gemm::bench
