#pragma once

#include <optional>
#include <string>
#include <vector>

// What a transform file has to pass before ITK sees it. ITK allocates and clears a claimed grid first, and reads a text
// file that was cut short as the identity. All throw `InputError`, which `subject` opens.

namespace cudafilters::formats {

/// One transform of a file, as the file describes it.
struct StoredTransform {
  std::string type;                            ///< As in "BSplineTransform_double_3_3".
  std::optional<double> parameters{};          ///< How many.
  std::optional<std::vector<double>> fixed{};  ///< The fixed parameters. Those of a grid open with its size.
};

/// Refuses a transform that lacks parameters, or that Slicer has inverted.
void CheckStoredTransform(const StoredTransform& transform, const std::string& subject);

/// Refuses the transforms of other programs by name, and checks each transform of a text or MATLAB file. Any other file
/// passes. Returns their types.
std::vector<std::string> CheckTransformFile(const std::string& path, const std::string& subject);

[[noreturn]] void RefuseDamagedTransform(const std::string& cause, const std::string& subject);

/// For a file that ITK's reader has failed on with `message`.
[[noreturn]] void RefuseUnreadTransform(const std::string& message, const std::string& subject);

/// Refuses the name of an output in whose format other programs would not find the same transform.
void RequireTransformName(const std::string& name, bool linear);

}  // namespace cudafilters::formats
