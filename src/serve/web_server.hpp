// Answers HTTP on threads of its own. No request changes anything.
#pragma once

#include <future>

#include "serve/address.hpp"
#include "serve/board.hpp"
#include "serve/metrics.hpp"

namespace httplib {
class Server;
}

namespace infuse::serve {

class WebServer {
 public:
  /// Throws UsageError if it cannot have the address. Port 0 is any that is free.
  WebServer(Address address, const Board& board, const Metrics& metrics);
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;
  ~WebServer();

  void start();

  [[nodiscard]] const Address& address() const { return address_; }

 private:
  void add_routes(const Board& board, const Metrics& metrics);

  Address address_;
  std::unique_ptr<httplib::Server> server_;
  std::future<void> listening_;
};

}  // namespace infuse::serve
