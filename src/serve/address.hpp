// The addresses that the options give.
#pragma once

#include <optional>
#include <string>

namespace infuse::serve {

struct Address {
  bool uses_tls = false;
  std::string user = {};
  std::string host = {};
  int port = 0;
  std::string path = {};

  /// It is `HOST:PORT`.
  [[nodiscard]] std::string text() const;
};

// These throw UsageError, whose message never shows a password.
Address broker_address(const std::string& url);
Address alertmanager_address(const std::string& url);

/// A port alone is on the loopback.
Address listening_address(const std::string& text);

/// It comes from the file if one is named, and otherwise from the variable of the environment.
std::optional<std::string> read_password(const std::optional<std::string>& file, const char* variable);

}  // namespace infuse::serve
