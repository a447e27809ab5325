// The checks of the combinations of epilogues, scales, groups and formats that a kernel declares.
#pragma once

#include "app/examiner.hpp"

namespace gemm::verify {

enum class FeatureCheck { none, epilogues, scales, groups, formats };

/// A combination of features belongs to the last of these that it has.
FeatureCheck check_of(const Features& features);

void epilogues(Examiner& examiner);
void scales(Examiner& examiner);
void groups(Examiner& examiner);
void formats(Examiner& examiner);

}  // namespace gemm::verify
