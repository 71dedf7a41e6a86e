// What every function of the C interface does around its work. `infuse_push_json` is in another library, and uses it
// too.
#pragma once

#include <infuse/infuse.h>

#include <infuse/checker.hpp>

namespace infuse::c {

/// It keeps the message for `infuse_message`, and returns the status.
INFUSE_API infuse_status fail(infuse_status status, std::string_view message) noexcept;

/// It is called in a handler. It rethrows only the cancellation of the thread, which must go on.
INFUSE_API infuse_status status_of_exception();

[[noreturn]] INFUSE_API void refuse_null(std::string_view name);

template <typename Pointer>
Pointer required(Pointer pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

infuse_status guarded(const auto& work) {
  try {
    work();
    return INFUSE_OK;
  } catch (...) {
    return status_of_exception();
  }
}

/// It sets a flag while it lives. So the flag is also cleared when a thread is cancelled inside a callback.
class Busy {
 public:
  explicit Busy(bool& flag) : flag_(flag) { flag_ = true; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { flag_ = false; }

 private:
  bool& flag_;
};

/// What `infuse_push_json` keeps between its calls.
class JsonReading {
 public:
  virtual ~JsonReading() = default;
};

}  // namespace infuse::c

struct infuse_rules {
  infuse::Rules rules;
};

struct infuse_checker {
  explicit infuse_checker(infuse::Checker own) : checker(std::move(own)) {}

  /// Runs one call. It is refused if it comes from a callback of another.
  infuse_status run(const auto& work) {
    if (is_busy) return infuse::c::fail(INFUSE_MISUSE, "a callback may not use its own checker");
    const infuse::c::Busy busy{is_busy};
    has_refused = false;
    const infuse_status status = infuse::c::guarded(work);
    return status == INFUSE_OK && has_refused ? infuse::c::fail(INFUSE_REFUSED, first_refusal) : status;
  }

  infuse::Checker checker;
  bool is_busy = false;
  bool has_refused = false;
  std::string first_refusal;  ///< This is the message of the present call's first.
  infuse::Fields fields;      ///< It is kept for its memory.
  std::unique_ptr<infuse::c::JsonReading> json;
};

namespace infuse::c {

infuse_status run_on(infuse_checker* checker, const auto& work) {
  return checker == nullptr ? fail(INFUSE_MISUSE, "'checker' is null") : checker->run(work);
}

}  // namespace infuse::c
