#pragma once

#include <string>

namespace cudafilters {

/// A library of the CUDA toolkit, such as cuFFT. They are hundreds of megabytes each, so none is linked: a program
/// that never needs one starts without it. Once loaded, it stays.
class ToolkitLibrary {
 public:
  /// Looks on the library path, and then in the toolkit that built this code and in the usual one.
  ToolkitLibrary(const char* stem, int majorVersion);

  const std::string& fileName() const { return fileName_; }
  /// Whether the library was found, with every function asked of it so far.
  bool loaded() const { return loaded_; }

 protected:
  template <class Function>
  Function* Find(const char* name) {
    return reinterpret_cast<Function*>(FindSymbol(name));
  }

 private:
  void* FindSymbol(const char* name);

  std::string fileName_;
  void* handle_ = nullptr;
  bool loaded_ = false;
};

/// Declares a member of a `ToolkitLibrary` that points to one of its functions.
#define CUDAFILTERS_IMPORT(member, function) decltype(&function) member = Find<decltype(function)>(#function)

}  // namespace cudafilters
