#include "judge/card.hpp"

#include <algorithm>
#include <cmath>

#include "input/context.hpp"

namespace gemm::gate {

bool may_be_codes_doing(const Case& before, const Case& after) {
  const Launches launches = launches_between(before.launch_hash, after.launch_hash);
  if (launches != Launches::not_known) return launches == Launches::changed;
  return before.origin.is_on_card_of(after.origin) || after.origin.gpu_id.empty();
}

Cards::Cards(const Run& before, const Run& after) {
  if (!timed_on_gpu(after)) return;
  const bool same_peers =
      !differ_in(before, after, "cublas_version") && !differ_in(before, after, "driver_version");
  std::map<Ids, std::vector<double>> of_launches, of_peers;
  const CaseIndex stored(before);
  for (const Case& now : after.cases) {
    const Case* then = stored.find(now.name);
    if (!then || !then->measured() || !now.measured()) continue;
    const Quantity by = comparable(*then, now, Quantity::graph) ? Quantity::graph : Quantity::time;
    const double change = std::log(now[by].us.value / (*then)[by].us.value);
    const double of_peer = change + std::log(now[by].vs_cublas.value / (*then)[by].vs_cublas.value);
    const Ids ids(then->origin.gpu_id, now.origin.gpu_id);
    if (launches_between(then->launch_hash, now.launch_hash) == Launches::same)
      of_launches[ids].push_back(change);
    if (same_peers && std::isfinite(of_peer)) of_peers[ids].push_back(of_peer);
  }
  of_launches.merge(of_peers);
  for (auto& [ids, changes] : of_launches) {
    std::sort(changes.begin(), changes.end());
    const double lowest = changes[changes.size() / 50];  // One in fifty may be a mishap.
    effects_[ids] = {median(changes), median(changes) - lowest};
  }
}

CardEffect Cards::effect(const Case& before, const Case& after) const {
  const Launches launches = launches_between(before.launch_hash, after.launch_hash);
  const auto found = effects_.find({before.origin.gpu_id, after.origin.gpu_id});
  if (found == effects_.end() || launches == Launches::same ||
      before.origin.is_on_card_of(after.origin))
    return {};
  // Without hashes, the uncertainty would leave every case of unchanged code open.
  return {found->second.expected, launches == Launches::changed ? found->second.uncertainty : 0};
}

}  // namespace gemm::gate
