#include "cli/slicer/description.h"

#include <filesystem>

#include "core/base/error.h"
#include "io/text_cells.h"
#include "itkDOMNodeXMLReader.h"

namespace cudafilters::cli::slicer {
namespace {

using Node = itk::DOMNode;

// ITK makes a node of each line.
std::string TextIn(const Node* node) {
  Node::ConstChildrenListType children;
  if (node != nullptr) {
    node->GetAllChildren(children);
  }
  std::string text;
  for (const Node* child : children) {
    if (const auto* line = dynamic_cast<const itk::DOMTextNode*>(child)) {
      text += (text.empty() ? "" : " ") + line->GetText();
    }
  }
  return text;
}

Node::ConstChildrenListType ChildrenOf(const Node& node, const char* tag) {
  Node::ConstChildrenListType children;
  node.GetChildren(tag, children);
  return children;
}

io::Cells ListIn(const Node& node, const char* attribute) {
  return node.HasAttribute(attribute) ? io::Dialect().Split(node.GetAttribute(attribute)) : io::Cells();
}

Parameter ToParameter(const Node& node, const std::string& group) {
  Parameter parameter;
  parameter.kind = node.GetName();
  parameter.name = TextIn(node.GetChild("name"));
  parameter.label = TextIn(node.GetChild("label"));
  parameter.description = TextIn(node.GetChild("description"));
  for (const auto& [tag, dashes] : {std::pair("longflag", "--"), std::pair("flag", "-")}) {
    if (const Node* flag = node.GetChild(tag)) {
      parameter.flags.push_back(dashes + TextIn(flag));
      for (const std::string& alias : ListIn(*flag, "deprecatedalias")) {
        parameter.flags.push_back(dashes + alias);
      }
    }
  }
  parameter.positional = node.GetChild("index") != nullptr;
  parameter.output = TextIn(node.GetChild("channel")) == "output";
  parameter.preset = TextIn(node.GetChild("default"));
  for (const Node* element : ChildrenOf(node, "element")) {
    parameter.elements.push_back(TextIn(element));
  }
  parameter.extensions = ListIn(node, "fileExtensions");
  parameter.treatment = group == "Without effect"  ? Treatment::WithoutEffect
                        : group == "Not supported" ? Treatment::NotSupported
                                                   : Treatment::Honoured;
  return parameter;
}

}  // namespace

Description ReadDescription(const std::string& path) {
  const auto reader = itk::DOMNodeXMLReader::New();
  reader->SetFileName(path);
  try {
    reader->Update();
  } catch (const itk::ExceptionObject&) {
    throw Error("The module's description '" + path + "' is missing or damaged; install the modules again.");
  }
  const Node& root = *reader->GetOutput();
  Description description{
      std::filesystem::path(path).stem(), TextIn(root.GetChild("title")), TextIn(root.GetChild("description")), {}};
  for (const Node* group : ChildrenOf(root, "parameters")) {
    Node::ConstChildrenListType nodes;
    group->GetAllChildren(nodes);
    for (const Node* node : nodes) {
      Parameter parameter = ToParameter(*node, TextIn(group->GetChild("label")));
      if (parameter.positional || !parameter.flags.empty()) {
        description.parameters.push_back(std::move(parameter));
      }
    }
  }
  return description;
}

}  // namespace cudafilters::cli::slicer
