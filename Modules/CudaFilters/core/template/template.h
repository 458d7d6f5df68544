#pragma once

#include <filesystem>
#include <memory>

#include "core/registration/registration.h"
#include "core/report/outputs.h"
#include "core/report/publishing.h"

// An unbiased average of a group of images. Documentation/template.md describes the method and the report.

namespace cudafilters {

/// What is kept of an image between the times that it is read.
struct Member {
  std::string name;
  Geometry geometry;
  std::uint64_t fingerprint = 0;  ///< Of its values.
  double level = 0;               ///< How far the mean of its foreground lies above 0, or above a background below 0.
  bool isCt = false;
};

/// Throws `InputError` if the image cannot be registered.
Member Survey(const ImageView& image, const Context& context = {});

struct TemplateSettings {
  TemplateSettings() { registration.transform = TransformModel::Deformable; }

  RegistrationSettings registration;
  int rounds = 3;
};

/// Makes a template in passes over the images, of which it holds none:
///
///     for (; !builder.Done(); builder.Advance()) {
///       for (const std::size_t i : builder.Pending()) {
///         builder.Visit(i, Read(i));
///       }
///     }
///
/// The images are visited in an order that follows from their contents, so the order of the list changes no bit.
class TemplateBuilder {
 public:
  /// The context chooses the back end for good. Throws `InputError` for fewer than two images, or mixed dimensions.
  TemplateBuilder(std::vector<Member> members, const TemplateSettings& settings, const Context& context = {});
  ~TemplateBuilder();

  bool Done() const;
  /// Whether `Visit` gives results.
  bool InLastPass() const;
  /// The images that this pass still needs.
  std::vector<std::size_t> Pending() const;
  /// In the last pass it returns the image's registration to the template. A call that throws changes nothing.
  std::optional<RegistrationResult> Visit(std::size_t member, const ImageView& image, const Context& context = {});
  /// Ends a pass that has nothing pending.
  void Advance();
  /// The share that is done, and the stage with the time left.
  std::pair<double, std::string> Progress();

  /// It is known after the first pass.
  const Geometry& grid() const;
  /// The template so far, or at the end the mean of the images as their results warp them.
  void CopyTemplate(const MutableImageView& output) const;

  /// A name for each image's folder.
  const std::vector<std::string>& folders() const;
  /// The images whose last registration was doubtful, and which so have no part in the template.
  std::vector<std::size_t> LeftOut() const;
  bool Doubtful() const;
  /// The verdict as one sentence.
  std::string Describe() const;
  std::string ReportJson() const;

  // A pass can be shared among builders of the same members and settings. Each takes the `Task`, visits some of its
  // pending images, and hands back its `Share` to be merged.
  std::string Task() const;
  void TakeTask(const std::string& task);
  std::string Share() const;
  void Merge(const std::string& share);

  /// Whether enough work has been done since the last checkpoint to pay for another.
  bool CheckpointIsDue() const;
  void WriteCheckpoint(const std::filesystem::path& folder);
  /// Goes on from the folder's checkpoint, if it has one of these images and settings.
  bool Resume(const std::filesystem::path& folder);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudafilters
