#include "base/text_room.hpp"

#include <oneapi/tbb/enumerable_thread_specific.h>

namespace infuse::base {

struct TextRoom::Strings : tbb::enumerable_thread_specific<std::string, std::allocator<std::string>> {};

TextRoom::TextRoom() : strings_(std::make_shared<Strings>()) {}

std::string& TextRoom::of_this_thread() const { return strings_->local(); }

}  // namespace infuse::base
