// Lets any thread end the wait of one that is polling a connection.
#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <system_error>

namespace infuse::serve {

class Wakeup {
 public:
  Wakeup() {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the server");
  }
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup() { close(descriptor_); }

  /// The descriptor is readable from this call until `reset`.
  void signal() const { eventfd_write(descriptor_, 1); }

  void reset() const {
    eventfd_t ignored = 0;
    eventfd_read(descriptor_, &ignored);
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
};

}  // namespace infuse::serve
