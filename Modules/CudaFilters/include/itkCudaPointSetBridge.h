#ifndef itkCudaPointSetBridge_h
#define itkCudaPointSetBridge_h

#include <vector>

#include "core/points/point_set.h"
#include "itkMatrix.h"

namespace itk::CudaFiltersBridge {

/** The points of a PointSet or a Mesh, in the order of its container. */
template <typename TPointSet>
std::vector<cudafilters::Vec3> PointsOf(const TPointSet& set) {
  static_assert(TPointSet::PointDimension == 2 || TPointSet::PointDimension == 3,
                "CudaFilters works on 2D and 3D points.");
  std::vector<cudafilters::Vec3> points;
  if (const auto* container = set.GetPoints()) {
    points.reserve(container->Size());
    for (auto item = container->Begin(); item != container->End(); ++item) {
      cudafilters::Vec3& point = points.emplace_back();
      for (unsigned int axis = 0; axis < TPointSet::PointDimension; ++axis) {
        point[axis] = item.Value()[axis];
      }
    }
  }
  return points;
}

/** A view of `points`, with a copy of the covariances. */
template <unsigned int VDimension>
cudafilters::PointSetView ViewOf(const std::vector<cudafilters::Vec3>& points,
                                 const std::vector<Matrix<double, VDimension, VDimension>>& covariances,
                                 const std::string& name) {
  cudafilters::PointSetView view = cudafilters::ViewOf(points, VDimension, name);
  for (const auto& covariance : covariances) {
    cudafilters::Mat3& copy = view.covariances.emplace_back();
    for (unsigned int row = 0; row < VDimension; ++row) {
      for (unsigned int column = 0; column < VDimension; ++column) {
        copy[row][column] = covariance(row, column);
      }
    }
  }
  return view;
}

}  // namespace itk::CudaFiltersBridge

#endif
