// JSON's grammar: makes records of the top two levels, and only checks what lies deeper.
#include "io/error.hpp"
#include "io/json.hpp"
#include "io/json_scanner.hpp"

namespace gemm::gate {
namespace {

constexpr std::size_t max_fields = 100'000;
constexpr std::string_view what_results_are =
    "; a result file is what --benchmark_out=FILE writes, and no more";

class Parser {
 public:
  Parser(const std::string& path, const RecordSink& sink) : scanner_(path), sink_(sink) {}

  Record read_file() {
    require_object();
    Record top_level;
    read_object(top_level, [&](Field& member) { read_member(member); });
    if (scanner_.peek() != '\0') scanner_.refuse_token(what_results_are);
    return top_level;
  }

 private:
  void require_object() {
    const std::string& path = scanner_.path();
    const char first = scanner_.peek();
    if (first == '[') refuse("{}: holds a JSON array where an object should be", path);
    if (scanner_.at_end()) {
      refuse("{}: the file is empty; a benchmark leaves one when its filter matches nothing", path);
    }
    if (first != '{') scanner_.refuse_token(what_results_are);
  }

  template <class ReadItem>
  void read_list(char open, char close, const ReadItem& read_item) {
    if (++depth_ > max_json_depth) {
      refuse("{}: nested deeper than the limit of {} levels", scanner_.path(), max_json_depth);
    }
    scanner_.expect(open);
    if (!scanner_.accept(close)) {
      do {
        read_item();
      } while (scanner_.accept(','));
      scanner_.expect(close);
    }
    --depth_;
  }

  // Writes over the fields that `record` has, so that rows after the first allocate nothing.
  template <class ReadValue>
  void read_object(Record& record, const ReadValue& read_value) {
    std::size_t count = 0;
    read_list('{', '}', [&] {
      if (count == max_fields) {
        refuse("{}: an object has more than {} members; is this a result file?", scanner_.path(),
               max_fields);
      }
      if (count == record.fields.size()) record.fields.emplace_back();
      Field& field = record.fields[count++];
      read_key(field);
      read_value(field);
    });
    record.fields.resize(count);
  }

  void read_key(Field& field) {
    scanner_.read_string(field.key);
    scanner_.expect(':');
  }

  void read_member(Field& member) {
    if (scanner_.peek() == '{') return read_record(member.key);
    if (scanner_.peek() != '[') return scanner_.read_scalar(member);
    read_list('[', ']', [&] { read_element(member.key); });
  }

  void read_element(const std::string& member) {
    if (scanner_.peek() == '{') return read_record(member);
    if (scanner_.peek() == '[') return skip_value();
    skip_value();
    sink_(member, {});  // Where a record should be: it lacks every key.
  }

  void read_record(const std::string& member) {
    read_object(record_, [&](Field& field) {
      const char first = scanner_.peek();
      if (first != '{' && first != '[') return scanner_.read_scalar(field);
      field.clear_value();
      skip_value();
    });
    sink_(member, record_);
  }

  void skip_value() {
    if (scanner_.peek() == '[') return read_list('[', ']', [&] { skip_value(); });
    if (scanner_.peek() != '{') return scanner_.read_scalar(skipped_);
    read_list('{', '}', [&] {
      read_key(skipped_);
      skip_value();
    });
  }

  JsonScanner scanner_;
  const RecordSink& sink_;
  Record record_;
  Field skipped_;
  int depth_ = 0;
};

}  // namespace

Record read_json(const std::string& path, const RecordSink& sink) {
  return Parser(path, sink).read_file();
}

}  // namespace gemm::gate
