#include "plot/figure.h"

#include <cmath>

#include "plot/colour.h"
#include "plot/svg.h"
#include "support/support.h"

namespace stemfill::plot {

using test::contains;

TEST_CASE("ticks are round values inside the axis") {
  CHECK(Axis{-1, 21}.ticks() == std::vector<double>{0, 5, 10, 15, 20});
  CHECK(Axis{0.5, 2e4, Scale::kLog}.ticks() == std::vector<double>{1, 10, 100, 1000, 10000});
  CHECK(Axis{3, 60, Scale::kLog}.ticks() == std::vector<double>{5, 10, 20, 50});
  CHECK(Axis{1, 100, Scale::kLog}.position(10) == doctest::Approx(0.5));
  CHECK(tick_label(1e-7) == "1e-7");
}

TEST_CASE("an axis surrounds even one value, or none") {
  for (const Scale scale : {Scale::kLinear, Scale::kLog}) {
    const Axis one = Axis::around(std::vector<double>{3, NAN, INFINITY}, scale);
    CHECK(one.position(3) == doctest::Approx(0.5));
    CHECK(Axis::around({}, scale).ticks().size() > 1);
  }
}

TEST_CASE("the sequential colours grow lighter all the way") {
  double before = -1;
  for (int step = 0; step <= 20; ++step) {
    const Colour colour = sequential_colour(step / 20.0);
    const double luma = 0.2126 * colour.red + 0.7152 * colour.green + 0.0722 * colour.blue;
    CHECK(luma > before);
    before = luma;
  }
  CHECK(sequential_colour(7).hex() == sequential_colour(1).hex());
}

TEST_CASE("a figure keeps names as text and leaves out what it cannot show") {
  const LineChart chart{
      {"<b>", "x", "y"}, {{"a&b \xe9", {1, 2, 3}, {1, NAN, -1}}}, {}, Scale::kLog};
  Eigen::ArrayXXd values(1, 3);
  values << -2, NAN, 1;
  const HeatMap map{.labels = {}, .values = values, .is_signed = true};
  const std::string svg = Figure{"\"title\"", 2, {chart, map}}.svg();
  CHECK(contains(svg, "&lt;b&gt;"));
  CHECK(contains(svg, "a&amp;b é"));
  CHECK_FALSE(contains(svg, "nan"));
  CHECK(contains(svg, diverging_colour(0).hex() + "\" d=\"M0 0h1v1h-1z\""));
}

TEST_CASE("a box plot marks as dots only the values beyond its whiskers") {
  const Series scores{"a<b", std::vector(8, 1.0), {1, 2, 3, 4, 5, 6, 11.4, NAN}, Mark::kBox};
  const auto drawing = [](const Series& series) {
    return Figure{"", 1, {BoxChart{{}, {"empty", "full"}, {series}}}}.svg();
  };
  // The quartiles are 2.5 and 5.5, so the whiskers reach 10 at most.
  CHECK(contains(drawing(scores), "<circle"));
  Series nearer = scores;
  nearer.y[6] = 9.9;
  CHECK_FALSE(contains(drawing(nearer), "<circle"));
  CHECK_FALSE(contains(drawing(nearer), "nan"));
  CHECK(contains(drawing(nearer), "a&lt;b"));

  Series failed = scores;
  failed.y.back() = -HUGE_VAL;  // moves the box
  CHECK(drawing(failed) != drawing(scores));
  CHECK_FALSE(contains(drawing(failed), "inf"));
}

}  // namespace stemfill::plot
