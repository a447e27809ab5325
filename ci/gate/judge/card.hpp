// What the card did to each time between two runs. Cards of one model differ in one limit and not
// in another, so each limit is measured: by its probe, and by the cuBLAS times that it holds back.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>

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

  // By the limits that hold the case back.
  CardEffect effect(const Case& before, const Case& after, Quantity quantity) const;

  // The same, or better: a steady peer of like speed ran in turn with the kernel, and so shows what
  // the card did just then.
  CardEffect effect(const Case& before, const Case& after, const Reading& reading) const;

  // The part of the limits' change that only cuBLAS's times show.
  double beyond_probes(const Case& before, const Case& after, Quantity quantity) const;

  using Shifts = std::array<CardEffect, limit::count>;

 private:
  // How much more the peers that a limit holds back have changed than the probes say.
  struct Surprise {
    double typical = 0;
    std::size_t problems = 0;
  };

  // A limit, and whether both sides have probes. Without them, the surprise is the whole change.
  using Kind = std::pair<std::size_t, bool>;

  void ask_peers(const Run& before, const Run& after);
  Shifts by_probes(const Case& before, const Case& after) const;
  Shifts shifts(const Case& before, const Case& after) const;

  const Record& context_;
  Method method_;
  bool same_cublas_;
  std::map<Kind, Surprise> surprises_;
};

}  // namespace gemm::gate
