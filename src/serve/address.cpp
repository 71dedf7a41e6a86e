#include "serve/address.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>

#include <infuse/value.hpp>

#include "syntax/text.hpp"

namespace infuse::serve {
namespace {

constexpr int highest_port = 65535;

struct Protocol {
  std::string_view option;
  std::string_view scheme;  ///< With an `s` after it, it uses TLS.
  int port;
  int tls_port;
  std::string_view password_variable;
};

std::string without_brackets(const std::string& host) {
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

Address address_of(const std::string& url, const Protocol& protocol) {
  const RE2 with_password{R"((?s)(?:\w+://)?[^/@]*:.*@.*)"};
  if (RE2::FullMatch(url, with_password) && !RE2::FullMatch(url, R"(\w+://[^:]*@.*)")) {
    throw UsageError(fmt::format("{}: every user of this machine could see a password there; put it in {}",
                                 protocol.option, protocol.password_variable));
  }

  const RE2 form{fmt::format(R"({}(s?)://(?:([^/]+)@)?([\w.-]+|\[[\w:.%]+\])(?::(\d{{1,5}}))?((?:/[\w.~%-]+)*)/?)",
                             protocol.scheme)};
  Address address;
  std::string tls;
  std::string port;
  const bool is_url = RE2::FullMatch(url, form, &tls, &address.user, &address.host, &port, &address.path);
  address.uses_tls = !tls.empty();
  address.host = without_brackets(address.host);
  address.port = !port.empty() ? std::stoi(port) : address.uses_tls ? protocol.tls_port : protocol.port;
  if (!is_url || address.port == 0 || address.port > highest_port) {
    throw UsageError(fmt::format("{0}: expected an address such as {1}://127.0.0.1:{2} or {1}s://user@host",
                                 protocol.option, protocol.scheme, protocol.port));
  }
  return address;
}

}  // namespace

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Address broker_address(const std::string& url) {
  Address address = address_of(url, {"--mqtt", "mqtt", 1883, 8883, "INFUSE_MQTT_PASSWORD"});
  if (!address.path.empty()) throw UsageError("--mqtt: the address has no path, since the rule file names the topics");
  return address;
}

Address alertmanager_address(const std::string& url) {
  return address_of(url, {"--alertmanager", "http", 80, 443, "INFUSE_ALERTMANAGER_PASSWORD"});
}

Address listening_address(const std::string& text) {
  Address address;
  const RE2 form{R"((?:([\w.-]*|\[[\w:.%]+\]):)?(\d{1,5}))"};
  if (!RE2::FullMatch(text, form, &address.host, &address.port) || address.port > highest_port)
    throw UsageError("--listen: expected a port, or an address such as 127.0.0.1:9464");
  address.host = address.host.empty() ? "127.0.0.1" : without_brackets(address.host);
  return address;
}

std::optional<std::string> read_password(const std::optional<std::string>& file, const char* variable) {
  if (!file) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): No thread has started yet.
    return value != nullptr && *value != '\0' ? std::optional<std::string>{value} : std::nullopt;
  }
  std::string text = syntax::read_source(*file);
  if (text.starts_with(syntax::byte_order_mark)) text.erase(0, syntax::byte_order_mark.size());
  text = text.substr(0, text.find_first_of("\r\n"));
  if (text.empty()) throw UsageError(syntax::printable(*file + ": its first line has no password"));
  return text;
}

}  // namespace infuse::serve
