#include "io/encoding.hpp"

#include <simdjson.h>
#include <unicode/ucsdet.h>

#include <cerrno>
#include <numeric>
#include <vector>

#include "io/error.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

bool is_ascii(std::string_view text) {
  return std::accumulate(text.begin(), text.end(), std::uint8_t{0}, std::bit_or<std::uint8_t>{}) < 0x80;
}

/// ICU's guesses, the likeliest first, down to a confidence out of 100.
std::vector<std::string> guesses(std::string_view sample, int least_confidence) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector{ucsdet_open(&status)};
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** const matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  std::vector<std::string> names;
  for (const UCharsetMatch* match : std::span{matches, static_cast<std::size_t>(count)}) {
    if (ucsdet_getConfidence(match, &status) >= least_confidence) names.emplace_back(ucsdet_getName(match, &status));
  }
  return names;
}

constexpr int some_evidence = 20;  // below this, any text would do
constexpr int strong_evidence = 50;

}  // namespace

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

Converter::Converter(const std::string& from, const std::string& to) : handle_(iconv_open(to.c_str(), from.c_str())) {
  if (reinterpret_cast<std::intptr_t>(handle_) == -1)
    throw UsageError(detail::printable(
        fmt::format("--encoding: unknown encoding {}; 'iconv -l' lists them", excerpt(from == "UTF-8" ? to : from))));
}

std::size_t Converter::convert(std::string_view from, std::string& to, bool is_all, std::size_t unit,
                               std::string_view mark) {
  std::array<char, 4096> room;
  char* source = const_cast<char*>(from.data());
  std::size_t unread = from.size();
  const auto step = [&](char** input) {
    char* target = room.data();
    std::size_t free = room.size();
    const int error = iconv(handle_, input, &unread, &target, &free) == static_cast<std::size_t>(-1) ? errno : 0;
    to.append(room.data(), target);
    return error;
  };
  while (unread > 0) {
    const int error = step(&source);
    if (error == EINVAL && !is_all) break;
    if (error == 0 || error == E2BIG) continue;
    to += mark;
    source += std::min(unit, unread);
    unread -= std::min(unit, unread);
  }
  if (is_all) step(nullptr);
  return from.size() - unread;
}

std::string encode(std::string text, const std::string& encoding) {
  if (encoding.empty()) return text;
  std::string bytes;
  Converter{"UTF-8", encoding}.convert(text, bytes, true, 1, "");
  return bytes;
}

std::optional<WideEncoding> WideEncoding::of(std::string_view start, const std::string& given) {
  const std::size_t one = encode("\n", given).size(), unit = encode("\n\n", given).size() - one;
  const bool says_byte_order = !given.empty() && one == unit;
  if (says_byte_order) return unit > 1 ? std::optional<WideEncoding>{{given, unit}} : std::nullopt;
  for (const std::string& name : guesses(start.substr(0, sample_bytes), some_evidence)) {
    if (name.starts_with("UTF-16") || name.starts_with("UTF-32")) return {{name, encode("\n", name).size()}};
  }
  return unit > 1 ? std::optional<WideEncoding>{{given, unit}} : std::nullopt;
}

void Charset::set(const std::string& name) {
  name_ = is_one_of(name, {"UTF-8", "UTF8"}) ? "UTF-8" : name;
  if (name_ != "UTF-8") converter_.emplace(name_, "UTF-8");
}

bool Charset::leaves_as_is(std::string_view bytes) const {
  return name_.empty() || (converter_ && was_chosen_) ? is_ascii(bytes) : !converter_ && is_utf8(bytes);
}

/// Among the rest, ICU is too often wrong on rows of numbers to do more than suggest.
std::optional<std::string> Charset::choose(std::string_view sample) {
  was_chosen_ = true;
  const bool as_utf8 = is_utf8(sample) || std::ranges::count(guesses(sample, some_evidence), "UTF-8") > 0;
  set(as_utf8 ? "UTF-8" : "Windows-1252");
  if (as_utf8) return std::nullopt;
  const std::vector<std::string> likely = guesses(sample, strong_evidence);
  const bool is_other = !likely.empty() && !is_one_of(likely.front(), {"ISO-8859-1", "Windows-1252"});
  return fmt::format("note: this is not UTF-8, so the file is read as Windows-1252; --encoding names another{}",
                     is_other ? ", and it looks like " + likely.front() : "");
}

std::string_view Charset::decode(std::string_view bytes, std::string& fault) {
  if (leaves_as_is(bytes)) return bytes;
  if (converter_ && was_chosen_ && is_utf8(bytes)) {
    fault = fmt::format("the row is UTF-8, but an earlier one showed {}; say which with --encoding", name_);
    return bytes;
  }
  converted_.clear();
  if (converter_) converter_->convert(bytes, converted_, true, 1, not_utf8);
  if (converter_ && is_utf8(converted_)) return converted_;
  fault = fmt::format("the row has bytes that mean nothing in the file's encoding{}",
                      was_chosen_ ? fmt::format(", {}; --encoding names another", name_) : "");
  return bytes;
}

}  // namespace infuse::io
