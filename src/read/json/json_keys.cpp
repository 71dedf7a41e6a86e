#include "read/json/json_keys.hpp"

#include <charconv>
#include <set>

#include "read/error.hpp"
#include "read/fields/time_columns.hpp"
#include "read/folding.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

using simdjson::dom::array;
using simdjson::dom::object;

/// The path is what follows a key: nothing, or steps such as `.temp`, `.0` and `[0]`. A key may hold dots itself.
std::optional<element> follow(element from, std::string_view path) {
  if (path.empty()) return from;
  if (array items; from.get(items) == simdjson::SUCCESS) {
    std::size_t position = 0;
    const auto [end, error] = std::from_chars(path.data() + 1, path.data() + path.size(), position);
    std::string_view rest{end, path.data() + path.size()};
    const bool is_closed = path.starts_with('[') && rest.starts_with(']');
    element item;
    if (error != std::errc{} || !(is_closed || path.starts_with('.')) ||
        items.at(position).get(item) != simdjson::SUCCESS)
      return std::nullopt;
    return follow(item, rest.substr(is_closed ? 1 : 0));
  }
  object members;
  if (!path.starts_with('.') || from.get(members) != simdjson::SUCCESS) return std::nullopt;
  path.remove_prefix(1);
  if (element whole; members.at_key(path).get(whole) == simdjson::SUCCESS) return whole;
  for (const auto [key, value] : members) {
    if (const auto found = path.starts_with(key) ? follow(value, path.substr(key.size())) : std::nullopt) return found;
  }
  return std::nullopt;
}

/// `path` starts with a dot, or is a JSON Pointer after one.
std::optional<element> at_path(element from, std::string_view path) {
  if (element found; path.starts_with("./") && from.at_pointer(path.substr(1)).get(found) == simdjson::SUCCESS)
    return found;
  return follow(from, path);
}

/// It gives the path to a key like this name in the nearest few objects within.
std::optional<std::string> path_to(element from, const std::string& name, int depth) {
  object members;
  if (depth == 0 || from.get(members) != simdjson::SUCCESS) return std::nullopt;
  for (const auto [key, value] : members) {
    if (letters_and_digits(key) == name) return std::string{key};
    if (const std::optional<std::string> rest = path_to(value, name, depth - 1))
      return fmt::format("{}.{}", key, *rest);
  }
  return std::nullopt;
}

struct InnerArray {
  std::string path;
  std::size_t matched = 0;  ///< So many of the record's fields are keys of its first item.
  std::size_t size = 0;
};

/// Finds the array of objects that looks most like records.
InnerArray inner_array_of(element from, const RecordInfo& record, int depth) {
  InnerArray best;
  const auto consider = [&](std::string_view step, element value) {
    InnerArray inner = inner_array_of(value, record, depth - 1);
    if (std::tie(inner.matched, inner.size) <= std::tie(best.matched, best.size)) return;
    best = std::move(inner);
    best.path = fmt::format(".{}{}", step, best.path);
  };
  if (depth == 0) return best;
  if (object members; from.get(members) == simdjson::SUCCESS) {
    for (const auto [key, value] : members) consider(key, value);
  }
  array items;
  element first;
  if (from.get(items) != simdjson::SUCCESS || items.at(0).get(first) != simdjson::SUCCESS || !first.is_object())
    return best;
  for (std::size_t field = 0; field < record.fields.size(); ++field) {
    const auto is_within = [first](const std::string& name) {
      return at_path(first, '.' + name) || path_to(first, letters_and_digits(name), 2);
    };
    if (std::ranges::any_of(names_wanted(record, field, {}), is_within)) ++best.matched;
  }

  // An array whose keys all have other names is still likelier to hold the records than the object around it.
  best.matched = std::max<std::size_t>(best.matched, 1);
  best.size = items.size();
  consider("*", first);
  return best;
}

void append_object(const element* from, Members& to) {
  object members;
  if (!from || from->get(members) != simdjson::SUCCESS) return;
  for (const auto [key, value] : members) to.append(key, value);
}

}  // namespace

void Members::assign(element from, std::string_view what) {
  if (!from.is_object()) throw BadRecord(fmt::format("{} must be a JSON object", what));
  keys.clear();
  values.clear();
  append_object(&from, *this);
}

const element* Members::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &values[static_cast<std::size_t>(found - keys.begin())];
}

std::optional<std::string_view> Members::text(std::string_view key) const {
  const element* value = find(key);
  if (value && !value->is_string()) throw BadRecord(fmt::format("\"{}\" must be a string", key));
  return value ? std::optional{value->get_string().value_unsafe()} : std::nullopt;
}

const ColumnLayout& KeyFinder::find(const RecordInfo& record, element object, Members& members, bool is_push) {
  const auto value_of = [&members](std::string_view key) {
    const element* value = members.find(key);
    return value ? std::optional{*value} : std::nullopt;
  };
  Layers layers;
  layers.fill(members.keys.size());
  timestamp_ = ColumnLayout::absent;
  std::optional<element> fields = is_push ? value_of("fields") : std::nullopt;
  if (fields && fields->is_object()) {
    const std::optional<element> time = value_of("timestamp"), tags = value_of("tags");
    const std::optional<std::size_t> time_field = record.time_field();
    const bool has_time = time && time_field;
    if (has_time) {
      timestamp_ = members.keys.size();
      members.append(record.fields[*time_field].name, *time);
    }
    const simdjson::dom::object inner = fields->get_object().value_unsafe();
    for (const auto [key, value] : inner) {
      if (!has_time || key != record.fields[*time_field].name) members.append(key, value);
    }
    layers[1] = members.keys.size();
    append_object(tags ? &*tags : nullptr, members);
    layers[2] = members.keys.size();
  }
  for (const std::string& path : sought_for(record).paths) {
    const std::string_view name = std::string_view{path}.substr(1);
    if (members.find(name)) continue;
    std::optional<element> found = at_path(object, path);
    if (!found && fields) found = at_path(*fields, path);
    if (found) members.append(name, *found);
    const element* const first = found ? nullptr : members.find(name.substr(0, name.find_first_of(".[")));
    if (std::string_view text;
        first && first->get(text) == simdjson::SUCCESS && (text.starts_with('{') || text.starts_with('[')))
      throw BadRecord(fmt::format("the path '{}' leads into a string that holds JSON, which is not read", name));
  }

  for (const Known& known : known_) {
    if (known.layout.record == &record && known.layers == layers && std::ranges::equal(known.keys, members.keys))
      return known.layout;
  }
  constexpr std::size_t remembered = 16;
  if (known_.size() == remembered) known_.pop_back();
  known_.push_front({{members.keys.begin(), members.keys.end()}, layers, match(record, members.keys, layers)});
  note(known_.front().layout, object, members.keys);
  if (known_.front().layout.fault.empty()) inspect_times(known_.front().layout, members);
  return known_.front().layout;
}

void KeyFinder::inspect_times(ColumnLayout& layout, const Members& members) {
  constexpr std::size_t most_notes = 10;
  std::vector<std::string> texts(members.values.size());
  for (std::size_t member = 0; member < texts.size(); ++member) {
    const element value = members.values[member];
    if (value.is_string()) texts[member] = value.get_string().value_unsafe();
    if (value.is_number()) texts[member] = simdjson::minify(value);
  }
  const std::vector<std::string_view> cells(texts.begin(), texts.end());
  for (const std::string& note : inspect_time_columns(
           layout, members.keys, cells, [] { return Sample{}; }, options_)) {
    if (notify_ && told_.size() < most_notes && told_.insert(note).second) notify_(note);
  }
}

/// Of two keys that are alike, the one under "fields" counts, unless the record is plainly outside that.
ColumnLayout KeyFinder::match(const RecordInfo& record, std::span<const std::string_view> keys,
                              const Layers& layers) const {
  if (layers[0] == layers[2]) return match_columns(record, keys, options_, false);
  std::vector<std::string_view> visible(keys.begin(), keys.end());
  const std::span all{visible};
  std::array order{all.subspan(layers[0], layers[1] - layers[0]), all.subspan(layers[1], layers[2] - layers[1]),
                   all.first(layers[0])};
  const auto matched = [&](std::span<const std::string_view> some) {
    return match_columns(record, some, options_, false).matched;
  };
  if (matched(order.back()) > matched(all.subspan(layers[0], layers[2] - layers[0])))
    std::ranges::rotate(order, order.end() - 1);
  std::set<std::string> above;
  for (const std::span<std::string_view> layer : order) {
    std::set<std::string> own;
    for (std::string_view& key : layer) {
      const std::string letters = key.starts_with('@') ? std::string{key} : letters_and_digits(key);
      if (above.contains(letters)) {
        key = {};
      } else {
        own.insert(letters);
      }
    }
    above.merge(own);
  }
  return match_columns(record, visible, options_, false);
}

void KeyFinder::note(ColumnLayout& layout, element object, std::span<const std::string_view> keys) {
  constexpr int hinted_depth = 4;
  Sought& sought = sought_for(*layout.record);
  sought.has_fitted |= layout.fault.empty();
  for (std::size_t field = 0; field < layout.columns.size(); ++field) {
    if (layout.columns[field] != ColumnLayout::absent) sought.found[field] = true;
    const FieldInfo& info = layout.record->fields[field];
    if (layout.columns[field] != ColumnLayout::absent ||
        (info.optional && (sought.found[field] || !sought.hints[field].empty())))
      continue;
    const std::optional<std::string> path = path_to(object, letters_and_digits(info.name), hinted_depth);
    const std::string hint = path ? fmt::format("; try --map {}={}", info.name, *path) : "";
    if (!info.optional) layout.fault += hint;
    sought.hints[field] = path ? hint : syntax::did_you_mean(info.name, {keys.begin(), keys.end()});
  }
  if (layout.fault.empty() && layout.matched > 0) return;

  // A path to a field inside one of many records would be bad advice.
  const InnerArray inner = inner_array_of(object, *layout.record, hinted_depth + 2);
  if (inner.matched > layout.matched)
    layout.fault =
        fmt::format("this is no record, but it holds an array of them; say --records {}", inner.path.substr(1));
}

KeyFinder::Sought& KeyFinder::sought_for(const RecordInfo& record) {
  const auto [own, is_new] = sought_.try_emplace(&record);
  Sought& sought = own->second;
  if (!is_new) return sought;
  sought.found.resize(record.fields.size());
  sought.hints.resize(record.fields.size());
  const auto seek = [&](const std::string& wanted) {
    std::vector<std::string> names = parts_of(wanted);
    names.push_back(wanted);
    for (const std::string& name : names) {
      if (name.find_first_of("./[") != std::string::npos) sought.paths.push_back('.' + name);
    }
  };
  for (std::size_t field = 0; field < record.fields.size(); ++field)
    std::ranges::for_each(names_wanted(record, field, options_), seek);
  if (const std::string* id = mapped(record, "@id", options_)) seek(*id);
  return sought;
}

void KeyFinder::forget() {
  known_.clear();
  for (const auto& [record, sought] : sought_) {
    for (std::size_t field = 0; field < sought.found.size(); ++field) {
      if (sought.found[field]) found_before_reload_.emplace(record->name, record->fields[field].name);
    }
  }
  sought_.clear();
}

std::vector<std::pair<bool, std::string>> KeyFinder::never_found() const {
  std::vector<std::pair<bool, std::string>> all;
  for (const auto& [record, sought] : sought_) {
    for (std::size_t field = 0; sought.has_fitted && field < record->fields.size(); ++field) {
      const std::string& name = record->fields[field].name;
      if (sought.found[field] || !record->fields[field].optional || found_before_reload_.contains({record->name, name}))
        continue;
      all.emplace_back(mapped(*record, name, options_) != nullptr,
                       fmt::format("no record has the key '{}', so the optional field '{}' is always missing{}",
                                   names_wanted(*record, field, options_).front(), name, sought.hints[field]));
    }
  }
  return all;
}

}  // namespace infuse::io
