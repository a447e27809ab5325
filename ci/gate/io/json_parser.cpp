// The one user of nlohmann/json: turns its SAX events into records.
#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "io/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

// Blanks raw control characters in the string that opens at `at`; returns where it closes.
char* repair_string(char* at, const char* end) {
  for (++at; at < end && *at != '"'; ++at) {
    if (*at == '\\' && at + 1 < end) {
      ++at;
    } else if (static_cast<unsigned char>(*at) < 0x20 && *at != '\n') {
      *at = ' ';
    }
  }
  return at;
}

// Turns a non-finite number at `at` into "{}", which fits in its place and reads as no number.
void repair_number(std::string& text, std::size_t at) {
  constexpr std::array<std::string_view, 4> spellings = {"NaN", "Infinity", "nan", "inf"};
  for (const std::string_view word : spellings) {
    if (text.compare(at, word.size(), word) != 0) continue;
    if (at > 0 && text[at - 1] == '-') text[at - 1] = ' ';
    text.replace(at, word.size(), word.size(), ' ').replace(at, 2, "{}");
    return;
  }
}

// Makes JSON of what Google Benchmark writes. Every offset stays, so errors name the right line.
void repair(std::string& text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    at += std::strcspn(&text[at], "\"NIni");
    if (text[at] == '"') {
      at = repair_string(&text[at], text.data() + text.size()) - text.data();
    } else {
      repair_number(text, at);
    }
  }
}

class RecordBuilder {
 public:
  RecordBuilder(const std::string& path, std::string_view text, const RecordSink& sink)
      : path_(path), text_(text), sink_(sink) {}

  Record take_top_level() { return std::move(top_level_); }

  bool null() { return scalar(Field::Kind::other, unknown); }
  bool boolean(bool value) { return scalar(Field::Kind::boolean, value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*spelling*/) { return number(value); }
  bool binary(nlohmann::json::binary_t& /*value*/) { return null(); }

  bool string(std::string& value) {
    if (Record* record = open_record()) record->fields.back().string = value;
    return scalar(Field::Kind::string, unknown);
  }

  bool key(std::string& name) {
    Record* record = open_record();
    if (!record) return true;
    if (record->fields.size() == max_fields) {
      refuse("{}: an object has more than {} members; is this a result file?", path_, max_fields);
    }
    record->fields.emplace_back().key = name;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    descend();
    if (record_depth_ == 0 && (depth_ == 2 || depth_ == 3)) record_depth_ = depth_;
    return true;
  }

  bool end_object() {
    if (depth_-- != record_depth_) return true;
    sink_(top_level_.fields.back().key, record_);
    record_.fields.clear();
    record_depth_ = 0;
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    if (depth_ == 0) refuse("{}: holds a JSON array where an object should be", path_);
    descend();
    return true;
  }

  bool end_array() {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t offset, const std::string& token, const std::exception& /*error*/) {
    if (depth_ > 0 && offset > text_.size()) {
      refuse("{}: the file is cut off; the program that wrote it was stopped, or the disk is full",
             path_);
    }
    const std::string_view before = text_.substr(0, offset - 1);
    const auto line = std::count(before.begin(), before.end(), '\n') + 1;
    const std::size_t start = std::max(before.rfind('\n') + 1, offset - std::min(offset, excerpt));
    const std::string_view rest = text_.substr(start, 2 * excerpt);
    const std::string_view near = rest.substr(0, rest.find('\n'));
    refuse("{}:{}: not valid JSON near {}{}", path_, line, to_json(near.empty() ? token : near),
           depth_ == 0 ? "; a result file is what --benchmark_out=FILE writes, and no more" : "");
  }

 private:
  static constexpr std::size_t max_fields = 100'000;
  static constexpr std::size_t excerpt = 30;

  // Null inside a nested value, which is skipped.
  Record* open_record() {
    if (depth_ == 1) return &top_level_;
    return depth_ > 1 && depth_ == record_depth_ ? &record_ : nullptr;
  }

  bool number(double value) { return scalar(Field::Kind::number, value); }

  bool scalar(Field::Kind kind, double number) {
    if (Record* record = open_record()) {
      record->fields.back().kind = kind;
      record->fields.back().number = number;
    } else if (depth_ == 2) {
      sink_(top_level_.fields.back().key, {});  // Where a record should be: it lacks every key.
    }
    return true;
  }

  void descend() {
    if (++depth_ <= max_json_depth) return;
    refuse("{}: nested deeper than the limit of {} levels", path_, max_json_depth);
  }

  const std::string& path_;
  std::string_view text_;
  const RecordSink& sink_;
  Record top_level_;
  Record record_;
  int depth_ = 0;
  int record_depth_ = 0;  // 0 outside a record
};

}  // namespace

Record read_json(const std::string& path, const RecordSink& sink) {
  std::string text = read_text(path);
  if (text.find_first_not_of(" \t\r\n\xEF\xBB\xBF") == std::string::npos) {
    refuse("{}: the file is empty; a benchmark leaves one when its filter matches nothing", path);
  }
  repair(text);
  RecordBuilder builder(path, text, sink);
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return builder.take_top_level();
}

std::string to_json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace gemm::gate
