#include "core/formats/pose_list.h"

#include <fstream>
#include <iomanip>

#include "core/base/error.h"
#include "core/formats/files.h"
#include "core/formats/text.h"
#include "core/formats/transform_claims.h"

namespace cudafilters::formats {

std::string PoseListText(const std::vector<Affine>& poses, const Vec3& centre, int dimension) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::setprecision(17) << "#Insight Transform File V1.0\n";
  const auto add = [&](const Vec3& vector) {
    for (int axis = 0; axis < dimension; ++axis) {
      text << ' ' << vector[axis];
    }
  };
  for (std::size_t volume = 0; volume < poses.size(); ++volume) {
    text << "#Transform " << volume << "\nTransform: AffineTransform_double_" << dimension << '_' << dimension
         << "\nParameters:";
    std::for_each_n(poses[volume].linear.rows.begin(), dimension, add);
    add(poses[volume](centre) - centre);
    text << "\nFixedParameters:";
    add(centre);
    text << '\n';
  }
  return text.str();
}

std::vector<Affine> ReadPoseList(const std::string& path, int dimension, const std::string& subject) {
  std::ifstream file;
  if (const std::string extension = FullExtension(path); extension == ".tfm" || extension == ".txt") {
    file.open(path, std::ios::binary);
  }
  const std::vector<std::string> types =
      file.is_open() ? CheckTransformFile(path, subject) : std::vector<std::string>();
  const auto isAffine = [](const std::string& type) {
    return StartsWith(type, "AffineTransform_") || StartsWith(type, "MatrixOffsetTransformBase_");
  };
  if (types.size() < 2 || !std::all_of(types.begin(), types.end(), isAffine)) {
    return {};
  }
  std::vector<std::array<std::vector<double>, 2>> stored;
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(':');
    if (const std::string key = Stripped(line.substr(0, colon)); key == "Transform") {
      stored.emplace_back();
    } else if (!stored.empty() && (key == "Parameters" || key == "FixedParameters")) {
      stored.back()[key == "Parameters" ? 0 : 1] = NumbersIn(line.substr(colon + 1));
    }
  }
  std::vector<Affine> poses;
  for (const auto& [parameters, fixed] : stored) {
    if (const char found = types.at(poses.size()).back(); found != '0' + dimension) {
      throw InputError(Concat(subject, " is ", found, "D but the images are ", dimension,
                              "D; give a transform of their dimension."));
    }
    const auto axes = static_cast<std::size_t>(dimension);
    if (parameters.size() != axes * (axes + 1) || fixed.size() != axes) {
      RefuseDamagedTransform(Concat("transform ", poses.size(), " lacks finite parameters"), subject);
    }
    Mat3 linear;
    Vec3 centre;
    Vec3 shift;
    for (int row = 0; row < dimension; ++row) {
      std::copy_n(&parameters[row * axes], axes, linear[row].entries.begin());
      shift[row] = parameters[axes * axes + row];
      centre[row] = fixed[row];
    }
    poses.push_back(AboutCentre(linear, centre, shift));
  }
  return poses;
}

}  // namespace cudafilters::formats
