// Whether float64 operands may be rounded to integers, each line in a unit of its own.
//
// That rounding errs by a fixed share of ‖a‖·‖b‖, for a row a and a column b, whereas float64 errs by a share of
// Σ|aᵢ|·|bᵢ|. Let θ be the angle between a line's magnitudes and (1, 1, …, 1). By the triangle inequality for
// angles, Σ|aᵢ|·|bᵢ| ≥ cos(θa + θb)·‖a‖·‖b‖. So the widest angle in A and the widest in B settle it for all of C.
// Uniform values have 30°, and normal ones 37°.
#pragma once
#include "../../common.cuh"

struct Guard {
  float widest_angles[2];  // of A and of B, in radians

  // 1.42 is 81°, whose cosine is 0.15.
  INLINE bool admits_residues() const { return widest_angles[0] + widest_angles[1] <= 1.42f; }
};
