// The cost models' constants, which gemm_fit finds. All are positive. They work together, and none
// is a measurement of the hardware by itself.
#pragma once

#include <map>
#include <string>

namespace gemm {

/// Those of fitted.inc. Only gemm_fit changes them.
std::map<std::string, double>& fitted_constants();

}  // namespace gemm

/// Declares one by its name. A new one needs a first guess in fitted.inc.
#define GEMM_FITTED(model, name) const double& name = gemm::fitted_constants().at(#model "." #name)
