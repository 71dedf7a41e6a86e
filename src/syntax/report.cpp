#include "syntax/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <ostream>
#include <system_error>

#include "syntax/text.hpp"

namespace infuse {
namespace {

std::string describe(const Diagnostic& diagnostic) {
  std::string text = syntax::printable(diagnostic.file);
  if (diagnostic.line != 0) text += fmt::format(":{}:{}", diagnostic.line, diagnostic.column);
  text += ": " + diagnostic.message;
  if (!diagnostic.excerpt.empty()) text += '\n' + diagnostic.excerpt;
  return text;
}

std::string describe(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += (text.empty() ? "" : "\n") + describe(diagnostic);
  return text;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic) { return out << describe(diagnostic); }

LoadError::LoadError(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(describe(diagnostics)), diagnostics_(std::move(diagnostics)) {}

namespace syntax {
namespace {

constexpr std::size_t max_faults = 50;
constexpr std::ptrdiff_t excerpt_reach = 100;  // code points shown on each side of the caret

[[noreturn]] void refuse_file(std::string file, std::string message) {
  throw LoadError({Diagnostic{.file = std::move(file), .message = std::move(message)}});
}

std::string excerpt(std::string_view before, std::string_view after) {
  const auto shown = [](std::string_view part) {
    std::string spaced{part};
    std::ranges::replace(spaced, '\t', ' ');
    return syntax::printable(spaced);
  };
  const std::string left = shown(syntax::slice(before, -excerpt_reach, std::ssize(before)));
  return fmt::format("  {}{}\n  {:{}}^", left, shown(syntax::slice(after, 0, excerpt_reach)), "",
                     syntax::code_points(left));
}

}  // namespace

Report::Report(std::string file, std::string_view text) : file_(std::move(file)), text_(text) {
  if (text_.size() > syntax::max_source_bytes) {
    refuse_file(file_, fmt::format("the file is larger than the limit of {} MiB", syntax::max_source_bytes >> 20));
  }
  if (text_.starts_with(syntax::byte_order_mark)) text_.remove_prefix(syntax::byte_order_mark.size());
  for (std::size_t at = 0; at < text_.size(); ++at) {
    const bool lone_return = text_[at] == '\r' && text_.substr(at + 1, 1) != "\n";
    if (text_[at] == '\n' || lone_return) line_starts_.push_back(at + 1);
  }
  if (const std::size_t valid = syntax::valid_prefix(text_); valid != text_.size()) {
    error(valid, "this is not UTF-8; save the file as UTF-8");
    throw_if_failed();
  }
}

std::size_t Report::line_of(std::size_t offset) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

void Report::error(std::size_t offset, std::string message) {
  Fault fault{std::min(offset, text_.size()), std::move(message)};
  if (std::ranges::find(faults_, fault) == faults_.end()) faults_.push_back(std::move(fault));
  if (faults_.size() >= max_faults) throw_if_failed();
}

void Report::throw_if_failed() const {
  if (!failed()) return;
  std::vector<Fault> sorted = faults_;
  std::ranges::sort(sorted);
  std::vector<Diagnostic> diagnostics(sorted.size());
  std::ranges::transform(sorted, diagnostics.begin(), [this](const Fault& fault) { return locate(fault); });
  throw LoadError(std::move(diagnostics));
}

Diagnostic Report::locate(const Fault& fault) const {
  const std::size_t line = line_of(fault.offset);
  const std::string_view before = text_.substr(line_starts_[line - 1], fault.offset - line_starts_[line - 1]);
  const std::string_view rest = text_.substr(fault.offset);
  return {.file = file_,
          .line = line,
          .column = syntax::code_points(before) + 1,
          .message = syntax::printable(fault.message),
          .excerpt = excerpt(before, rest.substr(0, rest.find_first_of("\r\n")))};
}

}  // namespace syntax

std::string syntax::read_source(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && text.size() <= syntax::max_source_bytes) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file && !file.eof())
    syntax::refuse_file(path.string(), "cannot read it: " + std::generic_category().message(errno));
  return text;
}

}  // namespace infuse
