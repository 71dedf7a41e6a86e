// Turns a message into a record of each type that it fits, whether it comes from a broker or from a recording.
#pragma once

#include <deque>

#include "read/fields/record_parsers.hpp"
#include "read/json/json_values.hpp"
#include "read/messages/topics.hpp"
#include "read/reader.hpp"

namespace infuse::io {

constexpr std::size_t max_payload_bytes = std::size_t{256} << 10;

struct MessageView {
  std::string_view topic;
  Time received;
  std::string_view payload;
  std::size_t size = payload.size();  ///< A payload that is past the limit need not be given.
};

class MessageDecoder {
 public:
  /// The function takes notes for people.
  MessageDecoder(const Rules& rules, ReadOptions options, Notify notify);
  MessageDecoder(const MessageDecoder&) = delete;
  MessageDecoder& operator=(const MessageDecoder&) = delete;
  ~MessageDecoder() = default;

  /// It gives the message's records, and entries with a fault for what is refused. There are none if no pattern matches
  /// its topic. They last until the next call, and no longer than the message.
  std::span<Entry> decode(const MessageView& message);

 private:
  /// One pattern of one record type, and where it finds each field.
  struct Route {
    Route(const RecordInfo& type, const TopicPattern& own_pattern, const ReadOptions& options);

    const RecordInfo* record;
    const TopicPattern* pattern;
    std::vector<std::optional<std::size_t>> levels;  ///< For each field, the level of the topic that fills it.
    std::vector<std::optional<std::size_t>> places;  ///< For each field, its place among those of `in_json`.
    RecordInfo in_json;                              ///< It has the fields to look for in the payload.
    bool reads_bare_payload = false;
    KeyFinder keys;
  };

  /// Why a message is not of one type.
  struct Misfit {
    const RecordInfo* record;
    std::string reason;
  };

  /// It returns why the message is not of that type, or an empty text if it has added an entry.
  std::string try_route(Route& route, const MessageView& message);
  const ColumnLayout* find_keys(Route& route, const MessageView& message);
  [[nodiscard]] std::string lacking_field(const Route& route, const ColumnLayout* layout, const MessageView& message);
  [[nodiscard]] bool has_value(const Route& route, const ColumnLayout* layout, std::size_t field) const;
  Value read_field(const Route& route, const ColumnLayout* layout, std::size_t field, const MessageView& message);
  void refuse_or_note(const MessageView& message, bool has_read_payload);
  Entry& add_entry();

  Rules rules_;
  ReadOptions options_;
  Notify notify_;
  RecordParsers parsers_;
  std::deque<Route> routes_;
  std::set<const RecordInfo*> has_been_heard_of_;

  // These are for the message at hand.
  std::vector<std::string_view> levels_;
  simdjson::dom::parser json_;
  std::optional<element> root_;
  std::string json_fault_;
  Members members_;
  JsonValues values_;
  std::vector<Misfit> misfits_;
  std::vector<Entry> entries_;
  std::size_t entry_count_ = 0;
};

}  // namespace infuse::io
