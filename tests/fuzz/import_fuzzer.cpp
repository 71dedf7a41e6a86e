// Any pair of XML files, which a NUL separates, is imported or refused with a message.
#include <cstdlib>

#include <infuse/diagnostic.hpp>

#include "java_import/java_import.hpp"
#include "read/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string text{data, size};
  const std::size_t cut = text.find('\0');
  infuse::io::JavaProject project{{"r", text.substr(0, cut)}, {"p", text.substr(cut + 1)}};
  if (size % 2 == 0) project.definitions = {"d", "record R { at: time, k: int } predicate f(a: R, n: int) = a.k > n"};
  try {
    if (import_java(project).empty()) std::abort();
  } catch (const infuse::ReadError&) {
  } catch (const infuse::LoadError&) {
  }
  return 0;
}
