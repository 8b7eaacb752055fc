#include <dlfcn.h>
#include <fmt/core.h>
#include <mysql.h>

#include <charconv>
#include <filesystem>
#include <map>

#include "core/ca_bundle.h"
#include "core/text.h"
#include "reknit/error.h"
#include "source/table/database.h"

namespace reknit::tables {
namespace {

constexpr unsigned binary_charset = 63;
constexpr unsigned connect_seconds = 30;
constexpr std::size_t first_buffer_bytes = 256;

// MySQL 8's login is a plugin of the client library. A wheel has those beside the file of this
// code.
void use_bundled_plugins(MYSQL* server) {
  Dl_info own{};
  if (dladdr(&binary_charset, &own) == 0) return;
  const auto folder = std::filesystem::path(own.dli_fname).replace_filename("mariadb_plugins");
  if (std::error_code ignored; folder.is_absolute() && is_directory(folder, ignored)) {
    mysql_options(server, MYSQL_PLUGIN_DIR, folder.c_str());
  }
}

ColumnType type_of(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT:
      return ColumnType::integer;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return ColumnType::real;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return ColumnType::decimal;
    case MYSQL_TYPE_DATE:
      return ColumnType::date;
    case MYSQL_TYPE_DATETIME:
      return ColumnType::datetime;
    case MYSQL_TYPE_TIMESTAMP:
      return ColumnType::instant;
    case MYSQL_TYPE_JSON:
      return ColumnType::json;
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_NULL:
      return ColumnType::text;
    default:
      break;
  }
  // MariaDB sends these as text, and says what they are on the side.
  const auto has = [&](mariadb_field_attr_t attribute, std::string_view value) {
    MARIADB_CONST_STRING text{};
    mariadb_field_attr(&text, &field, attribute);
    return std::string_view(text.str, text.length) == value;
  };
  if (has(MARIADB_FIELD_ATTR_FORMAT_NAME, "json")) return ColumnType::json;
  if (has(MARIADB_FIELD_ATTR_DATA_TYPE_NAME, "uuid")) return ColumnType::uuid;
  return field.charsetnr == binary_charset ? ColumnType::binary : ColumnType::text;
}

// Where the library puts one column of each row. It would round floats if it wrote them as text.
struct Slot {
  enum_field_types source{};
  ColumnType type{};
  std::string buffer = std::string(first_buffer_bytes, '\0');
  double real = 0;
  float single = 0;
  unsigned long length = 0;
  my_bool is_null = 0;

  MYSQL_BIND binding() {
    MYSQL_BIND bind{};
    bind.length = &length;
    bind.is_null = &is_null;
    bind.buffer_type = type == ColumnType::real ? source : MYSQL_TYPE_STRING;
    bind.buffer_length = buffer.size();
    bind.buffer = buffer.data();
    if (source == MYSQL_TYPE_DOUBLE) bind.buffer = &real;
    if (source == MYSQL_TYPE_FLOAT) bind.buffer = &single;
    return bind;
  }

  Cell cell() {
    if (is_null != 0) return {};
    if (source == MYSQL_TYPE_DOUBLE) return {.kind = Cell::Kind::real, .real = real};
    std::string_view text(buffer.data(), length);
    if (source == MYSQL_TYPE_FLOAT) text = spelled(single);
    if (source == MYSQL_TYPE_BIT) text = spelled(ByteReader(text).fixed(static_cast<int>(length)));
    const bool is_time =
        type == ColumnType::date || type == ColumnType::datetime || type == ColumnType::instant;
    if (is_time && text.starts_with("0000-00-00")) return {};
    return {type == ColumnType::binary ? Cell::Kind::bytes : Cell::Kind::text, text};
  }

  template <typename Number>
  std::string_view spelled(Number number) {
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
  }
};

class MySql final : public Database {
 public:
  explicit MySql(const Connection& connection) {
    if (!connection_) throw std::bad_alloc();
    const ConnectionUrl url = split_url(connection);
    address_ = url.printable();
    user_ = url.user;
    if (url.hosts.size() > 1) connection.refuse("names several hosts", "name one");
    const ConnectionUrl::Host host = url.hosts.empty() ? ConnectionUrl::Host() : url.hosts[0];
    const std::string name =
        host.name.starts_with('[') ? host.name.substr(1, host.name.size() - 2) : host.name;
    const std::string database = percent_decoded(url.path, connection).erase(0, 1);
    const bool needs_tls = set_options(url, connection);

    const bool is_connected =
        mysql_real_connect(server(), name.empty() ? nullptr : name.c_str(), url.user.c_str(),
                           url.password.c_str(), database.empty() ? nullptr : database.c_str(),
                           host.port.empty() ? 0 : std::stoi(host.port), nullptr, 0) != nullptr;
    if (is_connected && (!needs_tls || mysql_get_ssl_cipher(server()) != nullptr)) return;
    throw Error(ErrorKind::source,
                fmt::format("cannot connect to {}: {}", address_,
                            is_connected ? "the server does not offer TLS"
                                         : fit_to_print(mysql_error(server()), {}, user_)),
                fmt::format("check {}; its password may be in {}", connection.label(),
                            connection.variable_for("password")));
  }

  // Closing a statement first would read the rest of its rows.
  ~MySql() override { connection_.reset(); }

  SqlDialect dialect() const override { return SqlDialect::mysql; }

  void take_snapshot(const std::vector<TableName>& /*tables*/) override {
    for (const char* statement : {"SET time_zone = '+00:00', net_write_timeout = 3600,"
                                  " sql_select_limit = 18446744073709551615",
                                  "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                                  "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"}) {
      if (mysql_query(server(), statement) != 0)
        fail(mysql_error(server()), mysql_sqlstate(server()));
    }
  }

  std::vector<Column> describe(const Sql& select) override {
    prepare(select);
    std::vector<Column> columns;
    for_each_field(
        [&](const MYSQL_FIELD& field) { columns.push_back({field.name, type_of(field)}); });
    return columns;
  }

  void start(const Sql& select) override {
    prepare(select);
    std::vector<Value> values = select.parameters();
    std::vector<MYSQL_BIND> given(values.size());
    for (std::size_t at = 0; at < values.size(); ++at) given[at] = binding_of(values[at]);
    check(given.empty() || mysql_stmt_bind_param(statement(), given.data()) == 0);
    check(mysql_stmt_execute(statement()) == 0);
    slots_.clear();
    for_each_field(
        [&](const MYSQL_FIELD& field) { slots_.push_back({field.type, type_of(field)}); });
    bind_slots();
    is_running_ = true;
  }

  std::unique_ptr<Rows> fetch() override {
    auto rows = std::make_unique<PackedRows>(slots_.size());
    while (is_running_ && !rows->is_full()) {
      const int status = mysql_stmt_fetch(statement());
      is_running_ = status != MYSQL_NO_DATA;
      if (!is_running_) break;
      check(status == 0 || status == MYSQL_DATA_TRUNCATED);
      if (status == MYSQL_DATA_TRUNCATED) fetch_long_values();
      for (Slot& slot : slots_) rows->add(slot.cell());
    }
    return rows->count == 0 ? nullptr : std::move(rows);
  }

  Sql question(CatalogQuestion question, const TableName& about) const override {
    Sql sql(dialect());
    if (question == CatalogQuestion::tables) {
      sql << "SELECT table_name, table_type = 'VIEW' FROM information_schema.tables "
             "WHERE table_type != 'SEQUENCE' AND ";
    } else if (question == CatalogQuestion::columns) {
      sql << "SELECT column_name, column_type, is_nullable = 'YES' "
             "FROM information_schema.columns WHERE ";
    } else if (question == CatalogQuestion::unique_keys) {
      sql << "SELECT index_name, column_name FROM information_schema.statistics "
             "WHERE non_unique = 0 AND ";
    } else {
      sql << "SELECT constraint_name, column_name, NULLIF(referenced_table_schema, table_schema), "
             "referenced_table_name, referenced_column_name "
             "FROM information_schema.key_column_usage "
             "WHERE (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL) AND ";
    }
    sql << "table_schema = ";
    about.schema == default_schema ? sql << "DATABASE()" : sql.text_value(about.schema);
    if (question == CatalogQuestion::tables) return sql << " ORDER BY 1";
    (sql << " AND table_name = ").text_value(about.name) << " ORDER BY ";
    if (question == CatalogQuestion::unique_keys) return sql << "1, seq_in_index";
    return sql << (question == CatalogQuestion::keys ? "1, " : "") << "ordinal_position";
  }

 private:
  MYSQL* server() const { return connection_.get(); }
  MYSQL_STMT* statement() const { return statement_.get(); }

  // Returns whether the connection must be encrypted.
  bool set_options(const ConnectionUrl& url, const Connection& connection) {
    const std::map<std::string, mysql_option> paths = {{"ssl-ca", MYSQL_OPT_SSL_CA},
                                                       {"ssl-cert", MYSQL_OPT_SSL_CERT},
                                                       {"ssl-key", MYSQL_OPT_SSL_KEY},
                                                       {"socket", MARIADB_OPT_UNIXSOCKET}};
    // Left to itself, the library takes `localhost` for a socket, whatever the port.
    unsigned protocol = MYSQL_PROTOCOL_TCP;
    std::string mode = "preferred";
    const char* bundle = system_ca_bundle();
    for (const auto& [key, value] : options_of(url, connection)) {
      if (key == "socket") protocol = MYSQL_PROTOCOL_SOCKET;
      if (key == "ssl-ca") bundle = nullptr;
      if (key == "ssl-mode") {
        mode = to_lower_ascii(value);
      } else if (paths.contains(key)) {
        mysql_options(server(), paths.at(key), value.c_str());
      } else {
        connection.refuse("has an unknown option in its URL",
                          "use ssl-mode, ssl-ca, ssl-cert, ssl-key or socket");
      }
    }
    const bool needs_tls = mode == "required" || mode == "verify_identity";
    if (!needs_tls && mode != "preferred" && mode != "disabled") {
      connection.refuse("has an unknown ssl-mode in its URL",
                        "use DISABLED, PREFERRED, REQUIRED or VERIFY_IDENTITY");
    }
    const my_bool uses_tls = mode != "disabled" ? 1 : 0;
    const my_bool verifies = mode == "verify_identity" ? 1 : 0;
    const unsigned off = 0;
    if (verifies != 0 && bundle != nullptr) mysql_options(server(), MYSQL_OPT_SSL_CA, bundle);
    use_bundled_plugins(server());
    mysql_options(server(), MYSQL_OPT_SSL_ENFORCE, &uses_tls);
    mysql_options(server(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    mysql_options(server(), MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(server(), MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds);
    mysql_options(server(), MYSQL_OPT_LOCAL_INFILE, &off);
    mysql_options(server(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    return needs_tls;
  }

  static MYSQL_BIND binding_of(Value& value) {
    MYSQL_BIND bind{};
    if (value.kind == ValueKind::real) {
      bind.buffer_type = MYSQL_TYPE_DOUBLE;
      bind.buffer = &value.real;
    } else if (value.kind == ValueKind::integer || value.kind == ValueKind::boolean) {
      bind.buffer_type = MYSQL_TYPE_LONGLONG;
      bind.buffer = &value.integer;
    } else {
      bind.buffer_type = MYSQL_TYPE_STRING;
      bind.buffer = value.text.data();
      bind.buffer_length = value.text.size();
    }
    return bind;
  }

  void prepare(const Sql& select) {
    statement_.reset(mysql_stmt_init(server()));
    if (!statement_) throw std::bad_alloc();
    check(mysql_stmt_prepare(statement(), select.text().data(), select.text().size()) == 0);
    if (mysql_stmt_param_count(statement()) != select.parameters().size()) {
      fail("the connector's own SQL has a ? outside quotes", "42");
    }
  }

  template <typename Visit>
  void for_each_field(const Visit& visit) {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> shape(
        mysql_stmt_result_metadata(statement()), mysql_free_result);
    check(shape != nullptr);
    while (const MYSQL_FIELD* field = mysql_fetch_field(shape.get())) visit(*field);
  }

  void bind_slots() {
    std::vector<MYSQL_BIND> bindings;
    bindings.reserve(slots_.size());
    for (Slot& slot : slots_) bindings.push_back(slot.binding());
    check(mysql_stmt_bind_result(statement(), bindings.data()) == 0);
  }

  void fetch_long_values() {
    for (unsigned at = 0; at < slots_.size(); ++at) {
      Slot& slot = slots_[at];
      if (slot.is_null != 0 || slot.length <= slot.buffer.size()) continue;
      slot.buffer.resize(slot.length);
      MYSQL_BIND bind = slot.binding();
      check(mysql_stmt_fetch_column(statement(), &bind, at, 0) == 0);
    }
    bind_slots();
  }

  void check(bool has_worked) const {
    if (!has_worked) fail(mysql_stmt_error(statement()), mysql_stmt_sqlstate(statement()));
  }

  [[noreturn]] void fail(std::string_view message, std::string_view state) const {
    const bool is_about_query =
        state.starts_with("42") || state.starts_with("22") || state.starts_with("3D");
    throw Error(ErrorKind::source,
                fmt::format("{}: {}", address_, fit_to_print(message, state, user_)),
                std::string(is_about_query ? check_query_hint : try_again_hint));
  }

  std::string address_;
  std::string user_;
  std::unique_ptr<MYSQL, decltype(&mysql_close)> connection_{mysql_init(nullptr), mysql_close};
  std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement_{nullptr, mysql_stmt_close};
  std::vector<Slot> slots_;
  bool is_running_ = false;
};

}  // namespace

std::unique_ptr<Database> open_mysql(const Connection& connection) {
  return std::make_unique<MySql>(connection);
}

}  // namespace reknit::tables
