// The JSON reader: beside a strict parser.
#include <nlohmann/json.hpp>
#include <random>

#include "io/error.hpp"
#include "io/json.hpp"
#include "tests/fixtures.hpp"

namespace gemm::gate {
namespace {

class Json : public GateTest {
 protected:
  // The top-level members as JSON, or the refusal.
  std::string reread(const std::string& content) const {
    write("file.json", content);
    try {
      return to_json(read_json(path("file.json"), {}, [](const std::string&, const Record&) {}));
    } catch (const Error& error) {
      return error.what();
    }
  }
};

const std::string every_token =
    R"({"a":-12.5e-3,"b":"x\"\\\u00b5\u20ac","c":true,"d":null,"e":[{"f":[0,{}]},[],1.0]})";

// What a record keeps of a strictly parsed object.
nlohmann::json flattened(nlohmann::json object) {
  for (nlohmann::json& value : object) {
    if (value.is_structured()) value = nullptr;
  }
  return object;
}

TEST_F(Json, AgreesWithAStrictParserOnDamagedText) {
  const std::string marks = "{}[]\",:\\ -+.019eEut";
  std::mt19937 random(1);
  int valid = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = every_token;
    const std::size_t at = random() % text.size();
    const std::size_t removed = random() % 3;
    const std::size_t added = random() % 2;
    text.replace(at, removed, added, marks[random() % marks.size()]);
    const auto strict = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (strict.is_object()) {
      ASSERT_EQ(nlohmann::json::parse(reread(text)), flattened(strict)) << text;
      ++valid;
    } else {
      ASSERT_TRUE(has(reread(text), "file.json:")) << text;
    }
  }
  EXPECT_GT(valid, 500);
}

TEST_F(Json, KeepsNumbersInRange) {
  EXPECT_EQ(reread(R"({"a": 1e-999, "b": -Infinity, "c": 2823.367953300476})"),
            R"({"a": null, "b": null, "c": 2823.367953300476})");
  EXPECT_TRUE(has(reread(R"({"a": 1e999})"), "not valid JSON"));
}

TEST_F(Json, SaysThatAFileIsCutOffWhereverItEnds) {
  for (std::size_t size = 1; size < every_token.size(); ++size) {
    ASSERT_TRUE(has(reread(every_token.substr(0, size)), "cut off")) << size;
  }
}

TEST_F(Json, DropsOnlyTheBytesThatAreNotText) {
  EXPECT_EQ(reread("{\"a\": \"\xE2\x82\xAC caf\xE9\", \"b\": \"\xF0x\"}"),
            "{\"a\": \"\xE2\x82\xAC caf\", \"b\": \"x\"}");
}

TEST_F(Json, NamesTheLineOfAFault) {
  std::string text = "{\"a\": [\n";
  for (int line = 2; line < 100'000; ++line) text += "1234,\n";
  EXPECT_TRUE(has(reread(text + "56, 7O8]}"), R"(:100000: not valid JSON near "56, 7O8]}")"));
}

TEST_F(Json, ARowInheritsNothingFromTheOneBefore) {
  write("file.json", R"({"rows": [{"a": "x", "b": 1, "c": 2}, {"a": [3], "b": NaN}]})");
  std::string last;
  read_json(path("file.json"), {},
            [&](const std::string&, const Record& row) { last = to_json(row); });
  EXPECT_EQ(last, R"({"a": null, "b": null})");
}

}  // namespace
}  // namespace gemm::gate
