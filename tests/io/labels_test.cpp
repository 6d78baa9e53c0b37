#include "stemfill/io/labels.h"

#include <limits>

#include "support/support.h"

namespace stemfill::test {
namespace {

std::string label_error(std::string_view text) {
  return error_of([&] { parse_labels(text, "marks.txt"); });
}

TEST_CASE("labels are read and written as Audacity does") {
  const std::string text =
      "1.000000\t1.100000\ta cough, \"loud\n"
      "\\\t500.000000\t1500.000000\n"
      "2.250000\t2.250000\t\n"
      "3.000000\t3.000023\thiss\n"
      "\\\t4000.000000\t-1.000000\n";
  const std::vector<Label> labels{
      {1, 1.1, "a cough, \"loud", FrequencyBand{500, 1500}},
      {2.25, 2.25, ""},
      {3, 3.000023, "hiss", FrequencyBand{4000, std::numeric_limits<double>::infinity()}}};
  CHECK(parse_labels(text, "") == labels);
  CHECK(format_labels(labels) == text);
  CHECK(parse_labels("1\t2\n\\\t-1\t300", "").front().band == FrequencyBand{0, 300});
  CHECK(parse_labels("\n\n", "").empty());
}

TEST_CASE("labels mean the same however they were saved") {
  const std::vector<Label> labels{{1.5, 2.25, "door slam", FrequencyBand{20, 300.5}}, {3, 4, ""}};
  for (const char* text : {
           "\357\273\2771.5\t2.25\tdoor slam\r\n\\\t20\t300.5\r\n3\t4\r\n",
           "1.5\t2.25\tdoor slam\r\\\t20\t300.5\r3\t4",
           "1,500000\t2,250000\tdoor slam\n\\\t20,0\t300,5\n3,000\t4,000\t\n",
           "  1.5   2.25  door slam\n\\  20  300.5\n\n3 4\n",
           "Take 12, marks\nStart;End;Name\n1,5;2,25;door slam;\n\\;20;300,5;\n;;;\n3;4;;\n",
           "start,end,label\n1.5,2.25,\"door slam\"\n\\,20,300.5\n3,4,\n",
           "\"1.5\",\"2.25\",\"door slam\"\n\"\\\",\"20\",\"300.5\"\n# the last\n3.0, 4.0\n",
       }) {
    CAPTURE(text);
    CHECK(parse_labels(text, "") == labels);
  }
}

TEST_CASE("a heading says which columns hold a label's times") {
  const std::vector<Label> labels{{12.5, 13, "door, slam"}, {40, 40.25, ""}};
  for (const char* text : {
           ",start,end,label\n0,12.5,13.0,\"door, slam\"\n1,40.0,40.25,\n",  // as pandas writes it
           "Take 12\nName;End;Start\ndoor, slam;13;12,5\n;40,25;40\n",
           "onset\tduration\tlabel\n12.5\t0.5\tdoor, slam\n40\t0.25\n",
           "length_ms;t_start;stop (sec);type\n500;12.5;13;door, slam\n250;40;40.25\n",
           "Selection\tBegin Time (s)\tEnd Time (s)\tText\n1\t12.5\t13\tdoor, slam\n2\t40\t40.25\n",
       }) {
    CAPTURE(text);
    CHECK(parse_labels(text, "") == labels);
  }
  CHECK(
      contains(label_error("name,start,end\ncough,one,two\nslam,3,4\n"), "line 2 must give times"));
  CHECK(parse_labels("id start end\n0 1 1.02\n", "").at(0).end == 1.02);
  CHECK(parse_labels("Start time End time\n1 1.02\n", "").at(0).end == 1.02);
  CHECK(parse_labels("start,to,length_ms\n1,1.02,20\n", "").at(0).end == 1.02);
  CHECK(contains(label_error("start,length\n3,-1\n"), "line 2 ends before it starts"));
}

TEST_CASE("REAPER's regions and markers are labels") {
  const std::vector<Label> labels{{84.5, 85, "door, slam"}, {3723.25, 3723.25, ""}};
  for (const char* text : {
           "#,Name,Start,End,Length\r\nR1,\"door, slam\",1:24.500,1:25.000,0:00.500\r\n"
           "M1,,1:02:03.250,,\r\n",
           "#\tName\tStart\tEnd\tLength\nR1\tdoor, "
           "slam\t84.500\t85.000\t0.500\nM1\t\t3723.250\t\t\n",
           "#\tstart\tend\tlabel\n84.5\t85\tdoor, slam\n3723.25\t3723.25\n",
           "# start end\n1:24.5 1:25 door, slam\n62:03,25 62:03,25\n",
       }) {
    CAPTURE(text);
    CHECK(parse_labels(text, "") == labels);
  }
}

TEST_CASE("a label that cannot be read is refused by its line") {
  CHECK(contains(label_error("1\t2\n\n3\tfour\n"), "marks.txt, line 3 must begin with a start"));
  CHECK(contains(label_error("1\t2\r\n4\t3\r\n"), "line 2 ends before it starts"));
  CHECK(contains(label_error("l.5\t2.5\tslip\n3\t4\n"), "line 1"));
  CHECK(contains(label_error("0:01.5\t0:62.5\n"), "in seconds"));
  for (const std::string time : {"2.1.00", "00:00:05:15"}) {
    CHECK(
        contains(label_error("#,Name,Start,End,Length\nM1,," + time + ",,\n"), "beats or frames"));
  }
  CHECK(contains(label_error("1,5,2,5\n"), "line 1"));
  CHECK(contains(label_error("1\tinf\n"), "line 1"));
  CHECK(contains(label_error("1\t1e999\n"), "line 1"));
  CHECK(contains(label_error("\\\t20\t30\n1\t2\n"), "line 1 gives frequencies, but follows no"));
  CHECK(contains(label_error("1\t2\n\\\t20\n"), "line 2 must give two frequencies"));
  CHECK(contains(label_error("1\t2\n\\"), "line 2 must give two frequencies"));
  CHECK(contains(label_error("1\t2\n\\\t300\t20\n"), "high frequency below"));
  for (const std::string cell : {"#REF!", "\"#NAME?\"", "#N/A", "#BEZUG!", "Err:502"}) {
    CHECK(contains(label_error(cell + "\t2\tcough\n3\t4\n"), "line 1 has a spreadsheet's error"));
  }
  CHECK(parse_labels("#TAKE 2\n#Careful!\n3\t4\n", "").size() == 1);
  CHECK(contains(label_error("some other file\n"), "holds no labels"));
  CHECK(contains(label_error(std::string("1\0\t\0", 4)), "UTF-16"));
}

}  // namespace
}  // namespace stemfill::test
