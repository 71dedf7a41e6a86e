// A structured binding of a public struct keeps its length, however many members later releases add.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace infuse {

namespace detail {

/// For a struct that has grown, `members` points to those that it had at first.
template <typename Struct>
struct FirstReleased {};

template <typename Struct>
concept Grown = requires { FirstReleased<Struct>::members; };

}  // namespace detail

template <std::size_t Index, typename Self>
  requires detail::Grown<std::remove_cvref_t<Self>>
auto&& get(Self&& self) {
  return std::forward<Self>(self).*std::get<Index>(detail::FirstReleased<std::remove_cvref_t<Self>>::members);
}

}  // namespace infuse

template <infuse::detail::Grown Struct>
struct std::tuple_size<Struct> : std::tuple_size<decltype(infuse::detail::FirstReleased<Struct>::members)> {};

template <std::size_t Index, infuse::detail::Grown Struct>
struct std::tuple_element<Index, Struct> : std::remove_reference<decltype(infuse::get<Index>(std::declval<Struct>()))> {
};
