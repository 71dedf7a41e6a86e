// The series of one record type. It gives each key an id, and has each term keep its history under that id.
//
// A series goes by its records' own times. The clock only says when a silent series is forgotten, and when a record has
// waited long enough for the records after it.
#pragma once

#include <boost/intrusive/list.hpp>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/hash_table.hpp"
#include "base/queue.hpp"
#include "plan/layout.hpp"
#include "series/term_column.hpp"

namespace infuse::series {

/// How a record stands to those before it in its series.
enum class Order : std::uint8_t {
  in_order,
  missed,  ///< It is in order, but an earlier record has been judged without it.
  older,   ///< It is older than the newest, so it has no series terms.
};

class SeriesTable {
 public:
  SeriesTable(const RecordInfo& record, const plan::ElementLayout& layout);

  [[nodiscard]] std::size_t size() const { return by_key_.size(); }
  [[nodiscard]] bool has_series_of(const base::Element& record) const { return find(record) != nullptr; }

  // These take one record, in this order. Only `admit` is called for one that is older.
  /// First it must be given to `take_overtaken`, until that gives nothing.
  Order admit(const base::Element& record, Time clock);
  /// Enters it into one term, and fills in that term's field. A text there lasts until the next record.
  void enter(std::size_t term, base::Element& record, const expr::Scope& scope);
  /// It is to wait for the records after it. The caller keeps it live.
  void wait(base::Element* record, Time clock);

  /// Names a series for as long as it is not forgotten.
  struct Handle {
    SeriesId id = 0;
    std::uint64_t serial = 0;  ///< No two series have the same, and none has 0.
  };

  // These take a batch of records that are not older than the clock: first each record is heard, and then each term
  // takes them all.
  [[nodiscard]] bool is_known(Handle handle) const {
    return handle.serial != 0 && by_id_[handle.id] != nullptr && by_id_[handle.id]->serial == handle.serial;
  }
  Handle find_or_add(std::span<const Value> key, Time time);
  /// It returns whether the series starts afresh.
  bool hear(SeriesId id, Time time) {
    Series& series = *by_id_[id];
    const bool starts_afresh = layout_.series_keep && was_silent(series, time, time);
    note_newest(series, time, time);
    return starts_afresh;
  }
  [[nodiscard]] TermColumn& column(std::size_t term) { return *columns_[term]; }

  /// What `admit` said last.
  [[nodiscard]] Order order() const { return order_; }

  /// The instant at whose end the first wait is over, and the arrival of that record.
  [[nodiscard]] std::optional<base::TimeAndArrival> first_due() const;

  // These two end a wait. They give the record with its look-ahead terms filled in, whose texts last until the next
  // call.
  /// It is the first of the series that `first_due` is about.
  base::Element* take_due();
  /// It is one whose reach the newcomer to its series is beyond. It is null if there is none.
  base::Element* take_overtaken(const base::Element& newcomer, Time clock);

  /// Frees the series that have been silent for their `keep`.
  void forget_silent(Time clock);

  // These are in series_saving.cpp.
  [[nodiscard]] SavedTable saved() const;
  void add_waits_to(std::vector<SavedWait>& waits) const;
  /// It is called before any record. It takes what fits its key and its terms.
  void restore(const SavedTable& saved);
  /// Records come in the order of their arrival. It returns false if this one is now too old for its series.
  bool restore_wait(base::Element* record, Time from, Time clock, expr::Scope& scope);

 private:
  struct Series;
  using Deadlines = std::map<base::TimeAndArrival, Series*>;

  struct Wait {
    base::Element* record;
    Deadlines::iterator deadline;
  };

  struct Series : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    SeriesId id = 0;
    std::uint64_t serial = 0;
    std::vector<base::OwnedValue> key;
    Time newest;
    Time heard;                       ///< This was the clock when its newest record came.
    Time judged_until = Time::min();  ///< A record has been judged that would have seen all up to this time.
    base::Queue<Wait> waits;
    bool was_restored = false;
  };

  /// Where records have no time, their order is that of their arrival alone.
  [[nodiscard]] base::TimeAndArrival place_of(const base::Element& record) const {
    return {layout_.time_field ? record.time : Time{}, record.arrival};
  }

  [[nodiscard]] Series* find(const base::Element& record) const;
  Series& add(std::vector<base::OwnedValue> key);
  Series& add_for(const base::Element& record, Time clock);
  void start_terms(Series& series);
  void note_newest(Series& series, Time time, Time clock) {
    series.newest = time;
    series.heard = clock;
    if (layout_.series_keep) by_silence_.splice(by_silence_.end(), by_silence_, by_silence_.iterator_to(series));
  }
  [[nodiscard]] bool was_silent(const Series& series, Time time, Time clock) const;
  void wait_until(Series& series, base::Element* record, Time due);
  base::Element* end_first_wait(Series& series);
  [[nodiscard]] bool fits(const SavedTerm& saved, std::size_t term, Time newest) const;

  const RecordInfo& record_;
  const plan::ElementLayout& layout_;
  std::vector<std::unique_ptr<TermColumn>> columns_;  // They stand beside the layout's series terms.
  std::vector<bool> is_restored_;                     // So does this.

  base::HashTable<Series> by_key_;
  boost::intrusive::list<Series> by_silence_;  // The one that was heard longest ago comes first.
  std::vector<Series*> by_id_;                 // It has null for a free id.
  std::vector<SeriesId> free_ids_;
  std::uint64_t serials_ = 0;
  Deadlines deadlines_;

  Series* current_ = nullptr;  // It is that of the record that was admitted last.
  Order order_ = Order::in_order;
};

}  // namespace infuse::series
