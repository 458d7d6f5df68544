#include "io/surfaces/surfaces.h"

#include <vtkCellData.h>
#include <vtkDataSetReader.h>
#include <vtkDataSetSurfaceFilter.h>
#include <vtkDataSetWriter.h>
#include <vtkFloatArray.h>
#include <vtkLogger.h>
#include <vtkOBJWriter.h>
#include <vtkPLYReader.h>
#include <vtkPLYWriter.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolygon.h>
#include <vtkSTLReader.h>
#include <vtkSTLWriter.h>
#include <vtkStringArray.h>
#include <vtkStringOutputWindow.h>
#include <vtkTriangleFilter.h>
#include <vtkXMLPolyDataReader.h>
#include <vtkXMLPolyDataWriter.h>

#include <fstream>

#include "core/base/names.h"
#include "io/surfaces/damage.h"
#include "io/surfaces/obj_file.h"
#include "io/surfaces/ply_file.h"

namespace cudafilters::io {
namespace {

using Mesh = vtkSmartPointer<vtkPointSet>;

// Slicer states a model's frame as "SPACE=RAS" in the file's comment, or in a field called SPACE.
constexpr const char* kSpace = "SPACE";
constexpr const char* kLabels = "labels";

struct SurfaceFile {
  Mesh mesh;
  Frame frame;
  std::shared_ptr<const ObjFile> obj{};
  bool widePly = false;
};

// Collects what VTK would print while this lives. Its readers report damage in no other way.
class Complaints {
 public:
  Complaints() {
    vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
    vtkOutputWindow::SetInstance(window_);
  }
  ~Complaints() { vtkOutputWindow::SetInstance(nullptr); }
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;

  bool Serious() const {
    const std::string text = LowerCase(window_->GetOutput());
    return text.find("error") != std::string::npos || text.find("premature") != std::string::npos;
  }

 private:
  vtkNew<vtkStringOutputWindow> window_;
};

template <class Reader>
Mesh ReadWith(const std::string& path) {
  vtkNew<Reader> reader;
  reader->SetFileName(path.c_str());
  if constexpr (std::is_same_v<Reader, vtkDataSetReader>) {
    reader->ReadAllScalarsOn();
    reader->ReadAllColorScalarsOn();
    reader->ReadAllVectorsOn();
    reader->ReadAllNormalsOn();
    reader->ReadAllTensorsOn();
    reader->ReadAllTCoordsOn();
    reader->ReadAllFieldsOn();
  }
  if constexpr (std::is_same_v<Reader, vtkPLYReader>) {
    reader->SetDuplicatePointsForFaceTexture(false);
  }
  reader->Update();
  return vtkPointSet::SafeDownCast(reader->GetOutputDataObject(0));
}

Mesh ReadMesh(const std::string& path, const std::string& extension) {
  return extension == ".ply"   ? ReadWith<vtkPLYReader>(path)
         : extension == ".stl" ? ReadWith<vtkSTLReader>(path)
         : extension == ".vtp" ? ReadWith<vtkXMLPolyDataReader>(path)
                               : ReadWith<vtkDataSetReader>(path);
}

bool CellsAreSound(vtkPointSet& mesh) {
  vtkNew<vtkIdList> corners;
  const auto exists = [&](vtkIdType point) { return point >= 0 && point < mesh.GetNumberOfPoints(); };
  for (vtkIdType cell = 0; cell < mesh.GetNumberOfCells(); ++cell) {
    mesh.GetCellPoints(cell, corners);
    if (!std::all_of(corners->begin(), corners->end(), exists)) {
      return false;
    }
  }
  return true;
}

Frame FrameOf(vtkPointSet& mesh, const std::string& path) {
  auto* field = vtkStringArray::SafeDownCast(mesh.GetFieldData()->GetAbstractArray(kSpace));
  if (field != nullptr && field->GetNumberOfValues() > 0) {
    return field->GetValue(0) == "RAS" ? Frame::Ras : Frame::Lps;
  }
  std::string opening(4096, ' ');
  std::ifstream(path, std::ios::binary).read(opening.data(), static_cast<std::streamsize>(opening.size()));
  return opening.find("SPACE=RAS") != std::string::npos ? Frame::Ras : Frame::Lps;
}

std::vector<Vec3> ToVectors(vtkDataArray* array, Frame frame) {
  std::vector<Vec3> vectors(array != nullptr ? array->GetNumberOfTuples() : 0);
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    array->GetTuple(static_cast<vtkIdType>(i), vectors[i].entries.data());
    vectors[i] = Flipped(vectors[i], frame);
  }
  return vectors;
}

void Fill(vtkDataArray& array, const std::vector<Vec3>& vectors, Frame frame) {
  array.SetNumberOfComponents(3);
  for (const Vec3& vector : vectors) {
    array.InsertNextTuple(Flipped(vector, frame).entries.data());
  }
}

Mesh MeshOf(const ObjFile& obj) {
  vtkNew<vtkPoints> points;
  points->SetDataTypeToDouble();
  Fill(*points->GetData(), obj.points, Frame::Lps);
  vtkNew<vtkCellArray> faces;
  for (const auto& face : obj.faces) {
    faces->InsertNextCell(static_cast<int>(face.size()));
    for (const ObjFile::Corner& corner : face) {
      faces->InsertCellPoint(corner.point);
    }
  }
  const auto mesh = vtkSmartPointer<vtkPolyData>::New();
  mesh->SetPoints(points);
  mesh->SetPolys(faces);
  if (obj.HasPointNormals()) {
    vtkNew<vtkFloatArray> normals;
    normals->SetName("Normals");
    Fill(*normals, obj.normals, Frame::Lps);
    mesh->GetPointData()->SetNormals(normals);
  }
  return mesh;
}

PointList Read(const std::string& path, const std::string& extension, const std::string& subject) {
  const Complaints complaints;
  std::shared_ptr<const ObjFile> obj;
  Mesh mesh;
  if (extension == ".obj") {
    obj = std::make_shared<const ObjFile>(path, subject);
    mesh = MeshOf(*obj);
  } else if (!IsCutShort(path, extension) && !Crashes([&] { ReadMesh(path, extension); })) {
    mesh = ReadMesh(path, extension);
  }
  if (mesh == nullptr || complaints.Serious() || !CellsAreSound(*mesh)) {
    throw InputError(Concat(subject, " is cut short, is damaged or is no ", extension,
                            " file of points; save it again from the program that made it."));
  }
  RefuseCutText(path, subject);
  const Frame frame = FrameOf(*mesh, path);
  PointList set;
  set.points = ToVectors(mesh->GetNumberOfPoints() > 0 ? mesh->GetPoints()->GetData() : nullptr, frame);
  const PlyFile ply = extension == ".ply" ? ReadPly(path) : PlyFile("");
  for (std::size_t i = 0; ply.wide && i < set.points.size(); ++i) {
    set.points[i] = Flipped(ply.points.at(i), frame);
  }
  set.normals = ToVectors(mesh->GetPointData()->GetNormals(), frame);
  set.normals.resize(set.normals.size() == set.points.size() ? set.points.size() : 0);
  auto* labels = vtkStringArray::SafeDownCast(mesh->GetPointData()->GetAbstractArray(kLabels));
  if (labels != nullptr && labels->GetNumberOfValues() == mesh->GetNumberOfPoints()) {
    set.labels.assign(labels->GetPointer(0), labels->GetPointer(0) + set.points.size());
  }
  set.rest = SurfaceFile{mesh, frame, obj, ply.wide};
  return set;
}

bool HasFaces(const PointList& set) {
  const auto* file = std::any_cast<SurfaceFile>(&set.rest);
  auto* surface = file != nullptr ? vtkPolyData::SafeDownCast(file->mesh) : nullptr;
  return surface != nullptr ? surface->GetNumberOfPolys() + surface->GetNumberOfStrips() > 0
                            : file != nullptr && file->mesh->GetNumberOfCells() > 0;
}

void AddStrings(vtkFieldData& data, const char* name, const std::vector<std::string>& values) {
  vtkNew<vtkStringArray> array;
  array->SetName(name);
  for (const std::string& value : values) {
    array->InsertNextValue(value);
  }
  data.AddArray(array);
}

// Viewers draw only the points that a cell lists.
Mesh NewCloud(const PointList& set) {
  vtkNew<vtkCellArray> vertices;
  for (vtkIdType point = 0; point < static_cast<vtkIdType>(set.points.size()); ++point) {
    vertices->InsertNextCell(1, &point);
  }
  const auto cloud = vtkSmartPointer<vtkPolyData>::New();
  cloud->SetVerts(vertices);
  if (!set.labels.empty()) {
    AddStrings(*cloud->GetPointData(), kLabels, set.labels);
  }
  return cloud;
}

void RenewFaceNormals(vtkPointSet& mesh) {
  vtkDataArray* normals = mesh.GetCellData()->GetNormals();
  vtkNew<vtkIdList> corners;
  for (vtkIdType cell = 0; normals != nullptr && cell < normals->GetNumberOfTuples(); ++cell) {
    mesh.GetCellPoints(cell, corners);
    Vec3 normal;
    vtkPolygon::ComputeNormal(mesh.GetPoints(), static_cast<int>(corners->GetNumberOfIds()), corners->GetPointer(0),
                              normal.entries.data());
    normals->SetTuple(cell, normal.entries.data());
  }
}

Mesh ToMesh(const PointList& set, const SurfaceFile& source) {
  Mesh mesh = Mesh::Take(source.mesh->NewInstance());
  mesh->DeepCopy(source.mesh);
  vtkNew<vtkPoints> points;
  points->SetDataTypeToDouble();
  Fill(*points->GetData(), set.points, source.frame);
  mesh->SetPoints(points);
  if (!set.normals.empty()) {
    vtkDataArray* old = mesh->GetPointData()->GetNormals();
    vtkNew<vtkFloatArray> normals;
    normals->SetName(old != nullptr ? old->GetName() : "Normals");
    Fill(*normals, set.normals, source.frame);
    mesh->GetPointData()->SetNormals(normals);
  }
  RenewFaceNormals(*mesh);
  return mesh;
}

template <class Filter>
Mesh Filtered(const Mesh& mesh) {
  vtkNew<Filter> filter;
  filter->SetInputData(mesh);
  filter->Update();
  return filter->GetOutput();
}

template <class Writer, class Configure>
bool WriteWith(const Mesh& mesh, const std::string& path, const Configure& configure) {
  vtkNew<Writer> writer;
  writer->SetInputData(mesh);
  writer->SetFileName(path.c_str());
  configure(*writer);
  return writer->Write() == 1 && writer->GetErrorCode() == 0;
}

bool WriteMesh(Mesh mesh, const std::string& path, const std::string& extension, const std::string& frame) {
  const std::string comment = Concat("CudaFilters output. ", kSpace, "=", frame);
  mesh->GetFieldData()->RemoveArray(kSpace);
  if (extension == ".vtk") {
    return WriteWith<vtkDataSetWriter>(mesh, path, [&](auto& writer) {
      writer.SetFileTypeToBinary();
      writer.SetFileVersion(vtkDataWriter::VTK_LEGACY_READER_VERSION_4_2);  // ITK and VTK 8 read no later one.
      writer.SetHeader(comment.c_str());
    });
  }
  mesh = mesh->IsA("vtkPolyData") != 0 ? mesh : Filtered<vtkDataSetSurfaceFilter>(mesh);
  if (extension == ".vtp") {
    AddStrings(*mesh->GetFieldData(), kSpace, {frame});
    return WriteWith<vtkXMLPolyDataWriter>(mesh, path, [](auto& /*writer*/) {});
  }
  if (extension == ".stl" || vtkPolyData::SafeDownCast(mesh)->GetNumberOfStrips() > 0) {
    mesh = Filtered<vtkTriangleFilter>(mesh);
  }
  if (extension == ".stl") {
    return WriteWith<vtkSTLWriter>(mesh, path, [&](auto& writer) {
      writer.SetFileTypeToBinary();
      writer.SetHeader(comment.c_str());
    });
  }
  if (extension == ".ply") {
    return WriteWith<vtkPLYWriter>(mesh, path, [&](auto& writer) {
      const bool alpha = mesh->GetPointData()->HasArray("RGBA") + mesh->GetCellData()->HasArray("RGBA") > 0;
      writer.SetArrayName(alpha ? "RGBA" : "RGB");
      writer.SetEnableAlpha(alpha);
      writer.AddComment(comment);
    });
  }
  if (!WriteWith<vtkOBJWriter>(mesh, path, [](auto& /*writer*/) {})) {
    return false;
  }
  const std::string body = Concat(std::ifstream(path).rdbuf());  // This writer takes no comment.
  return (std::ofstream(path) << "# " << comment << '\n' << body << std::flush).good();
}

// What rounding to float moves a point by at most, as a share of the set's size.
double ShareLostInFloat(const std::vector<Vec3>& points) {
  double lost = 0;
  double extent = 0;
  for (const Vec3& point : points) {
    extent = std::max(extent, Norm(point - points[0]));
    for (const double value : point.entries) {
      lost = std::max(lost, std::abs(value - static_cast<float>(value)));
    }
  }
  return extent > 0 ? lost / extent : 0;
}

void Write(const PointList& set, const std::string& path, const std::string& extension) {
  const Complaints complaints;
  const auto* kept = std::any_cast<SurfaceFile>(&set.rest);
  const SurfaceFile source = kept != nullptr ? *kept : SurfaceFile{NewCloud(set), Frame::Lps};
  const Mesh mesh = ToMesh(set, source);
  const double lost = ShareLostInFloat(set.points);
  if (extension == ".stl" && lost > 1e-3) {
    throw InputError(Concat("The points of '", set.name, "' lie too far from the origin for the precision of an STL ",
                            "file; write a .ply or a .vtp file, which hold double."));
  }
  bool written = false;
  if (source.obj && extension == ".obj") {
    const std::string text = source.obj->Text(ToVectors(mesh->GetPoints()->GetData(), Frame::Lps),
                                              ToVectors(mesh->GetPointData()->GetNormals(), Frame::Lps));
    written = (std::ofstream(path, std::ios::binary) << text << std::flush).good();
  } else {
    written = WriteMesh(mesh, path, extension, source.frame == Frame::Ras ? "RAS" : "LPS");
  }
  if (written && extension == ".ply" && (source.widePly || lost > 1e-5)) {
    const std::string bytes = ReadPly(path).WithDoubles(ToVectors(mesh->GetPoints()->GetData(), Frame::Lps));
    written = (std::ofstream(path, std::ios::binary) << bytes << std::flush).good();
  }
  if (!written || complaints.Serious()) {
    throw Error(Concat("The ", extension, " file could not be written; check that the disk has room."));
  }
}

}  // namespace

extern "C" const SurfaceFormats cudafilters_surface_formats{Read, HasFaces, Write};

}  // namespace cudafilters::io
