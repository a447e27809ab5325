#include "app/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace gemm::bench {
namespace {

void send_facts(const Facts& facts, const support::Sink& sink) {
  for (const auto& [key, value] : facts.numbers) sink({"number", fmt::format("{}", value), key});
  for (const auto& [key, value] : facts.strings) sink({"string", value, key});
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<double> Result::typical(const std::string& key) const {
  std::vector<double> values;
  const auto collect = [&](const Facts& from) {
    const auto found = from.numbers.find(key);
    if (found != from.numbers.end()) values.push_back(found->second);
  };
  collect(facts);
  for (const Repetition& repetition : repetitions) collect(repetition.facts);
  return values.empty() ? std::nullopt : std::optional(median(values));
}

std::vector<double> Result::times_us() const {
  std::vector<double> times;
  times.reserve(repetitions.size());
  for (const Repetition& repetition : repetitions) times.push_back(repetition.us);
  return times;
}

void send_result(const Result& result, const support::Sink& sink) {
  sink({"status", std::to_string(static_cast<int>(result.status)), result.message});
  send_facts(result.facts, sink);
  for (const Repetition& repetition : result.repetitions) {
    sink({"repetition", fmt::format("{}", repetition.us)});
    send_facts(repetition.facts, sink);
  }
}

void absorb(Result& result, const support::Message& message) {
  const std::string& kind = message.at(0);
  const double number = std::strtod(message.at(1).c_str(), nullptr);
  Facts& facts = result.repetitions.empty() ? result.facts : result.repetitions.back().facts;
  if (kind == "number") facts.numbers[message.at(2)] = number;
  if (kind == "string") facts.strings[message.at(2)] = message[1];
  if (kind == "repetition") result.repetitions.push_back({number, {}});
  if (kind == "status")
    result = without_time(static_cast<Status>(std::stoi(message[1])), message.at(2));
}

}  // namespace gemm::bench
