// libgemm_python.so: one Python file's kernels as a pack. The loader maps a copy for each file.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <clocale>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/boundary.hpp"
#include "core/python_pack.hpp"
#include "gemm/launcher.hpp"
#include "interpreter.hpp"

namespace gemm::python {
namespace {

struct File {
  std::string path;
  Interpreter interpreter;
  Table table{};
};

File file;

/// The first call imports the file.
void call_python(Table::Entry Table::* entry, Call& call) {
  if (file.table.launch == nullptr) connect(file.interpreter, file.table);
  const bool failed = (file.table.*entry)(&call) != 0;
  std::setlocale(LC_NUMERIC, "C");  // Another would change how results are written.
  if (failed) throw Error(GEMM_BAD_KERNEL, file.table.error);
}

Operand view_of(const Storage& s, const void* data, bool transposed) {
  if (transposed) return {data, {s.cols, s.rows}, {1, s.ld}};
  return {data, {s.rows, s.cols}, {s.ld, 1}};
}

/// With a row for each line that has its own scales, or if `transposed` a column.
Operand view_of(const ScaleGrid& grid, const float* data, bool transposed) {
  if (grid.lines == 0) return {};
  const int64_t line = std::max<int64_t>(1, grid.steps.line),
                k = std::max<int64_t>(1, grid.steps.k);
  if (transposed) return {data, {grid.depth, grid.lines}, {k, line}};
  return {data, {grid.lines, grid.depth}, {line, k}};
}

/// A decorated function, for one Types.
class Function {
 public:
  explicit Function(const nlohmann::json& description)
      : key_(description["types"].get<std::string>() + '/' +
             description["name"].get<std::string>()),
        on_host_(description["architectures"][1] == 0),
        takes_alpha_(description["takes_alpha"]),
        takes_beta_(description["takes_beta"]),
        plain_beta_(description["accumulates"] ? 1 : 0) {}

  void prepare() {
    results_.clear();
    Call call = new_call();
    call_python(&Table::prepare, call);
  }

  /// `p` and `o` are in the function's own layout.
  void launch(const Problem& p, const Operands& o, cudaStream_t stream, bool is_set_up) {
    if (!takes_alpha_ && o.alpha != 1) throw Error(GEMM_UNSUPPORTED, "it has no parameter alpha");
    if (!takes_beta_ && o.beta != plain_beta_)
      throw Error(GEMM_UNSUPPORTED, "it has no parameter beta");
    void* const output = p.has_d() ? o.d : o.c;
    Call call = new_call();
    call.is_set_up = is_set_up;
    call.a = view_of(p.a(), o.a, p.trans_a != p.column_major);
    call.b = view_of(p.b(), o.b, p.trans_b != p.column_major);
    call.output = view_of(p.d(), output, p.column_major);
    call.epilogue = to_string(p.epilogue).data();
    call.bias = facts_of(p.epilogue).has_bias ? o.bias : nullptr;
    call.bias_length = p.bias().cols;
    call.c = view_of(p.c(), o.c, p.column_major);
    call.scales = to_string(p.scales).data();
    call.scale_a = view_of(p.scale_a(), o.scale_a, false);
    call.scale_b = view_of(p.scale_b(), o.scale_b, true);
    call.fast_accum = p.fast_accum ? 1 : 0;
    call.offsets = o.offsets;
    call.b.groups = call.scale_b.groups = p.groups;
    call.b.group_stride = p.groups > 1 ? p.stride_b : p.b().rows * p.ldb;
    call.scale_b.group_stride = p.groups > 1 ? p.scale_b().steps.matrix : p.scale_b().span();
    call.alpha = o.alpha;
    call.beta = o.beta;
    call.stream = stream;
    results_.erase(output);
    call_python(&Table::launch, call);
    if (call.result != nullptr) results_.insert({output, {call.result, call.result_ld, p.d()}});
  }

  void collect(void* c, cudaStream_t stream) const {
    const auto found = results_.find(c);
    if (found == results_.end()) return;
    const auto& [data, ld, to] = found->second;
    const int64_t size = size_of(to.element), row_bytes = to.cols * size;
    if (!on_host_) {
      return check_cuda(cudaMemcpy2DAsync(c, to.ld * size, data, ld * size, row_bytes, to.rows,
                                          cudaMemcpyDeviceToDevice, stream),
                        "moving the returned product into C");
    }
    for (int64_t row = 0; row < to.rows; ++row) {
      std::memmove(static_cast<char*>(c) + row * to.ld * size,
                   static_cast<const char*>(data) + row * ld * size, row_bytes);
    }
  }

 private:
  struct Result {
    const void* data;
    int64_t ld;
    Storage c;
  };

  Call new_call() const {
    Call call{};
    call.kernel = key_.c_str();
    call.gpu = -1;
    if (!on_host_) check_cuda(cudaGetDevice(&call.gpu), "finding the current device");
    return call;
  }

  std::string key_;
  bool on_host_, takes_alpha_, takes_beta_;
  float plain_beta_;
  static inline std::map<void*, Result> results_;  // of all the file's functions, by output
};

Launcher launcher_of(const nlohmann::json& d, const std::shared_ptr<Function>& function) {
  const auto entry = [function](bool is_set_up) -> Launcher::Function {
    return [=](const Problem& p, const Operands& o, cudaStream_t stream) {
      function->launch(p, o, stream, is_set_up);
    };
  };
  Launcher launcher(d["name"], parse_types(d["types"].get<std::string>()).value(), entry(false));
  launcher.transposes(d["transposes"])
      .multiples(d["multiples"][0], d["multiples"][1], d["multiples"][2])
      .alignment(d["alignment"])
      .architectures({d["architectures"][0], d["architectures"][1]});
  std::vector<Epilogue> epilogues;
  for (const EpilogueFacts& facts : all_epilogues) {
    const nlohmann::json& named = d["epilogues"];
    if (std::count(named.begin(), named.end(), facts.name) > 0) epilogues.push_back(facts.epilogue);
  }
  std::vector<Scales> scales;
  std::copy_if(all_scales.begin(), all_scales.end(), std::back_inserter(scales), [&](Scales kind) {
    return std::count(d["scales"].begin(), d["scales"].end(), to_string(kind)) > 0;
  });
  launcher.epilogues(epilogues).scales(scales).fast_accum(d["fast_accum"]).groups(d["groups"]);
  launcher.group_multiple(d["group_multiple"]);
  if (d["max_groups"].is_number()) {
    const int64_t most = d["max_groups"];
    launcher.only_if([most](const Problem& p) { return p.groups <= most; },
                     "it takes at most " + std::to_string(most) + " groups");
  }
  if (!d["takes_alpha"] && !d["takes_beta"]) launcher.without_scalars();
  if (d["accumulates"]) launcher.accumulates();
  if (d["padded"]) launcher.padded();
  if (d["column_major"]) launcher.column_major();
  if (d["reads_c"]) launcher.reads_c();
  if (d["default_stream"]) launcher.default_stream();
  if (d["prepares"]) launcher.prepare(entry(true));
  return launcher;
}

Kernel kernel_of(const nlohmann::json& description) {
  const auto function = std::make_shared<Function>(description);
  Kernel kernel = launcher_of(description, function);
  kernel.info.declared.returns = true;
  kernel.offer = [function, offer_of = kernel.offer](const Problem& p, const Device& device) {
    Offer offer = offer_of(p, device);
    for (Candidate& candidate : offer.candidates) {
      candidate.prepare = [function, make_plan = candidate.prepare] {
        function->prepare();
        Plan plan = make_plan();
        plan.collect = [function](void* c, cudaStream_t stream) { function->collect(c, stream); };
        return plan;
      };
    }
    return offer;
  };
  return kernel;
}

gemm_status identify(const char** compiler, const char** code_hash) {
  return guarded([&] {
    Call none{};
    call_python(&Table::identify, none);
    *compiler = file.table.versions;
    *code_hash = file.table.code_hash;
  });
}

const gemm_pack* open(const std::string& path, const std::string& package_folder) {
  const nlohmann::json description = describe(path, package_folder);
  file = {path, {description["executable"], description["library"], package_folder}};
  file.table.file = file.path.c_str();
  for (const nlohmann::json& each : description["kernels"])
    Registry::of_pack().add(kernel_of(each));
  static gemm_pack pack = *gemm_pack_entry();
  pack.identify = identify;
  return &pack;
}

}  // namespace
}  // namespace gemm::python

gemm_status gemm_python_open(const char* file, const char* library_folder, const gemm_pack** pack) {
  return gemm::guarded([&] {
    *pack =
        gemm::python::open(file, std::filesystem::path(library_folder) / GEMM_PYTHON_FROM_LIBDIR);
  });
}
