#include "serve/web_server.hpp"

#include <fmt/ranges.h>
#include <httplib.h>

#include "serve/page.hpp"

namespace infuse::serve {

WebServer::WebServer(Address address, const Board& board, const Metrics& metrics)
    : address_(std::move(address)), server_(std::make_unique<httplib::Server>()) {
  // The library's default would let a second server take the same port.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });

  // A client holds one of a few threads for as long as it is connected.
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->set_read_timeout(1);
  server_->set_write_timeout(2);
  add_routes(board, metrics);

  errno = EADDRNOTAVAIL;  // It stays if the host's name is unknown.
  const int port = address_.port == 0                                    ? server_->bind_to_any_port(address_.host)
                   : server_->bind_to_port(address_.host, address_.port) ? address_.port
                                                                         : -1;
  if (port < 0) {
    const std::string cause = std::generic_category().message(errno);
    throw UsageError(fmt::format("--listen: cannot listen on {}: {}", address_.text(), cause));
  }
  address_.port = port;
}

WebServer::~WebServer() {
  // The library ignores a stop that comes before it has begun to listen.
  while (listening_.valid() && listening_.wait_for(std::chrono::milliseconds{10}) != std::future_status::ready)
    server_->stop();
}

void WebServer::start() {
  listening_ = std::async(std::launch::async, [this] { server_->listen_after_bind(); });
}

void WebServer::add_routes(const Board& board, const Metrics& metrics) {
  using httplib::Request;
  using httplib::Response;
  server_->set_default_headers(
      {{"Cache-Control", "no-store"},
       {"X-Content-Type-Options", "nosniff"},
       {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}});

  // This comes before any body is read.
  server_->set_pre_routing_handler([](const Request& request, Response& response) {
    if (request.method == "GET" || request.method == "HEAD") return httplib::Server::HandlerResponse::Unhandled;
    response.status = 405;
    response.set_header("Allow", "GET, HEAD");
    return httplib::Server::HandlerResponse::Handled;
  });

  server_->Get("/", [&board, &metrics](const Request&, Response& response) {
    response.set_content(alarms_page(board, metrics), "text/html; charset=utf-8");
  });
  server_->Get("/alarms", [&board](const Request&, Response& response) {
    std::string events;
    for (const SharedAlarm& alarm : board.alarms()) events.append(events.empty() ? "" : ",\n").append(alarm->event);
    response.set_content("[" + events + "]\n", "application/json; charset=utf-8");
  });
  server_->Get("/metrics", [&metrics](const Request&, Response& response) {
    response.set_content(metrics.text(), "text/plain; version=0.0.4; charset=utf-8");
  });
  server_->Get("/healthz", [&metrics](const Request&, Response& response) {
    const std::vector<std::string> all = ailments(metrics);
    response.status = all.empty() ? 200 : 503;
    response.set_content(all.empty() ? "ok\n" : fmt::format("{}\n", fmt::join(all, "\n")), "text/plain; charset=utf-8");
  });
}

}  // namespace infuse::serve
