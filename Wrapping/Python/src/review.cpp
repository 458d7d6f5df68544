#include "core/review/review.h"

#include "binding.h"

namespace cudafilters::python {
namespace {

// Keeps a Python object alive, for code that does not hold the GIL.
std::shared_ptr<const void> Hold(nb::object object) {
  return std::shared_ptr<const nb::object>(new nb::object(std::move(object)), [](const nb::object* held) {
    const nb::gil_scoped_acquire acquired;
    delete held;
  });
}

// A reader answers with the sentence of an `InputError`, or with its views and what they look at.
nb::object Answer(nb::object answer) {
  if (nb::isinstance<nb::str>(answer)) {
    throw InputError(nb::cast<std::string>(answer));
  }
  return answer;
}

nb::bytes BytesOf(const std::string& text) {
  return nb::bytes(text.data(), text.size());
}

nb::bytes ReviewFolder(const std::string& folder, std::size_t results, nb::handle files) {
  std::vector<std::shared_ptr<const void>> transforms;
  review::Codecs codecs;
  codecs.readImage = [&](const std::string& path, bool whole) {
    const nb::gil_scoped_acquire acquired;
    const nb::object answer = Answer(files.attr("image")(BytesOf(path), whole));
    return review::Loaded{nb::cast<const View&>(answer[0]).series(), Hold(answer)};
  };
  codecs.readTransform = [&](const std::string& path, int dimension) {
    const nb::gil_scoped_acquire acquired;
    const nb::object answer = Answer(files.attr("transform")(BytesOf(path), dimension));
    transforms.push_back(Hold(answer));
    return ToChain(nb::cast<Steps>(answer[0]));
  };
  codecs.encode = [&](const review::Raster& raster, bool exact) {
    const nb::gil_scoped_acquire acquired;
    return nb::cast<std::string>(files.attr("encode")(nb::bytes(raster.bytes.data(), raster.bytes.size()), raster.width,
                                                      raster.height, raster.channels, exact));
  };
  std::string entry;
  {
    const nb::gil_scoped_release released;
    entry = review::EntryOfFolder(folder, results, codecs);
  }
  return BytesOf(entry);
}

}  // namespace

void BindReview(nb::module_& module) {
  module.attr("JPEG_QUALITY") = review::kJpegQuality;
  module.def("check_review", [](const std::vector<std::string>& folders, const std::string& page) {
    review::CheckRequest(folders, page);
  });
  module.def("review_folder", ReviewFolder);
  module.def("review_without_result", [](const std::string& status, const std::string& message) {
    return BytesOf(review::EntryWithoutResult(status, message));
  });
  nb::class_<review::Page>(module, "ReviewPage")
      .def(nb::init<std::size_t>())
      .def("add",
           [](review::Page& page, const std::string& name, const nb::bytes& entry) {
             page.Add(name, {entry.c_str(), entry.size()});
           })
      .def("html", [](const review::Page& page) { return BytesOf(page.Html()); });
}

}  // namespace cudafilters::python
