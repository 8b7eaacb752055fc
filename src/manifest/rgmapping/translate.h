#pragma once

#include "manifest/document.h"
#include "manifest/rgmapping/choices.h"

namespace reknit::manifest::rgmapping {

// Writes the manifest that a mapping stands for, with the mapping's positions, and reads that as
// any other. Throws if either has mistakes.
ManifestDocument translate(const Choices& choices, Problems& problems);

}  // namespace reknit::manifest::rgmapping
