// Runs one of three stock ITK registrations on a head phantom. With --accelerated, one line moves it to CudaFilters.

#include <iostream>

#include "Examples/Pipelines/mean_distance.h"
#include "Examples/head_image.h"
#include "core/base/stopwatch.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaFiltersFactory.h"

int main(int argc, char** argv) try {
  using namespace cudafilters;
  const std::string name = argc > 1 ? argv[1] : "";
  const bool accelerated = argc == 3 && std::string(argv[2]) == "--accelerated";
  if ((name != "multimodal" && name != "bspline" && name != "syn") || argc != (accelerated ? 3 : 2)) {
    std::cerr << "usage: itk_pipeline multimodal|bspline|syn [--accelerated]\n";
    return 2;
  }

  if (accelerated) {
    itk::CudaFiltersFactory::RegisterOneFactory();
  }

  const Geometry grid = CentredGrid({40, 48, 40}, {{4.5, 4.5, 4.5}});
  const Affine motion{Rotation({{1, 2, 3}}, 0.04) * Diagonal({{1.03, 0.98, 1}}), {{3, -2, 2}}};
  const auto fixed = HeadImage(grid, Contrast::T1);
  const auto moving = HeadImage(grid, name == "syn" ? Contrast::T1 : Contrast::T2, Inverse(motion));

  Stopwatch stopwatch;
  pipelines::Result result;
  if (name == "multimodal") {
    result = pipelines::RegisterAffine(*fixed, *moving, {{{4, 2, 30}, {2, 1, 20}, {1, 0, 10}}});
  } else if (name == "bspline") {
    result = pipelines::RegisterBSpline(*fixed, *moving, {{{2, 1, 15}}, pipelines::Optimizer::Lbfgsb, 1, 1});
  } else {
    result = pipelines::RegisterSyN(*fixed, *moving, {{{2, 1, 8}, {1, 0, 2}}});
  }
  const double seconds = stopwatch.Lap();

  const auto truth = itk::CudaFiltersBridge::ToTransform<3>(motion, {});
  const double before = pipelines::MeanDistance(*fixed, *itk::CudaFiltersBridge::ToTransform<3>({}, {}), *truth);
  const double after = pipelines::MeanDistance(*fixed, *result.transform, *truth);
  std::cout << result.iterations << " iterations in " << seconds << " s took the error from " << before << " mm to "
            << after << " mm.\n";
  itk::CudaExecutionLog::Print(std::cout);
  return after < 0.5 * before ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
