#include "io/transform_claims.h"

#include <cmath>
#include <fstream>
#include <iterator>

#include "core/base/names.h"
#include "io/itk_io.h"
#include "io/text_cells.h"
#include "itk_H5Cpp.h"

namespace cudafilters::io {
namespace {

struct StoredTransform {
  std::string type;  ///< As in "BSplineTransform_double_3_3".
  std::optional<double> parameters{};
  std::optional<std::vector<double>> fixed{};  ///< The fixed parameters. Those of a grid open with its size.
};

// Slicer stores the inverse of a warp as the warp itself, under a class name of its own.
struct InvertedBySlicer : std::exception {};

void Check(const StoredTransform& transform) {
  if (transform.type.rfind("Inverse", 0) == 0) {
    throw InvertedBySlicer();
  }
  if (transform.type.empty() || transform.type.rfind("Composite", 0) == 0) {
    return;
  }
  if (!transform.parameters || !transform.fixed) {
    throw std::runtime_error("some of its parameters are missing");
  }
  if (transform.type.rfind("BSpline", 0) != 0 && transform.type.find("Field") == std::string::npos) {
    return;
  }
  const std::size_t dimension = transform.type.back() == '2' ? 2 : 3;
  if (transform.fixed->size() < 3 * dimension) {
    throw std::runtime_error("its grid is incomplete");
  }
  auto values = static_cast<double>(dimension);
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    values *= (*transform.fixed)[axis] >= 0 ? (*transform.fixed)[axis] : HUGE_VAL;
  }
  RequireRoom(values, *transform.parameters);
}

std::vector<double> LeadingNumbers(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

void CheckText(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  StoredTransform transform;
  for (std::string key, value; std::getline(file, value);) {
    const std::size_t colon = value.find(':');
    key = Trimmed(value.substr(0, colon));
    value.erase(0, colon + 1).erase(value.find_last_not_of(" \t\r") + 1);
    if (key == "Transform") {
      Check(transform);
      transform = {std::string(Trimmed(value))};
    } else if (key == "Parameters") {
      transform.parameters = static_cast<double>(LeadingNumbers(value).size());
    } else if (key == "FixedParameters") {
      transform.fixed = LeadingNumbers(value);
    }
  }
  Check(transform);
}

// MATLAB's version 4: for each transform, a column named after its type and a column of fixed parameters.
void CheckMatlab(const std::string& path, double size) {
  struct Header {
    std::uint32_t type, rows, columns, complex, nameLength;
  };
  std::ifstream file(path, std::ios::binary);
  const auto take = [&](auto value) {
    file.read(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  };
  const auto left = [&] { return file ? size - static_cast<double>(file.tellg()) : -1; };
  while (left() > 0) {
    StoredTransform transform;
    for (const bool fixed : {false, true}) {
      const Header header = take(Header{});
      const bool single = header.type == 10;
      if (!file || (header.type != 0 && !single) || header.columns != 1 || header.complex != 0) {
        throw std::runtime_error("it does not hold ITK's pairs of columns");
      }
      const double bytes = header.rows * (single ? 4.0 : 8.0);
      RequireRoom(header.nameLength + bytes, left());
      std::string name(header.nameLength, '\0');
      file.read(name.data(), header.nameLength);
      if (fixed) {
        for (double& value : transform.fixed.emplace(header.rows)) {
          value = single ? take(0.0F) : take(0.0);
        }
      } else {
        transform = {name.substr(0, name.find('\0')), header.rows};
        file.seekg(static_cast<std::streamoff>(bytes), std::ios::cur);
      }
    }
    Check(transform);
  }
}

void CheckHdf5(const std::string& path, double size) {
  const H5::H5File file(path, H5F_ACC_RDONLY);
  if (H5Lexists(file.getId(), "TransformGroup", H5P_DEFAULT) <= 0) {
    return;  // It may be an image.
  }
  const H5::Group transforms = file.openGroup("TransformGroup");
  for (hsize_t index = 0; index < transforms.getNumObjs(); ++index) {
    const H5::Group group = transforms.openGroup(std::to_string(index));
    StoredTransform transform;
    for (hsize_t member = 0; member < group.getNumObjs(); ++member) {
      const std::string name = group.getObjnameByIdx(member);  // Old files spell it "Tranform".
      const H5::DataSet data = group.openDataSet(name);
      const auto count = static_cast<double>(data.getSpace().getSimpleExtentNpoints());
      RequireRoom(count * sizeof(float), size * kMostDeflation);
      if (name == "TransformType" && count == 1) {
        data.read(transform.type, data.getStrType());
      } else if (name.find("FixedParameters") != std::string::npos) {
        data.read(transform.fixed.emplace(static_cast<std::size_t>(count) + 1).data(), H5::PredType::NATIVE_DOUBLE);
      } else if (name.find("Parameters") != std::string::npos) {
        transform.parameters = count;
      }
    }
    Check(transform);
  }
}

void RefuseOtherPrograms(const std::string& opening, const std::string& path, const std::string& subject) {
  if (opening.find("(Transform \"") != std::string::npos) {
    throw InputError(Concat(subject, " is an elastix parameter file, which is not read; convert it with 'transformix ",
                            "-def all -tp FILE -out DIR' and give the deformationField image that this writes."));
  }
  if (LeadingNumbers(opening).size() == 16) {
    throw InputError(Concat(subject,
                            " is a bare 4 by 4 matrix, as FSL writes them, which is not in ITK's coordinates; ",
                            "convert an FSL matrix with 'c3d_affine_tool -ref FIXED -src MOVING ",
                            std::filesystem::path(path).filename().string(), " -fsl2ras -oitk out.tfm'."));
  }
}

}  // namespace

void CheckTransformFile(const std::string& path, const std::string& subject) {
  if (!std::filesystem::is_regular_file(path)) {
    return;
  }
  std::string opening(4096, ' ');
  std::ifstream(path, std::ios::binary).read(opening.data(), static_cast<std::streamsize>(opening.size()));
  RefuseOtherPrograms(opening, path, subject);
  const std::string extension = LowerCase(std::filesystem::path(path).extension());
  const auto size = static_cast<double>(std::filesystem::file_size(path));
  const auto refuse = [&](const char* cause) {
    throw InputError(Concat(subject, " is damaged or is not an ITK transform (", cause, "); copy or export it again."));
  };
  try {
    if (extension == ".tfm" || extension == ".txt") {
      CheckText(path);
    } else if (extension == ".mat") {
      CheckMatlab(path, size);
    } else if (opening.rfind("\x89HDF", 0) == 0) {
      CheckHdf5(path, size);
    }
  } catch (const InvertedBySlicer&) {
    throw InputError(subject + " is a warp that Slicer has inverted, which only Slicer can apply; invert it back and " +
                     "ask for its inverse here, or convert it to a displacement field in Slicer.");
  } catch (const std::runtime_error& error) {
    refuse(error.what());
  } catch (const H5::Exception&) {
    refuse("HDF5 cannot read it");
  }
}

}  // namespace cudafilters::io
