#include "core/base/cuda/toolkit_library.cuh"
#include "core/base/error.h"

#if defined(_WIN32)
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace cudafilters {
namespace {

#if defined(_WIN32)
std::string FileName(const char* stem, int majorVersion) {
  return Concat(stem, "64_", majorVersion, ".dll");
}
void* Open(const std::string& path) {
  return LoadLibraryA(path.c_str());
}
void* Lookup(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
#else
std::string FileName(const char* stem, int majorVersion) {
  return Concat("lib", stem, ".so.", majorVersion);
}
void* Open(const std::string& path) {
  return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}
void* Lookup(void* library, const char* name) {
  return dlsym(library, name);
}
#endif

}  // namespace

ToolkitLibrary::ToolkitLibrary(const char* stem, int majorVersion) : fileName_(FileName(stem, majorVersion)) {
  for (const char* folder : {"", CUDAFILTERS_TOOLKIT_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
    handle_ = handle_ != nullptr ? handle_ : Open(folder + fileName_);
  }
  loaded_ = handle_ != nullptr;
}

void* ToolkitLibrary::FindSymbol(const char* name) {
  void* symbol = loaded_ ? Lookup(handle_, name) : nullptr;
  loaded_ = symbol != nullptr;
  return symbol;
}

}  // namespace cudafilters
