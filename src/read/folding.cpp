#include "read/folding.hpp"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include "read/text.hpp"

namespace infuse::io {

std::string folded(std::string_view text) {
  std::string plain;
  if (is_ascii(text)) {
    plain = text;
    std::ranges::transform(plain, plain.begin(), to_lower);
  } else {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* const normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
    if (U_FAILURE(status) != 0) throw std::bad_alloc{};
    icu::StringByteSink<std::string> sink{&plain};
    normalizer->normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, status);
  }
  return std::string{without_white_space(plain)};
}

std::string letters_and_digits(std::string_view name) {
  std::string kept = folded(name);
  std::erase_if(kept, [](char c) { return is_ascii(c) && !is_digit(c) && (c < 'a' || c > 'z'); });
  return kept;
}

}  // namespace infuse::io
