// A frame on the socket is a kind, a length, and the message's fields, each ended by NUL.
#include "isolation/worker.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

namespace gemm::isolation {
namespace {

constexpr double start_up_s = 120;

enum class Kind : size_t { message, done, exception };

struct Header {
  Kind kind;
  size_t bytes;
};

struct Frame {
  Kind kind;
  Message message;
};

/// A peer that has gone shows when reading from it, so errors need no handling here.
void send_frame(int socket, Kind kind, const Message& message) {
  std::string bytes(sizeof(Header), 0);
  for (const std::string& field : message) bytes += field + '\0';
  const Header header{kind, bytes.size() - sizeof(Header)};
  std::memcpy(bytes.data(), &header, sizeof(Header));
  for (size_t sent = 0; sent < bytes.size();) {
    const ssize_t count = send(socket, &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    sent += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
}

bool receive_all(int socket, void* data, size_t bytes) {
  for (size_t received = 0; received < bytes;) {
    const ssize_t count = recv(socket, static_cast<char*>(data) + received, bytes - received, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    received += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::optional<Frame> receive_frame(int socket) {
  Header header{};
  if (!receive_all(socket, &header, sizeof(Header))) return std::nullopt;
  std::string bytes(header.bytes, 0);
  if (!receive_all(socket, bytes.data(), bytes.size())) return std::nullopt;
  Frame frame{header.kind, {}};
  for (size_t at = 0; at < bytes.size(); at += frame.message.back().size() + 1) {
    frame.message.emplace_back(&bytes[at]);
  }
  return frame;
}

/// A signal ends the tick early, so that the caller can answer it at once.
bool readable_within_tick(int socket) {
  pollfd watched{socket, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(Worker::tick_s * 1000)) > 0;
}

std::string describe_end(int status) {
  if (WIFSIGNALED(status)) return fmt::format("crashed: {}", strsignal(WTERMSIG(status)));
  return fmt::format("crashed: the process exited with code {}", WEXITSTATUS(status));
}

}  // namespace

void serve(int socket, const Service& service) {
  try {
    while (const std::optional<Frame> request = receive_frame(socket)) {
      service(request->message, [&](const Message& m) { send_frame(socket, Kind::message, m); });
      std::fflush(nullptr);
      send_frame(socket, Kind::done, {});
    }
  } catch (const std::exception& error) {
    send_frame(socket, Kind::exception, {error.what()});
  } catch (...) {
    send_frame(socket, Kind::exception, {"an exception of unknown type"});
  }
  _exit(0);
}

Worker::Worker(Service service)
    : child_([service = std::move(service)](int socket) { serve(socket, service); }) {}

Worker::Worker(void (*become)(int socket)) : child_(become) {}

Worker::~Worker() { stop(); }

void Worker::start() {
  if (process_ >= 0) return;
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot create a socket pair");
  }
  std::fflush(nullptr);  // Or the child would write the parent's buffered output again.
  process_ = fork();
  const int fork_error = errno;
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(sockets[0]);
    child_(sockets[1]);
  }
  close(sockets[1]);
  socket_ = sockets[0];
  if (process_ > 0) return;
  close(socket_);
  throw std::system_error(fork_error, std::generic_category(), "cannot start a worker process");
}

int Worker::stop() {
  int status = 0;
  if (process_ < 0) return status;
  kill(process_, SIGKILL);
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  close(socket_);
  process_ = -1;
  return status;
}

std::optional<Loss> Worker::call(const Message& request, const double& timeout_s,
                                 const Sink& on_reply, const std::function<bool()>& give_up) {
  // Counting ticks, unlike a clock, leaves out the time for which the run was suspended.
  double limit_s = process_ < 0 ? std::max(timeout_s, start_up_s) : timeout_s;
  double silent_s = 0;
  std::optional<Loss> loss = call(
      request, [&] { return (give_up && give_up()) || (silent_s += tick_s) > limit_s; },
      [&](const Message& reply) {
        on_reply(reply);
        limit_s = timeout_s;
        silent_s = 0;
      });
  if (loss && silent_s > limit_s)
    loss->cause = fmt::format("hung: no result after {:.3g} s", limit_s);
  return loss;
}

std::optional<Loss> Worker::call(const Message& request, const std::function<bool()>& give_up,
                                 const Sink& on_reply) {
  start();
  send_frame(socket_, Kind::message, request);
  while (true) {
    if (!readable_within_tick(socket_)) {
      if (!give_up()) continue;
      stop();
      return Loss{true, {}};
    }
    const std::optional<Frame> frame = receive_frame(socket_);
    if (!frame) return Loss{false, describe_end(stop())};
    if (frame->kind == Kind::done) return std::nullopt;
    if (frame->kind == Kind::exception) {
      stop();
      return Loss{false, frame->message.front()};
    }
    on_reply(frame->message);
  }
}

}  // namespace gemm::isolation
