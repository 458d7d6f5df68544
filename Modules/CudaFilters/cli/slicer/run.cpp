#include "cli/slicer/run.h"

#include <iostream>

#include "cli/terminal.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/text_cells.h"

namespace cudafilters::cli::slicer {

namespace fs = std::filesystem;

void Run::Start(const std::function<void()>& read, int threads) {
  const Description& description = parameters_.description();
  std::cout << "<filter-start>\n<filter-name>" << description.name << "</filter-name>\n<filter-comment>"
            << description.title << "</filter-comment>\n</filter-start>" << std::endl;
  for (const Parameter& parameter : description.parameters) {
    if (parameter.treatment == Treatment::WithoutEffect && parameters_.Changed(parameter.name)) {
      std::cout << parameter.Spelling() << " has no effect. " << parameter.description << '\n';
    }
  }
  context_ = StartWhileReading(parameters_.Choice<Backend>("backend"), read);
  context_.threads = std::max(threads, 0);

  std::map<fs::path, std::string> owners;
  for (const Parameter& parameter : description.parameters) {
    const std::optional<std::string> path = parameters_.File(parameter.name);
    if (!parameter.output || !path) {
      continue;
    }
    outputs_.emplace_front(std::piecewise_construct, std::tuple(parameter.name),
                           std::tuple(*path, std::vector<std::string>(), parameter.Spelling()));
    if (const auto [owner, fresh] = owners.emplace(fs::weakly_canonical(fs::absolute(*path)), parameter.Spelling());
        !fresh) {
      parameters_.Refuse(parameter.name, Concat("is the same as ", owner->second, "; give each output its own."));
    }
  }
}

Context Run::Until(double end) {
  Context context = context_;
  context.progress = [this, begin = assigned_, end](double fraction, const std::string& /*stage*/) {
    constexpr double kBeforeWriting = 0.95;
    Show(kBeforeWriting * (begin + fraction * (end - begin)));
  };
  assigned_ = end;
  return context;
}

void Run::Show(double fraction) {
  if (const double rounded = std::floor(100 * fraction) / 100; rounded > shown_) {
    shown_ = rounded;
    std::cout << "<filter-progress>" << shown_ << "</filter-progress>" << std::endl;
  }
}

void Run::Return(const std::string& name, const std::string& value) {
  returned_ += Concat(name, " = ", value, '\n');
}

void Run::Return(const std::string& name, double value) {
  Return(name, io::Dialect().Spell(value));
}

void Run::ReturnVerdict(bool doubtful, const std::string& reasons, const std::string& summary) {
  Return("verdict", doubtful ? "doubtful" : "aligned");
  Return("reasons", reasons);
  Return("summary", summary);
  doubtful_ = doubtful;
  if (doubtful) {
    warnings_.push_back(reasons);
  }
}

Run::Writer Run::WriterOf(const io::Image& image) {
  return [this, &image](const fs::path& path) {
    io::WriteImage(image, path);
    warnings_.push_back(io::GeometryLoss(image, path));
  };
}

ExitStatus Run::Finish(std::map<std::string, Writer> writers) {
  writers[kReturnFile] = [&](const fs::path& path) { io::WriteText(returned_, path); };
  // Nested, so that every file is written before the first is moved into place.
  std::function<void()> publish = [] {};
  for (auto& output : outputs_) {
    publish = [&output, &writers, inner = std::move(publish)] {
      output.second.Publish([&](const fs::path& path) {
        writers.at(output.first)(path);
        inner();
      });
    };
  }
  {
    const Silence silence;
    publish();
  }
  Show(1);
  std::cout << "<filter-end>\n<filter-name>" << parameters_.description().name << "</filter-name>\n<filter-time>"
            << stopwatch_.Lap() << "</filter-time>\n</filter-end>\n"
            << returned_ << std::flush;
  for (const std::string& warning : warnings_) {
    Say(warning);
  }
  return doubtful_ && !parameters_.File(kReturnFile) ? ExitStatus::Doubtful : ExitStatus::Done;
}

void RequireAnOutput(const Parameters& parameters) {
  for (const Parameter& parameter : parameters.description().parameters) {
    if (parameter.output && parameter.name != kReturnFile && parameters.File(parameter.name)) {
      return;
    }
  }
  throw InputError("No output was chosen; give --outputTransform, for example.");
}

void RequireHoldsDeformation(const Parameters& parameters, const std::string& name) {
  if (LowerCase(fs::path(parameters.Text(name)).extension()) == ".mat") {
    parameters.Refuse(name, "is a .mat file, which cannot hold a deformation with its affine map; use .h5.");
  }
}

}  // namespace cudafilters::cli::slicer
