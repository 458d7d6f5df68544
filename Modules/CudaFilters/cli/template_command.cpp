#include <deque>
#include <future>
#include <iostream>

#include "cli/study_commands.h"
#include "cli/terminal.h"
#include "core/formats/fields.h"
#include "core/pictures/overlay.h"
#include "core/registration/report.h"
#include "core/resampling/resample.h"
#include "io/image_writer.h"
#include "io/images_ahead.h"
#include "io/output_folder.h"
#include "io/pictures.h"

namespace cudafilters::cli {
namespace {

io::ImagesAhead ReadAhead(const std::vector<std::string>& paths) {
  std::vector<io::ImageSource> sources(paths.size());
  std::transform(paths.begin(), paths.end(), sources.begin(), [](const auto& path) { return io::ImageSource{path}; });
  return io::ImagesAhead(std::move(sources));
}

// Runs a builder's passes. A few results are written behind.
class TemplateRun {
 public:
  TemplateRun(const TemplateOptions& options, TemplateBuilder& builder, const Context& context)
      : options_(options), folder_(options.output), builder_(builder), context_(context) {
    // Only these can be in an output's way, and looking at every input for every image would take quadratic time.
    const std::string inside = (std::filesystem::weakly_canonical(absolute(folder_)) / "").string();
    std::copy_if(options.images.begin(), options.images.end(), std::back_inserter(near_), [&](const std::string& path) {
      const std::string whole = (std::filesystem::weakly_canonical(std::filesystem::absolute(path)) / "").string();
      return whole.rfind(inside, 0) == 0 || inside.rfind(whole, 0) == 0;
    });
    for (const std::string& name : builder.folders()) {
      const io::OutputFolder checked(folder_ / name, outputs::OfRegistration(), near_);
    }
  }

  void Complete() {
    try {
      for (; !builder_.Done(); builder_.Advance()) {
        if (builder_.InLastPass()) {
          std::vector<std::string> written = builder_.folders();
          for (const std::size_t member : builder_.Pending()) {
            written[member].clear();
          }
          outputs::WithdrawGroup(folder_, written, [&](const std::filesystem::path& file) {
            std::error_code absent;
            return std::any_of(near_.begin(), near_.end(),
                               [&](const auto& path) { return equivalent(file, path, absent); });
          });
          shown_.emplace(builder_.grid(), PixelType::Float32);
          builder_.CopyTemplate(shown_->mutableView());
        }
        VisitPending();
      }
    } catch (const Error&) {
      if (worked_) {
        writing_.clear();
        builder_.WriteCheckpoint(folder_);
      }
      throw;
    }
  }

 private:
  void VisitPending() {
    const std::vector<std::size_t> pending = builder_.Pending();
    std::vector<std::string> paths(pending.size());
    std::transform(pending.begin(), pending.end(), paths.begin(), [&](std::size_t i) { return options_.images[i]; });
    io::ImagesAhead images = ReadAhead(paths);
    for (const std::size_t member : pending) {
      if (context_.cancelled()) {
        throw Cancelled();
      }
      if (context_.progress) {
        std::apply(context_.progress, builder_.Progress());
      }
      io::Image image = images.Next();
      std::optional<RegistrationResult> result = builder_.Visit(member, image.view(), context_);
      worked_ = true;
      if (result) {
        Write(folder_ / builder_.folders()[member], std::move(image), std::move(*result));
      }
      if (builder_.CheckpointIsDue()) {
        AwaitWriters(0);
        builder_.WriteCheckpoint(folder_);
      }
    }
    AwaitWriters(0);
  }

  void Write(const std::filesystem::path& folder, io::Image image, RegistrationResult result) {
    constexpr std::size_t kMostWriters = 4;
    AwaitWriters(kMostWriters - 1);
    Context context;
    context.backend = result.backend;
    io::Image warped(builder_.grid(), image.type(), formats::InSpaceOf({}, formats::Realigned(image.layout, false)));
    Resample(image.view(), warped.mutableView(), {result.chain, Interpolation::Linear, *result.settings.fill}, context);
    const auto write = [this, folder](const io::Image& moving, const io::Image& moved,
                                      const RegistrationResult& found) {
      io::OutputFolder(folder, outputs::OfRegistration(), near_)
          .PublishResult([&](const std::filesystem::path& staging) {
            const int dimension = moved.geometry.dimension;
            io::WriteImage(moved, staging / outputs::kWarped);
            io::WritePicture(DrawOverlay(shown_->view(), moving.view(), found), staging / outputs::kOverlay);
            io::WriteTransform(found.chain, found.centre, dimension, staging / outputs::kTransform);
            io::WriteTransform(found.inverse, found.transform(found.centre), dimension, staging / outputs::kInverse);
            io::WriteText(outputs::AsMember(ReportJson(found), folder.filename()), staging / outputs::kReport);
          });
    };
    writing_.push_back(std::async(std::launch::async, write, std::move(image), std::move(warped), std::move(result)));
  }

  void AwaitWriters(std::size_t left) {
    for (; writing_.size() > left; writing_.pop_front()) {
      writing_.front().get();
    }
  }

  const TemplateOptions& options_;
  std::filesystem::path folder_;
  TemplateBuilder& builder_;
  const Context& context_;
  std::vector<std::string> near_;
  bool worked_ = false;
  std::optional<io::Image> shown_;
  std::deque<std::future<void>> writing_;
};

}  // namespace

ExitStatus RunTemplate(const TemplateOptions& options) {
  Validate(options.settings.registration);
  std::vector<Member> members;
  Context reading;
  reading.backend = Backend::Host;
  const auto read = [&] {
    for (io::ImagesAhead images = ReadAhead(options.images); members.size() < options.images.size();) {
      members.push_back(Survey(images.Next().view(), reading));
    }
  };
  const Context context = StartWhileReading(options.backend, read, options.images.front());
  TemplateBuilder builder(members, options.settings, context);
  io::OutputFolder folder(options.output, {outputs::kTemplate, outputs::kReport, outputs::kCheckpoint}, options.images);
  TemplateRun run(options, builder, context);
  if (builder.Resume(options.output)) {
    Say("Resuming the unfinished run in '" + options.output + "'.");
  }
  run.Complete();

  io::Image average(builder.grid(), PixelType::Float32);
  builder.CopyTemplate(average.mutableView());
  folder.PublishResult([&](const std::filesystem::path& staging) {
    const Silence silence;
    io::WriteImage(average, staging / outputs::kTemplate);
    io::WriteText(builder.ReportJson(), staging / outputs::kReport);
  });
  std::filesystem::remove(std::filesystem::path(options.output) / outputs::kCheckpoint);

  ClearProgress();
  std::cout << "Averaged " << members.size() - builder.LeftOut().size() << " of " << members.size()
            << " images. The results are in '" << options.output << "'." << std::endl;
  if (builder.Doubtful()) {
    Say(builder.Describe());
    return ExitStatus::Doubtful;
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
