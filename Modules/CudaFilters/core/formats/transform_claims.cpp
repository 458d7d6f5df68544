#include "core/formats/transform_claims.h"

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>

#include "core/base/names.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

constexpr const char* kLacksParameters = "some of its parameters are missing";
constexpr const char* kClaimsTooMuch = "its header claims more than the file holds";

bool TypeHas(const StoredTransform& transform, const char* part) {
  return transform.type.find(part) != std::string::npos;
}

// Slicer stores the inverse of a warp as the warp itself, under a class name of its own.
void RefuseInvertedBySlicer(const std::string& type, const std::string& subject) {
  if (type.rfind("Inverse", 0) == 0) {
    throw InputError(subject + " is a warp that Slicer has inverted, which only Slicer can apply; invert it back and " +
                     "ask for its inverse here, or convert it to a displacement field in Slicer.");
  }
}

std::vector<double> LeadingNumbers(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

// ITK stops at the first word that is no number, and makes up the rest.
std::vector<double> ParametersIn(const std::string& text, const std::string& subject) {
  std::istringstream words(text);
  std::vector<double> numbers{std::istream_iterator<double>(words), {}};
  if (!words.eof()) {
    throw InputError(subject + " has a parameter that is not a finite, plain number; write them like -1.5, with only " +
                     "blanks between.");
  }
  return numbers;
}

// How many parameters a linear class of ITK has.
std::optional<int> ParametersOf(const std::string& type) {
  const int n = type.back() - '0';
  const std::map<std::string, int> counts{{"Affine", n * (n + 1)},
                                          {"MatrixOffset", n * (n + 1)},
                                          {"ScalableAffine", n * (n + 1)},
                                          {"FixedCenterOfRotationAffine", n * (n + 1)},
                                          {"CenteredAffine", n * (n + 2)},
                                          {"Translation", n},
                                          {"Scale", n},
                                          {"ScaleLogarithmic", n},
                                          {"Euler2D", 3},
                                          {"Rigid2D", 3},
                                          {"Similarity2D", 4},
                                          {"CenteredRigid2D", 5},
                                          {"CenteredSimilarity2D", 6},
                                          {"Versor", 3},
                                          {"Euler3D", 6},
                                          {"VersorRigid3D", 6},
                                          {"QuaternionRigid", 7},
                                          {"Similarity3D", 7},
                                          {"CenteredEuler3D", 9},
                                          {"ScaleVersor3D", 9},
                                          {"Rigid3D", 12},
                                          {"ComposeScaleSkewVersor3D", 12},
                                          {"ScaleSkewVersor3D", 15}};
  const auto found = counts.find(type.substr(0, type.find("Transform")));
  return found != counts.end() && (n == 2 || n == 3) ? std::optional(found->second) : std::nullopt;
}

std::string FirstWordOf(const std::string& text) {
  std::string word;
  std::istringstream(text) >> word;
  return word;
}

std::vector<StoredTransform> TransformsInText(const std::string& path, const std::string& subject) {
  std::ifstream file(path, std::ios::binary);
  std::vector<StoredTransform> transforms;
  bool announced = false;  // By a comment, as in "#Transform 1".
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(':');
    const std::string key = FirstWordOf(line.substr(0, colon));
    const std::string value = colon == std::string::npos ? "" : line.substr(colon + 1);
    if (key == "Transform") {
      transforms.push_back({FirstWordOf(value)});
    } else if (key == "Parameters" && !transforms.empty()) {
      transforms.back().parameters = static_cast<double>(ParametersIn(value, subject).size());
    } else if (key == "FixedParameters" && !transforms.empty()) {
      transforms.back().fixed = ParametersIn(value, subject);
    }
    // ITK ends every line. Without that, only a last line of whole numbers passes, as people type them.
    const bool unended = file.eof() && !key.empty() && std::isgraph(static_cast<unsigned char>(line.back())) != 0;
    if (unended && key == "FixedParameters" && value.find_first_of(".e") != std::string::npos) {
      throw InputError(subject + " ends in the middle of a line, so its last number may be cut short; copy it " +
                       "again, or end that line if it is whole.");
    }
    announced = key.empty() ? announced : std::string("#Transform").rfind(key, 0) == 0 && (unended || key.size() > 1);
    announced = announced || (unended && std::string("Transform").rfind(key, 0) == 0);
  }
  if (announced || (transforms.size() == 1 && TypeHas(transforms[0], "Composite"))) {
    RefuseDamagedTransform(kLacksParameters, subject);
  }
  return transforms;
}

// MATLAB's version 4: for each transform, a column named after its type and a column of fixed parameters.
std::vector<StoredTransform> TransformsInMatlab(const std::string& path, const std::string& subject) {
  struct Header {
    std::uint32_t type, rows, columns, complex, nameLength;
  };
  const auto size = static_cast<double>(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  const auto take = [&](auto value) {
    file.read(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  };
  const auto left = [&] { return file ? size - static_cast<double>(file.tellg()) : -1; };
  std::vector<StoredTransform> transforms;
  while (left() > 0) {
    for (const bool fixed : {false, true}) {
      const Header header = take(Header{});
      const bool single = header.type == 10;
      if (!file || (header.type != 0 && !single) || header.columns != 1 || header.complex != 0) {
        RefuseDamagedTransform("it does not hold ITK's pairs of columns", subject);
      }
      const double bytes = header.rows * (single ? 4.0 : 8.0);
      if (header.nameLength + bytes > left()) {
        RefuseDamagedTransform(kClaimsTooMuch, subject);
      }
      std::string name(header.nameLength, '\0');
      file.read(name.data(), header.nameLength);
      if (fixed) {
        for (double& value : transforms.back().fixed.emplace(header.rows)) {
          value = single ? take(0.0F) : take(0.0);
        }
      } else {
        transforms.push_back({name.substr(0, name.find('\0')), header.rows});
        file.seekg(static_cast<std::streamoff>(bytes), std::ios::cur);
      }
    }
  }
  return transforms;
}

void RefuseOtherPrograms(const std::filesystem::path& path, const std::string& subject) {
  std::string opening(4096, ' ');
  std::ifstream(path, std::ios::binary).read(opening.data(), static_cast<std::streamsize>(opening.size()));
  const std::string extension = LowerCase(path.extension().string());
  if (opening.find("(Transform \"") != std::string::npos) {
    throw InputError(Concat(subject, " is an elastix parameter file, which is not read; convert it with 'transformix ",
                            "-def all -tp FILE -out DIR' and give the deformationField image that this writes."));
  }
  if (extension == ".xfm" || opening.rfind("MNI Transform File", 0) == 0) {
    throw InputError(Concat(subject, " is an MNI .xfm transform, which takes moving to fixed points in RAS; convert a ",
                            "linear one with 'lta_convert --inmni FILE --src MOVING --trg FIXED --outitk out.txt'."));
  }
  if (extension == ".lta") {
    throw InputError(Concat(subject, " is a FreeSurfer transform, which is not read; convert it with 'lta_convert ",
                            "--inlta FILE --outitk out.txt'."));
  }
  if (opening.rfind("MATLAB ", 0) == 0) {
    throw InputError(subject + " is a MATLAB workspace, as SPM's _sn.mat and _seg8.mat files are, and not ITK's .mat " +
                     "format; give the y_ deformation field that SPM makes of it.");
  }
  if (StartsWith(opening, "\xEF\xBB\xBF") || StartsWith(opening, "\xFF\xFE")) {
    throw InputError(subject + " opens with a byte-order mark, which ITK cannot read; save it as plain ASCII text.");
  }
  if (LeadingNumbers(opening).size() == 16) {
    throw InputError(Concat(subject, " is a bare 4 by 4 matrix, as FSL and NiftyReg write them, which is not in ITK's ",
                            "coordinates; convert an FSL matrix with 'c3d_affine_tool -ref FIXED -src MOVING FILE ",
                            "-fsl2ras -oitk out.tfm', and NiftyReg's with 'c3d_affine_tool FILE -oitk out.tfm'."));
  }
}

}  // namespace

void CheckStoredTransform(const StoredTransform& transform, const std::string& subject) {
  RefuseInvertedBySlicer(transform.type, subject);
  if (TypeHas(transform, "Composite")) {
    return;
  }
  if (transform.type.empty() || !transform.parameters || !transform.fixed) {
    RefuseDamagedTransform(kLacksParameters, subject);
  }
  const std::vector<double>& fixed = *transform.fixed;
  const std::size_t dimension = transform.type.back() == '2' ? 2 : 3;
  if (transform.type.rfind("BSpline", 0) != 0 && !TypeHas(transform, "Field")) {
    if (const std::optional<int> count = ParametersOf(transform.type); count && *count != *transform.parameters) {
      RefuseDamagedTransform(
          Concat("its ", transform.type, " has ", *transform.parameters, " parameters, not ", *count), subject);
    }
    // A centre. The classes that have none, or had none in ITK 3, do not turn about one.
    const bool centred = !TypeHas(transform, "Translation") && !TypeHas(transform, "Identity") &&
                         !TypeHas(transform, "ScaleTransform") && !TypeHas(transform, "Centered");
    if (fixed.size() < dimension && (centred || !fixed.empty())) {
      RefuseDamagedTransform(kLacksParameters, subject);
    }
    return;
  }
  // The size, the origin and the spacing, and since ITK 3.12 the direction.
  if (fixed.size() < dimension * (3 + dimension) &&
      (fixed.size() != 3 * dimension || !TypeHas(transform, "Deformable"))) {
    RefuseDamagedTransform("its grid is incomplete", subject);
  }
  auto values = static_cast<double>(dimension);
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    values *= fixed[axis] >= 0 ? fixed[axis] : HUGE_VAL;
  }
  if (!(values <= *transform.parameters)) {
    RefuseDamagedTransform(kClaimsTooMuch, subject);
  }
}

std::vector<std::string> CheckTransformFile(const std::string& path, const std::string& subject) {
  if (!std::filesystem::is_regular_file(path)) {
    return {};
  }
  RefuseOtherPrograms(path, subject);
  const std::string extension = LowerCase(std::filesystem::path(path).extension().string());
  const bool text = extension == ".tfm" || extension == ".txt";
  if (!text && extension != ".mat") {
    return {};
  }
  std::vector<std::string> types;
  for (const StoredTransform& transform : text ? TransformsInText(path, subject) : TransformsInMatlab(path, subject)) {
    CheckStoredTransform(transform, subject);
    types.push_back(transform.type);
  }
  if (types.empty()) {
    throw InputError(subject + " holds no ITK transform; give an .h5, .tfm or .mat file as ITK, Slicer or ANTs write " +
                     "them.");
  }
  return types;
}

void RefuseDamagedTransform(const std::string& cause, const std::string& subject) {
  throw InputError(Concat(subject, " is damaged or is not an ITK transform (", cause, "); copy or export it again."));
}

void RefuseUnreadTransform(const std::string& message, const std::string& subject) {
  const std::string opening = "Could not create an instance of ";
  if (const std::size_t at = message.find(opening); at != std::string::npos) {
    std::string type = FirstWordOf(message.substr(at + opening.size(), 100));
    type.erase(std::remove(type.begin(), type.end(), '"'), type.end());
    RefuseInvertedBySlicer(type, subject);
    throw InputError(Concat(subject, " holds a ", type, ", which is not read; convert it to a displacement field."));
  }
  throw InputError(subject + " is damaged or is not an ITK transform; give an .h5, .tfm or .mat file as ITK, " +
                   "Slicer or ANTs write them.");
}

void RequireTransformName(const std::string& name, bool linear) {
  const std::string extension = LowerCase(std::filesystem::path(name).extension().string());
  if (extension != ".h5" && extension != ".hdf5" && extension != ".tfm" && extension != ".txt" &&
      !(extension == ".mat" && linear)) {
    throw InputError(
        Concat("A transform cannot be written as '", name, "'; end it with .h5 or .tfm, or .mat for a linear one."));
  }
}

}  // namespace cudafilters::formats
