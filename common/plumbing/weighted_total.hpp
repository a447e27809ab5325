// A model's time in one kernel: each case's, as often as the model calls it.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>

namespace gemm::plumbing {

class WeightedTotal {
 public:
  /// A time that is not known is NaN.
  void add(double calls, double us, double peer_us, double earlier_us = NAN) {
    if (std::isnan(us)) {
      left_out_ += calls;
      return;
    }
    calls_ += calls;
    us_ += calls * us;
    peer_us_ += calls * peer_us;
    earlier_us_ += calls * earlier_us;
  }

  /// Another total stands beside ours only if it has every case that ours has.
  std::string text(const std::string& kernel, const std::string& earlier = "") const {
    std::string text =
        fmt::format("Total of {} over {:.0f} calls: {:.4g} ms", kernel, calls_, us_ / 1e3);
    if (peer_us_ > 0)
      text += fmt::format("; the peer {:.4g} ms ({:.3f})", peer_us_ / 1e3, peer_us_ / us_);
    if (earlier_us_ > 0) {
      text += fmt::format("; {} {:.4g} ms ({:+.2f}%)", earlier, earlier_us_ / 1e3,
                          100 * (us_ / earlier_us_ - 1));
    }
    if (left_out_ > 0) text += fmt::format("; {:.0f} more calls have no time", left_out_);
    return text;
  }

 private:
  double calls_ = 0, left_out_ = 0, us_ = 0, peer_us_ = 0, earlier_us_ = 0;
};

}  // namespace gemm::plumbing
