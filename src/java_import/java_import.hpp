#pragma once

#include <optional>
#include <string>

#include "java_import/xml_file.hpp"

namespace infuse::io {

struct JavaProject {
  SourceFile rules;
  SourceFile patterns;
  std::optional<SourceFile> definitions;  ///< A rule file with the record type, and a predicate for each Java function.
  bool managed = false;  ///< The data is changes, which the patterns' windows and matchers do not apply to.
};

/// The Java INFUSE's rules.xml and patterns.xml as a rule file. A function with no definition becomes an extern
/// predicate. Throws InputError or LoadError.
std::string import_java(const JavaProject& project);

}  // namespace infuse::io
