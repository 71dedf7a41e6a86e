// The values that the rules read, over the whole period, for each series.
//
// The input may be a pipe, so it is seen once. All its points are kept until they fill their room, and then the longest
// curves are thinned.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include <infuse/checker.hpp>

#include "api/subjects.hpp"
#include "write/report/curve.hpp"

namespace infuse::io {

class Plots {
 public:
  /// A record, by the number of its series and its place along the plots.
  struct Spot {
    std::size_t series;
    std::int64_t x;
  };

  explicit Plots(const Rules& rules);

  /// If the records have no time, they are plotted by their positions.
  [[nodiscard]] bool is_timed() const { return is_timed_; }
  [[nodiscard]] std::optional<std::int64_t> x_of(RecordView record) const;

  void note(RecordView record);
  void note_flags(const Verdict& verdict);

  /// Keeps the detail around the records that the alarm blames, and says where those are.
  std::vector<Spot> focus_on(const Alarm& alarm);

  /// The series are numbered from 0. The name of each is the text of its key.
  [[nodiscard]] std::size_t series_count() const { return series_.size(); }
  [[nodiscard]] const std::string& name_of(std::size_t series) const { return series_[series].name; }
  [[nodiscard]] bool has_left_series_out() const { return has_left_series_out_; }

  /// The fields of the series' keys, if all have the same.
  [[nodiscard]] std::string key_fields() const;

  /// Each field that the alarm's constraint reads, with its limits.
  [[nodiscard]] syntax::Json fields_json(const AlarmInfo& alarm) const;

  /// It gives as many of these series as fit into so many bytes, by their numbers. The first are preferred.
  std::map<std::size_t, syntax::Json> series_json(std::span<const std::size_t> wanted, std::size_t bytes);

 private:
  /// The records of one type, told apart by one key.
  struct Topic {
    const RecordInfo* record;
    std::vector<std::string> key;
    std::vector<std::string> fields = {};
    std::map<std::string, std::size_t, std::less<>> field_places = {};
    std::unordered_map<std::string, std::size_t> series_by_key = {};
    std::vector<std::pair<std::size_t, api::KeyedLimit>> keyed_limits = {};  ///< Each has the number of its alarm.
  };

  struct Series {
    const Topic* topic;
    std::string name;
    std::vector<Curve> curves;         ///< If the topic has no fields, one curve shows when its records came.
    std::vector<double> keyed_limits;  ///< There is one for each of the topic's. NaN stands for none.
    std::vector<std::int64_t> focuses = {};
  };

  static syntax::Json json_of(const Series& series);
  Topic& topic_of(const api::Subject& subject);
  std::optional<std::size_t> series_of(Topic& topic, RecordView record, std::size_t most_curves);
  void add_points(Series& series, RecordView record, std::int64_t x);
  void thin(std::span<const std::size_t> numbers, std::size_t points);

  bool is_timed_ = false;
  std::deque<Topic> topics_;
  std::map<const AlarmInfo*, std::vector<std::pair<Topic*, api::Subject>>> by_alarm_;
  std::deque<Series> series_;
  std::size_t curves_ = 0;
  std::size_t points_ = 0;
  bool has_left_series_out_ = false;
  std::vector<Value> key_;
};

}  // namespace infuse::io
