// Registers the planted kernels, and commits the faults that depend on earlier launches.
#include <string>
#include <tuple>

#include "planted/machine.hpp"

namespace gemm::planted {
namespace {

oracle::Matrix matrix_of(const void* data, const Storage& storage) {
  return {const_cast<void*>(data), storage, size_of(storage.element), storage.span()};
}

class Launches {
 public:
  Launches(Fault fault, const Problem& problem) : fault_(fault), problem_(problem) {}

  void operator()(const Operands& o, const Queue& queue) {
    ++count_;
    if (fault_ == Fault::does_nothing || (fault_ == Fault::idles_after_ten && count_ > 10)) return;
    const size_t c_bytes = problem_.c().span() * size_of(problem_.c().element);
    const std::tuple<const void*, const void*, void*> pointers(o.a, o.b, o.c);
    if (cache_ && cached_for_ == pointers) return copy(o.c, cache_.get(), c_bytes, queue.stream);

    const bool waits = fault_ == Fault::wrong_on_launch_50 && count_ != 50;
    enqueue({waits ? Fault::none : fault_, matrix_of(o.a, problem_.a()),
             matrix_of(o.b, problem_.b()), matrix_of(o.c, problem_.c()), o.alpha, o.beta},
            queue.stream);
    if (fault_ != Fault::caches_result) return;
    cache_ = allocate(c_bytes);
    cached_for_ = pointers;
    copy(cache_.get(), o.c, c_bytes, queue.stream);
  }

 private:
  Fault fault_;
  Problem problem_;
  int count_ = 0;
  std::shared_ptr<void> cache_;
  std::tuple<const void*, const void*, void*> cached_for_;
};

Offer offer(Fault fault, const Problem& p) {
  if (p.trans_a || p.trans_b) return decline("it takes no transposes");
  const bool is_deep_case = fault == Fault::drops_k_tile && p.k == deep_k;
  const double most_flops = architectures().is_host() && !is_deep_case ? 1e6 : 3e8;
  if (p.flops() > most_flops) return decline("it is too slow for a problem this large");
  return {{Candidate{"default", 0, 0, [fault, p] { return Plan{Launches(fault, p), {}}; }}}, {}};
}

struct Registrations {
  Registrations() {
    for (const Planted& planted : all_planted) {
      if (planted.needs_gpu && architectures().is_host()) continue;
      const Registration registration(
          {{planted.name, planted.types, architectures()},
           [fault = planted.fault](const Problem& p, const Device&) { return offer(fault, p); }});
    }
  }
} const registrations;

}  // namespace
}  // namespace gemm::planted
