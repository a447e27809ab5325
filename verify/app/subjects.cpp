// Applies --load, --kernels and --types.
#include "app/subjects.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace gemm::verify {
namespace {

void require_known(const std::vector<std::string>& given, const std::set<std::string>& known,
                   const std::string& flag) {
  for (const std::string& name : given) {
    if (known.count(name) > 0) continue;
    std::string message = flag + ": there is no \"";
    message.append(name).append("\"; choose among");
    for (const std::string& choice : known) message += ' ' + choice;
    throw std::invalid_argument(message);
  }
}

bool listed(const std::vector<std::string>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool selected(const Subject& subject, const Options& options) {
  if (!options.types.empty() && !listed(options.types, to_string(subject.info.types))) return false;
  if (!options.kernels.empty()) return listed(options.kernels, subject.info.name);
  return options.packs.empty() ? !(options.sanitizer && subject.info.reference) : subject.loaded;
}

}  // namespace

std::vector<Subject> select_subjects(const Options& options) {
  std::set<std::string> kernels;
  std::set<std::string> types;
  std::vector<Subject> subjects;
  for (const auto& [key, subject] : support::load_kernels(options.packs)) {
    types.emplace(to_string(key.first));
    kernels.insert(key.second);
    if (selected(subject, options)) subjects.push_back(subject);
  }
  require_known(options.kernels, kernels, "--kernels");
  require_known(options.types, types, "--types");
  return subjects;
}

}  // namespace gemm::verify
