// Registers the planted kernels, and commits the faults that depend on earlier launches.
#include <cstdlib>

#include "planted/machine.hpp"

namespace gemm::planted {
namespace {

size_t bytes_of(const Storage& storage) { return storage.span() * size_of(storage.element); }

class Launches {
 public:
  Launches(Fault fault, const Problem& problem) : fault_(fault), problem_(problem) {
    if (fault == Fault::keeps_first_b) cache_ = allocate(bytes_of(problem.b()));
    if (fault == Fault::caches_result || fault == Fault::works_in_set_up)
      cache_ = allocate(bytes_of(problem.c()));
  }

  void set_up(Operands operands, cudaStream_t stream) {
    operands.c = cache_.get();
    operands.beta = 0;
    multiply(operands, stream);
  }

  void run(Operands o, cudaStream_t stream) {
    if (++count_ == 1) first_ = o;
    if (fault_ == Fault::aborts) std::abort();
    if (fault_ == Fault::does_nothing || (fault_ == Fault::idles_after_ten && count_ > 10)) return;
    const bool is_cached =
        fault_ == Fault::caches_result && count_ > 1 && o.a == first_.a && o.c == first_.c;
    if (is_cached || fault_ == Fault::works_in_set_up)
      return copy(o.c, cache_.get(), bytes_of(problem_.c()), stream);
    if (fault_ == Fault::keeps_first_pointers) o = {first_.a, first_.b, first_.c, o.alpha, o.beta};
    if (fault_ == Fault::keeps_first_b) {
      if (count_ == 1) copy(cache_.get(), o.b, bytes_of(problem_.b()), stream);
      o.b = cache_.get();
    }
    multiply(o, stream);
    if (fault_ == Fault::caches_result) copy(cache_.get(), o.c, bytes_of(problem_.c()), stream);
  }

 private:
  /// Some faults wait for their launch.
  Fault fault_now() const {
    if (fault_ == Fault::wrong_once_in_50)
      return count_ % 50 == 0 ? Fault::wrong_on_launch_50 : Fault::none;
    if (fault_ == Fault::wrong_on_launch_50) return count_ == 50 ? fault_ : Fault::none;
    return fault_ == Fault::unjoined_when_repeated && count_ <= 10 ? Fault::none : fault_;
  }

  void multiply(const Operands& o, cudaStream_t stream) const {
    enqueue({fault_now(),
             {o.a, problem_.a()},
             {o.b, problem_.b()},
             {o.c, problem_.c()},
             o.alpha,
             o.beta,
             static_cast<Memo*>(memo_.get())},
            stream);
  }

  Fault fault_;
  Problem problem_;
  int count_ = 0;
  Operands first_;
  std::shared_ptr<void> cache_, memo_ = allocate(sizeof(Memo));
};

double most_flops(Fault fault, const Problem& p) {
  if (fault == Fault::signed_offsets_in_a || fault == Fault::unsigned_offsets_in_b) return 2e11;
  const bool needs_size =
      fault == Fault::ignores_scalars || fault == Fault::aborts ||
      fault == Fault::skips_sampled_zeros ||
      (p.k >= deep_k && (fault == Fault::drops_k_tile || fault == Fault::drops_k_tail));
  return architectures().is_host() && !needs_size ? 1e6 : 3e8;
}

Offer offer(Fault fault, const Problem& p) {
  if (p.trans_a || p.trans_b) return decline("it takes no transposes");
  if (fault == Fault::aborts && p.n != 14336) return decline("it is for one model alone");
  if (fault == Fault::ignores_scalars && p.m % 1280 != 0) return decline("its tiles do not fit");
  if (p.flops() > most_flops(fault, p)) return decline("it is too slow for a problem this large");
  const auto prepare = [fault, p] {
    const auto launches = std::make_shared<Launches>(fault, p);
    Plan plan{[launches](const Operands& o, const Queue& queue) { launches->run(o, queue.stream); },
              {}};
    if (fault != Fault::works_in_set_up) return plan;
    plan.set_up = [launches](const Operands& o, cudaStream_t stream) {
      launches->set_up(o, stream);
    };
    return plan;
  };
  return {{Candidate{"default", 0, 0, prepare}}, {}};
}

struct Registrations {
  Registrations() {
    for (const Planted& planted : all_planted) {
      if (planted.needs_gpu && architectures().is_host()) continue;
      KernelInfo info{planted.name, planted.types, architectures()};
      info.declared.prepares = planted.fault == Fault::works_in_set_up;
      info.default_stream = planted.fault == Fault::unjoined_when_repeated;
      const Registration registration(
          {info,
           [fault = planted.fault](const Problem& p, const Device&) { return offer(fault, p); }});
    }
  }
} const registrations;

}  // namespace
}  // namespace gemm::planted
