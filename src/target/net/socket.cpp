#include "target/net/socket.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl.hpp>
#include <optional>

#include "core/ca_bundle.h"
#include "reknit/error.h"

namespace reknit {
namespace {

using Tcp = asio::ip::tcp;
using Milliseconds = std::chrono::milliseconds;

// A server may think for minutes about a query, but not about a connection.
constexpr Milliseconds longest_connect = std::chrono::seconds(20);
constexpr std::size_t read_bytes = std::size_t{64} << 10;
constexpr const char* scheme_hint =
    "check that the port is the right one, and that the URL has +s just if the server uses TLS";

}  // namespace

class Socket::Impl {
 public:
  Impl(const Endpoint& endpoint, TlsMode tls, Milliseconds timeout)
      : name_(endpoint.text()), timeout_(timeout) {
    connect(endpoint);
    if (tls != TlsMode::off) start_tls(endpoint.host, tls);
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto buffer = asio::buffer(bytes.data(), bytes.size());
      bytes.remove_prefix(
          transfer([&](auto& stream, auto done) { stream.async_write_some(buffer, done); }));
    }
  }

  std::string_view read_some() {
    const std::size_t size = transfer(
        [&](auto& stream, auto done) { stream.async_read_some(asio::buffer(input_), done); });
    has_answered_ = true;
    return {input_.data(), size};
  }

 private:
  // Runs the operation that was just started, which is to set `result_`.
  void await(Milliseconds limit) {
    context_.restart();
    context_.run_for(limit);
    if (context_.stopped()) return;
    asio::error_code ignored;
    tcp_.close(ignored);
    context_.run();
    result_ = asio::error::timed_out;
  }

  template <typename Start>
  std::size_t transfer(const Start& start) {
    std::size_t moved = 0;
    const auto done = [&](const asio::error_code& result, std::size_t size) {
      result_ = result;
      moved = size;
    };
    if (tls_) {
      start(*tls_, done);
    } else {
      start(tcp_, done);
    }
    await(timeout_);
    if (result_ == asio::error::timed_out) {
      throw Error(
          ErrorKind::transient,
          fmt::format("{} did not answer within {:g} s", name_,
                      std::chrono::duration<double>(timeout_).count()),
          has_answered_ ? "to wait longer, end the URL with ?timeout=SECONDS" : scheme_hint);
    }
    if (result_) throw_cut();
    return moved;
  }

  [[noreturn]] void throw_cut() const {
    throw Error(ErrorKind::transient,
                fmt::format("the connection to {} was cut ({})", name_, result_.message()),
                has_answered_ ? "check that the server is still running" : scheme_hint);
  }

  void connect(const Endpoint& endpoint) {
    const auto addresses = Tcp::resolver(context_).resolve(
        endpoint.host, std::to_string(endpoint.port), Tcp::resolver::numeric_service, result_);
    if (result_) {
      const bool may_pass = result_ == asio::error::host_not_found_try_again;
      throw Error(may_pass ? ErrorKind::transient : ErrorKind::target,
                  fmt::format("cannot find the host {}: {}", endpoint.host, result_.message()),
                  "check its spelling in the target's URL");
    }
    asio::async_connect(
        tcp_, addresses,
        [this](const asio::error_code& result, const Tcp::endpoint&) { result_ = result; });
    await(std::min(timeout_, longest_connect));
    if (!result_) tcp_.set_option(Tcp::no_delay(true), result_);
    if (!result_) tcp_.set_option(Tcp::socket::keep_alive(true), result_);
    if (result_) {
      throw Error(ErrorKind::transient,
                  fmt::format("cannot connect to {}: {}", name_, result_.message()),
                  "check that the server is running and listens on that port");
    }
  }

  void start_tls(const std::string& host, TlsMode mode) {
    asio::ssl::context settings(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(settings.native_handle(), TLS1_2_VERSION);
    const bool verifies = mode == TlsMode::verified;
    if (const char* bundle = system_ca_bundle(); verifies && bundle != nullptr) {
      SSL_CTX_load_verify_file(settings.native_handle(), bundle);
      SSL_CTX_set_default_verify_dir(settings.native_handle());
    } else if (verifies) {
      SSL_CTX_set_default_verify_paths(settings.native_handle());
    }
    SSL* const session = tls_.emplace(tcp_, settings).native_handle();
    SSL_set_verify(session, verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);

    const bool is_ip = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1;
    if (!is_ip && (SSL_set1_host(session, host.c_str()) != 1 ||
                   SSL_set_tlsext_host_name(session, host.c_str()) != 1)) {
      throw Error(ErrorKind::target, "TLS cannot use the host name " + host);
    }

    tls_->async_handshake(asio::ssl::stream_base::client,
                          [this](const asio::error_code& result) { result_ = result; });
    await(std::min(timeout_, longest_connect));
    if (!result_) return;
    if (const long verdict = SSL_get_verify_result(session); verifies && verdict != X509_V_OK) {
      throw Error(ErrorKind::target,
                  fmt::format("the certificate of {} is not trusted: {}", name_,
                              X509_verify_cert_error_string(verdict)),
                  "use the host name that it holds and name its authority in SSL_CERT_FILE, or "
                  "accept any certificate with +ssc");
    }
    if (result_.category() != asio::error::get_ssl_category()) throw_cut();
    throw Error(ErrorKind::target,
                fmt::format("cannot start TLS with {}: {}", name_, result_.message()), scheme_hint);
  }

  std::string name_;
  Milliseconds timeout_;
  asio::io_context context_{1};
  Tcp::socket tcp_{context_};
  std::optional<asio::ssl::stream<Tcp::socket&>> tls_;
  asio::error_code result_;
  bool has_answered_ = false;
  std::array<char, read_bytes> input_{};
};

Socket::Socket(const Endpoint& endpoint, TlsMode tls, Milliseconds timeout)
    : impl_(std::make_unique<Impl>(endpoint, tls, timeout)) {}

Socket::~Socket() = default;

void Socket::write(std::string_view bytes) {
  impl_->write(bytes);
}

std::string_view Socket::read_some() {
  return impl_->read_some();
}

}  // namespace reknit
