#include "supervise/signals.hpp"

#include <csignal>
#include <initializer_list>

namespace gemm::bench {
namespace {

volatile std::sig_atomic_t received = 0;

void remember(int number) { received = number; }

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) std::signal(number, remember);
  if (std::signal(SIGHUP, remember) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a write error, like a full disk.
}

int stop_signal() { return received; }

void obey_stop_signal() {
  if (received == 0) return;
  std::signal(received, SIG_DFL);
  std::raise(received);
}

}  // namespace gemm::bench
