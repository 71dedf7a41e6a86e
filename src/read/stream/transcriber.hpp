// For `clean` and `flag`, this cuts the input into pieces as it is read, so that a row can go out as it came in.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "read/place.hpp"
#include "read/reader.hpp"

namespace infuse::io {

/// Makes one file of several, so each after the first loses its header and all above that.
class Transcriber {
 public:
  /// `form` is that of an earlier run, if this one goes on from it.
  Transcriber(std::vector<std::string> files, const std::optional<Form>& form) : files_(std::move(files)) {
    if (form) first_.emplace("the earlier input", *form);
  }

  /// That of all the input. It is settled before the first piece is cut.
  [[nodiscard]] const Form& form() const { return first_.value().second; }

  /// More of a file's text.
  void extend(std::size_t file, std::string_view text);

  /// Cuts out an entry of so many lines, and what is before it. Throws InputError if its file is unlike the first.
  void cut(SourceText::Piece::Kind kind, Place place, std::uint64_t lines, const Reader& reader, SourceText& to);

  /// Does that for each row of a block.
  void cut(const RowBlock& block, std::size_t file, const Reader& reader, SourceText& to);

  /// Cuts out the rest, likewise.
  void finish(std::size_t file, const Reader& reader, SourceText& to);

 private:
  class Copy {
   public:
    void extend(std::string_view text);

    /// The lines that are left, up to this one.
    std::string_view take_through(std::uint64_t line);

    /// If these lines are the next, it takes them and returns true.
    bool skip_if_next(std::string_view text, std::uint64_t lines);

    /// Some lines that lie ahead, which stay to be taken.
    [[nodiscard]] std::string lines_ahead(std::uint64_t first, std::uint64_t last) const;

    /// As `take_through`, as filler, and without the omitted lines.
    void pass_filler_through(Place last, SourceText& to);

    bool started = false;
    std::uint64_t first_omitted = 0;
    std::uint64_t last_omitted = 0;

   private:
    std::string text_;
    std::size_t taken_ = 0;
    std::uint64_t line_ = 0;
    bool ends_in_both_ = false;
    bool awaits_feed_ = false;
  };

  void start(std::size_t file, Form form, std::uint64_t first_record, SourceText& to);

  std::vector<std::string> files_;
  std::map<std::size_t, Copy> copies_;
  std::optional<std::pair<std::string, Form>> first_;
  std::optional<std::pair<std::string, std::string>> charset_;  // of the first file that was not all ASCII
};

}  // namespace infuse::io
