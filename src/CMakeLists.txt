# Lexing and diagnostics, compiled once into each of the two libraries.
add_library(infuse_syntax OBJECT syntax/report.cpp syntax/suggest.cpp syntax/units.cpp syntax/utf8.cpp)
infuse_configure_component(infuse_syntax)

infuse_add_library(infuse infuse
  api/batch.cpp api/checker.cpp runtime/constraints.cpp runtime/core.cpp runtime/intake.cpp
  runtime/predicates.cpp api/printing.cpp api/results.cpp api/rules.cpp api/source.cpp
  base/element.cpp base/values.cpp base/workers.cpp
  ops/join_engine.cpp ops/table.cpp
  language/builtins.cpp language/expr.cpp language/literals.cpp language/parser.cpp language/program.cpp
  language/spelling.cpp language/typing.cpp
  plan/clauses.cpp plan/contexts.cpp plan/explain.cpp plan/guards.cpp plan/join_plan.cpp plan/router.cpp
  expr/scope.cpp plan/shape.cpp expr/term.cpp expr/test.cpp
  store/fed_contexts.cpp store/managed_contexts.cpp store/pool.cpp
  paper/arranger.cpp
  paper/evaluator.cpp paper/links.cpp paper/members.cpp paper/tree_engine.cpp)
target_link_libraries(infuse PRIVATE TBB::tbb)

string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" build_type_flags)
if("${CMAKE_CXX_FLAGS} ${${build_type_flags}}" MATCHES "-fsanitize=thread")
  set_source_files_properties(base/workers.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS INFUSE_THREAD_SANITIZER)
endif()

if(INFUSE_BUILD_ADAPT)
  add_subdirectory(adapt)
endif()
if(INFUSE_BUILD_COMMAND)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
