#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/stopwatch.h"
#include "io/parallel_gzip.h"
#include "itkCudaExecutionLog.h"
#include "itkNiftiImageIO.h"
#include "plugin/zlib_codec.h"

namespace cudafilters::plugin {

/// A file in memory, and a link to it whose name ends in .nii, since ITK goes by the ending. Even a killed program
/// leaves no voxels behind.
class NiftiInMemory {
 public:
  NiftiInMemory() = default;
  ~NiftiInMemory() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
    if (pages_ != MAP_FAILED) {
      munmap(pages_, bytes_);
    }
    close(file_);
  }
  NiftiInMemory(const NiftiInMemory&) = delete;
  NiftiInMemory& operator=(const NiftiInMemory&) = delete;

  std::filesystem::path Link() {
    std::string folder = std::filesystem::temp_directory_path() / "cudafilters-XXXXXX";
    if (file_ < 0 || mkdtemp(folder.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category());
    }
    folder_ = folder;
    std::filesystem::create_symlink("/proc/self/fd/" + std::to_string(file_), folder_ / "plain.nii");
    return folder_ / "plain.nii";
  }

  std::string_view Map() {
    bytes_ = std::filesystem::file_size(folder_ / "plain.nii");
    pages_ = mmap(nullptr, bytes_, PROT_READ, MAP_SHARED, file_, 0);
    return pages_ != MAP_FAILED ? std::string_view(static_cast<const char*>(pages_), bytes_) : std::string_view();
  }

 private:
  void* pages_ = MAP_FAILED;
  std::size_t bytes_ = 0;
  int file_ = memfd_create("cudafilters", MFD_CLOEXEC);
  std::filesystem::path folder_;
};

/// Lets the stock class write a plain file, and compresses that on all threads. Inflated, it has the same bytes.
class CudaNiftiImageIO : public itk::NiftiImageIO {
 public:
  using Pointer = itk::SmartPointer<CudaNiftiImageIO>;
  itkFactorylessNewMacro(CudaNiftiImageIO);

  void Write(const void* buffer) override {
    const std::filesystem::path name = m_FileName;
    if (name.extension() != ".gz" || name.stem().extension() != ".nii" || !TryWrite(buffer, name)) {
      NiftiImageIO::Write(buffer);
    }
  }

 private:
  // After any failure, such as a full disk, the stock class has its turn and reports its own.
  bool TryWrite(const void* buffer, const std::string& name) {
    constexpr std::size_t kHeaderBytes = 352;
    Stopwatch stopwatch;
    itk::CudaExecutionLog::Entry entry{"CudaNiftiImageIO", "Write", Backend::Host, {}, 1, 0};
    try {
      // A limit on the size of files holds in memory too, and a signal ends the program that passes it.
      if (rlimit limit{};
          getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur / 2 < kHeaderBytes + GetImageSizeInBytes()) {
        throw std::length_error("file size limit");
      }
      NiftiInMemory memory;
      m_FileName = memory.Link();
      NiftiImageIO::Write(buffer);
      const std::string_view plain = memory.Map();
      if (plain.size() < kHeaderBytes + GetImageSizeInBytes()) {
        throw std::runtime_error("short file");
      }
      io::GzipInParallel(name, {plain}, ZlibCodec(GetPixelType() == itk::IOPixelEnum::VECTOR));
      entry.seconds = stopwatch.Lap();
    } catch (const std::exception&) {
      entry.backend = Backend::Auto;
      entry.fallbackReason = "the file or its temporary copy could not be written";
    }
    m_FileName = name;
    itk::CudaExecutionLog::Add(entry);
    return entry.fallbackReason.empty();
  }
};

}  // namespace cudafilters::plugin
