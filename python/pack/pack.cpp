// libgemm_python.so: one Python file's kernels as a pack. A program maps a copy for each file.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <clocale>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "bridge.hpp"
#include "core/boundary.hpp"
#include "gemm/elements.hpp"
#include "gemm/launcher.hpp"
#include "gemm/operand_list.hpp"
#include "plumbing/text.hpp"

namespace gemm::python {
namespace {

Table* file = nullptr;

/// The first call imports the file.
void call_python(Table::Entry entry, Call& call) {
  entry(&call);
  std::setlocale(LC_NUMERIC, "C");  // Another would change how results are written.
  if (file->status == Status::done) return;
  throw Error(file->status == Status::declined ? GEMM_UNSUPPORTED : GEMM_BAD_KERNEL, file->error);
}

/// Only the weights of groups are several matrices.
Array array_of(const Operand& x, const Problem& p, const Operands& o) {
  const bool is_vector = x.role == Role::bias || x.role == Role::offsets;
  const bool has_matrices = p.groups != 0 && belongs_to_a(x.role, p) == false;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
  Array array{to_string(x.role).data(),
              facts_of(x.element).name,
              address_of(o, x.role),
              is_vector      ? 1
              : has_matrices ? 3
                             : 2,
              {},
              {}};
  for (int64_t i = 0, from = 3 - array.dimensions; i < array.dimensions; ++i, ++from) {
    array.shape[i] = x.shape.at(from);
    array.strides[i] = std::max<int64_t>(1, x.strides.at(from));
  }
  if (has_matrices && p.groups == 1) array.strides[0] = x.storage().span();
  return array;
}

/// Those of `all` whose names are in the list, in the list's order.
template <class All>
auto named(const nlohmann::json& list, const All& all) {
  std::vector<typename All::value_type> found;
  for (const nlohmann::json& name : list) {
    std::copy_if(all.begin(), all.end(), std::back_inserter(found),
                 [&](auto each) { return name == to_string(each); });
  }
  return found;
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
    call_python(file->prepare, call);
  }

  /// An autotuned kernel has others than the default once it has run the problem.
  std::vector<std::string> configs(const std::string& problem) const {
    const auto found = configs_.find(problem);
    return found != configs_.end() ? found->second : std::vector<std::string>{"default"};
  }

  /// For the launches that follow.
  void select(const std::string& problem, const std::string& config) {
    problem_ = problem;
    config_ = config;
  }

  /// `p` and `o` are in the function's own layout.
  void launch(const Problem& p, const Operands& o, cudaStream_t stream, bool is_set_up) {
    if (!takes_alpha_ && o.alpha != 1) throw Error(GEMM_UNSUPPORTED, "it has no parameter alpha");
    if (!takes_beta_ && o.beta != plain_beta_)
      throw Error(GEMM_UNSUPPORTED, "it has no parameter beta");
    void* const output = p.has_d() ? o.d : o.c;
    Call call = new_call();
    call.is_set_up = is_set_up;
    std::vector<Array> arrays;
    for (const Operand& operand : operands_of(p)) arrays.push_back(array_of(operand, p, o));
    call.arrays = arrays.data();
    call.array_count = static_cast<int64_t>(arrays.size());
    call.epilogue = to_string(p.epilogue).data();
    call.scales = to_string(p.scales).data();
    call.weights = to_string(p.weights).data();
    call.weight_group = p.weight_group;
    call.fast_accum = p.fast_accum ? 1 : 0;
    call.alpha = o.alpha;
    call.beta = o.beta;
    call.stream = stream;
    results_.erase(output);
    call_python(file->launch, call);
    if (!is_set_up && file->configs != nullptr && *file->configs != '\0') {
      const std::vector<std::string_view> names = plumbing::split(file->configs, ' ');
      configs_[problem_] = {names.begin(), names.end()};
    }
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
    call.problem = problem_.c_str();
    call.config = config_.c_str();
    call.gpu = -1;
    if (!on_host_) check_cuda(cudaGetDevice(&call.gpu), "finding the current device");
    return call;
  }

  std::string key_, problem_, config_;
  std::map<std::string, std::vector<std::string>> configs_;  // by problem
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
  launcher.epilogues(named(d["epilogues"], first_values<Epilogue, all_epilogues.size()>()))
      .scales(named(d["scales"], all_scales))
      .outputs(named(d["outputs"], all_outputs))
      .weights(named(d["weights"], all_weights), d["weight_groups"])
      .fast_accum(d["fast_accum"])
      .groups(d["groups"]);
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
  if (d["rounds_partial_sums"]) launcher.rounds_partial_sums();
  if (d["one_stream"]) launcher.one_stream();
  if (d["constant_weights"]) launcher.constant_weights();
  if (d["default_stream"]) launcher.default_stream();
  if (d["prepares"]) launcher.prepare(entry(true));
  return launcher;
}

Plan plan_of(const std::shared_ptr<Function>& function, Plan plan, const std::string& problem,
             const std::string& config) {
  const auto selected = [=](const auto& call) {
    return [=](const Operands& operands, const auto& where) {
      function->select(problem, config);
      call(operands, where);
    };
  };
  function->prepare();
  plan.run = selected(plan.run);
  if (plan.set_up) plan.set_up = selected(plan.set_up);
  plan.collect = [function](void* c, cudaStream_t stream) { function->collect(c, stream); };
  return plan;
}

Kernel kernel_of(const nlohmann::json& description) {
  const auto function = std::make_shared<Function>(description);
  Kernel kernel = launcher_of(description, function);
  kernel.info.declared.returns = true;
  kernel.offer = [function, offer_of = kernel.offer](const Problem& p, const Device& device) {
    Offer offer = offer_of(p, device);
    if (offer.candidates.empty()) return offer;
    const auto plain = std::exchange(offer.candidates, {}).front().prepare;
    const std::string problem = to_string(p);
    for (const std::string& config : function->configs(problem)) {
      offer.candidates.push_back(
          {config, 0, 0, [=] { return plan_of(function, plain(), problem, config); }});
    }
    return offer;
  };
  return kernel;
}

}  // namespace
}  // namespace gemm::python

gemm_status gemm_python_open(gemm::python::Table* table) {
  return gemm::guarded([&] {
    gemm::python::file = table;
    for (const nlohmann::json& each : nlohmann::json::parse(table->kernels))
      gemm::Registry::of_pack().add(gemm::python::kernel_of(each));
  });
}
