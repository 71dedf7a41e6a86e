# Lexing and diagnostics, compiled once into each of the libraries.
add_library(infuse_syntax OBJECT syntax/report.cpp syntax/stack.cpp syntax/suggest.cpp syntax/units.cpp syntax/utf8.cpp)
infuse_configure_component(infuse_syntax)

# In the order of their dependencies: a folder uses only those above it.
infuse_add_library(infuse infuse
  base/calendar.cpp base/element.cpp base/format.cpp base/polygon.cpp base/text_room.cpp base/time_format.cpp
  base/values.cpp base/workers.cpp
  language/alarms.cpp language/builtins.cpp language/constants.cpp language/definitions.cpp language/doubt.cpp
  language/expr.cpp language/field_reading.cpp
  language/hints.cpp language/likeness.cpp language/links.cpp language/literals.cpp language/parser.cpp
  language/program.cpp language/resolutions.cpp language/spelling.cpp language/typing.cpp language/typing_alarms.cpp
  language/text_keys.cpp language/typing_calls.cpp language/typing_history.cpp
  expr/box_test.cpp expr/externs.cpp expr/fused.cpp expr/key.cpp expr/ranges.cpp expr/sieve.cpp expr/term.cpp expr/test.cpp
  summary/accumulator.cpp summary/exact_sum.cpp
  plan/aggregate_builder.cpp plan/aggregation.cpp plan/clauses.cpp plan/explain.cpp plan/guards.cpp plan/layout_builder.cpp
  plan/network_builder.cpp plan/paths.cpp plan/plan.cpp plan/queries.cpp plan/search_builder.cpp plan/shape.cpp
  plan/sharing.cpp plan/split.cpp plan/strategy.cpp
  plan/contradictions.cpp plan/reasons.cpp plan/unknowns.cpp plan/warnings.cpp plan/wording.cpp
  plan/keying.cpp plan/needs.cpp plan/shares.cpp
  plan/meetings.cpp plan/required_values.cpp plan/time_uses.cpp
  store/box_tree.cpp store/chunk.cpp store/computed_fields.cpp store/crowd.cpp store/custody.cpp store/fed_contexts.cpp
  store/jump_guard.cpp store/log.cpp store/managed_contexts.cpp store/store.cpp store/timeline.cpp store/timeline_contents.cpp
  store/timeline_suspects.cpp
  ops/join_shard.cpp ops/summary.cpp
  paper/arranger.cpp paper/evaluator.cpp paper/links.cpp paper/members.cpp paper/tree_engine.cpp
  runtime/alarms.cpp runtime/alarms_state.cpp runtime/core.cpp runtime/coverage.cpp
  runtime/delivery.cpp runtime/disputes.cpp runtime/errors.cpp runtime/intake.cpp
  runtime/migration.cpp runtime/near_miss.cpp runtime/operators.cpp runtime/pipeline.cpp runtime/pipeline_state.cpp
  runtime/predicates.cpp runtime/referee.cpp runtime/rewind.cpp runtime/state.cpp runtime/watch.cpp
  snapshot/frame.cpp snapshot/reader.cpp snapshot/writer.cpp
  api/batch.cpp api/checker.cpp api/inquiry.cpp api/insight.cpp api/printing.cpp
  api/results.cpp api/rules.cpp api/source.cpp api/state_file.cpp
  job/job.cpp job/live_clock.cpp job/loading.cpp job/merge.cpp job/part_cursor.cpp job/prefetch.cpp job/saver.cpp job/service.cpp
  job/stray_finder.cpp job/summary.cpp job/tally.cpp)
target_link_libraries(infuse PRIVATE TBB::tbb RE2::RE2 absl::time $<BUILD_INTERFACE:SnapshotHeaders::SnapshotHeaders>)
infuse_compile_apart(job/service.cpp language/hints.cpp language/parser.cpp summary/exact_sum.cpp plan/shape.cpp
  store/log.cpp)

# In a larger unit, GCC runs out of its budget for inlining before it reaches a record's way in.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  infuse_compile_apart(store/fed_contexts.cpp store/store.cpp ops/join_shard.cpp)
endif()

string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" build_type_flags)
if("${CMAKE_CXX_FLAGS} ${${build_type_flags}}" MATCHES "-fsanitize=thread")
  set_source_files_properties(base/workers.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS INFUSE_THREAD_SANITIZER)
endif()

if(INFUSE_BUILD_ADAPT)
  add_subdirectory(adapt)
endif()
add_subdirectory(io)
if(INFUSE_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
