#pragma once

#include <cstdint>
#include <optional>

#include "source/table/database.h"

// What PostgreSQL's catalog says, for all that talks to that server.
namespace reknit::tables {

// Built-in types have the same ids in every release.
namespace postgres_oid {
inline constexpr std::uint32_t boolean = 16;
inline constexpr std::uint32_t int8 = 20;
inline constexpr std::uint32_t numeric = 1700;
}  // namespace postgres_oid

// Nothing for an array, a domain or another type that only the catalog can tell.
std::optional<ColumnType> postgres_column_type(std::uint32_t oid);

Sql postgres_question(CatalogQuestion question, const TableName& about);
// The names of the schemas, other than the system's, in which the user may read a table.
Sql postgres_schemas();

}  // namespace reknit::tables
