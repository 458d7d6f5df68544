
#include "Testing/Support/backend_test.h"
#include "Testing/Support/shell.h"
#include "io/image_writer.h"
#include "io/point_file.h"
#include "io/point_pairs.h"

namespace cudafilters::io::point_files_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Rows = std::vector<std::array<double, 3>>;

Rows RowsOf(const std::vector<Vec3>& vectors) {
  Rows rows;
  for (const Vec3& vector : vectors) {
    rows.push_back(vector.entries);
  }
  return rows;
}

class PointFiles : public testing::Test {
 protected:
  PointList Read(const std::string& name, const std::string& text) const {
    WriteText(text, folder / name);
    return ReadPoints(folder / name);
  }
  /// The text of `set` in the format of `name`, once every point has moved by (1, 2, 3) in LPS.
  std::string Shifted(PointList set, const std::string& name) const {
    for (Vec3& point : set.points) {
      point = point + Vec3{{1, 2, 3}};
    }
    WritePoints(set, folder / name);
    return ReadText(folder / name);
  }

  TemporaryFolder folder;
};

TEST_F(PointFiles, ColumnsReadAsPeopleSaveThem) {
  const std::string utf16(
      "\xFF\xFE"
      "1\0.\0005\0\t\0-\0002\0\t\0003\0\r\0\n\0004\0\t\0005\0\t\0006\0",
      32);
  for (const std::string& text : std::vector<std::string>{
           "1.5,-2,3\n4,5,6", "\xEF\xBB\xBFx,y,z\r\n1.5,-2,3\r\n\r\n4,5,6\r\n,,\r\n", "1.5,-2,3\r4,5,6\r",
           "  1.5   -2\t3\n  +4 5.0 6e0\n", "sep=;\nX;Y;Z\n1,5;-2;3\n4;5;6\n",
           "Scan 12,,,\nPatient,7,,\n,,,\nName,Z (mm),Y [mm],x_mm\n,mm,mm,mm\n\"a, \"\"b\"\"\nc\",3,-2,1.5\nd,6,5,4\n",
           "# z y x\n3 -2 1.5\n# a remark\n6 5 4\n", "My points\n1.5 \u22122 3\n4 5 6\n", "1,1.5,-2,3\n2,4,5,6\n",
           "a\t1.5\t-2\t3\t\nb c\t4\t5\t6\t\n", "1.5 -2 3 0 0 1\n4 5 6 0 1 0\n",
           "label,r,a,s,defined\nF,-1.5,2,3,1\nG,-4,-5,6,1\n", "label,l,p,s,defined\nF,1.5,-2,3,1\nG,4,5,6,1\n",
           "\"w\",\"Points:0\",\"Points:1\",\"Points:2\"\n9,1.5,-2,3\n9,4,5,6\n",
           "id,pos_x,pos_y,pos_z,force x,force y\n7,1.5,-2,3,0,0\n3,4,5,6,0,0\n", utf16}) {
    EXPECT_EQ(RowsOf(Read("a.csv", text).points), (Rows{{1.5, -2, 3}, {4, 5, 6}})) << text;
  }
  EXPECT_EQ(Read("pandas.csv", "0,1\n1.0,2.5\n3.0,4.0\n5.5,6.0\n").points.size(), 3);
  EXPECT_THAT([&] { Read("pandas.csv", "0,1\n1,2\n3,4\n5,6\n"); }, RefusesWith("may be data or the numbers"));
  EXPECT_EQ(Read("pandas.csv", ",0,1\n0,1,2\n1,3,4\n2,5,6\n").points.size(), 3);
  EXPECT_EQ(Read("pandas.csv", ",0,1\n0,1.0,2.5\n1,3.0,4.0\n2,5.5,6.0\n").dimension, 2);
  EXPECT_EQ(Read("typed.csv", "0,1\n1,2.5\n3,4\n5.5,6\n").points.size(), 4);
  EXPECT_EQ(Read("flat.txt", "1 2\n3 4\n").dimension, 2);
}

TEST_F(PointFiles, AHeaderGivesOrderAndFrameHoweverItIsSpelled) {
  for (const std::string text : {"\"r\" \"a\" \"s\"\n\"1\" -1 -2 3\n\"2\" -4 -5 6\n",
                                 "\"z\",\"y\",\"x\"\n\"1\",3,2,1\n\"2\",6,5,4\n",
                                 "label, r, a, s\nPoint 7, -1, -2, 3\nPoint 3, -4, -5, 6\n",
                                 "Point 7\t1\t2\t3\nPoint 3\t4\t5\t6\n",
                                 "x_ras,y_ras,z_ras\n-1,-2,3\n-4,-5,6\n",
                                 "X (RAS);Y (RAS);Z (RAS)\n-1;-2;3\n-4;-5;6\n",
                                 "pos_s,pos_a,pos_r\n3,-2,-1\n6,-5,-4\n",
                                 "Right,Anterior,Superior\n-1,-2,3\n-4,-5,6\n",
                                 "Superior,Left,Posterior\n3,1,2\n6,4,5\n",
                                 "# r a s\n# A remark\n-1,-2,3\n-4,-5,6\n",
                                 "# CoordinateSystem = RAS\nx,y,z\n-1,-2,3\n-4,-5,6\n",
                                 "A 1,0 2,0 3,0\nB 4,0 5,0 6,0\n",
                                 "rasX,rasY,rasZ\n-1,-2,3\n-4,-5,6\n",
                                 "MNI_x,MNI_y,MNI_z\n-1,-2,3\n-4,-5,6\n",
                                 "# RAS coordinates\nx,y,z\n-1,-2,3\n-4,-5,6\n",
                                 "# In LPS, from RAS coordinates\nx,y,z\n1,2,3\n4,5,6\n",
                                 "CentroidZ,CentroidY,CentroidX\n3,2,1\n6,5,4\n",
                                 "PatientID,u,v,w\n701,1,2,3\n305,4,5,6\n",
                                 "subject,u,v,w\n7,1,2,3\n3,4,5,6\n",
                                 "# CoordinateSystem = LPS\n# Landmarks in MNI space\nx,y,z\n1,2,3\n4,5,6\n",
                                 "mni_x_lps,mni_y_lps,mni_z_lps\n1,2,3\n4,5,6\n",
                                 "# In MNI152 space\nx,y,z\n-1,-2,3\n-4,-5,6\n",
                                 "i,j,k,x,y,z\n0,0,0,1,2,3\n9,9,9,4,5,6\n",
                                 "label,l,p,s,defined\nA,1,2,3,1\nB,0,0,0,0\nC,4,5,6,1\n"}) {
    const PointList set = Read("a.csv", text);
    EXPECT_EQ(RowsOf(set.points), (Rows{{1, 2, 3}, {4, 5, 6}})) << text;
    EXPECT_EQ(RowsOf(Read("c.csv", Shifted(set, "b.csv")).points), (Rows{{2, 4, 6}, {5, 7, 9}})) << text;
  }
  EXPECT_EQ(RowsOf(Read("a.csv", "label, x, y\nPoint 1, 10, 20\n").points), (Rows{{10, 20, 0}}));
}

TEST_F(PointFiles, LabelsAreKeptOrRefused) {
  EXPECT_THAT(Read("c.csv", Shifted(Read("a.csv", "+X,1,2,3\n'Y,4,5,6\n"), "b.csv")).labels, ElementsAre("+X", "'Y"));
  EXPECT_THAT([&] { Shifted(Read("a.csv", "H\xF6her,1,2,3\n"), "b.mrk.json"); }, RefusesWith("as UTF-8"));
}

TEST_F(PointFiles, BadColumnsAreRefusedByLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "holds no points"},
      {"x,y,z\n", "holds no points"},
      {"i,j,k\n1,2,3\n", "holds voxel indices"},
      {"x_vox,y_vox,z_vox\n1,2,3\n", "holds voxel indices"},
      {"index,axis-0,axis-1,axis-2\n0,1,2,3\n", "holds voxel indices"},
      {"1,2,3\n\n4,5\n7,8,9\n", "has 2 values on line 3 but 3 on others"},
      {"1,2\n4,5,6\n7,8,9\n", "has 2 values on line 1"},
      {"x,y,z\n1,2,3\n4,5,6,7\n", "has 4 values on line 3 but 3 in its header"},
      {"1,2,3\n4,NaN,6\n", "'NaN' in column 2 of line 2, which is NaN or infinite"},
      {"n/a,2,3\n4,5,6\n7,8,9\n", "'n/a' in column 1 of line 1"},
      {"1,2,3\n#DIV/0!,5,6\n", "'#DIV/0!' in column 1 of line 2"},
      {"label,x,y,z\na,,,\nb,4,5,6\n", "no value in column 2 of line 2"},
      {"1,2,\"1,003.5\"\n4,5,\"2,003.5\"\n", "'1,003.5' in column 3 of line 1, which is not a plain number"},
      {"1.5\t2\t1,003\n4\t5\t6\n", "'1.5' in column 1 of line 1"},
      {"a,1,2,3\nb,1,1,1\nTotal,2,3,4\n", "'Total' on line 3"},
      {"7,1,2,3\n4,4,5,6\n", "name them x, y and z"},
      {"Nr,Volume,cx,cy,cz\n1,900,1,2,3\n2,700,4,5,6\n", "name them x, y and z"},
      {"label r a s\nleft eye 1 2 3\nleft ear 4 5 6\n", "4 headings but 5 values"},
      {"Point name z y x\nA 1 2 3\n", "5 headings but 4 values"},
      {"name,pos_z,pos_y,pos_x\nA,NA,NA,NA\nB,4,5,6\n", "'NA' in column 4 of line 2"},
      {"1\n2\n", "fewer than two columns"},
      {"1,2,3,\"a\n4,5,6,b\n", "opens a quote on line 1"},
      {std::string("PK\3\4\0\0", 6), "is not a text file"}};
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { Read("a.csv", entry.first); }, RefusesWith(entry.second)) << entry.first;
  }
}

TEST_F(PointFiles, ColumnsKeepTheirFrameDialectAndOtherCells) {
  const PointList set = Read("a.csv", "# By hand\nlabel;r;a;s;weight\n\"a;b\";1,5;2;3;0,25\n=1+1;0;0;0;-1\n");
  EXPECT_THAT(set.labels, ElementsAre("a;b", "=1+1"));
  EXPECT_EQ(Shifted(set, "b.csv"), "# By hand\nlabel;r;a;s;weight\n\"a;b\";0,5;0;6;0,25\n'=1+1;-1;-2;3;-1\n");
  EXPECT_THAT(Shifted(set, "b.tsv"), HasSubstr("a;b\t0.5\t0\t6\t0.25\n"));
}

TEST_F(PointFiles, FcsvKeepsItsFrameAndUnplacedPoints) {
  const std::string rows =
      "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
      "1,0,0,0,0,0,0,1,1,1,0,later,,,0,0\n2,10,20,30,0,0,0,1,1,1,0,\"tip, left\",,,2,0\n";
  for (const std::string frame : {"0", "RAS", "1", "LPS"}) {
    const bool ras = frame == "0" || frame == "RAS";
    const PointList set = Read("a.fcsv", "# CoordinateSystem = " + frame + "\n" + rows);
    EXPECT_EQ(RowsOf(set.points), (Rows{{ras ? -10. : 10., ras ? -20. : 20., 30}}));
    EXPECT_THAT(set.labels, ElementsAre("tip, left"));
    EXPECT_THAT(set.unplaced, ElementsAre(0));
    EXPECT_THAT(Shifted(set, "b.fcsv"),
                HasSubstr(Concat("1,0,0,0,0,0,0,1,1,1,0,later,,,0,0\n2,", ras ? "9,18" : "11,22",
                                 ",33,0,0,0,1,1,1,0,\"tip, left\",,,2,0\n")));
  }
  EXPECT_THAT([&] { Read("a.fcsv", "# CoordinateSystem = 2\n" + rows); }, RefusesWith("in LPS or RAS"));
  EXPECT_THAT([&] { Read("a.fcsv", "# name = a\np,1,2\n"); }, RefusesWith("column 4 of line 2"));
}

TEST_F(PointFiles, MarkupsKeepEachListsFrameAndFields) {
  const PointList set = Read("a.mrk.json", R"({"markups": [
    {"type": "Curve", "coordinateSystem": "RAS", "display": {"opacity": 0.5}, "controlPoints": [
      {"label": "a", "position": [10, 20, 30]}, {"label": "b", "position": "", "positionStatus": "undefined"}]},
    {"type": "Fiducial", "controlPoints": [{"label": "c", "position": [1, 2, 3]}]}]})");
  EXPECT_EQ(RowsOf(set.points), (Rows{{-10, -20, 30}, {1, 2, 3}}));
  EXPECT_THAT(set.labels, ElementsAre("a", "c"));
  std::string text = Shifted(set, "b.mrk.json");
  text.erase(std::remove_if(text.begin(), text.end(), [](char c) { return c == ' ' || c == '\n'; }), text.end());
  EXPECT_THAT(text, testing::AllOf(HasSubstr("[9.0,18.0,33.0]"), HasSubstr("[2.0,4.0,6.0]"), HasSubstr("opacity"),
                                   HasSubstr("undefined")));
  EXPECT_THAT([&] { Read("a.json", "{\"points\": []}"); }, RefusesWith("is not a Slicer markups file"));
}

TEST_F(PointFiles, PointsAndLabelsSurviveEveryTextFormat) {
  PointList set = Read("a.fcsv", "#1 \"x\",0,0,0\nleft eye,0.1,-1e-7,123456.789012345,1,1\n7,3,2,1,1,1\n");
  for (const char* name : {"b.csv", "b.mrk.json", "b.txt", "c.fcsv", "b.TSV"}) {
    WritePoints(set, folder / name);
    set = ReadPoints(folder / name);
    EXPECT_EQ(RowsOf(set.points), (Rows{{-0.1, 1e-7, 123456.789012345}, {-3, -2, 1}})) << name;
    EXPECT_THAT(set.labels, ElementsAre("left eye", "7")) << name;
  }
  EXPECT_THAT([&] { WritePoints(set, folder / "b.png"); }, RefusesWith("end its name with .csv"));
}

TEST_F(PointFiles, AStatedUnitIsAppliedAndKept) {
  const auto markups = [](const std::string& unit) {
    return R"({"markups": [{"coordinateUnits": )" + unit + R"(, "controlPoints": [{"position": [1000, 2000, 500]}]}]})";
  };
  for (const std::string unit : {R"("um")", R"(["um", "UCUM", "micrometer"])"}) {
    const PointList set = Read("a.mrk.json", markups(unit));
    EXPECT_EQ(RowsOf(set.points), (Rows{{1, 2, 0.5}}));
    EXPECT_THAT(Shifted(set, "b.mrk.json"), testing::AllOf(HasSubstr("3500.0"), HasSubstr("\"um\"")));
  }
  EXPECT_THAT([&] { Read("a.mrk.json", markups(R"("furlong")")); }, RefusesWith("unit 'furlong'"));
  for (const std::string text :
       {"x (cm),y [cm],z_cm\n1,2,3\n", "x,y,z\ncm,(cm),cm\n1,2,3\n", "x (cm) y (cm) z (cm)\n1 2 3\n"}) {
    const PointList set = Read("a.csv", text);
    EXPECT_EQ(RowsOf(set.points), (Rows{{10, 20, 30}})) << text;
    EXPECT_EQ(RowsOf(Read("c.csv", Shifted(set, "b.csv")).points), (Rows{{11, 22, 33}})) << text;
  }
}

TEST_F(PointFiles, AHeadingStatesAUnitOnlyByEndingInOne) {
  const auto firstX = [&](const std::string& text) { return RowsOf(Read("a.csv", text).points)[0][0]; };
  for (const auto& [ending, length] : std::vector<std::pair<std::string, double>>{{"", 1},
                                                                                  {"_m", 1e3},
                                                                                  {"/um", 1e-3},
                                                                                  {" (\xC2\xB5m)", 1e-3},
                                                                                  {" [Microns]", 1e-3},
                                                                                  {"_centimetres", 10},
                                                                                  {" (in)", 25.4},
                                                                                  {"_inches", 25.4},
                                                                                  {" [\xC3\x85]", 1e-7},
                                                                                  {"_px", 1},
                                                                                  {" (pixels)", 1},
                                                                                  {"_in", 1},
                                                                                  {" in", 1},
                                                                                  {"_min", 1},
                                                                                  {"_ms", 1},
                                                                                  {"_mean", 1},
                                                                                  {"_cm_fitted", 1},
                                                                                  {" (moving)", 1}}) {
    EXPECT_DOUBLE_EQ(firstX(Concat("y", ending, ",x", ending, "\n1,2\n")), 2 * length) << ending;
  }
  EXPECT_DOUBLE_EQ(firstX("x,y\nin,in\n2,1\n"), 50.8);
}

TEST_F(PointFiles, ElastixsPointsAreReadAndItsIndicesRefused) {
  EXPECT_EQ(Shifted(Read("a.txt", "point\r\n2\r\n1 2 3\r\n4.5\t5 6"), "b.txt"), "point\n2\n2 4 6\n5.5 7 9\n");
  EXPECT_EQ(Read("a.pts", "point\n1\n1 2\n").dimension, 2);
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"point\n3\n1 2 3\n4 5 6\n", "announces 3 points and holds 2"},
           {"point\n2\n1 2 3\n4 5\n", "on line 4"},
           {"index\n2\n1 2 3\n4 5 6\n", "elastix file of voxel indices"},
           {"Point\t0\t; InputIndex = [ 1 2 3 ]\t; OutputPoint = [ 4.0 5.0 6.0 ]\n", "transformix's output"},
           {"MNI Tag Point File\nVolumes = 1;\nPoints =\n 1 2 3 \"a\"\n 4 5 6 \"b\";\n", "MNI tag file"}}) {
    EXPECT_THAT([&] { Read("a.txt", entry.first); }, RefusesWith(entry.second));
  }
}

TEST_F(PointFiles, AFileThatStopsInItsLastRowIsRefused) {
  std::string rows;
  for (int row = 0; row < 10; ++row) {
    rows += "1.500,2.250,13.125\n";
  }
  EXPECT_EQ(Read("a.csv", rows.substr(0, rows.size() - 1)).points.size(), 10);
  for (std::size_t lost = 2; lost < 19; ++lost) {
    EXPECT_THAT([&] { Read("a.csv", rows.substr(0, rows.size() - lost)); }, RefusesWith("line 10")) << lost;
  }
  EXPECT_THAT([&] { Read("a.fcsv", "a,1,2,3,0,0,0,1\nb,4,5,6"); }, RefusesWith("cut short"));
  EXPECT_THAT([&] { Read("a.mrk.json", R"({"markups": [{"controlPoints": [)"); }, RefusesWith("cut short"));
}

TEST(PointPairs, LabelsDecideWhereTheyMatchAndAreRefusedWhereTheyConflict) {
  const auto pair = [](const std::vector<std::string>& ours, const std::vector<std::string>& theirs) {
    std::array<PointList, 2> sets;
    sets[0].points.resize((sets[0].labels = ours).size());
    sets[1].points.resize((sets[1].labels = theirs).size());
    const std::optional<PointPairs> pairs = PairByName(sets[0], sets[1]);
    return pairs ? pairs->moving : std::vector<std::size_t>{};
  };
  EXPECT_THAT(pair({"a", "b", "c"}, {"c", "a", "b"}), ElementsAre(1, 2, 0));
  EXPECT_THAT(pair({"Nose", "ear"}, {"chin", "EAR", " nose"}), ElementsAre(2, 1));
  EXPECT_THAT(pair({"a", "A"}, {"A", "a"}), ElementsAre(1, 0));
  EXPECT_THAT(pair({"1", "2", "3"}, {"2", "3", "1"}), ElementsAre(2, 0, 1));
  EXPECT_THAT(pair({"F-1", "F-2"}, {"M-1", "M-2"}), ElementsAre());
  EXPECT_THAT(pair({"0", "1", "2"}, {"1", "2", "3"}), ElementsAre());
  EXPECT_THAT(pair({"left", "left", "", "tip"}, {"", "left", "left", "tip"}), ElementsAre());
  EXPECT_THAT([&] { pair({"F-1", "F-2", "F-3"}, {"F-2", "F-3", "F-4"}); }, RefusesWith("'F-2' at points 2 and 1"));
}

class SurfaceFiles : public PointFiles {
 protected:
  void SetUp() override {
    if (!HasSurfaces()) {
      EXPECT_THAT([&] { Read("a.ply", kTetrahedron); }, RefusesWith("install VTK 9 and build again"));
      GTEST_SKIP() << "This build has no VTK";
    }
  }

  static constexpr const char* kTetrahedron =
      "ply\nformat ascii 1.0\ncomment 3D Slicer output. SPACE=RAS\nelement vertex 4\nproperty float x\n"
      "property float y\nproperty float z\nelement face 4\nproperty list uchar int vertex_indices\nend_header\n"
      "1 2 3\n5 2 3\n1 6.5 3\n1 2 9\n3 0 1 2\n3 0 3 1\n3 1 3 2\n3 2 3 0\n";
};

TEST_F(SurfaceFiles, FacesAndFrameSurviveEveryFormat) {
  PointList set = Read("a.ply", kTetrahedron);
  for (const char* name : {"b.vtk", "b.vtp", "b.obj", "b.STL", "b.ply"}) {
    WritePoints(set, folder / name);
    set = ReadPoints(folder / name);
    EXPECT_EQ(RowsOf(set.points), (Rows{{-1, -2, 3}, {-5, -2, 3}, {-1, -6.5, 3}, {-1, -2, 9}})) << name;
  }
  const std::string text = Shifted(set, "c.obj");
  EXPECT_THAT(text, testing::AllOf(HasSubstr("SPACE=RAS\n"), HasSubstr("v 4 0 6\n"),
                                   HasSubstr("f 1 2 3\nf 1 4 2\nf 2 4 3\nf 3 4 1\n")));
}

TEST_F(SurfaceFiles, AnObjFileKeepsItsVerticesTexturesAndMaterials) {
  const std::string head = "mtllib a.mtl\n";
  const std::string tail = "vt 0 0\nvt 1 1\nusemtl skin\nf 1/1/1 2/2/1 3/1/1\ng side\nf -4/2/-1 -3/1/-1 -1/2/-1\n";
  PointList set = Read("a.obj", head + "v 0 0 0\nv 1 0 0 0.5 0.5 1\nv 0 1 0\nv 0 0 1\nvn 0 0 1\nvn 0 -1 0\n" + tail);
  for (Vec3& point : set.points) {
    point = {{point[2], point[0], point[1]}};
  }
  EXPECT_EQ(Shifted(set, "b.obj"), head + "v 1 2 3\nv 1 3 3 0.5 0.5 1\nv 1 2 4\nv 2 2 3\nvn 1 0 0\nvn 0 0 -1\n" + tail);
  EXPECT_EQ(Shifted(set, "b.stl").size(), 84 + 2 * 50);
  for (const std::string face : {"f 1 2 3", "f 1 2 -3", "f 0 1 2", "f 1 2 x"}) {
    EXPECT_THAT([&] { Read("a.obj", "v 0 0 0\nv 1 0 0\n" + face); }, RefusesWith("is damaged: face 1")) << face;
  }
}

TEST_F(SurfaceFiles, CloudsKeepWhatTheFormatHolds) {
  const PointList set = Read("a.csv", "label,x,y,z,nx,ny,nz\na b,1,2,3,0,1,0\nc,4,5,6,1,0,0\n");
  for (const std::string name : {"b.vtk", "b.vtp", "b.ply", "b.obj"}) {
    WritePoints(set, folder / name);
    const PointList back = ReadPoints(folder / name);
    EXPECT_EQ(RowsOf(back.points), RowsOf(set.points)) << name;
    if (name[2] == 'v') {
      EXPECT_EQ(back.labels, set.labels) << name;
      EXPECT_EQ(RowsOf(back.normals), (Rows{{0, 1, 0}, {1, 0, 0}})) << name;
    }
  }
  EXPECT_THAT([&] { WritePoints(set, folder / "b.stl"); }, RefusesWith("can hold only triangles"));
}

TEST_F(SurfaceFiles, DamageIsRefused) {
  const PointList set = Read("a.ply", kTetrahedron);
  for (const std::string name : {"b.vtk", "b.vtp", "b.stl", "b.ply"}) {
    const std::string whole = Shifted(set, name);
    for (const std::size_t length : {std::size_t{0}, whole.size() / 2, whole.size() - (name == "b.vtp" ? 200 : 20)}) {
      EXPECT_THAT([&] { Read(name, whole.substr(0, length)); }, RefusesWith(name)) << length;
    }
  }
  const std::string whole = kTetrahedron;
  EXPECT_THAT([&] { Read("a.ply", whole.substr(0, whole.size() - 2) + "9\n"); }, RefusesWith("is damaged"));
  EXPECT_THAT([&] { Read("a.ply", whole.substr(0, whole.find("1 6.5"))); }, RefusesWith("is damaged"));
  EXPECT_THAT([&] { Read("a.obj", "v 1 2 3\nv 4 nan 6\n"); }, RefusesWith("on line 2 that is NaN"));
}

TEST_F(SurfaceFiles, APlyFileInDoubleKeepsItsDigits) {
  const Rows rows{{500000.125, 4500000.001, 100.5}, {500001.25, 4500001.202, 101}, {500000.5, 4500001.5, 99.003}};
  for (const std::string format : {"ascii", "binary_little_endian", "binary_big_endian"}) {
    std::ostringstream text;
    text.precision(17);
    text << "ply\nformat " << format << " 1.0\nelement vertex 3\nproperty double x\nproperty double y\n"
         << "property double z\nelement face 1\nproperty list uchar uchar vertex_indices\nend_header\n";
    for (int at = 0; at < 9; ++at) {
      std::string bytes(reinterpret_cast<const char*>(&rows[at / 3][at % 3]), sizeof(double));
      std::reverse(bytes.begin(), format == "binary_big_endian" ? bytes.end() : bytes.begin());
      format == "ascii" ? text << rows[at / 3][at % 3] << (at % 3 == 2 ? '\n' : ' ') : text << bytes;
    }
    text << (format == "ascii" ? "3 0 1 2\n" : std::string("\3\0\1\2", 4));
    WritePoints(Read("a.ply", text.str()), folder / "b.ply");
    const PointList back = ReadPoints(folder / "b.ply");
    EXPECT_EQ(RowsOf(back.points), rows) << format;
    EXPECT_THAT([&] { WritePoints(back, folder / "b.stl"); }, RefusesWith("precision of an STL file"));
    EXPECT_THAT([&] { Read("a.ply", text.str().substr(0, text.str().size() - 2)); }, RefusesWith("cut short"));
  }
}

TEST_F(SurfaceFiles, ATextFileThatStopsInALineIsRefused) {
  std::string text;
  for (int line = 0; line < 40; ++line) {
    text += "v 1 2 3\n";
  }
  EXPECT_THAT([&] { Read("a.obj", text + "f 10 20 3"); }, RefusesWith("in the middle of line 41"));
  text = "# vtk DataFile Version 3.0\nx\nASCII\nDATASET POLYDATA\nPOINTS 10 float";
  for (int line = 0; line < 10; ++line) {
    text += "\n1.50 2.25 13.75";
  }
  EXPECT_EQ(Read("a.vtk", text).points.size(), 10);
  EXPECT_THAT([&] { Read("a.vtk", text.substr(0, text.size() - 4)); }, RefusesWith("cut short"));
}

TEST_F(SurfaceFiles, PublicDataIsRead) {
  if (!std::filesystem::exists(DataPath("bunny"))) {
    GTEST_SKIP() << "There is no data in " << DataPath();
  }
  // The counts are those in the files' headers.
  const std::vector<std::pair<std::string, std::size_t>> files{
      {"bunny/bun000.ply", 40256},      {"bunny/bun090.ply", 30379},       {"surfaces/liver.vtk", 10012},
      {"surfaces/Prostate.vtk", 12448}, {"lung/exhale_landmarks.csv", 81}, {"ordinary/slicer/midsag.fcsv", 56},
      {"ordinary/slicer/L1.fcsv", 2}};
  for (const auto& [name, count] : files) {
    EXPECT_EQ(ReadPoints(DataPath(name)).points.size(), count) << name;
  }
  for (const char* name : {"bunny/bun045.ply", "bunny/bun315.ply", "surfaces/intraop_surface.stl",
                           "surfaces/liver_downsample.stl", "lung/inhale_keypoints.csv"}) {
    EXPECT_GT(ReadPoints(DataPath(name)).points.size(), 1000) << name;
  }
  const PointList slicer3 = ReadPoints(DataPath("ordinary/slicer/midsag.fcsv"));
  EXPECT_THAT(slicer3.points[0].entries, ElementsAre(-12.5, 93.5, 7.5));
  EXPECT_EQ(slicer3.labels[0], "midsag2");
  EXPECT_THAT(ReadPoints(DataPath("ordinary/slicer/L1.fcsv")).labels, ElementsAre("L1-P1", "L1-P2"));
}

}  // namespace
}  // namespace cudafilters::io::point_files_test
