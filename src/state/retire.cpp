#include "state/retire.hpp"

#include "store/refusals.hpp"
#include "syntax/text.hpp"

namespace infuse::state {
namespace {

bool has_device(const Device& device, std::span<const std::string> fields, const auto& value_at) {
  for (std::size_t place = 0; place < fields.size(); ++place) {
    if (fields[place] == device.field && base::is_same_key(value_at(place), device.value)) return true;
  }
  return false;
}

bool is_record_of(const Device& device, const base::Element& element) {
  const auto place = element.record->places.find(device.field);
  return place != element.record->places.end() && base::is_same_key(element.values()[place->second], device.value);
}

/// Another device's open alarm may still name one of them, so they go among those that are gone.
std::vector<base::Element*> take_records(const Device& device, Contents& contents) {
  std::vector<base::Element*> taken;
  std::erase_if(contents.live, [&](base::Element* element) {
    const bool is_taken = is_record_of(device, *element);
    if (is_taken) taken.push_back(element);
    return is_taken;
  });
  contents.gone.insert(contents.gone.end(), taken.begin(), taken.end());
  std::ranges::sort(contents.gone, {}, &base::Element::arrival);
  return taken;
}

Refusal refuse_as_retired(const base::Element& record) {
  return store::refuse(Refusal::Reason::retired, store::label_of(record),
                       "its device was retired before it had a verdict");
}

/// These are the records that still wait for their turn, and would otherwise bring the device back.
void refuse_unchecked(const Device& device, Contents& contents, std::vector<Refusal>& refusals) {
  const auto refuse_if_own = [&](const base::Element* record) {
    const bool is_own = record != nullptr && is_record_of(device, *record);
    if (is_own) refusals.push_back(refuse_as_retired(*record));
    return is_own;
  };
  std::erase_if(contents.waiting, [&](const Contents::Waiting& waiting) { return refuse_if_own(waiting.record); });
  std::erase_if(contents.suspects, refuse_if_own);
  std::erase_if(contents.far_behind, refuse_if_own);
}

std::vector<Refusal> refuse_undecided(std::span<base::Element* const> taken, State& state) {
  std::map<std::uint64_t, Refusal> by_arrival;
  const auto refuse_if_taken = [&](const auto& wait) {
    const base::Element* const element = Contents::find(taken, wait.arrival);
    if (element == nullptr) return false;
    by_arrival.emplace(wait.arrival, refuse_as_retired(*element));
    return true;
  };
  std::erase_if(state.contents.holds, refuse_if_taken);
  std::erase_if(state.contents.look_aheads, refuse_if_taken);
  std::erase_if(state.early_drops, refuse_if_taken);

  std::vector<Refusal> refusals;
  refusals.reserve(by_arrival.size());
  for (auto& [arrival, refusal] : by_arrival) refusals.push_back(std::move(refusal));
  return refusals;
}

}  // namespace

bool Device::is_key_of(const AlarmInfo& alarm, std::span<const Value> key) const {
  return has_device(*this, alarm.key_fields, [key](std::size_t place) { return key[place]; });
}

void require_field_of(const Device& device, const Rules& rules) {
  std::vector<std::string_view> known;
  for (const RecordInfo& record : rules.records()) {
    for (const std::vector<FieldInfo>* fields : {&record.fields, &record.computed}) {
      for (const FieldInfo& field : *fields) {
        const bool can_hold = !device.value.missing() && detail::converts(*device.value.type(), field.type);
        if (known.emplace_back(field.name) == device.field && can_hold) return;
      }
    }
  }
  throw UsageError(syntax::printable(
      std::ranges::count(known, device.field) > 0
          ? fmt::format("the field '{}' cannot be {}", device.field, to_string(device.value))
          : fmt::format("no record type has a field '{}'{}", device.field, syntax::did_you_mean(device.field, known))));
}

std::vector<Refusal> retire(const Device& device, State& state, const Rules& rules) {
  const std::vector<base::Element*> taken = take_records(device, state.contents);
  for (series::SavedTable& table : state.contents.series) {
    std::erase_if(table.series, [&](const series::SavedSeries& own) {
      return has_device(device, table.key, [&own](std::size_t place) { return own.key[place].get(); });
    });
  }
  for (const AlarmInfo& alarm : rules.alarms()) {
    std::erase_if(state.alarms[alarm.name], [&](const KeyState& key) {
      return has_device(device, alarm.key_fields, [&key](std::size_t place) { return key.values[place].get(); });
    });
  }

  // A dispute ends with any of its records.
  std::erase_if(state.disputes, [&taken](const Cause& dispute) {
    return std::ranges::any_of(dispute.link,
                               [&taken](const Cause::Bound& bound) { return Contents::find(taken, bound.arrival); });
  });
  std::vector<Refusal> refusals = refuse_undecided(taken, state);
  refuse_unchecked(device, state.contents, refusals);
  return refusals;
}

}  // namespace infuse::state
