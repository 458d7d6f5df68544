#include <cmath>
#include <string_view>

#include "core/base/fallback.h"
#include "itkCudaFiltersFactory.h"
#include "itkVersion.h"
#include "plugin/ants_types.h"
#include "plugin/nifti_io.h"
#include "plugin/record.h"

namespace cudafilters::plugin {
namespace {

/// The last factory that ITK asks. It makes nothing, and logs the heavy classes that no other factory has made.
class Witness : public itk::ObjectFactoryBase {
 public:
  using Pointer = itk::SmartPointer<Witness>;
  itkFactorylessNewMacro(Witness);

  const char* GetITKSourceVersion() const override { return ITK_SOURCE_VERSION; }
  const char* GetDescription() const override { return "Notes the classes that CudaFilters leaves to ITK"; }

 protected:
  itk::LightObject::Pointer CreateObject(const char* mangled) override {
    constexpr std::string_view kInItk = "N3itk";
    if (std::string_view(mangled).substr(0, kInItk.size()) == kInItk) {
      char* first = nullptr;
      const std::size_t length = std::strtoul(mangled + kInItk.size(), &first, 10);
      if (const std::string_view name = std::string_view(first).substr(0, length); IsHeavy(name)) {
        itk::CudaExecutionLog::Add(
            {std::string(name), "New", Backend::Auto, "CudaFilters does not replace it for these types", 1, 0});
      }
    }
    return nullptr;
  }

 private:
  static bool IsHeavy(std::string_view name) {
    constexpr std::array<std::string_view, 7> kParts{
        "ImageToImageMetric",          "RegistrationMethod",         "RegistrationFilter", "ResampleImageFilter",
        "DiscreteGaussianImageFilter", "SmoothingRecursiveGaussian", "BiasFieldCorrection"};
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    return !has("Cuda") && !has("Threader") && std::any_of(kParts.begin(), kParts.end(), has);
  }
};

void RecordLog() {
  for (const itk::CudaExecutionLog::Entry& entry : itk::CudaExecutionLog::GetEntries()) {
    Record({entry.className, entry.step, NameOf(entry.backend), entry.fallbackReason, std::to_string(entry.calls),
            std::to_string(std::llround(1e9 * entry.seconds))});
  }
  if (const std::string notice = TakeFallbackNotice(); !notice.empty()) {
    Record({notice});
  }
}

}  // namespace

extern "C" void cudafilters_switch_over() {
  AddAntsTypes();
  itk::CudaFiltersFactory::RegisterOneFactory();
  itk::CudaFiltersFactory::Override<CudaNiftiImageIO, itk::NiftiImageIO>();
  static const pid_t process = [] {
    itk::ObjectFactoryBase::RegisterFactory(Witness::New());
    TakeFallbackNotice();  // Its state has to be made before the handler is set, to outlive it.
    std::atexit([] {
      if (getpid() == process) {  // A forked child has a copy of the log.
        RecordLog();
      }
    });
    return getpid();
  }();
}

}  // namespace cudafilters::plugin
