#pragma once

#include <unistd.h>

#include <cstdlib>

namespace reknit {

// The file of the authorities that this machine trusts, or null to leave the choice to the library.
// A library knows only the path of the distribution that built it, and a wheel takes it elsewhere.
inline const char* system_ca_bundle() {
  if (const char* chosen = std::getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0') {
    return chosen;
  }
  if (std::getenv("SSL_CERT_DIR") != nullptr) return nullptr;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

}  // namespace reknit
