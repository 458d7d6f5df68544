#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace cudafilters::io {

/// Throws `std::system_error` unless the disk has room for a new file of `bytes` at `path`. It is for the writers that
/// end the process when the disk is full.
void RequireDiskSpace(const std::filesystem::path& path, std::uintmax_t bytes);

/// Makes a set of output files appear whole or not at all. They are written in a hidden folder and then renamed.
/// Without a `Publish`, the destructor removes that folder and any that the constructor created.
class OutputFolder {
 public:
  using Writer = std::function<void(const std::filesystem::path&)>;

  /// Throws `InputError` if the folder cannot be written, or if one of `files` would replace one of `inputs`.
  /// `option` is the one that named the folder.
  OutputFolder(std::filesystem::path folder, const std::vector<std::string>& files, std::vector<std::string> inputs,
               std::string option = "-o");
  ~OutputFolder() { CleanUp(); }
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Calls `write` with the folder in which to create the files, and then moves all of them into place.
  void Publish(const Writer& write) { Deliver(write, false); }
  /// The same for files that make a result, whose report lists them. They take the place of all of an earlier one.
  void PublishResult(const Writer& write) { Deliver(write, true); }

 private:
  void Deliver(const Writer& write, bool result);
  bool IsInput(const std::filesystem::path& file) const;
  void RequireReplaceable(const std::filesystem::path& output) const;
  void CleanUp() noexcept;

  std::filesystem::path folder_;
  std::vector<std::string> inputs_;
  std::string option_;
  std::filesystem::path staging_;
  std::vector<std::filesystem::path> created_;  ///< Innermost first.
};

/// An `OutputFolder` for one file, and for any data file that its format puts beside it.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, std::vector<std::string> inputs, std::string option = "-o")
      : name_(path.filename()),
        folder_(path.has_parent_path() ? path.parent_path() : ".", {name_}, std::move(inputs), std::move(option)) {}

  /// Calls `write` with the path to create.
  void Publish(const OutputFolder::Writer& write) {
    folder_.Publish([&](const std::filesystem::path& staging) { write(staging / name_); });
  }

 private:
  std::string name_;
  OutputFolder folder_;
};

}  // namespace cudafilters::io
