#pragma once

#include <memory>
#include <string>

#include "core/file_connector.h"
#include "reknit/host.h"
#include "source/source.h"

namespace reknit {

// Records that the host hands over. A position is `origin` and a record's number, from 1.
// Of the options, `null_values` and `decimal` apply.
std::unique_ptr<Source> open_given(GivenRecords records, std::string origin, FileOptions options,
                                   MappedFields fields, Warn warn);

}  // namespace reknit
