#include "core/formats/field_kinds.h"

#include "core/formats/files.h"

namespace cudafilters::formats {
namespace {

constexpr const char* kSlicerFieldType = "displacement field type";
constexpr Mat3 kBetweenRasAndLps{{Vec3{{-1, 0, 0}}, Vec3{{0, -1, 0}}, Vec3{{0, 0, 1}}}};

// The offsets are those of nifti1.h and nifti2.h.
FieldMarks MarksOfNifti(std::string_view header, bool second, bool bigEndian) {
  const auto text = [&](std::size_t at, std::size_t length) {
    return std::string(header.substr(at, std::min(length, header.find('\0', at) - at)));
  };
  if (second) {
    return {{"intent_code", Concat(ValueAt<std::int32_t>(header, 504, bigEndian))},
            {"intent_p1", Concat(ValueAt<double>(header, 80, bigEndian))},
            {"intent_name", text(508, 16)},
            {"descrip", text(240, 80)}};
  }
  return {{"intent_code", Concat(ValueAt<std::int16_t>(header, 68, bigEndian))},
          {"intent_p1", Concat(ValueAt<float>(header, 56, bigEndian))},
          {"intent_name", text(328, 16)},
          {"descrip", text(148, 80)}};
}

FieldMarks MarksOfNrrd(std::string_view opening) {
  FieldMarks marks;
  std::istringstream header{std::string(opening)};
  for (std::string line; std::getline(header, line) && line.size() > 1;) {
    if (const std::size_t sign = line.find(":="); sign != std::string::npos) {
      std::istringstream(line.substr(sign + 2)) >> marks[line.substr(0, sign)];
    }
  }
  return marks;
}

Vec3 FieldVectorAt(const ImageView& field, const Index3& index) {
  const Pixels components{field.pixels.data, field.pixels.type, {1, 0, 0}};
  Vec3 vector;
  for (int axis = 0; axis < field.geometry.dimension; ++axis) {
    vector[axis] = components.Load({Offset(index, field.pixels.strides) + axis, 0, 0});
  }
  return vector;
}

// The slope of the vectors across the middle half of the grid, with x and y turned. For positions in RAS that is the
// transform's own Jacobian, and for displacements it is about zero. It is NaN if the grid is too thin to tell.
Mat3 SlopeAsPositions(const ImageView& field) {
  const Index3& size = field.geometry.size;
  Mat3 byIndex;
  for (int axis = 0; axis < field.geometry.dimension; ++axis) {
    Index3 low{size[0] / 2, size[1] / 2, size[2] / 2};
    Index3 high = low;
    low[axis] = size[axis] / 4;
    high[axis] = size[axis] - 1 - low[axis];
    byIndex[axis] =
        (1 / static_cast<double>(high[axis] - low[axis])) * (FieldVectorAt(field, high) - FieldVectorAt(field, low));
  }
  return kBetweenRasAndLps * Transposed(byIndex) * Inverse(field.geometry.IndexToPhysical().linear);
}

// As displacements, such vectors would collapse x and y.
void RefuseUnmarkedPositions(const ImageView& field, const std::string& subject) {
  constexpr double kMostStrain = 0.5;
  const Mat3 strain = SlopeAsPositions(field) - Mat3{};
  if (Norm(strain[0]) < kMostStrain && Norm(strain[1]) < kMostStrain && Norm(strain[2]) < kMostStrain) {
    throw InputError(subject + " holds positions in RAS, as SPM's and NiftyReg's deformation fields do, but lacks " +
                     "their marks in its header; give the file as that program wrote it, or a displacement field.");
  }
}

}  // namespace

FieldMarks MarksOfField(std::string_view opening) {
  if (opening.rfind("NRRD", 0) == 0) {
    return MarksOfNrrd(opening);
  }
  for (const std::size_t size : {348, 540}) {
    for (const bool bigEndian : {false, true}) {
      if (opening.size() >= size && ValueAt<std::uint32_t>(opening, 0, bigEndian) == size) {
        return MarksOfNifti(opening, size == 540, bigEndian);
      }
    }
  }
  return {};
}

FieldKind KindOfField(const FieldMarks& marks, const std::string& subject) {
  const auto mark = [&](const char* name) { return marks.count(name) > 0 ? marks.at(name) : ""; };
  if (mark("intent_name") == "NREG_TRANS") {
    // NREG_TRANS_TYPE: 0 is a deformation field and 1 a displacement field. The rest are splines and velocities.
    const double type = std::strtod(mark("intent_p1").c_str(), nullptr);
    if (type != 0 && type != 1) {
      throw InputError(subject + " is a NiftyReg grid of control points or velocities; convert it with " +
                       "'reg_transform -ref FIXED -disp FILE out.nii.gz', and give that.");
    }
    return type == 0 ? FieldKind::RasPositions : FieldKind::RasDisplacements;
  }
  if (const long intent = std::strtol(mark("intent_code").c_str(), nullptr, 10); intent >= 2006 && intent <= 2009) {
    throw InputError(subject + " is a warp of FSL's; convert it to an ITK displacement field, which holds vectors in " +
                     "LPS millimetres.");
  }
  const std::string description = mark("descrip");
  if (mark("intent_name") == "Mapping" || description == "Deformation" || description == "Inverse Deformation" ||
      description.rfind("Deformation (", 0) == 0) {
    return FieldKind::RasPositions;  // SPM's.
  }
  const std::string direction = LowerCase(mark(kSlicerFieldType));
  if (!direction.empty() && direction != "modeling" && direction != "resampling") {
    throw InputError(Concat(subject, " has the ", kSlicerFieldType, " '", direction,
                            "'; save it from Slicer as a resampling or a modeling field."));
  }
  return direction == "modeling" ? FieldKind::Modelling : FieldKind::Itk;
}

void RequireFieldShape(int dimension, std::int64_t volumes, int components, const std::string& subject) {
  if (volumes == dimension && components == 1) {
    throw InputError(Concat(subject, " holds ", dimension,
                            " volumes, as a warp of FSL's or a flow field of SPM's does; ",
                            "convert it to an ITK displacement field, which holds vectors in LPS millimetres."));
  }
  if (volumes != 1 || components != dimension) {
    throw InputError(Concat(subject, " is an image but no ", dimension,
                            "D displacement field; give a transform, or an image with ", dimension, " components."));
  }
}

std::optional<TransformChain> AsDisplacements(const ImageView& field, FieldKind kind, const std::string& subject) {
  const Geometry& grid = field.geometry;
  if (kind == FieldKind::Itk) {
    RefuseUnmarkedPositions(field, subject);
  }
  if (kind == FieldKind::Itk || kind == FieldKind::Modelling) {
    return std::nullopt;
  }
  const bool positions = kind == FieldKind::RasPositions;
  if (positions && std::abs(Determinant(SlopeAsPositions(field))) < 1e-4) {
    throw InputError(subject + " is marked as a deformation field of SPM's or NiftyReg's, but holds no positions; " +
                     "clear its description and intent name if it is an ITK displacement field.");
  }
  const Affine toPhysical = grid.IndexToPhysical();
  const auto shifts = std::make_shared<std::vector<double>>();
  shifts->reserve(grid.Voxels() * grid.dimension);
  for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
    const Index3 index{at % grid.size[0], at / grid.size[0] % grid.size[1], at / grid.size[0] / grid.size[1]};
    const Vec3 shift =
        kBetweenRasAndLps * FieldVectorAt(field, index) - (positions ? toPhysical(ToVec3(index)) : Vec3{});
    shifts->insert(shifts->end(), shift.entries.begin(), shift.entries.begin() + grid.dimension);
  }
  const Pixels pixels{shifts->data(), PixelType::Float64, DenseStrides(grid.size, grid.dimension), grid.dimension};
  return TransformChain::Displacement({pixels, grid, Location::Host, field.name}, shifts);
}

Geometry GridOfField(Geometry grid) {
  if (grid.dimension == 3 && grid.size[2] == 1) {
    grid.size[2] = 3;
    --grid.start[2];
  }
  return grid;
}

}  // namespace cudafilters::formats
