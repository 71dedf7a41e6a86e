#pragma once

#include <cstddef>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/export.hpp>

namespace infuse {

/// One fault in a rule file or a machine.
struct Diagnostic {
  std::string file;
  std::size_t line = 0;    ///< From 1, or 0 when the fault is the whole file's.
  std::size_t column = 0;  ///< It counts from 1, in code points.
  std::string message;     ///< Ends with a suggestion when a name looks misspelt.
  std::string excerpt;     ///< The source line and, below it, a caret.
};

/// Prints `FILE:LINE:COLUMN: message`, then the excerpt.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic);

/// Thrown when a rule file or a machine cannot be loaded. `what()` prints every diagnostic.
class INFUSE_API LoadError : public std::runtime_error {
 public:
  explicit LoadError(std::vector<Diagnostic> diagnostics);
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const noexcept { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

namespace detail {

/// "; did you mean 'x'?" for the known name that `misspelt` most resembles, or "" if none is close.
INFUSE_API std::string did_you_mean(std::string_view misspelt, const std::vector<std::string_view>& known);

}  // namespace detail
}  // namespace infuse
