// The C interface to rules.
#include "c/values.hpp"

namespace infuse::c {
namespace {

infuse_status give_rules(infuse_rules** out, const auto& make) {
  return guarded([&] {
    *required(out, "rules") = nullptr;
    *out = new infuse_rules{make()};
  });
}

}  // namespace
}  // namespace infuse::c

namespace c = infuse::c;

infuse_status infuse_rules_load(const char* path, infuse_rules** rules) {
  return c::give_rules(rules, [&] { return infuse::Rules::load(c::required(path, "path")); });
}

infuse_status infuse_rules_parse(const char* text, infuse_rules** rules) {
  return c::give_rules(rules, [&] { return infuse::Rules::parse(c::required(text, "text")); });
}

infuse_status infuse_rules_with_constants(const infuse_rules* rules, const infuse_field* constants, size_t count,
                                          infuse_rules** changed) {
  return c::give_rules(changed, [&] {
    infuse::Fields values;
    c::read_fields(constants, count, values);
    return c::required(rules, "rules")->rules.with_constants(values);
  });
}

void infuse_rules_free(infuse_rules* rules) { delete rules; }
