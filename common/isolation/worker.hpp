// A child process that serves requests, so that a kernel's crash or hang costs only one of them.
// CUDA does not survive a fork: the parent must make no CUDA call.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gemm::isolation {

/// At least one field, and no NUL in any.
using Message = std::vector<std::string>;
using Sink = std::function<void(const Message&)>;
/// Answers one request with any number of messages. What it keeps lasts as long as its process.
using Service = std::function<void(const Message& request, const Sink& reply)>;

struct Loss {
  bool hung = false;
  std::string cause;  // such as "crashed: Segmentation fault"
};

/// Serves the Worker at the other end of the socket, until that has gone.
[[noreturn]] void serve(int socket, const Service& service);

class Worker {
 public:
  static constexpr double tick_s = 0.05;

  explicit Worker(Service service);
  /// For a child that becomes another program, which calls serve(). Its parent may use CUDA.
  explicit Worker(void (*become)(int socket));
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Has the request served, by a fresh process if there is none, and passes on its replies. The
  /// process is lost if it dies, throws or stays silent for `timeout_s`, which a reply may change.
  /// A fresh one has longer for its first reply, as starting CUDA can be slow. `give_up`, if given,
  /// is asked after each tick of silence, and may end the wait sooner.
  std::optional<Loss> call(const Message& request, const double& timeout_s, const Sink& on_reply,
                           const std::function<bool()>& give_up = {});

  /// The same without a time limit. A hang that `give_up` ends has no cause.
  std::optional<Loss> call(const Message& request, const std::function<bool()>& give_up,
                           const Sink& on_reply);

  /// Starts the process ahead of the first call, unless it runs.
  void start();
  /// Ends the process, so that the next call gets a fresh one. Returns its wait status.
  int stop();

 private:
  std::function<void(int socket)> child_;
  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace gemm::isolation
