// The checks of every combination of the epilogues, scales and groups that a kernel declares.
#pragma once

#include "app/examiner.hpp"

namespace gemm::verify {

enum class FeatureCheck { none, epilogues, scales, groups };

/// A combination of features belongs to the last of these that it has.
FeatureCheck check_of(const Features& features);

void epilogues(Examiner& examiner);
void scales(Examiner& examiner);
void groups(Examiner& examiner);

}  // namespace gemm::verify
