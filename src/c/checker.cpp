// The C interface to a checker.
#include <fmt/format.h>

#include <sstream>

#include "c/results.hpp"
#include "c/values.hpp"

namespace infuse::c {
namespace {

template <typename Limit>
void read_limit(std::int64_t given, std::string_view name, std::optional<Limit>& limit) {
  if (given == INFUSE_NO_LIMIT) {
    limit.reset();
  } else if (given < 0) {
    throw UsageError(fmt::format("'{}' cannot be negative", name));
  } else if (given > 0) {
    if constexpr (std::integral<Limit>) {
      limit = std::in_range<Limit>(given) ? static_cast<Limit>(given) : std::numeric_limits<Limit>::max();
    } else {
      limit = Limit{given};
    }
  }
}

Options options_of(const infuse_options& given) {
  Options options{.threads = given.threads,
                  .reorder = Duration{given.reorder},
                  .all_violations = given.all_violations,
                  .all_verdicts = given.on_verdict != nullptr,
                  .application_clock = given.application_clock};
  read_limit(given.max_jump, "max_jump", options.max_jump);
  read_limit(given.max_elements, "max_elements", options.max_elements);
  read_limit(given.max_violations, "max_violations", options.max_violations);
  return options;
}

/// It gives a function that shows a result to the callback, if there is one.
template <typename Struct>
auto calling(void (*callback)(void*, const Struct*), void* user) {
  return [callback, user](const auto& result) {
    if (callback == nullptr) return;
    Results results;
    const Struct converted = results.of(result);
    callback(user, &converted);
  };
}

std::unique_ptr<infuse_checker> handle_for(Checker checker, const infuse_options& options) {
  auto handle = std::make_unique<infuse_checker>(std::move(checker));
  const auto take_refusal = [own = handle.get(),
                             call = calling(options.on_refusal, options.user)](const Refusal& refusal) {
    if (!std::exchange(own->has_refused, true)) own->first_refusal = refusal.message;
    call(refusal);
  };
  handle->checker.deliver_to({.on_event = calling(options.on_event, options.user),
                              .on_refusal = take_refusal,
                              .on_alarm = calling(options.on_alarm, options.user),
                              .on_verdict = calling(options.on_verdict, options.user)});
  return handle;
}

infuse_bytes bytes_of(std::string_view text) {
  char* const data = new char[text.size() + 1];
  data[text.copy(data, text.size())] = '\0';
  return {data, text.size()};
}

}  // namespace
}  // namespace infuse::c

namespace c = infuse::c;

infuse_status infuse_checker_new(const infuse_rules* rules, const infuse_options* options, infuse_checker** checker) {
  return c::guarded([&] {
    *c::required(checker, "checker") = nullptr;
    const infuse_options given = options == nullptr ? infuse_options{} : *options;
    *checker =
        c::handle_for(infuse::Checker{c::required(rules, "rules")->rules, c::options_of(given)}, given).release();
  });
}

infuse_status infuse_checker_free(infuse_checker* checker) {
  if (checker != nullptr && checker->is_busy) return c::fail(INFUSE_MISUSE, "a callback may not free its own checker");
  delete checker;
  return INFUSE_OK;
}

infuse_status infuse_push(infuse_checker* checker, const char* type, const infuse_field* fields, size_t count,
                          uint64_t tag) {
  return c::run_on(checker, [&] {
    c::read_fields(fields, count, checker->fields);
    checker->checker.push(c::required(type, "type"), checker->fields, {infuse::Value{}, tag});
  });
}

infuse_status infuse_add(infuse_checker* checker, const char* context, const char* id, const infuse_field* fields,
                         size_t count) {
  return c::run_on(checker, [&] {
    c::read_fields(fields, count, checker->fields);
    checker->checker.add(c::required(context, "context"), c::required(id, "id"), checker->fields);
  });
}

infuse_status infuse_remove(infuse_checker* checker, const char* context, const char* id) {
  return c::run_on(checker, [&] { checker->checker.remove(c::required(context, "context"), c::required(id, "id")); });
}

infuse_status infuse_advance(infuse_checker* checker, int64_t time) {
  return c::run_on(checker, [&] {
    if (time != INFUSE_NO_TIME) checker->checker.advance(infuse::Time{infuse::Duration{time}});
  });
}

infuse_status infuse_next_due(infuse_checker* checker, int64_t* time) {
  return c::run_on(checker, [&] { *c::required(time, "time") = c::microseconds_of(checker->checker.next_due()); });
}

infuse_status infuse_settle(infuse_checker* checker) {
  return c::run_on(checker, [&] { checker->checker.settle(); });
}

infuse_status infuse_retire(infuse_checker* checker, const char* field, infuse_value value) {
  return c::run_on(checker, [&] { checker->checker.retire(c::required(field, "field"), c::value_of(value)); });
}

infuse_status infuse_open_alarms(infuse_checker* checker, void (*visit)(void*, const infuse_alarm*), void* user) {
  return c::run_on(checker, [&] {
    const auto show = c::calling(c::required(visit, "visit"), user);
    for (const infuse::Alarm& alarm : checker->checker.alarms()) show(alarm);
  });
}

infuse_status infuse_count(infuse_checker* checker, infuse_counts* counts) {
  return c::run_on(checker, [&] {
    const infuse::Stats stats = checker->checker.stats();
    *c::required(counts, "counts") = {stats.records, stats.refused, stats.too_late, stats.live_elements};
  });
}

void infuse_bytes_free(infuse_bytes* bytes) {
  if (bytes != nullptr) delete[] std::exchange(*bytes, {}).data;
}

infuse_status infuse_save(infuse_checker* checker, const char* bookmark, infuse_bytes* snapshot) {
  if (snapshot != nullptr) *snapshot = {};
  return c::run_on(checker, [&] {
    c::required(snapshot, "snapshot");
    std::ostringstream out;
    out.exceptions(std::ios::badbit);  // A stream would otherwise hide that memory ran out.
    checker->checker.save(out, bookmark == nullptr ? "" : bookmark);
    *snapshot = c::bytes_of(out.view());
  });
}

infuse_status infuse_restore(const void* snapshot, size_t size, const infuse_options* options, infuse_checker** checker,
                             infuse_bytes* bookmark) {
  if (bookmark != nullptr) *bookmark = {};
  return c::guarded([&] {
    *c::required(checker, "checker") = nullptr;
    const infuse_options given = options == nullptr ? infuse_options{} : *options;
    std::istringstream in{std::string{static_cast<const char*>(c::required(snapshot, "snapshot")), size}};

    // In C++, to give no limit is to keep the saved one.
    infuse::Options own = c::options_of(given);
    if (given.max_elements == INFUSE_NO_LIMIT) own.max_elements = SIZE_MAX;
    infuse::Restored restored = infuse::Checker::restore(in, own);
    std::unique_ptr<infuse_checker> handle = c::handle_for(std::move(restored.checker), given);
    if (bookmark != nullptr) *bookmark = c::bytes_of(restored.bookmark);
    *checker = handle.release();
  });
}

infuse_status infuse_reload(infuse_checker* checker, const infuse_rules* rules) {
  return c::run_on(checker, [&] {
    checker->checker.reload(c::required(rules, "rules")->rules);
    checker->json.reset();
  });
}
