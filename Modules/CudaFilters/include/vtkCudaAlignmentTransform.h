#ifndef vtkCudaAlignmentTransform_h
#define vtkCudaAlignmentTransform_h

#include <vtkDataSet.h>
#include <vtkLinearTransform.h>
#include <vtkSmartPointer.h>

#include "core/points/alignment.h"

/** \class vtkCudaAlignmentTransform
 * \brief The linear transform that carries the points of a source onto those of a target, by EM-ICP or softassign.
 *
 * Use it as vtkIterativeClosestPointTransform: set a source and a target, and give it to a vtkTransformFilter or ask
 * for its matrix. It uses every point, and needs no starting pose. It runs again when an input or a setting changes.
 * On an error it raises vtkCommand::ErrorEvent and becomes the identity. Link CudaFilters::VTK.
 */
class vtkCudaAlignmentTransform : public vtkLinearTransform {
 public:
  static vtkCudaAlignmentTransform* New();
  vtkTypeMacro(vtkCudaAlignmentTransform, vtkLinearTransform);
  void PrintSelf(ostream& os, vtkIndent indent) override;

  void SetSource(vtkDataSet* source) { this->Change(this->Source, source); }
  vtkDataSet* GetSource() const { return this->Source; }
  void SetTarget(vtkDataSet* target) { this->Change(this->Target, target); }
  vtkDataSet* GetTarget() const { return this->Target; }

  /** Rigid by default. */
  void SetModeToRigidBody() { this->Change(this->Settings.transform, cudafilters::TransformModel::Rigid); }
  void SetModeToSimilarity() { this->Change(this->Settings.transform, cudafilters::TransformModel::Similarity); }
  void SetModeToAffine() { this->Change(this->Settings.transform, cudafilters::TransformModel::Affine); }

  void SetMethod(cudafilters::AlignmentMethod method) { this->Change(this->Settings.method, method); }
  /** Mahalanobis estimates each point's covariance from its neighbours. */
  void SetDistance(cudafilters::PointDistance distance) { this->Change(this->Settings.distance, distance); }
  /** On by default. When off, only the inputs' present pose is refined. */
  void SetSearch(bool search) { this->Change(this->Settings.search, search); }
  const cudafilters::AlignmentSettings& GetSettings() const { return this->Settings; }

  void SetBackend(cudafilters::Backend backend) { this->Change(this->RequestedBackend, backend); }
  cudafilters::Backend GetBackend() const { return this->RequestedBackend; }

  /** Updates, and gives the residual, the inlier share, the verdict and the back end. The target is its fixed set.
   * After an error the verdict is doubtful, and holds the message. */
  const cudafilters::AlignmentResult& GetResult();

  /** Swaps the source and the target. */
  void Inverse() override;
  vtkAbstractTransform* MakeTransform() override { return New(); }
  vtkMTimeType GetMTime() override;

  vtkCudaAlignmentTransform(const vtkCudaAlignmentTransform&) = delete;
  void operator=(const vtkCudaAlignmentTransform&) = delete;

 protected:
  vtkCudaAlignmentTransform() = default;
  ~vtkCudaAlignmentTransform() override = default;

  void InternalUpdate() override;
  void InternalDeepCopy(vtkAbstractTransform* transform) override;

 private:
  template <class Member, class Value>
  void Change(Member& member, const Value& value) {
    if (member != value) {
      member = value;
      this->Modified();
    }
  }

  vtkSmartPointer<vtkDataSet> Source;
  vtkSmartPointer<vtkDataSet> Target;
  cudafilters::AlignmentSettings Settings;
  cudafilters::Backend RequestedBackend = cudafilters::Backend::Auto;
  cudafilters::AlignmentResult Result;
};

#endif
