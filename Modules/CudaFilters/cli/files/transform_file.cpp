#include "cli/files/transform_file.h"

#include "cli/files/itk_io.h"
#include "itkCudaFiltersBridge.h"
#include "itkTransformFileReader.h"
#include "itkTransformFileWriter.h"

namespace cudafilters::cli {
namespace {

template <unsigned int kDimension>
Affine ToAffine(const itk::TransformBaseTemplate<double>& stored, const std::string& subject) {
  const auto* transform = dynamic_cast<const itk::Transform<double, kDimension, kDimension>*>(&stored);
  if (transform == nullptr) {
    throw InputError(Concat(subject, " is ", stored.GetInputSpaceDimension(), "D but the images are ", kDimension,
                            "D; give a transform of their dimension."));
  }
  return itk::CudaFiltersBridge::ToAffine(*transform, subject);
}

}  // namespace

Affine ReadLinearTransform(const std::string& path, int dimension, const std::string& role) {
  const std::string subject = role + " '" + path + "'";
  RequireReadable(path, subject);
  const auto reader = itk::TransformFileReaderTemplate<double>::New();
  reader->SetFileName(path);
  try {
    reader->Update();
  } catch (...) {  // HDF5's exceptions do not derive from std::exception.
    throw InputError(subject + " is damaged or is not an ITK transform; give an .h5, .tfm or .mat file as ITK, " +
                     "Slicer or ANTs write them.");
  }
  const auto& transforms = *reader->GetTransformList();
  if (transforms.size() != 1) {
    throw InputError(Concat(subject, " holds ", transforms.size(), " separate transforms; give a file with one."));
  }
  const Affine map =
      dimension == 2 ? ToAffine<2>(*transforms.front(), subject) : ToAffine<3>(*transforms.front(), subject);
  if (!IsInvertible(map)) {
    throw InputError(subject + " is singular or not finite; give one that can be inverted.");
  }
  return map;
}

void WriteTransform(const Affine& map, const Vec3& centre, int dimension, const std::string& path) {
  const auto writer = itk::TransformFileWriterTemplate<double>::New();
  if (dimension == 2) {
    writer->SetInput(itk::CudaFiltersBridge::ToTransform<2>(map, centre));
  } else {
    writer->SetInput(itk::CudaFiltersBridge::ToTransform<3>(map, centre));
  }
  writer->SetFileName(path);
  writer->Update();
}

}  // namespace cudafilters::cli
