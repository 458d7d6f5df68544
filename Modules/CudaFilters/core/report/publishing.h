#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// Moves finished files from a staging folder into the folder that holds it. They are on the disk first, and each takes
// the mode and the group of the file that it replaces. Calls on one folder take turns, also across processes. All throw
// `std::system_error`, and need POSIX.

namespace cudafilters::outputs {

/// Whether a file is an input of the run, and so has to stay.
using IsInput = std::function<bool(const std::filesystem::path&)>;

void PublishFiles(const std::filesystem::path& staging);

/// For files that make a result, among them its report, which gets their list. The earlier result's files go, unless it
/// is another command's and shares only the report's name.
void PublishResult(const std::filesystem::path& staging, const IsInput& isInput);

/// Removes the result in `folder`, if there is one.
void WithdrawResult(const std::filesystem::path& folder, const IsInput& isInput);

/// The text of a report, marked as that of an image of a template, whose result lies in a folder of this name.
std::string AsMember(const std::string& report, const std::string& name);

/// Removes the template in `folder`, and the marked results in its folders, which an unfinished template leaves too.
/// Those in the folders `kept` stay, as do any that were renamed.
void WithdrawGroup(const std::filesystem::path& folder, const std::vector<std::string>& kept, const IsInput& isInput);

}  // namespace cudafilters::outputs
