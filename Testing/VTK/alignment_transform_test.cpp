#include <vtkMatrix4x4.h>
#include <vtkPolyData.h>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "vtkCudaAlignmentTransform.h"

namespace cudafilters {
namespace {

class VtkTransform : public BackendTest {
 protected:
  // The same points on a bumpy sheet each time, carried by `motion`.
  static void Fill(vtkPolyData& data, const Affine& motion) {
    Random random(3);
    vtkNew<vtkPoints> points;
    for (int i = 0; i < 400; ++i) {
      const double x = random.Uniform(-40, 60);
      const double y = random.Uniform(-30, 30);
      points->InsertNextPoint(motion({{x, y, 12 * std::sin(x / 13) + 0.01 * y * (x + y)}}).entries.data());
    }
    data.SetPoints(points);
  }

  static double Miss(vtkAbstractTransform& transform, const Affine& expected) {
    const Vec3 probe{{30, -20, 10}};
    Vec3 mapped;
    transform.TransformPoint(probe.entries.data(), mapped.entries.data());
    return Norm(mapped - expected(probe));
  }

  vtkNew<vtkPolyData> source;
  vtkNew<vtkPolyData> target;
  vtkNew<vtkCudaAlignmentTransform> transform;
};

TEST_P(VtkTransform, MapsSourceToTargetAndFollowsChanges) {
  Affine motion = Random(5).Pose(100, 40);
  Fill(*source, {});
  Fill(*target, motion);
  transform->SetBackend(GetParam());
  transform->SetSource(source);
  transform->SetTarget(target);
  EXPECT_LT(Miss(*transform, motion), 0.05);
  EXPECT_EQ(transform->GetResult().backend, GetParam());
  EXPECT_LT(Miss(*transform->GetInverse(), Inverse(motion)), 0.05);

  motion = {1.1 * Rotation({{1, 1, 0}}, 0.1), {{3, 0, -2}}};
  Fill(*target, motion);
  EXPECT_GT(Miss(*transform, motion), 1);
  transform->SetModeToSimilarity();
  transform->SetSearch(false);
  EXPECT_LT(Miss(*transform, motion), 0.05);
  motion.offset[1] += 4;
  Fill(*target, motion);
  EXPECT_LT(Miss(*transform, motion), 0.05);
}

TEST_P(VtkTransform, AnErrorLeavesTheIdentityAndADoubt) {
  vtkObject::GlobalWarningDisplayOff();
  transform->SetBackend(GetParam());
  transform->SetTarget(target);
  EXPECT_THAT(transform->GetResult().verdict.doubts, testing::ElementsAre(testing::HasSubstr("There is no source")));
  Fill(*target, {});
  transform->SetSource(source);
  EXPECT_THAT(transform->GetResult().verdict.doubts, testing::ElementsAre(testing::HasSubstr("'source' is empty")));
  EXPECT_TRUE(transform->GetMatrix()->IsIdentity());
  vtkObject::GlobalWarningDisplayOn();
}

ON_BOTH_BACKENDS(VtkTransform);

}  // namespace
}  // namespace cudafilters
