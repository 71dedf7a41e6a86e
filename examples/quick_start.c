/* Raises an alarm for a warm freezer. Build it with: cc quick_start.c $(pkg-config --cflags --libs infuse) */
#include <infuse/infuse.h>
#include <stdio.h>
#include <stdlib.h>

static const char rule_text[] =
    "record Reading per freezer { at: time, freezer: text, celsius: real }\n"
    "check Reading.celsius { frozen \"A freezer is too warm\": value <= -15 }\n";

/* A bad reading is only reported. Any other failure ends the program. */
static void require(infuse_status status) {
  if (status == INFUSE_OK) return;
  fprintf(stderr, "%s\n", infuse_message());
  if (status != INFUSE_REFUSED) exit(EXIT_FAILURE);
}

static void print_alarm(void* user, const infuse_alarm* alarm) {
  fprintf(user, "%s %s: %s\n", alarm->name, alarm->open ? "opened" : "closed", alarm->message);
}

int main(void) {
  infuse_rules* rules = NULL;
  require(infuse_rules_parse(rule_text, &rules));

  const infuse_options options = {.user = stdout, .on_alarm = print_alarm};
  infuse_checker* checker = NULL;
  require(infuse_checker_new(rules, &options, &checker));
  infuse_rules_free(rules);

  const int64_t noon = INT64_C(1775217600000000);
  const int64_t minute = 60000000;
  const double readings[] = {-18.2, -14.5, -17.9};
  for (int place = 0; place < 3; ++place) {
    const infuse_field fields[] = {{"at", infuse_time(noon + place * minute)},
                                   {"freezer", infuse_text("north")},
                                   {"celsius", infuse_real(readings[place])}};
    require(infuse_push(checker, "Reading", fields, 3, 0));
  }
  require(infuse_settle(checker));
  infuse_checker_free(checker);
  return EXIT_SUCCESS;
}
