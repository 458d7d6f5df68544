#include "core/report/json.h"
#include "core/report/outputs.h"
#include "core/template/state.h"

namespace cudafilters {
namespace {

std::vector<std::string> TemplateDoubts(const averaging::Ledger& ledger, const std::vector<Member>& members) {
  std::vector<std::string> doubts;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (const std::vector<std::string>& own = ledger.standings[i].doubts; !own.empty()) {
      doubts.push_back(Concat("'", members[i].name, "' was ",
                              ledger.trustAll ? "kept for want of two sound images, though " : "left out, since ",
                              own.front()));
    }
  }
  if (ledger.trustAll && doubts.empty()) {
    doubts.emplace_back("at first no two of the images could be aligned beyond doubt");
  }
  return doubts;
}

}  // namespace

std::vector<std::size_t> TemplateBuilder::LeftOut() const {
  std::vector<std::size_t> left;
  for (std::size_t i = 0; i < state_->members.size(); ++i) {
    if (!state_->Counts(i)) {
      left.push_back(i);
    }
  }
  return left;
}

bool TemplateBuilder::Doubtful() const {
  return !TemplateDoubts(state_->ledger, state_->members).empty();
}

std::string TemplateBuilder::Describe() const {
  return report::VerdictSentence(TemplateDoubts(state_->ledger, state_->members), "Every image is aligned");
}

std::string TemplateBuilder::ReportJson() const {
  using report::Json;
  const State& s = *state_;
  Json images = Json::array();
  for (std::size_t i = 0; i < s.members.size(); ++i) {
    images.push_back({{"name", s.members[i].name},
                      {"folder", s.folders[i]},
                      {"used", s.Counts(i)},
                      {"reasons", s.ledger.standings[i].doubts},
                      {"structure", s.ledger.standings[i].structure}});
  }
  const Geometry& grid = s.ledger.grid;
  const RegistrationSettings& settings = s.settings.registration;
  const Json evidence{{"images_used", s.members.size() - LeftOut().size()}};
  return report::ToText({{"version", 1},
                         {"cudafilters", Version()},
                         {"verdict", report::VerdictJson(TemplateDoubts(s.ledger, s.members), evidence)},
                         {"template",
                          {{"size", report::ListOf(grid.size, grid.dimension)},
                           {"spacing_mm", report::ListOf(grid.spacing, grid.dimension)},
                           {"shifts_mm", s.ledger.shifts}}},
                         {"settings",
                          {{"transform", NameOf(settings.transform)},
                           {"metric", NameOf(settings.metric)},
                           {"smoothness", settings.smoothness},
                           {"rounds", s.settings.rounds}}},
                         {"backend", NameOf(s.executor.backend())},
                         {"device", s.executor.DeviceName()},
                         {"seconds", {{"total", s.ledger.seconds}}},
                         {"images", images}});
}

}  // namespace cudafilters
