#pragma once

#include <string>
#include <vector>

#include "run/binding.h"
#include "run/inputs.h"

// How much of its sources a run reads: where each begins, and whether that is all of it.
namespace reknit {

// Tells each source where the last run ended.
void hand_back_positions(std::vector<Input>& inputs, const Binding& binding, Mode mode);
// Puts where they ended this time in the catalog, to be committed with the epoch.
void take_positions(const std::vector<Input>& inputs, Binding& binding, Mode mode);

// Why the inputs are not all of the resource's records; empty if they are.
std::string shortfall_of(const std::vector<Input>& inputs, std::size_t resource);
// Throws a `guard` error if the run prunes or rebuilds, and some input falls short.
void refuse_short_reads(const std::vector<Input>& inputs, const ManifestDocument& manifest,
                        const RunOptions& run);

}  // namespace reknit
