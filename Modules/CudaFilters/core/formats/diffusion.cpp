#include "core/formats/diffusion.h"

#include <iomanip>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/formats/fields.h"
#include "core/formats/files.h"
#include "core/formats/nifti_file.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

// NRRD folds each b-value into the length of its gradient, which loses that of a volume without a direction.
constexpr const char* kEveryB = "DWMRI_b-values";

std::string NumberedKey(const char* opening, std::size_t volume) {
  return Concat(opening, std::setw(4), std::setfill('0'), volume);
}

Mat3 FrameOf(const Fields& fields) {
  const std::vector<double> n = NumbersIn(FieldText(fields, kMeasurementFrame));
  return n.size() == 9 ? Transposed({{Vec3{{n[0], n[1], n[2]}}, Vec3{{n[3], n[4], n[5]}}, Vec3{{n[6], n[7], n[8]}}}})
                       : Mat3{};
}

// The orthogonal matrix nearest to `m`, which mirrors if `m` does.
Mat3 OrthogonalPart(const Mat3& m) {
  return (Determinant(m) < 0 ? -1 : 1) * NearestRotation(m);
}

// FSL gives directions along the voxel axes, with the first reversed if those are right-handed.
Mat3 FslAxes(const Geometry& grid) {
  return OrthogonalPart(grid.direction) * Diagonal({{Determinant(grid.direction) > 0 ? -1.0 : 1.0, 1, 1}});
}

Vec3 UnitOrZero(const Vec3& vector) {
  return Norm(vector) > 0 ? Normalized(vector) : vector;
}

// The longest gradient has the nominal b-value. A volume without an entry repeats the one before it.
std::vector<Weighting> WeightingsOf(const Fields& fields, std::size_t volumes) {
  std::vector<Vec3> gradients;
  double longest = 0;
  for (std::size_t volume = 0; volume < volumes; ++volume) {
    const std::vector<double> n = NumbersIn(FieldText(fields, NumberedKey("DWMRI_gradient_", volume)));
    if (n.size() != 3 && gradients.empty()) {
      return {};
    }
    gradients.push_back(n.size() == 3 ? Vec3{{n[0], n[1], n[2]}} : Vec3(gradients.back()));
    longest = std::max(longest, Norm(gradients.back()));
  }
  const std::vector<double> stated = NumbersIn(FieldText(fields, kEveryB));
  const double nominal = NumberIn(FieldText(fields, kNominalB), 0);
  const Mat3 frame = FrameOf(fields);
  std::vector<Weighting> weightings;
  for (const Vec3& gradient : gradients) {
    const double share = longest > 0 ? Norm(gradient) / longest : 0;
    const bool isStated = stated.size() == volumes;
    const double b = isStated ? stated[weightings.size()] : nominal * share * share;
    const double length = isStated && b > 0 && nominal > 0 ? Norm(gradient) * std::sqrt(nominal / b) : 1;
    weightings.push_back({b, length * UnitOrZero(frame * gradient)});
  }
  return weightings;
}

// The rows of a .bval or .bvec file, or none if it holds other things than numbers. "nan" becomes `forNan`.
std::vector<std::vector<double>> RowsIn(const std::string& path, const char* forNan) {
  std::string text = LowerCase(ReadTextFile(path, "The gradient file '" + path + "'"));
  std::replace(text.begin(), text.end(), ';', ' ');
  for (std::size_t at = 0; (at = text.find("nan", at)) != std::string::npos; ++at) {
    text.replace(at, 3, forNan);
  }
  std::vector<std::vector<double>> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line = Stripped(line.substr(0, line.find('#'))); !line.empty() && rows.emplace_back(NumbersIn(line)).empty()) {
      return {};
    }
  }
  return rows;
}

std::vector<double> Joined(const std::vector<std::vector<double>>& rows) {
  std::vector<double> numbers;
  for (const std::vector<double>& row : rows) {
    numbers.insert(numbers.end(), row.begin(), row.end());
  }
  return numbers;
}

}  // namespace

bool IsDiffusion(const Layout& layout) {
  // Slicer stores a tensor as all nine entries, which ITK reads as any other vector.
  return layout.kind == PixelKind::Tensor || layout.fields.count(kNominalB) != 0 ||
         (layout.components == 9 && layout.fields.count(kMeasurementFrame) != 0);
}

void SetWeightings(Fields& fields, const std::vector<Weighting>& weightings) {
  std::vector<double> every(weightings.size());
  std::transform(weightings.begin(), weightings.end(), every.begin(), [](const Weighting& one) { return one.b; });
  const double nominal = *std::max_element(every.begin(), every.end());
  if (!(nominal > 0)) {
    return;
  }
  fields[kNominalB] = Spelled({nominal});
  fields[kEveryB] = Spelled(every);
  fields[kMeasurementFrame] = FrameText({});
  for (std::size_t volume = 0; volume < weightings.size(); ++volume) {
    const Vec3 gradient = std::sqrt(std::max(every[volume], 0.0) / nominal) * weightings[volume].direction;
    fields[NumberedKey("DWMRI_gradient_", volume)] = Spelled({gradient[0], gradient[1], gradient[2]});
  }
}

std::string FrameText(const Mat3& frame) {
  std::string text;
  for (int axis = 0; axis < 3; ++axis) {
    text += Concat(axis == 0 ? "(" : " (", Spelled({frame[0][axis]}), ",", Spelled({frame[1][axis]}), ",",
                   Spelled({frame[2][axis]}), ")");
  }
  return text;
}

void TurnGradients(Fields& fields, const Mat3& toInput) {
  if (fields.count(kNominalB) == 0 || !IsInvertible({toInput, {}}) || !IsInvertible({FrameOf(fields), {}})) {
    return;
  }
  const Mat3 inSpace = Transposed(OrthogonalPart(toInput));
  if (Trace(inSpace) > 3 - 1e-14) {
    return;
  }
  const Mat3 turn = Inverse(FrameOf(fields)) * inSpace * FrameOf(fields);
  for (auto& [key, text] : fields) {
    const std::vector<double> n = NumbersIn(text);
    if (StartsWith(key, "DWMRI_gradient_") && n.size() == 3) {
      const Vec3 g = turn * Vec3{{n[0], n[1], n[2]}};
      text = Spelled({g[0], g[1], g[2]});
    } else if (StartsWith(key, "DWMRI_B-matrix_") && n.size() == 6) {
      const Mat3 before{{Vec3{{n[0], n[1], n[2]}}, Vec3{{n[1], n[3], n[4]}}, Vec3{{n[2], n[4], n[5]}}}};
      const Mat3 b = turn * before * Transposed(turn);
      text = Spelled({b[0][0], b[0][1], b[0][2], b[1][1], b[1][2], b[2][2]});
    }
  }
}

void CopyTurnedGradients(Fields& fields, const Fields& source, const std::vector<Mat3>& toInput) {
  if (source.count(kNominalB) == 0) {
    return;
  }
  for (const auto& [key, text] : source) {
    if (StartsWith(key, "DWMRI_NEX_")) {  // It says that volumes repeat a gradient, which they no longer do.
      fields.erase(key);
    } else if (StartsWith(key, "DWMRI_") || key == kMeasurementFrame) {
      fields[key] = text;
    }
  }
  for (const char* opening : {"DWMRI_gradient_", "DWMRI_B-matrix_"}) {
    std::string text;
    for (std::size_t volume = 0; volume < toInput.size(); ++volume) {
      const std::string key = NumberedKey(opening, volume);
      if (text = source.count(key) != 0 ? source.at(key) : text; !text.empty()) {
        Fields one{{kNominalB, ""}, {kMeasurementFrame, FieldText(source, kMeasurementFrame)}, {key, text}};
        TurnGradients(one, toInput[volume]);
        fields[key] = one[key];
      }
    }
  }
}

std::vector<std::string> GradientFilesOf(const std::string& path) {
  if (!HasNiftiName(path)) {
    return {};
  }
  const std::filesystem::path stem = WithExtension(path, "");
  std::vector<std::string> openings{stem.string() + "."};
  if (stem.filename() == "data") {  // As FSL's bedpostx and the Human Connectome Project name them.
    openings.push_back((stem.parent_path() / "").string());
  }
  for (const std::string& opening : openings) {
    for (const auto& [ofValues, ofVectors] : {std::pair("bval", "bvec"), {"bvals", "bvecs"}, {"BVAL", "BVEC"}}) {
      const std::string values = opening + ofValues;
      const std::string vectors = opening + ofVectors;
      if (std::error_code absent;
          std::filesystem::is_regular_file(values, absent) && std::filesystem::is_regular_file(vectors, absent)) {
        return {values, vectors};
      }
    }
  }
  return {};
}

void ReadGradientFiles(const std::string& nifti, Image& image) {
  const std::vector<std::string> files = GradientFilesOf(nifti);
  if (files.empty()) {
    return;
  }
  const auto volumes = static_cast<std::size_t>(image.layout.Volumes() * image.layout.components);
  const std::vector<double> b = Joined(RowsIn(files[0], "nan"));
  // Programs that divide each direction by its length leave NaN for an unweighted volume.
  const std::vector<std::vector<double>> table = RowsIn(files[1], "0");
  const std::vector<double> n = Joined(table);
  if (b.size() != volumes || n.size() != 3 * volumes) {
    image.notes.push_back(Concat("The .bval and .bvec files beside '", nifti, "' do not hold finite numbers for ",
                                 volumes, " volumes, so outputs get no gradients."));
    return;
  }
  // FSL has a row for each axis, and some programs one for each volume.
  const bool byAxis = table.front().size() == volumes;
  const Mat3 axes = FslAxes(image.geometry);
  std::vector<Weighting> weightings;
  for (std::size_t volume = 0; volume < volumes; ++volume) {
    const auto along = [&](std::size_t axis) { return n[byAxis ? axis * volumes + volume : 3 * volume + axis]; };
    const Vec3 direction = axes * Vec3{{along(0), along(1), along(2)}};
    const bool rounded = std::abs(Norm(direction) - 1) < 0.01;
    weightings.push_back({b[volume], rounded ? Normalized(direction) : direction});
  }
  SetWeightings(image.layout.fields, weightings);
}

void WriteGradientFiles(const std::string& nifti, const Geometry& grid, const Layout& layout) {
  const std::vector<Weighting> weightings = WeightingsOf(layout.fields, layout.Volumes() * layout.components);
  if (weightings.empty()) {
    return;
  }
  const Mat3 toAxes = Transposed(FslAxes(grid));
  std::array<std::vector<double>, 4> rows;
  for (const Weighting& weighting : weightings) {
    for (int axis = 0; axis < 3; ++axis) {
      rows[axis].push_back(Dot(toAxes[axis], weighting.direction));
    }
    rows[3].push_back(weighting.b);
  }
  WriteBytes(WithExtension(nifti, ".bvec"), {Spelled(rows[0]), "\n", Spelled(rows[1]), "\n", Spelled(rows[2]), "\n"});
  WriteBytes(WithExtension(nifti, ".bval"), {Spelled(rows[3]), "\n"});
}

}  // namespace cudafilters::formats
