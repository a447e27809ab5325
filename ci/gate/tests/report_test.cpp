// The written reports, and the HTML page in a real browser.
#include <fmt/format.h>

#include "io/json.hpp"
#include "tests/fixtures.hpp"

namespace gemm::gate {
namespace {

const std::string markup = "<img src=x>&|`a`(b)[c]+";

// A ladder and a sweep, in which `tile` takes `factor` times as long.
std::string gemm_run(double factor) {
  std::vector<Timed> cases;
  const auto add = [&](const std::string& kernel, int rung, double size, double tflops) {
    const double work = 2e-6 * size * size * size;
    cases.push_back(steady(
        fmt::format("f32/{0}/nn/{1}x{1}x{1}", kernel, size), work / tflops, work / 50,
        fmt::format(R"("rung": {}, "tflops": {}, "gbps": {}, "reproduce": "gemm_bench{}")", rung,
                    tflops, 6e3 * tflops / size, kernel == "mine" ? " --load=mine.so" : "")));
  };
  add("tile", 2, 4096, 40 / factor);
  add("naive", 1, 4096, 0.5);
  add(markup, 3, 4096, 45);
  for (const double size : {256, 1024, 4096}) {
    add("auto", 0, size, 52);
    add("mine", 0, size, 30);
  }
  return results_json(cases,
                      h100({{"peak_gbps", "3350"}, {"peak_tflops_f32", "67"}, {"commit", markup}}));
}

// Layers of experts, which differ in more than their sizes. Their ratios are 1, 2 and 4.
std::string grouped_run() {
  std::vector<Timed> cases;
  double peer_us = 250;
  for (const char* shape : {"64x64x64/epilogue:swiglu/scales:block/groups:8",
                            "64x64x64/epilogue:swiglu/scales:block/groups:8/routing:skewed",
                            "128x128x128/epilogue:swiglu/scales:block/groups:8/routing:skewed"}) {
    cases.push_back(steady(std::string("e4m3/my_mixture_of_experts/nt/") + shape, 500, peer_us *= 2,
                           R"("tflops": 9)"));
  }
  cases.push_back(
      steady("e4m3/my_mixture_of_experts/nt/64x64x64/groups:8", 500, 50, R"("tflops": 9)"));
  return results_json(cases);
}

class Report : public GateTest {
 protected:
  // One case of each kind that matters.
  Reply compare_mixed(const std::string& flags) const {
    return compare(results_json({steady(markup, 500), steady("same", 500), steady("gone", 500),
                                 steady("hot", 500)}),
                   results_json({steady(markup, 600), steady("same", 500),
                                 steady("hot", 500, 0, R"("other_processes": 1)")}),
                   flags);
  }

  // `message` is as in JSON.
  Reply compare_failing(const std::string& message) const {
    const std::string error = R"("error_occurred": true, "error_message": ")" + message + '"';
    return compare(results_json({steady("mine", 500)}),
                   results_json({steady("mine", 500, 0, error)}),
                   "--markdown=summary.md --junit=junit.xml");
  }

  void write_page() const {
    write("1.json", gemm_run(1));
    write("2.json", gemm_run(1.25));
    ASSERT_TRUE(gate("report --out=page.html --ladder-svg=ladder.svg 1.json 2.json").is(0));
  }
};

TEST_F(Report, JsonHasEachVerdictAndInterval) {
  ASSERT_TRUE(compare_mixed("--json=out/report.json").is(1));
  std::map<std::string, Record> cases;
  const Record top =
      read_json(path("out/report.json"), {}, [&](const std::string& member, const Record& record) {
        if (member == "cases") cases[record.text("name")] = record;
      });
  EXPECT_EQ(top.number("gemm_report_version"), 1);
  EXPECT_EQ(top.text("outcome"), "fail");
  EXPECT_EQ(cases[markup].text("verdict"), "slower");
  EXPECT_NEAR(cases[markup].number("change_percent"), 20, 1e-4);
  EXPECT_EQ(cases["gone"].text("verdict"), "missing");
  EXPECT_TRUE(has(read("out/report.json"), "\"interval_percent\": [18."));
}

TEST_F(Report, JunitCountsAndEscapes) {
  ASSERT_TRUE(compare_mixed("--junit=junit.xml").is(1));
  EXPECT_TRUE(has(read("junit.xml"), R"(tests="4" failures="2" errors="1" skipped="0")"));
  EXPECT_TRUE(has(read("junit.xml"), "name=\"&lt;img src=x>&amp;|"));
}

TEST_F(Report, XmlHoldsNoCharacterThatItForbids) {
  const std::string run = plain_json(R"({"name": "a\uffffb\u0001c\ufffe", "real_time": 5})");
  ASSERT_TRUE(compare(run, run, "--junit=junit.xml").is(0));
  EXPECT_TRUE(has(read("junit.xml"), R"(name="a   b c   ")"));
}

TEST_F(Report, MarkdownKeepsNamesAsText) {
  ASSERT_TRUE(compare_mixed("--markdown=summary.md").is(1));
  EXPECT_TRUE(has(read("summary.md"), "| `` <img src=x>&\\|`a`(b)[c]+ `` | 500.0 us | 600.0 us |"));
  EXPECT_TRUE(has(read("summary.md"), "FAIL: 1 slower, 1 missing, 1 noisy, 1 unchanged"));
}

// Bytes that are not UTF-8 are dropped, which joins the backticks around them.
TEST_F(Report, DroppedBytesDoNotEndMarkdownsCode) {
  ASSERT_TRUE(compare_failing("a`\xff`b").is(1));
  EXPECT_TRUE(has(read("summary.md"), "``` a``b ```"));
}

TEST_F(Report, ATracebackKeepsItsLinesAndStaysText) {
  const Reply reply = compare_failing(R"(Traceback:\r\n  File <k.py>\n\n```\nPASS: \u001b[0m\n)");
  EXPECT_TRUE(reply.is(1, "\n  Traceback:\n  |   File <k.py>\n  | ```\n  | PASS:  [0m\n\n"));
  EXPECT_TRUE(
      has(read("summary.md"),
          "  - ``````\n    Traceback:\n      File <k.py>\n    ```\n    PASS:  [0m\n    ``````\n"));
  const std::string escaped = "Traceback:\n  File &lt;k.py&gt;\n```\nPASS:  [0m<";
  EXPECT_TRUE(has(read("junit.xml"), escaped));
  ASSERT_TRUE(gate("report --out=page.html before.json after.json").is(0));
  EXPECT_TRUE(has(read("page.html"), "<dd>" + escaped));
}

TEST_F(Report, ALongMessageKeepsItsStartAndItsEnd) {
  std::string message;
  for (int line = 1; line <= 1000; ++line) message += fmt::format(R"(line {}\n)", line);
  const Reply reply = compare_failing(message);
  EXPECT_TRUE(reply.is(1, "  | line 10\n  | [970 more lines]\n  | line 981\n"));
  EXPECT_TRUE(reply.is(1, "  | line 1000\n"));
}

// As GoogleTest writes it.
const std::string verification = R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="1" name="AllTests"><testsuite name="edges" tests="3">
  <testcase name="f32/right" status="run" result="completed" classname="edges" />
  <testcase name="f32/idle" status="run" result="skipped" classname="edges"><skipped message="x"/></testcase>
  <testcase name="f32/mine" status="run" result="completed" classname="edges">
    <failure message="/src/runner.cpp:35&#x0A;Failed&#x0A;C[0][0] is 7 &amp; more" type=""/>
    <failure message="and another"/><failure message="reproduce: it"/>
  </testcase>
</testsuite></testsuites>)";

TEST_F(Report, AFailedVerificationFailsEveryReport) {
  const std::string run = results_json({steady("same", 500)});
  write("verify.xml", verification);
  const std::string flag = "--verification=verify.xml ";
  const Reply reply = compare(run, run, flag + "--markdown=a.md --junit=a.xml --json=a.json");
  EXPECT_TRUE(
      reply.is(1, "gemm_verify edges.f32/mine: wrong\n  C[0][0] is 7 & more\n  reproduce: it\n"));
  ASSERT_TRUE(gate("report --out=a.html " + flag + "before.json after.json").is(0));
  for (const std::string& report : {reply.output, read("a.md"), read("a.html")}) {
    EXPECT_TRUE(has(report, "FAIL: 1 wrong, 1 unchanged"));
    EXPECT_FALSE(has(report, "runner.cpp"));
  }
  EXPECT_TRUE(has(read("a.xml"), R"(tests="2" failures="1")"));
  EXPECT_TRUE(has(read("a.json"), R"("outcome": "fail")"));
  EXPECT_TRUE(gate("report --out=a.html " + flag + "after.json").is(2, "nothing to compare"));

  write("verify.xml",
        verification.substr(0, verification.rfind("<testcase")) + "</testsuite></testsuites>");
  EXPECT_TRUE(compare(run, run, flag).is(0, "PASS: 1 unchanged"));
}

TEST_F(Report, AnUnusableVerificationIsNoPass) {
  const std::string run = results_json({steady("same", 500)});
  const auto with = [&](const std::string& text) {
    write("verify.xml", text);
    return compare(run, run, "--verification=verify.xml");
  };
  EXPECT_TRUE(with("").is(2, "is not whole XML"));
  EXPECT_TRUE(with(run).is(2, "is not whole XML"));
  EXPECT_TRUE(with(verification.substr(0, verification.find("<failure"))).is(2, "not whole XML"));
  EXPECT_TRUE(with(R"(<testsuites><testsuite><testcase name="listed"/></testsuite></testsuites>)")
                  .is(2, "holds no test that ran"));
  EXPECT_TRUE(compare(run, run, "--verification=absent.xml").is(2, "cannot read absent.xml"));
  EXPECT_TRUE(compare(run, run, "--verification=verify.xml --junit=verify.xml").is(2, "an input"));
}

TEST_F(Report, MarkdownFitsAComment) {
  std::vector<Timed> before;
  std::vector<Timed> after;
  for (int i = 0; i < 3000; ++i) {
    before.push_back({fmt::format("case/{}", i), {500}});
    after.push_back({before.back().name, {500.0 + 100 * (i % 2)}});
  }
  ASSERT_TRUE(compare(results_json(before), results_json(after), "--markdown=summary.md").is(1));
  EXPECT_LT(read("summary.md").size(), 65536U);
}

TEST_F(Report, SuspectsFilterSelectsExactlyThem) {
  ASSERT_TRUE(compare_mixed("--suspects=filter").is(1));
  const std::string suspects = markup + "/iterations:9/manual_time\nhot\n";
  write("names", "same\nhotter\nhot/beta:1\ngone\n" + suspects);
  EXPECT_EQ(shell("grep -E -f filter names").output, suspects);
  ASSERT_TRUE(gate("compare before.json before.json --suspects=filter").is(0));
  EXPECT_EQ(read("filter"), "");
}

TEST_F(Report, OutputNeverReplacesAnInputOrFailsSilently) {
  EXPECT_TRUE(compare_mixed("--json=./after.json").is(2, "is an input too"));
  EXPECT_TRUE(has(read("after.json"), "benchmarks"));
  EXPECT_TRUE(compare_mixed("--junit=after.json/x").is(2, "cannot write after.json/x"));
  EXPECT_TRUE(gate("compare before.json before.json >/dev/full").is(2, "standard output"));
  EXPECT_TRUE(gate("--help >/dev/full").is(2, "standard output"));
}

TEST_F(Report, LadderIsInRungOrderWithThePeer) {
  write_page();
  const std::string svg = read("ladder.svg");
  EXPECT_TRUE(has(svg, "cuBLAS 50<"));
  EXPECT_TRUE(has(svg, "32 (0.64x)"));
  EXPECT_LT(svg.find(">naive<"), svg.find(">tile<"));
  EXPECT_LT(svg.find(">tile<"), svg.find(">auto<"));
  EXPECT_FALSE(has(svg, "<img"));
}

TEST_F(Report, PageOpensWithTheVerdictAndWhatChanged) {
  write_page();
  EXPECT_TRUE(has(read("page.html"), R"(<main><h1 class="slower">FAIL: 1 slower, 8 unchanged)"));
  EXPECT_TRUE(
      has(read("page.html"), "</h1><ul><li>f32/tile/nn/4096x4096x4096: slower, +25.0%</li>"));
  write("again.json", gemm_run(1));
  ASSERT_TRUE(gate("report --out=page.html --baseline=1.json --recheck=again.json 2.json").is(0));
  EXPECT_TRUE(has(read("page.html"), ">PASS: 9 unchanged"));
}

TEST_F(Report, PageFailsAPairedRunInWhichEveryCaseIsWrong) {
  const std::string error = R"("error_occurred": true, "error_message": "C[3][5] is 7")";
  write("run.json", results_json({steady("mine", 500, 0, error)}, h100({{"against", "old.so"}})));
  ASSERT_TRUE(gate("report --out=page.html run.json").is(0));
  EXPECT_TRUE(has(read("page.html"), ">FAIL: 1 wrong<"));
}

TEST_F(Report, EveryChartTellsAUsersKernelFromOurs) {
  write_page();
  const std::string page = read("page.html");
  for (const std::string id : {"changes", "ladder", "size", "shape", "roofline", "trend"}) {
    const std::size_t start = page.find("<section id=\"" + id);
    EXPECT_TRUE(has(page.substr(start, page.find("</section>", start) - start), "your")) << id;
  }
  EXPECT_FALSE(has(page, "auto (yours)"));
}

TEST_F(Report, OneChartHasEveryShapeOfAKindOfProduct) {
  write("run.json", grouped_run());
  ASSERT_TRUE(gate("report --out=page.html run.json").is(0));
  EXPECT_TRUE(has(
      read("page.html"),
      ">e4m3 nt/epilogue:swiglu/scales:block/groups my_mixture_of_experts: geometric mean 2.00x<"));
  EXPECT_TRUE(has(read("page.html"), ">64x64x64/groups:8/routing:skewed<"));
}

TEST_F(Report, PageOfAPlainFileHasNoEmptyCharts) {
  write("run.json",
        plain_json(R"({"name": "BM", "real_time": 5}, {"name": "bad", "error_occurred": true})"));
  ASSERT_TRUE(gate("report --out=page.html run.json").is(0));
  EXPECT_TRUE(has(read("page.html"), "5.000 ns"));
  EXPECT_TRUE(has(read("page.html"), "Wrong, and so in no chart: 1 case"));
  EXPECT_FALSE(has(read("page.html"), "<svg"));
  EXPECT_TRUE(gate("report --ladder-svg=ladder.svg run.json").is(2, "--suite=ladder"));
}

TEST_F(Report, UnknownDeviceGetsNoRoof) {
  write("run.json", replaced(gemm_run(1), "peak_gbps", "other"));
  ASSERT_TRUE(gate("report --out=page.html run.json").is(0));
  EXPECT_TRUE(has(read("page.html"), "limits are not known"));
}

// Runs in the page once it is laid out, and leaves what it saw in the title.
constexpr const char* probe = R"(<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const outside = all('.chart > g > *').filter((part) => {
  const box = part.getBoundingClientRect(), frame = part.closest('svg').getBoundingClientRect();
  return box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
});
const input = document.getElementById('filter');
input.value = 'TILE slower';
input.dispatchEvent(new Event('input'));
document.title = [
  'charts in ' + all('section').filter((s) => s.querySelector('.chart')).map((s) => s.id),
  'outside ' + outside.length,
  'foreign ' + all('img, [src], link').length,
  'overflows ' + (document.documentElement.scrollWidth > innerWidth),
  'shown ' + all('#cases tbody tr').filter((r) => r.offsetHeight).map((r) => r.cells[0].innerText),
].join('; ');
</script>)";

TEST_F(Report, PageWorksInABrowser) {
  // Ubuntu's Chromium is a snap, which has a /tmp of its own and so cannot see the page.
  const Reply found = shell("command -v google-chrome || command -v chromium | grep -v /snap/");
  if (found.exit_code != 0) GTEST_SKIP() << "needs google-chrome, or a chromium that is no snap";
  const auto laid_out = [&] {
    write("probed.html", read("page.html") + probe);
    // The page is the test's own, and the browser's sandbox does not start in a container.
    return shell(fmt::format(
        "timeout 120 '{}' --headless --no-sandbox --disable-gpu --user-data-dir=profile "
        "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
        "--window-size=800,600 --dump-dom probed.html 2>browser.log",
        found.output.substr(0, found.output.find('\n'))));
  };
  write_page();
  EXPECT_TRUE(laid_out().is(
      0,
      "<title>charts in changes,ladder,size,shape,roofline,trend; outside 0; foreign 0; "
      "overflows false; shown f32/tile/nn/4096x4096x4096</title>"))
      << read("browser.log");

  write("run.json", grouped_run());
  ASSERT_TRUE(gate("report --out=page.html run.json").is(0));
  EXPECT_TRUE(
      laid_out().is(0, "<title>charts in size,shape; outside 0; foreign 0; overflows false;"));
}

}  // namespace
}  // namespace gemm::gate
