#include <numeric>

#include "Testing/CLI/stock_files.h"
#include "Testing/Support/backend_test.h"
#include "Testing/Support/shell.h"
#include "core/convolution/convolution.h"

// The consensus filter responses of the Image Biomarker Standardisation Initiative.

namespace cudafilters::ibsi_test {
namespace {

using Method = ConvolutionMethod;

TestImage Cube(std::int64_t side, const std::function<double(const Vec3&)>& weight) {
  return Generate(CentredGrid({side, side, side}, {{1, 1, 1}}),
                  [&](const Index3& /*index*/, const Vec3& point) { return weight(point); });
}

// Cut at 4 sigma, with sigma and derivatives in voxels.
TestImage LaplacianOfGaussian(double sigma) {
  return Cube(2 * std::lround(4 * sigma) + 1, [&](const Vec3& point) {
    const double squared = (point[0] * point[0] + point[1] * point[1] + point[2] * point[2]) / (sigma * sigma);
    return (squared - 3) * std::exp(-squared / 2) / std::pow(sigma, 5) / std::pow(2 * std::acos(-1.0), 1.5);
  });
}

class Ibsi : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!std::filesystem::exists(DataPath("ibsi"))) {
      GTEST_SKIP() << "There is no " << DataPath("ibsi");
    }
  }

  // `tolerance` is a fraction of the response's largest magnitude.
  void ExpectResponse(const std::string& name, const std::string& phantom, const TestImage& kernel,
                      ConvolutionSettings settings, const std::vector<Method>& methods, double tolerance) {
    const TestImage image = StockRead(DataPath("ibsi/" + phantom + ".nii.gz"));
    const std::vector<float> truth = StockRead(DataPath("ibsi/" + name + "-ValidCRM.nii.gz")).voxels;
    const auto [lowest, highest] = std::minmax_element(truth.begin(), truth.end());
    for (const Method method : methods) {
      settings.method = method;
      std::vector<float> ours(truth.size(), kNaN);
      Convolve(image.view(), kernel.view(), MutableViewOf(ours.data(), image.geometry), settings, context);
      const double error = std::inner_product(
          ours.begin(), ours.end(), truth.begin(), 0.0, [](double a, double b) { return std::max(a, b); },
          [](double a, double b) { return std::isnan(a) ? HUGE_VAL : std::abs(a - b); });
      EXPECT_LE(error / std::max(*highest, -*lowest), tolerance) << name << " by " << method;
    }
  }
};
ON_BOTH_BACKENDS(Ibsi);

TEST_P(Ibsi, MeanFilterAtEachBoundary) {
  const std::array boundaries{ConvolutionBoundary::Zero, ConvolutionBoundary::Replicate, ConvolutionBoundary::Periodic,
                              ConvolutionBoundary::Mirror};
  for (std::size_t i = 0; i < boundaries.size(); ++i) {
    ExpectResponse(Concat("1_a_", i + 1), "checkerboard", Cube(15, [](const Vec3& /*point*/) { return 1; }),
                   {Method::Auto, boundaries[i], 0, true},
                   {Method::Auto, Method::Direct, Method::Separable, Method::Fft}, 1e-5);
  }
}

// The phantoms have 2 mm voxels. This kernel is not separable. The consensus itself lies 1.4e-5 and 6.6e-4 from the
// same kernels' responses computed by NumPy in double, and the tolerances are just above that.
TEST_P(Ibsi, LaplacianOfGaussian) {
  const std::vector methods{Method::Auto, Method::Direct, Method::Fft};
  ExpectResponse("2_a", "impulse", LaplacianOfGaussian(1.5), {Method::Auto, ConvolutionBoundary::Zero}, methods, 2e-5);
  ExpectResponse("2_b", "checkerboard", LaplacianOfGaussian(2.5), {Method::Auto, ConvolutionBoundary::Mirror}, methods,
                 7e-4);
}

}  // namespace
}  // namespace cudafilters::ibsi_test
