#include "interpreter.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstring>

#include "gemm/error.hpp"
#include "plumbing/text.hpp"

namespace gemm::python {
namespace {

/// Takes gemm_suite from the folder in the first argument, so that it is of this very build.
constexpr const char* import_bridge = R"(import sys
if sys.version_info < (3, 10): sys.exit("gemm_suite needs Python 3.10, not " + sys.version)
sys.path[:] = [sys.argv[1], *filter(None, sys.path)]
from gemm_suite import _bridge
del sys.path[0]
)";

[[noreturn]] void refuse(const std::string& cause) { throw Error(GEMM_BAD_KERNEL, cause); }

std::string describe_end(int status) {
  constexpr int not_found = 127;
  if (WIFSIGNALED(status)) return std::string("python3 crashed: ") + strsignal(WTERMSIG(status));
  if (WEXITSTATUS(status) == not_found) return "there is no python3 on PATH";
  return "python3 exited with code " + std::to_string(WEXITSTATUS(status)) + " while importing it";
}

class Library {
 public:
  /// Extension modules expect the interpreter's symbols to be global.
  explicit Library(const std::string& path)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (handle_ != nullptr) return;
    refuse(std::string("the python3 on PATH needs its shared library, which Debian and Ubuntu have "
                       "in libpython3-dev: ") +
           dlerror());
  }

  template <class Result = void, class... Arguments>
  Result call(const char* function, Arguments... arguments) const {
    void* address = dlsym(handle_, function);
    if (address == nullptr) refuse(dlerror());
    return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
  }

 private:
  void* handle_;
};

/// PyStatus.
struct Status {
  int kind;
  const char *function, *message;
  int exit_code;
};

void require(const Status& status) {
  if (status.kind == 0) return;
  refuse(std::string("Python does not start: ") +
         (status.message != nullptr ? status.message : ""));
}

void run(const Library& python, const std::string& code) {
  const int state = python.call<int>("PyGILState_Ensure");
  const int failed = python.call<int>("PyRun_SimpleString", code.c_str());
  python.call("PyGILState_Release", state);
  if (failed != 0) refuse("gemm_suite does not start; Python's traceback is above");
}

/// As that command line would, so that a virtual environment is found from the executable.
void start(const Library& python, const Interpreter& interpreter) {
  // Unbuffered, since a worker is killed and never flushes.
  const std::array<const char*, 5> command = {interpreter.executable.c_str(), "-u", "-c", "",
                                              interpreter.package_folder.c_str()};
  // A PyConfig's layout changes with each version, but only Python looks inside this one.
  alignas(std::max_align_t) std::array<std::byte, 4096> config{};
  python.call("PyConfig_InitPythonConfig", config.data());
  require(
      python.call<Status>("PyConfig_SetBytesArgv", config.data(), command.size(), command.data()));
  require(python.call<Status>("Py_InitializeFromConfig", config.data()));
  python.call("PyConfig_Clear", config.data());
  python.call<void*>("PyEval_SaveThread");
  run(python, import_bridge);
}

}  // namespace

nlohmann::json describe(const std::string& file, const std::string& package_folder) {
  using plumbing::shell_word;
  const std::string code = std::string(import_bridge) + "_bridge.describe(sys.argv[2])";
  const std::string command = "exec python3 -u -c " + shell_word(code) + ' ' +
                              shell_word(package_folder) + ' ' + shell_word(file) + " </dev/null";
  FILE* output = popen(command.c_str(), "re");  // NOLINT(bugprone-command-processor)
  if (output == nullptr) refuse(std::string("cannot start python3: ") + std::strerror(errno));
  nlohmann::json description = nlohmann::json::parse(output, nullptr, false);
  const int status = pclose(output);
  if (!description.is_object()) refuse(describe_end(status));
  if (description.contains("error")) refuse(description["error"]);
  return description;
}

void connect(const Interpreter& interpreter, Table& table) {
  const Library python(interpreter.library);
  if (python.call<int>("Py_IsInitialized") == 0) start(python, interpreter);
  run(python, "_bridge.connect(" + std::to_string(reinterpret_cast<uintptr_t>(&table)) + ')');
}

}  // namespace gemm::python
