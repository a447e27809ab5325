#include "app/result.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace gemm::bench {
namespace {

struct Writer {
  template <class T>
  void put(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }

  template <class T>
  void put(const std::map<std::string, T>& map) {
    put(map.size());
    for (const auto& [key, value] : map) {
      put(key);
      put(value);
    }
  }

  void put(const Facts& facts) {
    put(facts.numbers);
    put(facts.strings);
  }

  std::string bytes;
};

struct Reader {
  std::string_view take(size_t size) {
    if (size > bytes.size()) throw std::runtime_error("its reply was cut short");
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
  }

  template <class T>
  void get(T& value) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  }

  size_t count() {
    size_t value = 0;
    get(value);
    return value;
  }

  void get(std::string& text) { text = take(count()); }

  template <class T>
  void get(std::map<std::string, T>& map) {
    for (size_t left = count(); left > 0; --left) {
      std::string key;
      get(key);
      get(map[key]);
    }
  }

  void get(Facts& facts) {
    get(facts.numbers);
    get(facts.strings);
  }

  std::string_view bytes;
};

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<double> Result::typical(const std::string& key) const {
  std::vector<double> values;
  const auto collect = [&](const Facts& from) {
    const auto found = from.numbers.find(key);
    if (found != from.numbers.end()) values.push_back(found->second);
  };
  collect(facts);
  for (const Repetition& repetition : repetitions) collect(repetition.facts);
  return values.empty() ? std::nullopt : std::optional(median(values));
}

std::vector<double> Result::times_us() const {
  std::vector<double> times;
  times.reserve(repetitions.size());
  for (const Repetition& repetition : repetitions) times.push_back(repetition.us);
  return times;
}

std::string encode(const Result& result) {
  Writer writer;
  writer.put(result.status);
  writer.put(result.message);
  writer.put(result.facts);
  writer.put(result.repetitions.size());
  for (const Repetition& repetition : result.repetitions) {
    writer.put(repetition.us);
    writer.put(repetition.facts);
  }
  return writer.bytes;
}

Result decode(std::string_view bytes) {
  Reader reader{bytes};
  Result result;
  reader.get(result.status);
  reader.get(result.message);
  reader.get(result.facts);
  for (size_t left = reader.count(); left > 0; --left) {
    Repetition& repetition = result.repetitions.emplace_back();
    reader.get(repetition.us);
    reader.get(repetition.facts);
  }
  return result;
}

}  // namespace gemm::bench
