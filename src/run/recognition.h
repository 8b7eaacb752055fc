#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/chunk.h"
#include "ledger/known_texts.h"
#include "run/binding.h"
#include "run/inputs.h"

// A record whose text has not changed is neither parsed nor cast.
namespace reknit {

// Differs whenever the code that reads and casts may. The build defines it.
std::string_view source_code_digest();

// A hash of all that decides what a record is cast to, and what its owner's digest then is.
std::uint64_t hash_of_casting(const Binding& binding, const TargetLimits& limits);

// The texts of the resources for which finding them costs less than casting.
KnownTexts texts_worth_knowing(const std::vector<Input>& inputs, const Binding& binding,
                               const Store& store, std::size_t memory_limit_bytes);

}  // namespace reknit
