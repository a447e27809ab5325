// What the card did to each time between two runs. Cards of one model differ in one limit and not
// in another, so each limit is measured: by its probe, or else by the cuBLAS times that it holds
// back.
#pragma once

#include <array>
#include <optional>

#include "input/run.hpp"
#include "judge/reading.hpp"

namespace gemm::gate {

Method method_between(const Run& before, const Run& after);

// The change that `item` would see on a card with other probes. `context` has the peaks.
double change_on(const Probes& other, const Case& item, Quantity quantity, const Record& context);

// That of cuBLAS's own time on the case's problem, if both sides have it.
std::optional<double> peer_change(const Timing& before, const Timing& after);

bool has_like_peer(const Timing& timing);

class CardModel {
 public:
  // `after` must outlive it.
  CardModel(const Run& before, const Run& after);

  CardEffect effect(const Case& before, const Case& after, Quantity quantity) const;

  using Shifts = std::array<CardEffect, limit::count>;

 private:
  void ask_peers(const Run& before, const Run& after);

  const Record& context_;
  Method method_;
  bool same_cublas_;
  Shifts by_peers_{};
};

}  // namespace gemm::gate
