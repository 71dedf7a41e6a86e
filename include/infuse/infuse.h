/**
 * @file
 * The C interface, in C99. docs/c.md introduces it.
 *
 * Each call that can fail returns a status, and infuse_message() then says why. A null pointer or a value of a wrong
 * type is such a failure. The library copies what it is given. What it gives to a callback lasts until that returns.
 *
 * One thread uses a checker at a time. Separate checkers are independent.
 */
#ifndef INFUSE_INFUSE_H
#define INFUSE_INFUSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* NOLINTBEGIN(readability-identifier-naming): C has no namespaces, and names its types in lower case. */

/** What came of a call. Only `INFUSE_OK` is zero. */
typedef enum infuse_status {
  INFUSE_OK = 0,        /**< The call worked, whether or not it found a violation. */
  INFUSE_REFUSED = 1,   /**< The call worked, but it refused a record or a value, which is therefore not checked. */
  INFUSE_MISUSE = 2,    /**< The program made a mistake, such as a null or an unknown context. Nothing has changed. */
  INFUSE_BAD_RULES = 3, /**< The rules could not be read, or have a fault. */
  INFUSE_BAD_SNAPSHOT = 4, /**< The snapshot is foreign, cut short, damaged or too new. */
  INFUSE_NO_MEMORY = 5,    /**< Memory ran out. If a checker was halfway through a step, it has failed. */
  INFUSE_FAILED = 6 /**< Something else ended the call, such as the limit on violations. The checker may have failed. */
} infuse_status;

/**
 * It says why this thread's last call returned something other than `INFUSE_OK`. It is never null, has at most 4,095
 * bytes, and lasts until the thread's next call.
 */
const char* infuse_message(void);

/** @name Values */
/** @{ */

/** A time counts microseconds since 1970 in UTC. This one stands for no time. */
#define INFUSE_NO_TIME INT64_MIN

/** The types of the rule language. */
enum infuse_type {
  INFUSE_MISSING = 0,
  INFUSE_REAL = 1,
  INFUSE_TEXT = 2,
  INFUSE_INT = 3,
  INFUSE_BOOL = 4,
  INFUSE_TIME = 5,
  INFUSE_DURATION = 6
};

/** One value, or a missing one. It does not own its text. */
typedef struct infuse_value {
  int type;         /**< This is an `infuse_type`. */
  int64_t integer;  /**< This has an int, a bool as 0 or 1, or a time or a duration in microseconds. */
  double real;      /**< This has a real. In what the library gives, it also has an int. */
  const char* text; /**< This has a text in UTF-8. In what the library gives, a zero byte follows it. */
  size_t size;      /**< This counts the text's bytes, and must be given with it. */
} infuse_value;

/** A field's name and value. */
typedef struct infuse_field {
  const char* name;
  infuse_value value;
} infuse_field;

infuse_value infuse_missing(void);
infuse_value infuse_real(double real);
infuse_value infuse_int(int64_t integer);
infuse_value infuse_bool(bool truth);
infuse_value infuse_time(int64_t microseconds);
infuse_value infuse_duration(int64_t microseconds);

/** The text ends at its zero byte. A null gives a missing value. */
infuse_value infuse_text(const char* text);

/** @} */
/** @name Results */
/** @{ */

/** A record that was pushed or added. */
typedef struct infuse_record {
  const char* type;
  const char* id; /**< This is the id that it was added with, or else its place among those pushed, from 1. */
  uint64_t tag;   /**< This is the number that it was pushed with. */
  const infuse_field* fields; /**< These are in the order declared, with the computed ones last. */
  size_t field_count;
} infuse_record;

/** It gives a missing value if the record has no such field, or if either is null. */
infuse_value infuse_record_value(const infuse_record* record, const char* field);

/** A variable of a constraint, and the record that it stands for. */
typedef struct infuse_binding {
  const char* variable;
  infuse_record record;
} infuse_binding;

/** The records that together break a constraint. */
typedef struct infuse_violation {
  const char* constraint;
  const char* message; /**< This is the constraint's own, and may be empty. */
  const char* reason;  /**< It says which tests failed, as in `r.celsius is 31, above 30`. */
  const infuse_binding* bindings;
  size_t binding_count;
} infuse_violation;

/** A violation has been raised, or has cleared. */
typedef struct infuse_event {
  bool raised;
  int64_t time;
  infuse_violation violation;
} infuse_event;

/** One problem, for one key. It has just opened, has just closed, or is listed as open. */
typedef struct infuse_alarm {
  bool open;
  int64_t time;  /**< It opened or closed then. In a list, this is `INFUSE_NO_TIME`. */
  int64_t since; /**< Its key began to fail then. */
  const char* name;
  const char* severity;
  const char* message;
  const char* cause;       /**< It closed as `recovered`, `expired`, `reloaded` or `retired`. It is empty while open. */
  const infuse_value* key; /**< These are the values of its `per` terms. */
  size_t key_count;
  infuse_violation violation; /**< It opened with this one. */
} infuse_alarm;

/** What the tests of a `check` made of one value. The numbers are those of QARTOD. */
enum infuse_quality {
  INFUSE_FLAG_GOOD = 1,
  INFUSE_FLAG_NOT_EVALUATED = 2,
  INFUSE_FLAG_SUSPECT = 3,
  INFUSE_FLAG_FAIL = 4,
  INFUSE_FLAG_MISSING = 9
};

/** The flag of one checked field. */
typedef struct infuse_flag {
  const char* field;
  int quality;              /**< This is an `infuse_quality`. */
  const char* const* tests; /**< These tests were false. */
  size_t test_count;
} infuse_flag;

/** What has become of a record. */
enum infuse_fate {
  INFUSE_PASSED = 0,          /**< It may be used, but for any value whose flag is `INFUSE_FLAG_FAIL`. */
  INFUSE_DROPPED = 1,         /**< A `resolve` has dropped it. */
  INFUSE_WITHDRAWN = 2,       /**< It had passed, and a `resolve` has dropped it since. */
  INFUSE_PASSED_UNCHECKED = 3 /**< It came too late to be checked in full, so it is not known to be clean. */
};

/** Each pushed record gets one or is refused, and gets a second if it is withdrawn. An added one gets one only if it is
 * dropped. */
typedef struct infuse_verdict {
  int fate; /**< This is an `infuse_fate`. */
  int64_t time;
  infuse_record record;
  const infuse_flag* flags; /**< There is one for each field that has a `check`. */
  size_t flag_count;
  const infuse_violation* cause; /**< It is null if the record passed. */
} infuse_verdict;

/** A record, a change or one value that was not taken. */
typedef struct infuse_refusal {
  const char* reason; /**< This is a name such as `bad_field`. After `bad_value`, the rest of the record is checked. */
  const char* message;
  const char* field; /**< It is empty unless one field is at fault. */
  const char* id;
  uint64_t tag;
} infuse_refusal;

/** @} */
/** @name Rules */
/** @{ */

/** A checked rule file. It may be shared between threads, and freed while checkers still use it. */
typedef struct infuse_rules infuse_rules;

/** It reads a file. On success the caller owns `*rules`, which is otherwise null. */
infuse_status infuse_rules_load(const char* path, infuse_rules** rules);

/** It is as infuse_rules_load(), for the text of such a file. */
infuse_status infuse_rules_parse(const char* text, infuse_rules** rules);

/** It gives new rules, in which some constants have other values. */
infuse_status infuse_rules_with_constants(const infuse_rules* rules, const infuse_field* constants, size_t count,
                                          infuse_rules** changed);

/** A null is ignored. */
void infuse_rules_free(infuse_rules* rules);

/** @} */
/** @name Checkers */
/** @{ */

/** It takes the place of a number, in the options that are limits. */
#define INFUSE_NO_LIMIT (-1)

/**
 * How a checker works, and where its results go. Start from `{0}`, since a zero or a null always means the default.
 *
 * A callback runs on the calling thread, before the call returns. It may not use its own checker.
 */
typedef struct infuse_options {
  void* user; /**< Each callback is given this. */

  /** It hears of the constraints that have no alarm. */
  void (*on_event)(void* user, const infuse_event* event);
  void (*on_alarm)(void* user, const infuse_alarm* alarm);
  void (*on_verdict)(void* user, const infuse_verdict* verdict);
  void (*on_refusal)(void* user, const infuse_refusal* refusal);

  int64_t reorder;      /**< Records that are out of order by no more than so many microseconds are sorted. */
  int64_t max_jump;     /**< A record that would move the clock further is suspect. The default is 300 days, or a minute
                           under the `application_clock`, which refuses such a record. */
  int64_t max_elements; /**< A record that would make more than so many live is refused. The default is no limit. */
  int64_t max_violations; /**< The checker fails if more than so many stand. The default is two million. */
  size_t threads;         /**< It uses at most so many. The default is every core, and 1 starts no thread. */
  bool application_clock; /**< Only infuse_advance() moves the clock, and the records do not. */
  bool all_violations;    /**< `on_event` also hears of the constraints that have an alarm. */
} infuse_options;

/** It checks rules over live data. Once it has failed, it can only be freed. */
typedef struct infuse_checker infuse_checker;

/** The options may be null. On success the caller owns `*checker`, which is otherwise null. */
infuse_status infuse_checker_new(const infuse_rules* rules, const infuse_options* options, infuse_checker** checker);

/** A null is ignored. From the checker's own callback, it frees nothing and returns `INFUSE_MISUSE`. */
infuse_status infuse_checker_free(infuse_checker* checker);

/** It checks a record. An optional field may be left out. The tag is any number, and comes back in the results. */
infuse_status infuse_push(infuse_checker* checker, const char* type, const infuse_field* fields, size_t count,
                          uint64_t tag);

/**
 * It is as infuse_push(), for a JSON object of `size` bytes, whose keys are read as the rules say. Text that is no such
 * object is refused. This one function is in the library `infuse-read`.
 */
infuse_status infuse_push_json(infuse_checker* checker, const char* type, const char* json, size_t size, uint64_t tag);

/** It adds an element to a managed context, or replaces the one with this id. */
infuse_status infuse_add(infuse_checker* checker, const char* context, const char* id, const infuse_field* fields,
                         size_t count);
infuse_status infuse_remove(infuse_checker* checker, const char* context, const char* id);

/** It lets time pass with no record. The clock never moves back. */
infuse_status infuse_advance(infuse_checker* checker, int64_t time);

/** It gives the earliest time at which infuse_advance() would do something, or else `INFUSE_NO_TIME`. */
infuse_status infuse_next_due(infuse_checker* checker, int64_t* time);

/** The input has ended. It checks the records that still wait, and gives the verdicts that are owed. No time passes. */
infuse_status infuse_settle(infuse_checker* checker);

/** It forgets a device that has gone for good, and closes its alarms. */
infuse_status infuse_retire(infuse_checker* checker, const char* field, infuse_value value);

/** It calls `visit` with each alarm that is open now. */
infuse_status infuse_open_alarms(infuse_checker* checker, void (*visit)(void* user, const infuse_alarm* alarm),
                                 void* user);

/** What a checker has counted. */
typedef struct infuse_counts {
  uint64_t records;  /**< These were pushed or added, refused ones included. */
  uint64_t refused;  /**< It counts single values too. */
  uint64_t too_late; /**< These records came too late to be checked in full. A restored checker starts from zero. */
  uint64_t live;     /**< These records are in memory. */
} infuse_counts;

infuse_status infuse_count(infuse_checker* checker, infuse_counts* counts);

/** @} */
/** @name Saving, restoring and reloading */
/** @{ */

/** Bytes that the library has allocated. A zero byte follows them. */
typedef struct infuse_bytes {
  char* data;
  size_t size;
} infuse_bytes;

/** It frees the bytes, and leaves them empty. A null is ignored. */
void infuse_bytes_free(infuse_bytes* bytes);

/**
 * It makes a snapshot, which the caller then owns. The bookmark may be null. It is a text of the application's own,
 * such as a queue's offset.
 */
infuse_status infuse_save(infuse_checker* checker, const char* bookmark, infuse_bytes* snapshot);

/**
 * It makes a checker that goes on as the saved one would have, with the saved rules. Where the options have zero for
 * `reorder`, `max_jump`, `max_elements` or `application_clock`, it has the saved ones. Unless `bookmark` is null, the
 * caller then owns that too.
 */
infuse_status infuse_restore(const void* snapshot, size_t size, const infuse_options* options, infuse_checker** checker,
                             infuse_bytes* bookmark);

/** It goes on under other rules, with all that they have in common with the old ones. If it fails, the old ones stay.
 */
infuse_status infuse_reload(infuse_checker* checker, const infuse_rules* rules);

/** @} */

/* NOLINTEND(readability-identifier-naming) */

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
