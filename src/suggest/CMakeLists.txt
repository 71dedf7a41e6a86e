# Suggests rules from data, for the command and for Python. It is in no installed library.
add_library(infuse_suggester OBJECT
  checks.cpp column_survey.cpp layout.cpp limits.cpp measures.cpp series_key.cpp series_limits.cpp spelling.cpp
  suggest.cpp time_column.cpp)
infuse_configure_component(infuse_suggester)
target_link_libraries(infuse_suggester PRIVATE infuse::infuse infuse_readers fmt::fmt)
