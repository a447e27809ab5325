// Runs cases on one kernel, inside the worker process, and reports what it finds as messages.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/cases.hpp"
#include "app/subjects.hpp"
#include "support/worker.hpp"

namespace gemm::verify {

/// The first field of each message from the worker. One or two more follow.
namespace reply {
inline constexpr const char* running = "running";  // what to blame if the process is lost
inline constexpr const char* failure = "failure";
inline constexpr const char* note = "note";
inline constexpr const char* skipped = "skipped";
inline constexpr const char* no_gpu = "no_gpu";
inline constexpr const char* totals = "totals";  // launches checked, and the largest max_error
}  // namespace reply

/// What the tests of one process share.
class Laboratory {
 public:
  PackContext& context(const Pack& pack);
  /// A stream that nothing orders implicitly, unlike the default one.
  CUstream_st* stream();
  /// The last trial is kept, as the next kernel often needs the same one.
  oracle::Trial& trial(const Case& spec);

 private:
  std::map<std::string, PackContext> contexts_;
  CUstream_st* stream_ = nullptr;
  std::optional<oracle::Trial> trial_;
};

class Examiner {
 public:
  Examiner(const Subject& subject, const Options& options, Laboratory& laboratory,
           const support::Sink& send);

  const Subject& subject() const { return subject_; }
  Types types() const { return subject_.info.types; }
  const Options& options() const { return options_; }

  /// Calls `examine`, which says whether the kernel took the case, on those of a fitting size.
  /// With --quick it stops after a few, in a seeded order.
  void for_some(Cases cases, const std::function<bool(const Case&)>& examine);
  /// Verifies one launch of each of them, in the configuration that the pack chooses.
  void verify_each(const Cases& cases);

  /// One case in one configuration, ready to launch.
  struct Run {
    std::string name;
    oracle::Trial& trial;
    oracle::Launch launch;
    CUstream_st* stream;
  };
  /// Nothing if the kernel declines or the case does not fit. It lasts until the next call.
  std::optional<Run> prepare(const Case& item, const std::string& config = {});
  /// The same for a kernel of libgemm.so that the subject is compared with.
  std::optional<Run> prepare_peer(const std::string& kernel, const Case& item);
  /// Reports a failure itself. Nothing if the kernel declines only now.
  std::optional<oracle::Verdict> verify(const Run& run, bool on_new_values = false);

  std::vector<std::string> configs(const Problem& problem);
  /// From here on, plans come from a context of their own with this limit.
  void limit_workspace(size_t bytes);

  void fail(const std::string& name, const std::string& finding);
  void note(const std::string& text) const { send_({reply::note, text}); }
  /// Sends the totals, or the reason for which nothing was tested.
  void finish() const;

 private:
  PackContext& context() { return own_context_ ? *own_context_ : shared_context_; }
  std::optional<Run> prepare(PackContext& context, const std::string& kernel, const Case& item,
                             const std::string& config);
  /// Notes a decline or a lack of memory; any other error is a failure.
  void leave_out(const std::string& name, const Error& error);
  bool is_small_enough(const Problem& p) const;

  const Subject& subject_;
  const Options& options_;
  Laboratory& laboratory_;
  const support::Sink& send_;
  PackContext& shared_context_;
  std::optional<PackContext> own_context_;
  std::string reason_left_out_ = "no problem of this check is small enough";
  std::vector<std::string> failed_;
  int launches_ = 0;
  double max_error_ = 0;
};

}  // namespace gemm::verify
