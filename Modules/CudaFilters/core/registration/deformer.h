#pragma once

#include "core/registration/plan.h"

namespace cudafilters {

/// What follows the linear stage: the deformation with its verdict, and the error map. It writes them into the result.
class Deformer {
 public:
  using Progress = std::function<void(double)>;

  /// What the arguments refer to has to outlive it. The deformation is fitted to `fitted`, which is `pair` or an edited
  /// copy, and judged on `pair`. `guide` is a pair of drawn labels.
  Deformer(const Executor& executor, const Context& context, const ImagePair& images, const ResidentPair& pair,
           const ResidentPair& fitted, const LinearResult& linear, std::optional<Channel> guide,
           const EngineConstants& constants, RegistrationResult& result);

  /// Returns the same transform as the result has, with its field on the executor if there is room. `finish` is told
  /// the name of each phase as it ends.
  TransformChain Deform(const Progress& progress, const std::function<void(const char*)>& finish);
  /// For the deformation if there has been one, and else for the linear map.
  void MapError(const Progress& progress);

 private:
  Problem Prepare(const ResidentPair& first, const DeformationPlan& plan, const RegistrationSettings& settings,
                  const Affine& linear, bool backwards) const;
  SecondLook LookAgain();
  TransformChain MakeTransforms();
  RegistrationSettings WitnessSettings() const;
  Witnesses RunBackwards(const Progress& progress) const;
  Estimate GoFurther(const Progress& progress) const;

  const Executor& executor_;
  const Context& context_;
  const ImagePair& images_;
  const ResidentPair& pair_;
  const ResidentPair& fitted_;
  const LinearResult& linear_;
  std::optional<Channel> guide_;
  const EngineConstants& constants_;
  RegistrationResult& result_;
  DeformationPlan plan_;
  Problem problem_;
  Estimate estimate_;
};

}  // namespace cudafilters
