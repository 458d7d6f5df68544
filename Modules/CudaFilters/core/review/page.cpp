#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/report/json.h"
#include "core/review/page_text.h"
#include "core/review/review.h"

namespace cudafilters::review {
namespace {

using report::Json;

constexpr std::size_t kPageBytes = 80'000'000;

// Without a "<", no text can end the element that holds it.
std::string ScriptText(const Json& json) {
  std::string text;
  for (const char letter : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

// At most `most` slices of each plane, spread evenly.
Json Thinned(Json entry, std::size_t most) {
  for (Json& plane : entry.at("planes")) {
    Json& slices = plane.at("slices");
    const std::size_t count = std::min(most, slices.size());
    Json kept = Json::array();
    for (std::size_t i = 0; i < count; ++i) {
      kept.push_back(std::move(slices[(2 * i + 1) * slices.size() / (2 * count)]));
    }
    slices = std::move(kept);
  }
  return entry;
}

std::string BodyWithin(const Json& entry, std::size_t bytes) {
  std::size_t most = 0;
  for (const Json& plane : entry.at("planes")) {
    most = std::max(most, plane.at("slices").size());
  }
  std::string body = ScriptText(entry);
  while (body.size() > bytes && most > 1) {
    most = std::max<std::size_t>(most * bytes / body.size(), 1);
    body = ScriptText(Thinned(entry, most));
  }
  return body;
}

}  // namespace

void Page::Add(const std::string& name, const std::string& entry) {
  try {
    if (const Json parsed = Json::parse(entry); parsed.at("version") == kVersion) {
      const Json heading{
          {"name", name},
          {"kind", parsed.at("kind")},
          {"status", parsed.at("status")},
          {"message", parsed.at("message")},
          {"id", Concat(std::hex, std::hash<std::string>()(name), '-', parsed.at("id").get<std::string>())}};
      items_.push_back({parsed.at("rank").get<std::vector<double>>(), ScriptText(heading),
                        BodyWithin(parsed, kPageBytes / std::max<std::size_t>(results_, 1))});
      return;
    }
  } catch (const Json::exception&) {
    // The sentence below says more than the parser's.
  }
  throw InputError(Concat("The review entry of '", name, "' is damaged or of another version; make it again."));
}

std::string Page::Html() const {
  std::vector<std::size_t> order(items_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return items_[a].rank < items_[b].rank; });
  std::string html = kPageMarkup;
  html += Concat(R"(<script type="application/json" id="index">{"version":)", kVersion, R"(,"results":[)");
  for (const std::size_t item : order) {
    html += item == order.front() ? "" : ",";
    html += items_[item].heading;
  }
  html += "]}</script>\n";
  for (const std::size_t item : order) {
    html.append(R"(<script type="application/json" class="entry">)").append(items_[item].body).append("</script>\n");
  }
  return html.append("<script>\n").append(kPageScript).append("</script>\n</html>\n");
}

}  // namespace cudafilters::review
