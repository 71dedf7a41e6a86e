// How a timeline gives its contents, and how a new one takes them over.
#include "timeline/timeline.hpp"

namespace infuse::timeline {
namespace {

using base::Element;

state::Contents::LastValues describe(const RecordInfo& record, const language::Lookback& table) {
  state::Contents::LastValues last_values{record.name, {}, table.within};
  for (const std::uint32_t field : table.per) last_values.per.push_back(language::field_at(record, field).name);
  return last_values;
}

/// It is null for a table that is new.
const state::Contents::LastValues* saved_last_values(const state::Contents& contents, const RecordInfo& record,
                                                     const language::Lookback& table) {
  const auto known = std::ranges::find_if(contents.last_values, [own = describe(record, table)](const auto& other) {
    return std::tie(own.record, own.per, own.within) == std::tie(other.record, other.per, other.within);
  });
  return known == contents.last_values.end() ? nullptr : &*known;
}

state::Arrivals sorted(state::Arrivals arrivals) {
  std::ranges::sort(arrivals);
  return arrivals;
}

}  // namespace

state::Contents Timeline::contents() const {
  state::Contents contents{window::unless_unset(writer_.clock()),
                           window::unless_unset(std::max(newest_, writer_.clock())), fed_.mover(), writer_.arrivals(),
                           stores_.live()};
  if (columns_ != nullptr) contents.live = columns_->live();
  std::vector<state::Arrivals> managed = managed_.members();
  for (std::uint32_t context = 0; context < program_.declared_contexts; ++context) {
    const auto& [name, record, is_managed] = program_.context_infos[context];
    const language::Window& window = program_.contexts[context].window;
    if (is_managed) contents.members[name] = sorted(std::move(managed[context]));
    if (is_managed && managed_.is_filled(context)) contents.filled.push_back(name);
    if (window.passed && window.last)
      contents.members[name] = sorted(fed_.newest_in(layouts_.contexts[context].window_group));
  }
  for (std::size_t type = 0; const plan::ElementLayout& layout : layouts_.types) {
    for (std::size_t place = 0; place < layout.lookbacks.size(); ++place) {
      window::LastValueTable& table = *computed_.tables_of(layout)[place];
      state::Contents::LastValues& own =
          contents.last_values.emplace_back(describe(program_.records[type], layout.lookbacks[place]));
      own.members = columns_ != nullptr ? columns_->remembered_by(place) : sorted(table.members());
      own.forgotten = table.forgotten().saved();
    }
    if (const series::SeriesTable* const table = computed_.series_of(layout)) {
      contents.series.push_back(table->saved());
      table->add_waits_to(contents.look_aheads);
    }
    ++type;
  }
  std::ranges::sort(contents.look_aheads, {}, &series::SavedWait::arrival);
  for (const auto& [time, held] : waiting_) {
    state::Contents::Waiting& waiting = contents.waiting.emplace_back(state::Contents::Waiting{time, held.record});
    for (const auto& [context, id, tag, added] : held.group)
      waiting.group.push_back({program_.context_infos[context].name, id, tag, added});
  }
  contents.suspects.assign(suspects_.begin(), suspects_.end());
  contents.far_behind.assign(far_behind_.begin(), far_behind_.end());
  contents.history = jump_guard_.history();
  for (std::size_t log = 0; log < layouts_.departure_logs.size(); ++log)
    contents.departures[layouts_.departure_logs[log].name] = fed_.departure_logs()[log].saved();
  return contents;
}

void Timeline::retag_waiting(const std::function<std::uint64_t(std::uint64_t)>& new_tag) {
  for (const std::deque<Element*>* records : {&suspects_, &far_behind_}) {
    for (Element* record : *records) record->tag = new_tag(record->tag);
  }
  for (auto& [time, held] : waiting_) {
    if (held.record) held.record->tag = new_tag(held.record->tag);
    for (window::Edit& edit : held.group) {
      edit.tag = new_tag(edit.tag);
      if (edit.added) edit.added->tag = edit.tag;
    }
  }
}

void Timeline::resume(const state::Contents& contents, std::uint64_t earlier_steps, bool makes_step) {
  writer_.resume(contents.clock.value_or(window::no_time), contents.arrivals, earlier_steps);
  newest_ = std::max(contents.newest.value_or(window::no_time), writer_.clock());
  fed_.set_mover(contents.mover.get());
  resume_waiting(contents);
  resume_notes(contents);
  resume_series(contents);
  resume_forgotten(contents);
  if (!makes_step) return;
  if (columns_ != nullptr) return writer_.end_step();
  writer_.in_one_step([&] {
    shortlist(contents);
    resume_managed(contents);
    resume_last_values(contents);
    for (Element* element : contents.live) {
      if (!element->managed) fed_.readmit(element, layouts_.types[type_of(*element)]);
      writer_.release(element);
    }
  });
}

/// A record that neither looks ahead nor has a hold has had its verdict, even where nothing kept count of them.
void Timeline::resume_verdict(Element* element, std::span<const state::Contents::Hold>& holds) {
  while (!holds.empty() && holds.front().arrival < element->arrival) holds = holds.subspan(1);
  if (!holds.empty() && holds.front().arrival == element->arrival && !element->managed) {
    resolver_->resume_hold(element, std::max(holds.front().due, writer_.clock()));
  } else if (element->fate == Element::Fate::undecided &&
             !(resolver_ != nullptr && resolver_->is_looking_ahead(*element))) {
    element->fate = Element::Fate::passed;
  }
}

/// It holds every element, so that none is retired before all have had their turn.
void Timeline::shortlist(const state::Contents& contents) {
  window::FedContexts::Known known;
  for (std::uint32_t context = 0; context < program_.declared_contexts; ++context) {
    const auto members = contents.members.find(program_.context_infos[context].name);
    if (members != contents.members.end()) known[layouts_.contexts[context].window_group] = members->second;
  }
  constexpr std::size_t slice_size = 64;
  std::span<const state::Contents::Hold> holds = contents.holds;
  for (std::span<Element* const> rest = contents.live; !rest.empty();) {
    const auto differ = [](const Element* a, const Element* b) {
      return a->record != b->record || a->managed != b->managed;
    };
    std::span<Element* const> slice = rest.first(std::min(rest.size(), slice_size));
    if (const auto last = std::ranges::adjacent_find(slice, differ); last != slice.end())
      slice = {slice.begin(), last + 1};
    rest = rest.subspan(slice.size());
    for (Element* element : slice) {
      writer_.retain(element);
      resume_verdict(element, holds);
    }
    if (slice.front()->managed) continue;
    const std::size_t type = type_of(*slice.front());
    stores_[type].mark(slice, std::nullopt, scope_);
    for (Element* element : slice) {
      if (element->fate == Element::Fate::passed || element->fate == Element::Fate::withdrawn)
        computed_.finish_passed(element, layouts_.types[type]);
      fed_.shortlist(element, layouts_.types[type], known);
    }
  }
}

void Timeline::resume_managed(const state::Contents& contents) {
  for (std::uint32_t context = 0; context < program_.declared_contexts; ++context) {
    const auto& [name, record, is_managed] = program_.context_infos[context];
    const auto members = contents.members.find(name);
    if (!is_managed || members == contents.members.end()) continue;
    for (const std::uint64_t arrival : members->second) {
      Element* const element = state::Contents::find(contents.live, arrival);
      if (!element || !element->managed || element->record != record) continue;
      stores_[type_of(*element)].mark({&element, 1}, context, scope_);
      managed_.readmit(context, element);
    }
  }
}

/// One that is new gets all that are live, in turn.
void Timeline::resume_last_values(const state::Contents& contents) {
  for (std::size_t type = 0; const plan::ElementLayout& layout : layouts_.types) {
    const RecordInfo& record = program_.records[type++];
    for (auto next = computed_.tables_of(layout).begin(); const language::Lookback& plan : layout.lookbacks) {
      window::LastValueTable& table = **next++;
      const auto remember = [&record, &table](Element* element) {
        if (!element || element->record != &record || element->managed) return;
        table.recall(*element);
        table.remember(element);
      };
      if (const state::Contents::LastValues* const known = saved_last_values(contents, record, plan)) {
        for (const std::uint64_t arrival : known->members) remember(state::Contents::find(contents.live, arrival));
      } else {
        std::ranges::for_each(contents.live, remember);
      }
    }
  }
}

void Timeline::resume_forgotten(const state::Contents& contents) {
  for (std::size_t type = 0; type < layouts_.types.size(); ++type) {
    const plan::ElementLayout& layout = layouts_.types[type];
    for (std::size_t place = 0; place < layout.lookbacks.size(); ++place) {
      const state::Contents::LastValues* const known =
          saved_last_values(contents, program_.records[type], layout.lookbacks[place]);
      if (known != nullptr && known->forgotten)
        computed_.tables_of(layout)[place]->forgotten().restore(*known->forgotten);
    }
  }
}

void Timeline::resume_series(const state::Contents& contents) {
  for (std::size_t type = 0; type < layouts_.types.size(); ++type) {
    series::SeriesTable* const table = computed_.series_of(layouts_.types[type]);
    const auto saved = std::ranges::find(contents.series, program_.records[type].name, &series::SavedTable::record);
    if (table != nullptr && saved != contents.series.end()) table->restore(*saved);
  }

  for (const auto& [arrival, from] : contents.look_aheads) {
    Element* const element = state::Contents::find(contents.live, arrival);
    const plan::ElementLayout& layout = layout_of(*element);
    resolver_->resume_look_ahead(element);
    if (!layout.look_ahead_group || !computed_.series_of(layout)->restore_wait(element, from, writer_.clock(), scope_))
      lapsed_.push_back(element);
  }
}

void Timeline::resume_notes(const state::Contents& contents) {
  if (contents.history) {
    jump_guard_.resume(*contents.history);
  } else if (newest_ != window::no_time) {
    jump_guard_.trust_clock();
  }
  for (std::size_t log = 0; log < layouts_.departure_logs.size(); ++log) {
    const auto saved = contents.departures.find(layouts_.departure_logs[log].name);
    if (saved != contents.departures.end()) fed_.departure_logs()[log].restore(saved->second);
  }
  for (std::uint32_t context = 0; context < program_.declared_contexts; ++context) {
    if (std::ranges::count(contents.filled, program_.context_infos[context].name) > 0) managed_.mark_as_filled(context);
  }
}

/// A record with computed fields or series terms is marked only in its turn.
void Timeline::mark_again(Element* record) {
  if (!layout_of(*record).is_finished_in_turn) stores_[type_of(*record)].mark({&record, 1}, std::nullopt, scope_);
}

void Timeline::resume_waiting(const state::Contents& contents) {
  suspects_.assign(contents.suspects.begin(), contents.suspects.end());
  far_behind_.assign(contents.far_behind.begin(), contents.far_behind.end());
  for (Element* record : suspects_) mark_again(record);
  for (Element* record : far_behind_) mark_again(record);
  for (const auto& [time, record, group] : contents.waiting) {
    Waiting& held = waiting_.emplace_hint(waiting_.end(), time, Waiting{record})->second;
    if (record) held.layout = &layouts_.types[type_of(*record)];
    if (record) mark_again(record);
    for (const auto& [name, id, tag, added] : group) {
      const auto info = std::ranges::find(program_.context_infos, name, &ContextInfo::name);
      const auto context = static_cast<std::uint32_t>(info - program_.context_infos.begin());
      if (added) stores_[type_of(*added)].mark({&added, 1}, context, scope_);
      held.group.push_back({context, id, tag, added});
    }
  }
}

}  // namespace infuse::timeline
