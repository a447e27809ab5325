// Synthetic result files, and a fixture that runs the real gemm_gate on them in a scratch folder.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

namespace gemm::gate {

// One case's rows. `extra` is JSON members for each row, such as `"registers": 128`.
struct Timed {
  std::string name;
  std::vector<double> times_us;
  double peer_us = 0;
  std::string extra{};
};

// Five repetitions within 0.1% of `time_us`.
Timed steady(const std::string& name, double time_us, double peer_us = 0,
             const std::string& extra = "");

using Context = std::map<std::string, std::string>;

// That of gemm_bench on an H100, but for `changes`.
Context h100(const Context& changes = {});

std::string results_json(const std::vector<Timed>& cases, const Context& context = h100());

// A file of some other program, with these rows.
std::string plain_json(const std::string& rows);

std::string replaced(std::string text, const std::string& from, const std::string& to);

testing::AssertionResult has(const std::string& text, const std::string& part);

struct Reply {
  int exit_code = 0;
  std::string output;

  testing::AssertionResult is(int code, const std::string& part = "") const;
};

class GateTest : public testing::Test {
 protected:
  GateTest();
  ~GateTest() override;

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;
  Reply shell(const std::string& command) const;
  Reply gate(const std::string& arguments) const;

  // Writes before.json and after.json, and compares them.
  Reply compare(const std::string& before, const std::string& after,
                const std::string& flags = "") const;

 private:
  std::string folder_;
};

}  // namespace gemm::gate
