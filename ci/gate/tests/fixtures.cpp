// Synthetic result files, and a fixture that runs the real gemm_gate on them in a scratch folder.
#include "tests/fixtures.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "io/json.hpp"
#include "io/text.hpp"

namespace gemm::gate {

Timed steady(const std::string& name, double time_us, double peer_us, const std::string& extra) {
  Timed timed{name, {}, peer_us, extra};
  for (const double factor : {1.0005, 0.999, 1.0, 1.001, 0.9995}) {
    timed.times_us.push_back(time_us * factor);
  }
  return timed;
}

Context h100(const Context& changes) {
  Context context = changes;
  context.insert({{"gemm_format_version", "1"},
                  {"host_name", "private-host"},
                  {"executable", "/private/gemm_bench"},
                  {"gpu_name", "NVIDIA H100 80GB HBM3"},
                  {"gpu_index", "0"},
                  {"gpu_id", "0000aaaa"},
                  {"cublas_version", "13.1.0"},
                  {"cache", "cold"},
                  {"load", "rested"},
                  {"distribution", "normal"}});
  return context;
}

std::string results_json(const std::vector<Timed>& cases, const Context& context) {
  Record members;
  for (const auto& [key, value] : context) members.add(key, value);
  std::vector<std::string> rows;
  for (const Timed& timed : cases) {
    for (const double time_us : timed.times_us) {
      Record row;
      row.add("name", timed.name).add("run_name", timed.name + "/iterations:1/manual_time");
      row.add("run_type", "iteration").add("real_time", time_us).add("time_unit", "us");
      if (timed.peer_us > 0)
        row.add("peer_us", timed.peer_us).add("vs_cublas", timed.peer_us / time_us);
      rows.push_back(to_json(row));
      if (!timed.extra.empty()) rows.back().insert(rows.back().size() - 1, ", " + timed.extra);
    }
  }
  return fmt::format("{{\"context\": {},\n\"benchmarks\": {},\n\"complete\": true}}\n",
                     json_object(members), json_array(rows));
}

std::string plain_json(const std::string& rows) {
  return "{\"context\": {\"caches\": [{\"level\": 1}]},\n\"benchmarks\": [\n" + rows + "\n]}\n";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_TRUE(has(text, from));
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

testing::AssertionResult has(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "looked for \"" << part << "\" in:\n"
         << text.substr(0, 4000);
}

testing::AssertionResult Reply::is(int code, const std::string& part) const {
  if (exit_code == code) return has(output, part);
  return testing::AssertionFailure() << "exit code " << exit_code << ", not " << code << ":\n"
                                     << output;
}

GateTest::GateTest() : folder_(testing::TempDir() + "gemm_gate_XXXXXX") {
  if (!mkdtemp(folder_.data())) throw std::runtime_error("cannot create " + folder_);
}

GateTest::~GateTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void GateTest::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name), std::ios::binary) << content;
}

std::string GateTest::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Reply GateTest::shell(const std::string& command) const {
  const std::string line = fmt::format("cd '{}' && ({}) >reply.txt 2>&1", folder_, command);
  const int status =
      std::system(line.c_str());  // NOLINT(bugprone-command-processor): as a user does
  return {WEXITSTATUS(status), read("reply.txt")};
}

Reply GateTest::gate(const std::string& arguments) const {
  return shell("'" GEMM_GATE_PROGRAM "' " + arguments);
}

Reply GateTest::compare(const std::string& before, const std::string& after,
                        const std::string& flags) const {
  write("before.json", before);
  write("after.json", after);
  return gate("compare before.json after.json " + flags);
}

}  // namespace gemm::gate
