#include "io/table/text_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/support.h"

namespace stemfill {
namespace {

// The matrix in a text, as "1 2 | 3 nan".
std::string matrix_in(const std::string& text, const TableOptions& options = {}) {
  const TextTable table(text, "t.csv", options);
  std::vector<std::string> rows;
  for (const auto row : table.values().rowwise()) {
    rows.push_back(fmt::format("{}", fmt::join(row.begin(), row.end(), " ")));
  }
  return fmt::format("{}", fmt::join(rows, " | "));
}

std::string refusal_of(const std::string& text) {
  return test::error_of([&] { matrix_in(text); });
}

std::string filled_text(const std::string& text, std::optional<char> separator = {}) {
  const TextTable table(text, "t.csv");
  return table.text_with(table.values().isNaN().select(0.25, table.values()), separator);
}

}  // namespace

TEST_CASE("every way to save a table gives the same matrix") {
  for (const std::string text : {
           "1.5,2,\n4,,1200\n7,3,0\n",
           "1.5,2,NA\r\n4,nan,1.2e3\r\n7,3,0",
           "\ufeff1.5,2,#N/A\r4,?,1200\r7,3,0\r",
           "1.5\t2\t\n4\t\t1,200\n7\t3\t0\n",
           "1,5;2;\n4;;1.200\n7;3;0\n",
           "sep=;\n1,5;2;\n4;;1 200\n7;3;0\n",
           "\"1,5\",2,\n4,,1200\n7,3,0\n",
           "# a b c\n 1.5   2 nan\n 4 nan 1200 \n 7 3 0\n",
           "1.5, 2, \n\n4, , +1200\n  \n7, 3, 0\n\n",
           "1.5,2,,\n4,,1200,\n7,3,0,\n,,,\n",
           "a,b,c\n\"1.5\",\"2\",\"\"\n4,,\"1,200.0\"\n7,3,0\n",
           ",a,b,c\n10,1.5,2,\n5,4,,1200\n8,7,3,0\n",
           ",0,1,2\n0,1.5,2,\n1,4,,1200\n2,7,3,0\n",
           "land,2020,2021,2022\nx,1.5,2,\ny,4,,1200\nz,7,3,0\n",
           "nm,400,450,520\n9,1.5,2,\n3,4,,1200\n5,7,3,0\n",
           "\"x,\n\"\"1\"\"\",1.5,2,\nk;p;c,4,,1200\n7,7,3,0\nTotal,12.5,5,1200\n",
           "Title,,,\n,,,\nid,a,b,c\n,m,s,kg\nx,1.5,2,\n,,,\ny,4,,1200\nz,7,3,0\nSource: us\n",
           "Made,today\nRows,3\n\na,b,note,c\n1.5,2,hi,\n4,,,1200\n7,3,ho,0\n",
           "Title,,\n,,\n1.5,2,\n4,,1200\n7,3,0\n",
           ",,,,\n,id,a,b,c\n,x,1.5,2,\n,y,4,,1200\n,z,7,3,0\n",
           ",1.5,2,\n,4,,1200\n,7,3,0\n",
           "| a | b | c |\n|---|---|---|\n| 1.5 | 2 | |\n| 4 | | 1200 |\n| 7 | 3 | 0 |\n",
           "a,b,c\n1.5,$2,\n4,,\"£1,200\"\n7,$3,£0\n",
           "a;b;c\n1,5;2\u00a0%;\n4;;1.200 \x80\n7;3\u00a0%;0 \x80\n",
           "dose,a,b,c\n5%,1.5,2,\n10%,4,,1200\n20%,7,3,0\n",
           "a,b,c,change\n1.5,2,,1%\n4,,1200,-2%\n7,3,0,3%\n",
           "a,b,c,price,fee,discount\n1.5,2,,$1,$1,\n4,,1200,€2,$2,10%\n7,3,0,$3,Free,\n",
           "id,25%,50%,75%\nx,1.5,2,\ny,4,,1200\nz,7,3,0\n",
           "```\na,b,c\n1.5,2,\n4,,1200\n7,3,0\n```\n",
       }) {
    CAPTURE(text);
    CHECK(matrix_in(text) == "1.5 2 nan | 4 nan 1200 | 7 3 0");
  }
}

TEST_CASE("rows of data are not taken for headers or spacers") {
  CHECK(matrix_in("1,2,3\n2,4,6\n") == "1 2 3 | 2 4 6");
  CHECK(matrix_in("x,1,2,3\ny,2,4,6\n") == "1 2 3 | 2 4 6");
  CHECK(matrix_in("x,1,,\ny,2,4,6\n") == "1 nan nan | 2 4 6");
  CHECK(matrix_in(",2,3\n2,4,6\n") == "nan 2 3 | 2 4 6");
  CHECK(matrix_in(",\n1,2\n,\n3,4\n") == "nan nan | 1 2 | nan nan | 3 4");
  CHECK(matrix_in("a,b\n1,\n2,\n") == "1 nan | 2 nan");
  CHECK(matrix_in("1\nNA\n3\n") == "1 | nan | 3");
  CHECK(matrix_in("Title\n\nv\n1\r\r\nNA\r\r\n3\r\r\n") == "1 | nan | 3");
}

TEST_CASE("options overrule what a table looks like") {
  CHECK(matrix_in("9,8,7\n5,1,2\n6,3,4\n", {1, 1, {}}) == "1 2 | 3 4");
  CHECK(matrix_in("0,1,2,3\n4,5,6,7\n", {0, {}, {}}) == "0 1 2 3 | 4 5 6 7");
  CHECK(matrix_in("1,234;5\n", {{}, {}, DecimalMark::kComma}) == "1.234 5");
  CHECK(matrix_in("1,234;5\n", {{}, {}, DecimalMark::kPoint}) == "1234 5");
}

TEST_CASE("a bad table is refused with the place and the cause") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"id,a,b\nx,1,2\ny,3,-4\n", "row 3, column 3 (b): '-4' is negative"},
           {"1,2\n3,oops\n", "row 2, column 2: 'oops' is not a number"},
           {"1,oops,3\n4,5,6\n", "row 1, column 2: 'oops' is not a number"},
           {"a,b\n1,inf\n", "row 2, column 2 (b): 'inf' is infinite"},
           {"a,b\n1,0.05\n3,4%\n5,6%\n", "'0.05' lacks its column's percent sign"},
           {"1,234;5\n6;7\n", "'1,234' could be thousands or a decimal"},
           {"1.5;2\n3,5;4\n", "row 2, column 1: '3,5' does not use the table's decimal point"},
           {"1,2,3\n4,5\n6,7,8\n", "row 2 has 2 cells, but most rows have 3"},
           {"1,2\n3,4,5\n6,7\n", "row 2 has 3 cells"},
           {"a,b\n", "holds no table"},
           {"", "holds no table"},
           {std::string("1\0,\0", 4), "save it as CSV"},
       }) {
    CAPTURE(refusal_of(text));
    CHECK(test::contains(refusal_of(text), message));
  }
}

TEST_CASE("only a table's holes change when it is written") {
  CHECK(filled_text("T\r\n\"id\";a; b\r\nx;1,50;NA\r\n\r\n=y;;2E0") ==
        "T\r\n\"id\";a; b\r\nx;1,50;0,25\r\n\r\n=y;0,25;2E0");
  CHECK(filled_text("\"1,5\",\n") == "\"1,5\",\n");
  CHECK(filled_text("\"1,5\",NA\n") == "\"1,5\",\"0,25\"\n");
  CHECK(filled_text("a;b;c\n3;1,5 %;$2\n4;;\n5;2 %;$1\n") ==
        "a;b;c\n3;1,5 %;$2\n4;0,25 %;$0,25\n5;2 %;$1\n");
  CHECK(filled_text("a, b\tc\n1\t\n", ',') == "\"a, b\",c\n1,0.25\n");
}

}  // namespace stemfill
