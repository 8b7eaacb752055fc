#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "core/api_connector.h"
#include "source/api/endpoint.h"

namespace reknit {

// Why a request or its reply is of no use. It quotes no reply, no credential and no path or query.
// The source adds which request it was.
struct ApiFailure {
  std::string problem;
  std::string hint;
};

struct HttpReply {
  long status = 0;
  std::string body;
  std::string next_link;  // From its `Link` headers, as it is written.
  Url url;                // After any redirects.
};

// One connector's requests, over a connection that is kept open. The credentials and the
// connector's headers go to the endpoint's own scheme, host and port, and nowhere else.
class HttpClient {
 public:
  HttpClient(ApiEndpoint endpoint, const HttpOptions& options);
  ~HttpClient();

  const Url& base() const { return endpoint_.base; }
  // Follows redirects, tries again as the options allow, and gives only a reply that succeeded.
  HttpReply fetch(const Url& url);

 private:
  struct Transfer;

  void follow(Url url, Transfer& transfer);
  void send(Url url, bool posts, Transfer& transfer);
  ApiFailure failure_of(const Transfer& transfer) const;

  ApiEndpoint endpoint_;
  const HttpOptions& options_;
  void* curl_ = nullptr;
};

// Where a link or a redirect leads. Refuses one that leaves HTTPS for HTTP.
Url next_url(const Url& from, const std::string& reference, std::string_view what);

}  // namespace reknit
