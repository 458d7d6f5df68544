#include "io/transform_claims.h"

#include <fstream>

#include "core/base/error.h"
#include "core/formats/transform_claims.h"
#include "io/itk_io.h"
#include "itk_H5Cpp.h"

namespace cudafilters::io {
namespace {

void CheckHdf5(const std::string& path, const std::string& subject) {
  const H5::H5File file(path, H5F_ACC_RDONLY);
  if (H5Lexists(file.getId(), "TransformGroup", H5P_DEFAULT) <= 0) {
    return;  // It may be an image.
  }
  const auto size = static_cast<double>(std::filesystem::file_size(path));
  const H5::Group transforms = file.openGroup("TransformGroup");
  for (hsize_t index = 0; index < transforms.getNumObjs(); ++index) {
    const H5::Group group = transforms.openGroup(std::to_string(index));
    formats::StoredTransform transform;
    for (hsize_t member = 0; member < group.getNumObjs(); ++member) {
      const std::string name = group.getObjnameByIdx(member);  // Old files spell it "Tranform".
      const H5::DataSet data = group.openDataSet(name);
      const auto count = static_cast<double>(data.getSpace().getSimpleExtentNpoints());
      RequireRoom(count * sizeof(float), size * kMostDeflation);
      if (name == "TransformType" && count == 1) {
        data.read(transform.type, data.getStrType());
      } else if (name.find("FixedParameters") != std::string::npos) {
        data.read(transform.fixed.emplace(static_cast<std::size_t>(count) + 1).data(), H5::PredType::NATIVE_DOUBLE);
        transform.fixed->pop_back();  // HDF5 wants a buffer even for no values.
      } else if (name.find("Parameters") != std::string::npos) {
        transform.parameters = count;
      }
    }
    formats::CheckStoredTransform(transform, subject);
  }
}

}  // namespace

void CheckTransformFile(const std::string& path, const std::string& subject) {
  formats::CheckTransformFile(path, subject);
  std::string opening(4, ' ');
  if (std::filesystem::is_regular_file(path)) {
    std::ifstream(path, std::ios::binary).read(opening.data(), static_cast<std::streamsize>(opening.size()));
  }
  try {
    if (opening == "\x89HDF") {
      CheckHdf5(path, subject);
    }
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    formats::RefuseDamagedTransform(error.what(), subject);
  } catch (const H5::Exception&) {
    formats::RefuseDamagedTransform("HDF5 cannot read it", subject);
  }
}

}  // namespace cudafilters::io
