#include <nlohmann/json.hpp>

#include "Testing/Core/registration_fixture.h"

namespace cudafilters::report_test {
namespace {

TEST(MotionSummary, RecoversAxisAngleShiftAndStretch) {
  Random random(5);
  for (const double degrees : {0.01, 30.0, 90.0, 179.99, 180.0}) {
    const Vec3 axis = random.Direction();
    const Mat3 rotation = Rotation(axis, degrees * kPi / 180);
    const Vec3 centre{{10, -20, 30}};
    const MotionSummary motion =
        SummarizeMotion(AboutCentre(rotation * Diagonal({{1.2, 1, 0.9}}), centre, {{1, 2, 3}}), centre);
    EXPECT_NEAR(motion.degrees, degrees, 1e-9);
    EXPECT_NEAR(degrees == 180 ? std::abs(Dot(motion.axis, axis)) : Dot(motion.axis, axis), 1, 1e-9);
    EXPECT_LT(Norm(motion.translation - Vec3{{1, 2, 3}}), 1e-12);
    EXPECT_NEAR(motion.stretch[0][0], 1.2, 1e-12);
  }
}

TEST(MotionSummary, EulerAnglesComposeAsZXY) {
  for (const Vec3& degrees : {Vec3{{10, -120, 70}}, Vec3{{90, 25, 0}}}) {
    const Vec3 a = (kPi / 180) * degrees;
    const Mat3 rotation = Rotation({{0, 0, 1}}, a[2]) * Rotation({{1, 0, 0}}, a[0]) * Rotation({{0, 1, 0}}, a[1]);
    EXPECT_LT(Norm(SummarizeMotion({rotation, {}}, {}).eulerDegrees - degrees), 1e-5);
  }
}

using Report = RegistrationFixture;
ON_BOTH_BACKENDS(Report);

TEST_P(Report, StatesWhatRanAndWhatItFound) {
  const TestImage fixed = Head(SliceGrid(), Contrast::T1);
  const TestImage moving = Head(SliceGrid(), Contrast::T2, {Rotation({{0, 0, 1}}, kPi / 6), {{3, -4, 0}}});
  ImagePair pair{fixed.view(), moving.view()};
  pair.fixed.name = "a \"quoted\" name, not UTF-8: \xE9";
  const auto report = nlohmann::json::parse(ReportJson(Run(pair)));
  EXPECT_EQ(report.at("version"), 1);
  EXPECT_EQ(report.at("backend"), NameOf(GetParam()));
  EXPECT_EQ(report.at("settings").at("metric"), "ngf");
  EXPECT_EQ(report.at("plan").at(0),
            nlohmann::json({{"stage", "tournament"}, {"transform", "rigid"}, {"metrics", {"mi"}}}));
  EXPECT_EQ(report.at("verdict").at("status"), "aligned");
  EXPECT_THAT(report.at("fixed").at("name").get<std::string>(), testing::StartsWith("a \"quoted\" name"));
  EXPECT_EQ(report.at("motion").at("centre_mm"), nlohmann::json({0, 0}));
  EXPECT_NEAR(report.at("motion").at("distance_mm"), 5, 0.1);
  EXPECT_NEAR(report.at("motion").at("rotation_degrees"), 30, 0.1);
  EXPECT_GT(report.at("seconds").at("search"), 0);
  EXPECT_LT(report.at("stages").back().at("metric_history").back(), -0.1);
}

}  // namespace
}  // namespace cudafilters::report_test
