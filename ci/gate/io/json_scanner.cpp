// Finds where tokens end. Libraries decode the numbers and the escapes.
#include "io/json_scanner.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "io/error.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

constexpr std::size_t excerpt_radius = 30;

constexpr auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
constexpr auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
constexpr auto is_plain = [](char c) { return c != '"' && c != '\\' && !is_control(c); };
constexpr auto is_in_word = [](char c) { return c > ' ' && c != ',' && c != '}' && c != ']'; };

bool is_non_finite(std::string_view word) {
  if (starts_with(word, "-")) word.remove_prefix(1);
  return word == "NaN" || word == "Infinity" || word == "nan" || word == "inf";
}

// from_chars also takes 01, .5 and 1., which JSON does not.
bool is_spelled_as_json(std::string_view number) {
  const auto digit_at = [&](std::size_t at) { return at < number.size() && is_digit(number[at]); };
  const std::size_t first = starts_with(number, "-") ? 1 : 0;
  const std::size_t point = number.find('.');
  return digit_at(first) && !(number[first] == '0' && digit_at(first + 1)) &&
         (point == std::string_view::npos || digit_at(point + 1));
}

std::optional<double> parse_number(std::string_view word) {
  double value = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (stop != word.data() + word.size() || !is_spelled_as_json(word)) return std::nullopt;
  // Only strtod tells a number that is too small, and so zero, from one that is too large.
  if (error != std::errc()) value = std::strtod(std::string(word).c_str(), nullptr);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

JsonScanner::JsonScanner(std::string path) : file_(std::move(path)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (reaches(0) && starts_with(text_, byte_order_mark)) text_.erase(0, byte_order_mark.size());
}

bool JsonScanner::load_up_to(std::size_t offset) {
  while (offset >= text_.size()) {
    if (!file_.append_block(text_)) return false;
  }
  return true;
}

template <class Predicate>
std::size_t JsonScanner::end_of_run(std::size_t offset, Predicate belongs) {
  while (reaches(offset)) {
    const char* start = text_.data();
    offset = std::find_if_not(start + offset, start + text_.size(), belongs) - start;
    if (offset < text_.size()) break;
  }
  return offset;
}

void JsonScanner::forget_passed_text() {
  const std::string_view passed(text_.data(), at_ - excerpt_radius);
  forgotten_lines_ += std::count(passed.begin(), passed.end(), '\n');
  text_.erase(0, passed.size());
  at_ = excerpt_radius;
}

char JsonScanner::peek() {
  if (at_ > text_block_bytes) forget_passed_text();
  at_ = end_of_run(at_, is_space);
  return text_[at_];
}

bool JsonScanner::accept(char mark) {
  if (peek() != mark) return false;
  ++at_;
  return true;
}

void JsonScanner::expect(char mark) {
  if (!accept(mark)) refuse_token();
}

void JsonScanner::read_string(std::string& value) {
  if (peek() != '"') refuse_token();
  bool has_escape = false;
  std::size_t end = end_of_run(at_ + 1, is_plain);
  for (; reaches(end) && text_[end] != '"'; end = end_of_run(end + 1, is_plain)) {
    if (text_[end] == '\n') refuse_token();
    if (text_[end] == '\\') {
      has_escape = true;
      ++end;
    } else {
      text_[end] = ' ';
    }
  }
  if (!reaches(end)) refuse_cut_off();
  if (!has_escape) {
    value.assign(&text_[at_ + 1], end - at_ - 1);
  } else if (!from_json(std::string_view(text_).substr(at_, end + 1 - at_), value)) {
    refuse_token();
  }
  at_ = end + 1;
}

void JsonScanner::read_scalar(Field& field) {
  field.clear_value();
  if (peek() != '"') return read_word(field);
  field.kind = Field::Kind::string;
  read_string(field.string);
}

void JsonScanner::read_word(Field& field) {
  const std::size_t end = end_of_run(at_, is_in_word);
  if (!reaches(end)) refuse_cut_off();
  const std::string_view word(&text_[at_], end - at_);
  if (const std::optional<double> number = parse_number(word)) {
    field.kind = Field::Kind::number;
    field.number = *number;
  } else if (word == "true" || word == "false") {
    field.kind = Field::Kind::boolean;
    field.number = word == "true" ? 1 : 0;
  } else if (word != "null" && !is_non_finite(word)) {
    refuse_token();
  }
  at_ = end;
}

void JsonScanner::refuse_cut_off() const {
  refuse("{}: the file is cut off; the program that wrote it was stopped, or the disk is full",
         path());
}

void JsonScanner::refuse_token(std::string_view advice) {
  if (!reaches(at_)) refuse_cut_off();
  load_up_to(at_ + 2 * excerpt_radius);
  const std::string_view before(text_.data(), at_);
  const std::size_t line = forgotten_lines_ + std::count(before.begin(), before.end(), '\n') + 1;
  const std::size_t start = std::max(before.rfind('\n') + 1, at_ - std::min(at_, excerpt_radius));
  const std::string_view near = std::string_view(text_).substr(start, 2 * excerpt_radius);
  refuse("{}:{}: not valid JSON near {}{}", path(), line, to_json(near.substr(0, near.find('\n'))),
         advice);
}

}  // namespace gemm::gate
