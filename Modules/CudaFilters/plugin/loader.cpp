// ITK opens this library, and any ITK may. So it uses nothing of ITK until it has found the one that the drop-ins were
// compiled for. It has no `itkLoad`, because that has to return a factory of the caller's ITK, whichever that is.

#include <dlfcn.h>

#include <cstdio>
#include <set>
#include <stdexcept>

#include "plugin/record.h"

namespace cudafilters::plugin {
namespace {

// With the closing slash.
std::string FolderOf(const void* symbol) {
  Dl_info library{};
  dladdr(symbol, &library);
  const std::string path = library.dli_fname;
  return path.substr(0, path.rfind('/') + 1);
}

// The drop-ins need some of ITK's libraries that the program may not. An error opens with the name of a missing one.
void* OpenBeside(const std::string& path, const std::string& itkFolder) {
  std::set<std::string> tried;
  while (true) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW)) {
      return library;
    }
    const std::string error = dlerror();
    const std::string missing = error.substr(0, error.find(':'));
    if (!tried.insert(missing).second || dlopen((itkFolder + missing).c_str(), RTLD_NOW) == nullptr) {
      throw std::runtime_error("it does not fit the program's libraries (" + error + ")");
    }
  }
}

void SwitchOver() {
  void* itk = dlopen(CUDAFILTERS_ITK_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
  void* getVersion = itk != nullptr ? dlsym(itk, "_ZN3itk7Version13GetITKVersionEv") : nullptr;
  if (getVersion == nullptr) {
    throw std::runtime_error("the program's ITK is not the shared library " CUDAFILTERS_ITK_LIBRARY);
  }
  if (const std::string version = reinterpret_cast<const char* (*)()>(getVersion)();
      version != CUDAFILTERS_ITK_VERSION) {
    throw std::runtime_error("the program has ITK " + version);
  }
  void* dropIns = OpenBeside(FolderOf(&kRecordVersion) + CUDAFILTERS_DROP_INS, FolderOf(getVersion));
  void* start = dlsym(dropIns, "cudafilters_switch_over");
  if (start == nullptr) {
    throw std::runtime_error("its file " CUDAFILTERS_DROP_INS " is not its own");
  }
  reinterpret_cast<void (*)()>(start)();
}

[[gnu::constructor]] void Load() {
  try {
    SwitchOver();
    Record({});
  } catch (const std::exception& error) {
    const std::string sentence = std::string("The plug-in stood down because ") + error.what() +
                                 "; use a build of the program on the shared ITK " CUDAFILTERS_ITK_VERSION
                                 ", or build CudaFilters on the program's.";
    if (!Record({sentence})) {
      std::fprintf(stderr, "cudafilters: %s\n", sentence.c_str());
    }
  }
}

}  // namespace
}  // namespace cudafilters::plugin
