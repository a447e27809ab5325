// Runs cases on one kernel, inside the worker process, and reports what it finds as messages.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "app/cases.hpp"
#include "app/subjects.hpp"
#include "gemm/device.hpp"
#include "isolation/worker.hpp"
#include "subject/graph.hpp"

namespace gemm::verify {

/// The first field of each message from the worker. One or two more follow.
namespace reply {
// Losing the process now is no failure: some launchers exit when CUDA refuses them a call.
inline constexpr const char* capturing = "capturing";
// What to blame if the process is lost, and the seconds that it may take beyond --timeout.
inline constexpr const char* running = "running";
inline constexpr const char* failure = "failure";
inline constexpr const char* note = "note";
inline constexpr const char* not_tested = "not_tested";  // why some problem was left out
inline constexpr const char* skipped = "skipped";
inline constexpr const char* no_gpu = "no_gpu";
inline constexpr const char* unusable = "unusable";  // a bad driver, or a user's own reference
inline constexpr const char* takes_nothing = "takes_nothing";
inline constexpr const char* totals = "totals";  // launches checked, and the largest max_error
}  // namespace reply

inline constexpr const char* beyond_its_limits =
    "problems outside its limits and declarations, which --verbose lists";

/// What the tests of one process share.
class Laboratory {
 public:
  const Device& device();
  PackContext& context(const Pack& pack);
  Limits& limits(const Subject& subject, const Features& features);
  CUstream_st* stream();
  /// The last trial is kept, as the next kernel often needs the same one.
  oracle::Trial& trial(const Case& spec);

 private:
  std::optional<Device> device_;
  std::map<std::string, PackContext> contexts_;
  std::map<std::pair<const Subject*, Features>, Limits> limits_;
  std::shared_ptr<CUstream_st> stream_;
  std::optional<oracle::Trial> trial_;
};

class Examiner {
 public:
  Examiner(const Subject& subject, const Options& options, Laboratory& laboratory,
           const isolation::Sink& send);

  const Subject& subject() const { return subject_; }
  Limits& limits() { return laboratory_.limits(subject_, features_); }
  /// From here on, plain cases get these in place of the kernel's usual ones.
  void use(const Features& features) { features_ = features; }
  const Options& options() const { return options_; }

  /// Calls `examine`, which says whether the kernel took the case, on those of a fitting size, with
  /// scalars and features that it takes. If it took none, larger ones follow. With --quick it
  /// stops after a few, in a seeded order. Says whether it took any.
  bool for_some(Cases cases, const std::function<bool(const Case&)>& examine);
  /// Verifies one launch of each of them, in the configuration that the pack chooses.
  bool verify_each(const Cases& cases);
  bool is_small_enough(const Problem& p) const;

  /// One case in one configuration, ready to launch.
  struct Run {
    std::string name;
    oracle::Trial& trial;
    const oracle::Launchable& kernel;
    CUstream_st* stream;
  };
  /// Nothing if the kernel declines or the case does not fit. It lasts until the next call.
  std::optional<Run> prepare(const Case& item, const std::string& config = {});
  /// The same for a kernel of libgemm.so that the subject is compared with.
  std::optional<Run> prepare_peer(const std::string& kernel, const Case& item);
  using Launches = oracle::Verdict (*)(oracle::Trial&, const oracle::Launchable&, CUstream_st*);
  /// Whether one launch, or those given, passed. It reports a failure itself.
  bool verify(const Run& run, Launches launches = nullptr);

  /// One launch on the operands of the last, as subject::capture gives it.
  std::shared_ptr<CUgraphExec_st> capture(const Run& run);

  std::vector<std::string> configs(const Problem& problem);
  /// From here on, plans come from a context of their own with this limit.
  void limit_workspace(size_t bytes);

  void fail(const std::string& name, const std::string& finding);
  /// Has the summary say what was not tested.
  void leave_out(const std::string& reason);
  void note(const std::string& text) const { send_({reply::note, text}); }
  /// Sends the totals, or the reason for which nothing was tested.
  void finish() const;

 private:
  PackContext& context() { return own_context_ ? *own_context_ : shared_context_; }
  std::optional<Run> prepare(PackContext& context, const KernelInfo& kernel, const Case& item,
                             const std::string& config);
  /// Notes a decline or a lack of memory; any other error is a failure. That a kernel declines a
  /// probe, which is a problem that its user did not ask for, is no news.
  void leave_out(const std::string& name, const Error& error, bool is_a_probe = false);
  void announce(const std::string& name, double extra_seconds) const;

  const Subject& subject_;
  const Options& options_;
  Laboratory& laboratory_;
  const isolation::Sink& send_;
  PackContext& shared_context_;
  Features features_;
  std::optional<PackContext> own_context_;
  oracle::Launchable kernel_;  // of the last Run
  std::string running_;
  std::string reason_left_out_ = "it takes no problem of the sizes that this check needs";
  std::set<std::string> reasons_sent_;
  std::vector<std::string> failed_;
  int launches_ = 0;  // that reached the kernel
  double max_error_ = 0;
};

}  // namespace gemm::verify
