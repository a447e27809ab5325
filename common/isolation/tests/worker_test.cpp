// A time limit and a caller that may give up, together.
#include "isolation/worker.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace gemm::isolation {
namespace {

TEST(Worker, AFreshProcessHasLongerOnlyForItsFirstReply) {
  Worker worker([](const Message& request, const Sink& reply) {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    reply(request);
    pause();
  });
  Message answer;
  const Loss loss =
      worker
          .call(
              {"slow"}, 0.1, [&](const Message& reply) { answer = reply; }, [] { return false; })
          .value_or(Loss{});
  EXPECT_EQ(answer, Message{"slow"});
  EXPECT_EQ(loss.cause, "hung: no result after 0.1 s");
}

TEST(Worker, GivingUpEndsTheWaitBeforeTheTimeLimit) {
  Worker worker([](const Message&, const Sink&) { pause(); });
  int asked = 0;
  const Loss loss = worker.call(
                              {"never"}, 1, [](const Message&) {}, [&] { return ++asked == 3; })
                        .value_or(Loss{});
  EXPECT_EQ(asked, 3);
  EXPECT_TRUE(loss.hung);
  EXPECT_EQ(loss.cause, "");
}

}  // namespace
}  // namespace gemm::isolation
