#include "read/messages/recording_reader.hpp"

#include "read/messages/message_decoder.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

class RecordingReader final : public Reader {
 public:
  RecordingReader(std::unique_ptr<Lines> own_lines, const Rules& rules, ReadOptions options)
      : Reader(std::move(own_lines)), options_(std::move(options)) {
    rebind(rules);
  }

  void rebind(const Rules& rules) override {
    next_decoder_ = std::make_unique<MessageDecoder>(
        rules, options_, [this](const std::string& note) { lines().notify(lines().number(), note); });
  }

  [[nodiscard]] Form form() const override {
    Form form = form_of_text();
    form.has_messages = true;
    return form;
  }

 private:
  bool read(Entry& entry) override {
    while (waiting_.empty()) {
      const std::optional<std::string_view> line = lines().next();
      if (!line) return false;
      if (trimmed(*line).empty()) continue;
      if (next_decoder_) decoder_ = std::move(next_decoder_);
      try {
        take(*line);
      } catch (const BadRecord& fault) {
        entry.start(Entry::Kind::push, lines().number(), 1);
        entry.fault = fault;
        return true;
      }
    }
    entry = waiting_.front();
    entry.line = lines().number();
    waiting_ = waiting_.subspan(1);
    return true;
  }

  void take(std::string_view line) {
    if (!lines().fault().empty()) throw BadRecord(lines().fault());
    members_.assign(parse_json(line, json_, " on a line of its own"), "a message");
    const std::optional<std::string_view> topic = members_.text("topic");
    const element* const payload = members_.find("payload");
    if (!topic || payload == nullptr) throw BadRecord(R"(a message needs "topic", "time" and "payload")");

    // A recorder may have put JSON in as it is, or as a string.
    payload_ = payload->is_null()     ? ""
               : payload->is_string() ? std::string{payload->get_string().value_unsafe()}
                                      : simdjson::minify(*payload);
    waiting_ = decoder_->decode({*topic, time_of_message(), payload_});
    if (waiting_.empty() && !std::exchange(has_told_of_other_topics_, true)) {
      lines().notify(
          lines().number(),
          fmt::format("note: the rules have no pattern for {}, so such messages are passed over", excerpt(*topic)));
    }
  }

  /// `mosquitto_sub -F %j` calls it "tst", and its version 2.0 writes a Z before the offset.
  Time time_of_message() {
    values_.forget();
    if (const element* const time = members_.find("time")) return values_.convert(*time, times_).get<Time>();
    std::string stamp{members_.text("tst").value_or("")};
    if (stamp.empty()) throw BadRecord(R"(this message has no "time")");
    if (const std::size_t letter = stamp.find('Z'); letter < stamp.size() - 1) stamp.erase(letter, 1);
    return times_.parse(stamp).get<Time>();
  }

  ReadOptions options_;
  std::unique_ptr<MessageDecoder> decoder_;
  std::unique_ptr<MessageDecoder> next_decoder_;  // It takes over once the last message's entries have been given.
  DecimalMark point_{'.', nullptr};
  CellParser times_{{"time", Type::time}, {}, point_};
  simdjson::dom::parser json_;
  Members members_;
  JsonValues values_;
  std::string payload_;
  std::span<Entry> waiting_;
  bool has_told_of_other_topics_ = false;
};

}  // namespace

bool starts_with_message(Lines& lines, const Rules& rules, const ReadOptions& options) {
  if (!has_topics(rules) || !options.record.empty() || !options.records.empty()) return false;
  const std::string_view first = trimmed(lines.peek());
  return first.starts_with('{') && first.find(R"("topic")") != std::string_view::npos &&
         first.find(R"("payload")") != std::string_view::npos;
}

std::unique_ptr<Reader> open_recording(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<RecordingReader>(std::move(lines), rules, options);
}

}  // namespace infuse::io
