# What every target of this project is compiled with.
function(infuse_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Boost before 1.81 would use a class that libc++ has removed.
  target_compile_definitions(${target} PRIVATE BOOST_NO_CXX98_FUNCTION_BASE=)
  # A fused multiply-add would round differently from one machine to the next.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
    # GCC 12 reports these falsely, in std::string (its bug 105651) and in Boost's small_vector.
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overread>"
    $<$<BOOL:${INFUSE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# As one unit. Most of the work is in the headers, which are then read once.
function(infuse_compile_together target)
  if(INFUSE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# A target that is part of the product: it sees the public headers, and src/ privately.
function(infuse_configure_component target)
  infuse_configure(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:Boost::headers> fmt::fmt)

  infuse_compile_together(${target})
  if(INFUSE_UNITY_BUILD STREQUAL "TARGET")
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${folder}_")
  endforeach()
endfunction()

# Sources that are slow enough to be worth a core of their own, or whose private names clash with a neighbour's.
function(infuse_compile_apart)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# A library that users link, as infuse::<name>.
function(infuse_add_library target name)
  add_library(${target} ${ARGN} $<TARGET_OBJECTS:infuse_syntax>)
  add_library(infuse::${name} ALIAS ${target})
  infuse_configure_component(${target})
  target_link_libraries(${target} PRIVATE absl::strings)
  set_target_properties(${target} PROPERTIES
    DEFINE_SYMBOL "" EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()
