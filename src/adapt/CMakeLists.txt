infuse_add_library(infuse_adapt adapt
  findings.cpp
  model.cpp
  verify.cpp
  language/machine.cpp
  language/parser.cpp
  language/resolve.cpp
  methods/enumerative.cpp
  methods/global.cpp
  methods/local.cpp
  methods/matrix.cpp
  methods/reachable.cpp
  output/dot.cpp
  output/json.cpp
  output/pddl.cpp
  output/pddl_terms.cpp
  output/reasons.cpp
  output/text.cpp
  symbolic/buddy.cpp
  symbolic/counter.cpp
  symbolic/demands.cpp
  symbolic/encoding.cpp
  symbolic/environment.cpp
  symbolic/layout.cpp
  symbolic/loops.cpp
  symbolic/reach.cpp
  symbolic/sketch.cpp)
target_link_libraries(infuse_adapt PRIVATE BuDDy::BuDDy)
