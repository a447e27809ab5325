// Where and how a run was measured, and which differences between two runs matter.
#include "input/context.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "io/error.hpp"
#include "io/text.hpp"
#include "plumbing/text.hpp"

namespace gemm::gate {
namespace {

enum class Role {
  setting,   // Must agree for times to be compared
  software,  // Must agree for runs to be joined
  detail,    // May differ
};

struct Key {
  std::string_view name;
  Role role;
};

constexpr std::array<Key, 16> keys = {{
    {"gemm_format_version", Role::software},
    {"gemm_version", Role::software},
    {"commit", Role::detail},
    {"gpu_name", Role::setting},
    {"gpu_capability", Role::setting},
    {"gpu_sm_count", Role::setting},
    {"gpu_id", Role::detail},
    {"driver_version", Role::detail},
    {"toolkit_version", Role::software},
    {"cublas_version", Role::software},
    {"cache", Role::setting},
    {"load", Role::setting},
    {"distribution", Role::setting},
    {"timer_version", Role::setting},
    {"num_cpus", Role::detail},
    {"library_version", Role::detail},
}};

std::string gpu_name(const Run& run) {
  const std::string name = run.context.text("gpu_name");
  return name.empty() ? "none" : name;
}

std::vector<std::string> differences(const Run& before, const Run& after, Role role) {
  std::vector<std::string> found;
  for (const Key& key : keys) {
    if (key.role != role || !differ_in(before, after, key.name)) continue;
    found.push_back(fmt::format("{}: {} -> {}", key.name, before.context.text(key.name),
                                after.context.text(key.name)));
  }
  return found;
}

// Both are lists with commas, as is the result.
std::string united(const std::string& a, const std::string& b) {
  std::set<std::string_view> values;
  for (const std::string* list : {&a, &b}) {
    for (const std::string_view value : plumbing::split(*list, ',')) values.insert(value);
  }
  values.erase("");
  return join({values.begin(), values.end()}, ",");
}

}  // namespace

std::string gpu_slug(const Run& run) {
  std::string slug;
  for (const unsigned char c : gpu_name(run)) {
    if (std::isalnum(c)) {
      slug += static_cast<char>(std::tolower(c));
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  if (ends_with(slug, "-")) slug.pop_back();
  return slug.empty() ? "none" : slug;
}

bool timed_on_gpu(const Run& run) {
  return run.context.find("gemm_format_version") && gpu_name(run) != "none";
}

bool differ_in(const Run& a, const Run& b, std::string_view key) {
  return a.context.find(key) && b.context.find(key) && a.context.text(key) != b.context.text(key);
}

std::vector<std::string> conflicts(const Run& before, const Run& after) {
  std::vector<std::string> found = differences(before, after, Role::setting);
  if (gpu_name(before) != gpu_name(after) && !differ_in(before, after, "gpu_name")) {
    found.push_back(fmt::format("gpu_name: {} -> {}", gpu_name(before), gpu_name(after)));
  }
  return found;
}

std::vector<std::string> environment_changes(const Run& before, const Run& after) {
  std::vector<std::string> found = differences(before, after, Role::software);
  for (std::string& change : differences(before, after, Role::detail)) {
    found.push_back(std::move(change));
  }
  return found;
}

bool on_one_card(const Run& a, const Run& b) {
  const std::string card = a.context.text("gpu_id");
  return !card.empty() && card.find(',') == std::string::npos && card == b.context.text("gpu_id");
}

void add_cards(Run& run, const Run& source) {
  for (Field& field : run.context.fields) {
    if (field.key == "gpu_id") field.string = united(field.string, source.context.text("gpu_id"));
  }
}

void require_comparable(const Run& a, const Run& b, std::string_view advice) {
  const std::vector<std::string> found = conflicts(a, b);
  if (found.empty()) return;
  refuse("{} and {} were not measured alike:{}\n{}", a.path, b.path, listing(found), advice);
}

Record joint_context(const std::vector<Run>& runs) {
  const Run& first = runs.front();
  for (const Run& run : runs) {
    require_comparable(first, run, "Give runs from one GPU model, with the same settings.");
    const std::vector<std::string> found = differences(first, run, Role::software);
    if (found.empty()) continue;
    refuse("{} and {} did not measure the same software:{}\nGive runs of the same versions.",
           first.path, run.path, listing(found));
  }
  Record context;
  for (const Field& field : first.context.fields) {
    const bool may_differ = std::any_of(keys.begin(), keys.end(), [&](const Key& key) {
      return key.role == Role::detail && key.name == field.key;
    });
    if (may_differ && field.kind == Field::Kind::string) {
      std::string values;
      for (const Run& run : runs) values = united(values, run.context.text(field.key));
      context.add(field.key, values);
    } else if (field.kind != Field::Kind::other && !starts_with(field.key, "probe_")) {
      context.fields.push_back(field);
    }
  }
  return context;
}

Record public_context(const Record& context) {
  Record kept;
  for (const Key& key : keys) kept.add(key.name, context.text(key.name));
  return kept;
}

}  // namespace gemm::gate
