#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/diagnostic.hpp>

namespace infuse::syntax {

/// A source text and the faults found in it so far. Positions are byte offsets into `text()`.
class INFUSE_API Report {
 public:
  /// Drops a byte order mark. Throws LoadError for a text that is too large or not UTF-8. The text must outlive this.
  Report(std::string file, std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::size_t line_of(std::size_t offset) const;

  /// Notes a fault, once. Throws LoadError when there are so many that more would not help.
  void error(std::size_t offset, std::string message);
  [[nodiscard]] bool failed() const { return !faults_.empty(); }

  /// Throws LoadError with every fault, in the order of the text, if there is any.
  void throw_if_failed() const;

 private:
  struct Fault {
    std::size_t offset;
    std::string message;
    auto operator<=>(const Fault&) const = default;
  };

  [[nodiscard]] Diagnostic locate(const Fault& fault) const;

  std::string file_;
  std::string_view text_;
  std::vector<std::size_t> line_starts_{0};
  std::vector<Fault> faults_;
};

}  // namespace infuse::syntax
