// Finds out whether gemm::Launcher's declarations would make a failed kernel right.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "subject/kernel_set.hpp"

namespace gemm::subject {

/// Declarations, as the kernel's language spells them.
class Spelling {
 public:
  explicit Spelling(const PackedKernel& kernel) : python_(kernel.python != nullptr) {}

  /// With one more.
  Spelling with(const std::string& in_cpp, const std::string& in_python) const {
    Spelling longer = *this;
    longer.text_ += !python_ ? in_cpp : text_.empty() ? in_python : ", " + in_python;
    return longer;
  }
  Spelling with(const std::string& flag) const { return with('.' + flag + "()", flag + "=True"); }
  const std::string& text() const { return text_; }

 private:
  bool python_;
  std::string text_;
};

struct Failure {
  const PackedKernel* kernel;
  std::vector<Problem> known = {};  // problems that it takes
};

/// For each, a sentence that names the declarations; empty if none helps. The kernels run in fresh
/// processes, where they have cached nothing yet and may crash, so this one must not have started
/// CUDA. `goes_on` is told many times a second which kernel is being tried, and may end the search.
std::vector<std::string> advise(const std::vector<Failure>& failures, int device,
                                const std::function<bool(const std::string&)>& goes_on);

}  // namespace gemm::subject
