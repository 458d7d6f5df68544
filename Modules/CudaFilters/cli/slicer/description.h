#pragma once

#include <string>
#include <vector>

namespace cudafilters::cli::slicer {

/// What happens when a parameter differs from its default. The label of its group decides.
enum class Treatment { Honoured, WithoutEffect, NotSupported };

struct Parameter {
  std::string kind;  ///< Its XML element, such as "image" or "double-vector".
  std::string name;
  std::string label;
  std::string description;
  std::vector<std::string> flags;  ///< With their dashes, the long one first.
  bool positional = false;
  bool output = false;
  std::string preset;
  std::vector<std::string> elements;
  std::vector<std::string> extensions;
  Treatment treatment = Treatment::Honoured;

  /// How a sentence names it.
  std::string Spelling() const { return flags.empty() ? name : flags.front(); }
};

/// A module's XML file, in the Slicer Execution Model.
struct Description {
  std::string name;  ///< The file's, which is also the executable's.
  std::string title;
  std::string text;
  std::vector<Parameter> parameters;  ///< Without the return parameters. Positional ones are in their order.
};

Description ReadDescription(const std::string& path);

}  // namespace cudafilters::cli::slicer
