#include "source/table/postgres_types.h"

namespace reknit::tables {

std::optional<ColumnType> postgres_column_type(std::uint32_t oid) {
  switch (oid) {
    case postgres_oid::boolean:
      return ColumnType::boolean;
    case 17:  // bytea
      return ColumnType::binary;
    case postgres_oid::int8:
    case 21:  // int2
    case 23:  // int4
    case 26:  // oid
      return ColumnType::integer;
    case 19:    // name
    case 25:    // text
    case 1042:  // char
    case 1043:  // varchar
      return ColumnType::text;
    case 114:   // json
    case 3802:  // jsonb
      return ColumnType::json;
    case 700:  // float4
    case 701:  // float8
      return ColumnType::real;
    case 1082:
      return ColumnType::date;
    case 1114:  // timestamp
      return ColumnType::datetime;
    case 1184:  // timestamptz
      return ColumnType::instant;
    case postgres_oid::numeric:
      return ColumnType::decimal;
    case 2950:
      return ColumnType::uuid;
    default:
      return std::nullopt;
  }
}

Sql postgres_question(CatalogQuestion question, const TableName& about) {
  Sql sql(SqlDialect::postgres);
  const auto table_id = [&] {
    Sql name(SqlDialect::postgres);
    (sql << "to_regclass(").text_value(name.table(about).text()) << ")";
  };
  switch (question) {
    case CatalogQuestion::tables:
      sql << "SELECT relname, (relkind IN ('v', 'm'))::int FROM pg_catalog.pg_class c "
             "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
             "WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition "
             "AND has_schema_privilege(n.oid, 'USAGE') "
             "AND has_table_privilege(c.oid, 'SELECT') AND nspname = ";
      sql.text_value(about.schema) << " ORDER BY 1";
      break;
    case CatalogQuestion::columns:
      sql << "SELECT attname, format_type(atttypid, atttypmod), (NOT attnotnull)::int "
             "FROM pg_catalog.pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = ";
      table_id();
      sql << " ORDER BY attnum";
      break;
    case CatalogQuestion::keys:
      // A foreign key to a partitioned table has a child for each partition.
      sql << "SELECT conname, own.attname, nspname, relname, other.attname "
             "FROM pg_catalog.pg_constraint "
             "CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS k(own_at, other_at, place) "
             "JOIN pg_catalog.pg_attribute own ON own.attrelid = conrelid AND own.attnum = own_at "
             "LEFT JOIN pg_catalog.pg_attribute other "
             "ON other.attrelid = confrelid AND other.attnum = other_at "
             "LEFT JOIN pg_catalog.pg_class c ON c.oid = confrelid "
             "LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
             "WHERE (contype = 'p' OR (contype = 'f' AND conparentid = 0)) AND conrelid = ";
      table_id();
      sql << " ORDER BY conname, place";
      break;
    case CatalogQuestion::unique_keys:
      sql << "SELECT relname, attname FROM pg_catalog.pg_index "
             "JOIN pg_catalog.pg_class c ON c.oid = indexrelid "
             "CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS k(own_at, place) "
             "LEFT JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = own_at "
             "WHERE indisunique AND indisvalid AND indpred IS NULL AND place <= indnkeyatts "
             "AND indrelid = ";
      table_id();
      sql << " ORDER BY relname, place";
      break;
  }
  return sql;
}

Sql postgres_schemas() {
  Sql sql(SqlDialect::postgres);
  return sql << "SELECT DISTINCT nspname FROM pg_catalog.pg_class c "
                "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
                "WHERE relkind IN ('r', 'p') AND has_schema_privilege(n.oid, 'USAGE') "
                "AND has_table_privilege(c.oid, 'SELECT') "
                "AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1";
}

}  // namespace reknit::tables
