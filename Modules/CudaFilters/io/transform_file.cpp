#include "io/transform_file.h"

#include <filesystem>

#include "core/deformable/inverse.h"
#include "core/formats/transform_claims.h"
#include "io/image_reader.h"
#include "io/itk_io.h"
#include "io/output_folder.h"
#include "io/transform_claims.h"
#include "io/transform_field.h"
#include "io/transform_hdf5.h"
#include "io/write_back.h"
#include "io/writers_lock.h"
#include "itkBSplineDeformableTransform.h"
#include "itkCudaChainBridge.h"
#include "itkCudaTransformBridge.h"
#include "itkMatrixOffsetTransformBase.h"
#include "itkTransformFactory.h"
#include "itkTransformFileReader.h"
#include "itkTransformFileWriter.h"
#include "itkTransformIOFactory.h"

namespace cudafilters::io {
namespace {

using TransformReader = itk::TransformFileReaderTemplate<double>;

template <unsigned int kDimension>
TransformChain ToChain(const TransformReader::TransformListType& stored, const std::string& subject) {
  using Transform = itk::Transform<double, kDimension, kDimension>;
  auto* transform = dynamic_cast<Transform*>(stored.front().GetPointer());
  if (transform == nullptr) {
    throw InputError(Concat(subject, " is ", stored.front()->GetInputSpaceDimension(), "D but the images are ",
                            kDimension, "D; give a transform of their dimension."));
  }
  // ITK 3 and the programs built on it write a spline's bulk transform after it.
  auto* legacy = dynamic_cast<itk::BSplineDeformableTransform<double, kDimension, 3>*>(transform);
  const auto* bulk = dynamic_cast<const Transform*>(stored.back().GetPointer());
  if (stored.size() == 2 && legacy != nullptr && bulk != nullptr) {
    legacy->SetBulkTransform(bulk);
  } else if (stored.size() != 1) {
    throw InputError(Concat(subject, " holds ", stored.size(), " separate transforms; give a file with one."));
  }
  return itk::CudaFiltersBridge::ToChain(*transform, subject);
}

// c3d and older versions of ANTs write this class, which ITK's reader does not know by itself.
void RegisterMatrixOffsetTransforms() {
  const std::unique_lock turn = LockWriters();
  itk::TransformFactory<itk::MatrixOffsetTransformBase<double, 2, 2>>::RegisterTransform();
  itk::TransformFactory<itk::MatrixOffsetTransformBase<double, 3, 3>>::RegisterTransform();
}

StoredChain ReadStored(const std::string& path, int dimension, const std::string& role) {
  static std::once_flag registered;
  std::call_once(registered, RegisterMatrixOffsetTransforms);
  const std::string subject = role + " '" + path + "'";
  RequireReadable(path, subject);
  if (std::filesystem::is_directory(path)) {
    throw InputError(subject + " is a folder; give a file, such as the transform.h5 in a folder of results.");
  }
  RefuseOtherDicomObject(path, subject);
  CheckTransformFile(path, subject);
  const auto reader = TransformReader::New();
  if (const std::string lower = WithLowerCaseExtension(path); lower != path) {
    // For writing, ITK chooses by the name alone.
    reader->SetTransformIO(
        itk::TransformIOFactoryTemplate<double>::CreateTransformIO(lower.c_str(), itk::IOFileModeEnum::WriteMode));
  }
  reader->SetFileName(path);
  std::optional<std::string> failure;
  try {
    reader->Update();
  } catch (const itk::ExceptionObject& error) {
    failure = error.GetDescription();
  } catch (...) {  // HDF5's exceptions do not derive from std::exception.
    failure = "";
  }
  if (failure && NamesImage(path)) {
    return ReadField(path, dimension, role);
  }
  if (failure) {
    formats::RefuseUnreadTransform(*failure, subject);
  }
  const auto& transforms = *reader->GetTransformList();
  if (transforms.empty()) {
    throw InputError(subject + " holds no transform; copy or export it again.");
  }
  return {dimension == 2 ? ToChain<2>(transforms, subject) : ToChain<3>(transforms, subject)};
}

TransformChain Directed(const StoredChain& stored, bool inverted, Backend backend, const std::string& subject) {
  Context context;
  context.backend = backend;
  return stored.backwards == inverted ? stored.chain : Invert(stored.chain, context, subject);
}

TransformChain UnlessSingular(TransformChain chain, const std::string& subject) {
  if (chain.IsLinear() && !IsInvertible(chain.ToAffine())) {
    throw InputError(subject + " is singular or not finite; give one that can be inverted.");
  }
  return chain;
}

}  // namespace

TransformChain ReadTransform(const std::string& path, int dimension, const std::string& role, Backend backend) {
  return Directed(ReadStored(path, dimension, role), false, backend, role + " '" + path + "'");
}

TransformChain ReadStart(const std::string& path, int dimension, const std::string& role, Backend backend) {
  return UnlessSingular(ReadTransform(path, dimension, role, backend), role + " '" + path + "'");
}

Affine ReadLinearTransform(const std::string& path, int dimension, const std::string& role) {
  const std::string subject = role + " '" + path + "'";
  const TransformChain chain = ReadStored(path, dimension, role).chain;
  if (!chain.IsLinear()) {
    throw InputError(subject + " is not linear; give a rigid or an affine transform.");
  }
  return UnlessSingular(chain, subject).ToAffine();
}

std::vector<std::string> WithPathsOf(const std::vector<TransformFile>& files, std::vector<std::string> paths) {
  for (const TransformFile& file : files) {
    paths.push_back(file.path);
  }
  return paths;
}

TransformChain ReadTransforms(const std::vector<TransformFile>& files, int dimension, Backend backend) {
  TransformChain chain;
  for (const auto& [path, inverted] : files) {
    const std::string role = inverted ? "The transform to invert" : "The transform";
    chain = chain.Then(Directed(ReadStored(path, dimension, role), inverted, backend, Concat(role, " '", path, "'")));
  }
  return chain;
}

void WriteTransform(const TransformChain& chain, const Vec3& centre, int dimension, const std::string& path) {
  formats::RequireTransformName(std::filesystem::path(path).filename(), chain.IsLinear());
  const PackedFields fields(chain, path);
  std::unique_lock turn = LockWriters();
  auto writer = itk::TransformFileWriterTemplate<double>::New();
  if (dimension == 2) {
    writer->SetInput(itk::CudaFiltersBridge::ToTransform<2>(fields.outline(), centre));
  } else {
    writer->SetInput(itk::CudaFiltersBridge::ToTransform<3>(fields.outline(), centre));
  }
  const std::string lower = WithLowerCaseExtension(path);
  // The writers of text and MATLAB files do not notice a full disk, and HDF5 does not recover from one.
  const std::size_t bytesEach = FullExtension(path) == ".tfm" || FullExtension(path) == ".txt" ? 25 : sizeof(double);
  RequireDiskSpace(path, bytesEach * writer->GetInput()->GetNumberOfParameters() + fields.Bytes());
  writer->SetFileName(lower);
  writer->Update();
  fields.Complete(lower);
  writer = nullptr;
  turn.unlock();
  std::filesystem::rename(lower, path);
  StartWriteBack(path);
}

}  // namespace cudafilters::io
