#include "app/worker.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "app/case_run.hpp"
#include "app/environment.hpp"
#include "app/session.hpp"
#include "app/signals.hpp"

namespace gemm::bench {
namespace {

constexpr int tick_ms = 50;

void require(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

std::shared_ptr<Pulse> make_shared_pulse() {
  void* memory =
      mmap(nullptr, sizeof(Pulse), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "mapping memory for the worker");
  return {new (memory) Pulse, [](Pulse* pulse) { munmap(pulse, sizeof(Pulse)); }};
}

/// A failure shows as the end of the stream at the next read, so it is not reported here.
void send_all(int socket, const void* data, size_t size) {
  const char* next = static_cast<const char*>(data);
  while (size > 0) {
    const ssize_t sent = send(socket, next, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return;
    next += sent;
    size -= sent;
  }
}

/// A reply is its size, then its bytes.
void send_reply(int socket, const Result& result) {
  std::fflush(stdout);
  const std::string bytes = encode(result);
  const size_t size = bytes.size();
  send_all(socket, &size, sizeof size);
  send_all(socket, bytes.data(), size);
}

bool is_whole_reply(const std::string& received) {
  size_t size = 0;
  if (received.size() < sizeof size) return false;
  std::memcpy(&size, received.data(), sizeof size);
  return received.size() - sizeof size >= size;
}

/// The child's whole life. It skips destructors, which may hang on a broken GPU context.
[[noreturn]] void serve(const Job& job, Pulse& pulse, int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What a kernel prints must not end up inside JSON.
  try {
    Session session(job, pulse);
    send_reply(socket, describe_environment(job, session.device()));
    size_t task = 0;
    while (recv(socket, &task, sizeof task, MSG_WAITALL) == sizeof task) {
      send_reply(socket, measure_case(session, job.tasks[task]));
    }
    _exit(0);
  } catch (const std::exception& error) {
    send_reply(socket, without_time(Status::crashed, error.what()));
  }
  _exit(1);
}

std::string describe_death(int status) {
  if (!WIFSIGNALED(status))
    return fmt::format("ended the process with code {}", WEXITSTATUS(status));
  return fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

Worker::Worker(const Job& job) : pulse_(make_shared_pulse()) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "connecting to the worker");
  std::fflush(nullptr);
  child_ = fork();
  require(child_ >= 0, "starting the worker");
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) serve(job, *pulse_, ends[1]);
  socket_ = ends[0];
}

Worker::~Worker() { stop(); }

int Worker::stop() {
  int status = 0;
  if (child_ < 0) return status;
  close(socket_);
  if (busy_) kill(child_, SIGKILL);
  while (waitpid(child_, &status, 0) < 0 && errno == EINTR) {
  }
  child_ = -1;
  return status;
}

void Worker::request(size_t task) {
  busy_ = true;
  pulse_->beat(Stage::set_up);
  send_all(socket_, &task, sizeof task);
}

Result Worker::lost(const std::string& how) const {
  return without_time(Status::crashed, fmt::format("{} {}", culprit(pulse_->stage), how));
}

std::optional<Result> Worker::reply(const Patience& patience) {
  std::string received;
  uint64_t last_beats = pulse_->beats;
  // Ticks are counted, not the clock, so that a suspended run does not look hung when resumed.
  int quiet_ticks = 0;
  while (!is_whole_reply(received)) {
    pollfd waiting{socket_, POLLIN, 0};
    const int ready = poll(&waiting, 1, tick_ms);
    if (stop_signal() != 0) return std::nullopt;
    if (ready > 0) {
      std::array<char, 1 << 14> piece{};
      const ssize_t size = recv(socket_, piece.data(), piece.size(), 0);
      if (size <= 0) return lost(describe_death(stop()));
      received.append(piece.data(), size);
      continue;
    }
    const uint64_t beats = pulse_->beats;
    quiet_ticks = beats == last_beats ? quiet_ticks + 1 : 0;
    last_beats = beats;
    const double limit = patience(pulse_->stage);
    if (quiet_ticks * 1e-3 * tick_ms > limit) {
      stop();
      return lost(fmt::format("hung: no progress in {:.3g} s (--timeout sets the limit)", limit));
    }
  }
  Result result = decode(std::string_view(received).substr(sizeof(size_t)));
  busy_ = result.status == Status::crashed;
  return result;
}

}  // namespace gemm::bench
