#include "job/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "job/messages.hpp"
#include "suites/text.hpp"

namespace gemm::bench {
namespace {

void require_kernel(const subject::KernelSet& kernels, const std::string& name, const char* where) {
  const auto named = [&](const auto& entry) { return entry.first.second == name; };
  if (std::any_of(kernels.begin(), kernels.end(), named)) return;
  throw std::invalid_argument(
      fmt::format("--pair: {} has no kernel {}", where, suites::quote(name)));
}

}  // namespace

Pairing::Pairing(const Options& options, const subject::KernelSet& ours) : names_(options.pairs) {
  if (!options.against.empty()) {
    load_other_build(options.against, ours);
  } else if (!names_.empty()) {
    other_kernels_ = ours;
  }
  for (const auto& [our_name, their_name] : names_) {
    require_kernel(ours, our_name, "this run");
    require_kernel(other_kernels_, their_name, packs_ ? "the other build" : "this run");
  }
}

void Pairing::load_other_build(const std::string& path, const subject::KernelSet& ours) {
  is_apart_ = program::is_python(path);
  const std::vector<subject::PackedKernel> theirs =
      subject::kernels_of(path, is_apart_ ? program::host()->against : nullptr);
  packs_.emplace();
  for (const subject::PackedKernel& kernel : theirs) {
    const auto same = ours.find({kernel.info.types, kernel.info.name});
    if (same == ours.end()) continue;
    packs_->insert(&same->second.pack.api());
    other_build_is_loaded_ = same->second.loaded;
  }
  if (!theirs.empty() && packs_->count(&theirs.front().pack.api()) > 0) {
    print_note(path + " is already loaded, so both sides run the same build");
  }
  if (packs_->empty()) {  // Every kernel may have been renamed.
    for (const auto& [key, kernel] : ours) {
      if (kernel.loaded) packs_->insert(&kernel.pack.api());
    }
  }
  if (packs_->empty() && names_.empty()) return;
  for (subject::PackedKernel kernel : theirs) {
    kernel.loaded = other_build_is_loaded_;
    other_kernels_.insert({{kernel.info.types, kernel.info.name}, kernel});
  }
}

bool Pairing::includes(const subject::PackedKernel& ours) const {
  if (names_.count(ours.info.name) > 0) return true;
  return packs_ ? packs_->count(&ours.pack.api()) > 0 : names_.empty();
}

const subject::PackedKernel* Pairing::other_kernel(Types types, const std::string& name) const {
  const auto paired = names_.find(name);
  const auto found = other_kernels_.find({types, paired != names_.end() ? paired->second : name});
  return found != other_kernels_.end() ? &found->second : nullptr;
}

std::vector<KernelInfo> Pairing::other_build() const {
  std::vector<KernelInfo> kernels;
  if (!packs_) return kernels;
  for (const auto& [key, kernel] : other_kernels_) {
    const auto stands_for = [&name = key.second](const auto& pair) { return pair.second == name; };
    if (std::none_of(names_.begin(), names_.end(), stands_for)) kernels.push_back(kernel.info);
  }
  return kernels;
}

}  // namespace gemm::bench
