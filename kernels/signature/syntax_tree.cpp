#include "kernels/signature/syntax_tree.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "kernels/source/lexer.h"
#include "support/format.h"

namespace tilewright {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredParameter, name, type, is_valid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredTemplateParameter, name, kind, has_default, default_text, is_named)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionDeclaration, name, namespaces, type, parameters,
                                   template_parameters, file, begin, end, is_template, is_variadic,
                                   is_defined, is_declared_ahead, is_internal, has_c_linkage, is_overloaded)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypeShape, is_buffer, builtin, extent, template_index, is_enum, is_open)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Declarations, functions, probes, errors, has_own_errors)

namespace {

using AstNode = nlohmann::ordered_json;

std::string kind_of(const AstNode& node) { return node.value("kind", ""); }
std::string type_of(const AstNode& node) { return node.at("type").value("qualType", ""); }

const AstNode& children(const AstNode& node) {
  static const AstNode none = AstNode::array();
  return node.contains("inner") ? node["inner"] : none;
}

const AstNode* child(const AstNode& node, std::string_view kind) {
  for (const AstNode& inner : children(node)) {
    if (kind_of(inner) == kind) return &inner;
  }
  return nullptr;
}

// Clang names the file of a position only when it differs from that of the last one printed.
void name_every_file(AstNode& node, std::string& file) {
  if (node.is_object() && node.contains("offset") && node.contains("tokLen")) {
    if (node.contains("file")) {
      file = std::filesystem::path(node.value("file", "")).lexically_normal();
    }
    node["file"] = file;
  } else if (node.is_structured()) {
    for (AstNode& inner : node) name_every_file(inner, file);
  }
}

struct Position {
  std::string file;
  size_t begin = 0;
  size_t end = 0;
};

// Of the token, or of the macro that it came from.
Position position_of(const AstNode& location) {
  const AstNode& written = location.contains("expansionLoc") ? location["expansionLoc"] : location;
  const size_t begin = written.value("offset", size_t{0});
  return {written.value("file", ""), begin, begin + written.value("tokLen", size_t{0})};
}

// A typedef, a qualifier or parentheses. Its last child is the type that it stands for.
bool is_sugar(const AstNode& type) {
  const std::string kind = kind_of(type);
  const bool has_structure = kind.ends_with("PointerType") || kind.ends_with("ReferenceType") ||
                             kind.ends_with("ArrayType") || kind.ends_with("VectorType") ||
                             kind == "DecayedType" || kind == "FunctionProtoType" || kind == "ComplexType";
  return !has_structure && !children(type).empty() && kind_of(children(type).back()).ends_with("Type");
}

const AstNode& without_sugar(const AstNode& declared) {
  const AstNode* type = &declared;
  while (is_sugar(*type)) type = &children(*type).back();
  return *type;
}

TypeShape shape_of(const AstNode& declared) {
  TypeShape shape;
  const AstNode* type = &without_sugar(declared);
  const auto enter = [&] { type = &without_sugar(children(*type).at(0)); };

  if (kind_of(*type) == "DecayedType") {
    enter();
  } else if (kind_of(*type) == "PointerType") {
    shape.is_buffer = true;
    enter();
  } else if (kind_of(*type).ends_with("ReferenceType")) {
    const bool is_constant = type_of(*type).starts_with("const ");
    enter();
    const std::string kind = kind_of(*type);
    shape.is_buffer =
        !is_constant || (kind != "BuiltinType" && kind != "EnumType" && kind != "TemplateTypeParmType");
  }
  int64_t extent = shape.is_buffer && kind_of(without_sugar(declared)) == "PointerType" ? 0 : 1;
  for (; kind_of(*type).ends_with("ArrayType"); enter()) {
    shape.is_buffer = true;
    shape.extent = extent *= type->value("size", int64_t{0});
  }

  const std::string kind = kind_of(*type);
  if (kind == "FunctionProtoType") return {};
  if (kind == "BuiltinType") shape.builtin = type_of(*type);
  if (kind == "TemplateTypeParmType") shape.template_index = type->value("index", -1);
  shape.is_enum = kind == "EnumType";
  shape.is_open = shape.is_enum || type->value("isDependent", false);
  return shape;
}

std::vector<TypeShape> shapes_of(const AstNode& alias) {
  if (alias.value("isInvalid", false) || children(alias).empty()) return {};
  const AstNode* type = &without_sugar(children(alias).front());
  if (kind_of(*type) == "PointerType") type = &without_sugar(children(*type).at(0));
  if (kind_of(*type) != "FunctionProtoType") return {};
  std::vector<TypeShape> shapes;
  for (const AstNode& part : children(*type)) {
    if (kind_of(part).ends_with("Type")) shapes.push_back(shape_of(part));
  }
  return shapes;
}

class AstReader {
 public:
  explicit AstReader(const SourceTree& tree) : tree_(tree) {}

  void read_scope(const AstNode& scope, const std::vector<std::string>& namespaces, bool has_c_linkage) {
    for (const AstNode& node : children(scope)) {
      const std::string kind = kind_of(node);
      const std::string name = node.value("name", "");
      if (kind == "LinkageSpecDecl") {
        read_scope(node, namespaces, node.value("language", "") == "C");
      } else if (kind == "NamespaceDecl") {
        std::vector<std::string> inner = namespaces;
        inner.push_back(name);
        read_scope(node, inner, has_c_linkage);
      } else if (name == kWrittenProbe || name == kPlainProbe || name == kPatternProbe) {
        const AstNode* alias = child(node, "TypeAliasDecl");
        std::vector<TypeShape> shapes = shapes_of(alias != nullptr ? *alias : node);
        if (!shapes.empty()) declarations_.probes[name] = std::move(shapes);
      } else if ((kind == "FunctionDecl" || kind == "FunctionTemplateDecl") && is_identifier(name)) {
        read_function(node, {.name = name, .namespaces = namespaces, .has_c_linkage = has_c_linkage});
      }
    }
  }

  Declarations finish() && {
    std::map<std::string, int> counts;
    for (auto& [order, function] : functions_) ++counts[function.qualified_name()];
    for (auto& [order, function] : functions_) {
      function.is_overloaded = counts[function.qualified_name()] > 1;
      declarations_.functions.push_back(std::move(function));
    }
    return std::move(declarations_);
  }

 private:
  void read_function(const AstNode& node, FunctionDeclaration function) {
    function.is_template = kind_of(node) == "FunctionTemplateDecl";
    const AstNode* declaration = function.is_template ? child(node, "FunctionDecl") : &node;
    function.file = position_of(node.at("loc")).file;
    if (declaration == nullptr || node.value("isImplicit", false) || function.file == tree_.main ||
        !tree_.files.contains(function.file) || child(*declaration, "TemplateArgument") != nullptr) {
      return;
    }
    function.type = type_of(*declaration);
    function.begin = position_of(node.at("range").at("begin")).begin;
    function.end = position_of(node.at("range").at("end")).end;
    function.is_variadic = declaration->value("variadic", false);
    function.is_defined =
        child(*declaration, "CompoundStmt") != nullptr || declaration->value("isInvalid", false);
    function.is_internal = declaration->value("storageClass", "") == "static" ||
                           declaration->value("inline", false) ||
                           std::ranges::count(function.namespaces, "") > 0;
    for (const AstNode& inner : children(*declaration)) {
      if (kind_of(inner) == "ParmVarDecl") function.parameters.push_back(read_parameter(inner, function));
    }
    for (const AstNode& inner : children(node)) {
      if (kind_of(inner).ends_with("ParmDecl")) {
        function.template_parameters.push_back(read_template_parameter(inner, function));
      }
    }
    record(node, std::move(function));
  }

  DeclaredParameter read_parameter(const AstNode& node, const FunctionDeclaration& function) const {
    DeclaredParameter parameter{
        .name = node.value("name", format("parameter_{}", function.parameters.size())),
        .type = type_of(node),
        .is_valid = !node.value("isInvalid", false)};
    // Clang puts `int` for a type that it does not know.
    const Position first = position_of(node.at("range").at("begin"));
    const Position name = position_of(node.at("loc"));
    if (!parameter.is_valid && first.file == function.file && first.begin < name.begin) {
      std::string written = tree_.files.at(first.file).substr(first.begin, name.begin - first.begin);
      written.erase(written.find_last_not_of("* \t\n") + 1);
      const bool adds_star = parameter.type.ends_with('*') && written.find('*') == std::string::npos;
      parameter.type = adds_star ? written + " *" : written;
    }
    return parameter;
  }

  DeclaredTemplateParameter read_template_parameter(const AstNode& node,
                                                    const FunctionDeclaration& function) const {
    DeclaredTemplateParameter parameter{
        .name = node.value("name", format("Parameter{}", function.template_parameters.size())),
        .has_default = node.contains("defaultArg"),
        .is_named = node.contains("name")};
    std::ranges::replace(parameter.name, ':', '_');  // `auto* in` has the parameter "in:auto"
    if (!node.value("isParameterPack", false)) {
      if (kind_of(node) == "TemplateTypeParmDecl") parameter.kind = "type";
      if (kind_of(node) == "NonTypeTemplateParmDecl") parameter.kind = type_of(node);
    }
    if (parameter.has_default) parameter.default_text = text_after_equals(node.at("range"));
    return parameter;
  }

  std::string text_after_equals(const AstNode& range) const {
    const Position first = position_of(range.at("begin"));
    const size_t end = position_of(range.at("end")).end;
    const auto file = tree_.files.find(first.file);
    if (file == tree_.files.end()) return "";
    Lexer lexer(file->second, first.begin);
    Token token = lexer.next();
    while (token && token.offset < end && token != "=") token = lexer.next();
    if (token != "=") return "";

    // A range that ends in a macro stops short of its arguments.
    std::string text;
    size_t copied = token.end();
    int depth = 0;
    for (token = lexer.next(); token && (token.offset < end || depth > 0 || token == "(");
         token = lexer.next()) {
      depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
      if (token.offset != copied && !text.empty()) text += ' ';
      text += token.text;
      copied = token.end();
    }
    return text;
  }

  void record(const AstNode& node, FunctionDeclaration function) {
    const auto previous = order_of_.find(node.value("previousDecl", ""));
    const auto earlier = previous == order_of_.end() ? functions_.end() : functions_.find(previous->second);
    if (earlier != functions_.end()) {
      const FunctionDeclaration& first = earlier->second;
      if (first.is_defined) {
        order_of_[node.value("id", "")] = earlier->first;
        return;
      }
      function.namespaces = first.namespaces;
      function.has_c_linkage = first.has_c_linkage;
      function.is_internal = first.is_internal;
      function.is_declared_ahead = true;
      for (size_t i = 0; i < std::min(first.template_parameters.size(), function.template_parameters.size());
           ++i) {
        if (!first.template_parameters[i].has_default) continue;
        function.template_parameters[i].default_text = first.template_parameters[i].default_text;
      }
      functions_.erase(earlier);
    }
    order_of_[node.value("id", "")] = next_order_;
    functions_[next_order_++] = std::move(function);
  }

  const SourceTree& tree_;
  Declarations declarations_;
  std::map<int, FunctionDeclaration> functions_;
  std::map<std::string, int> order_of_;  // by the id of a declaration
  int next_order_ = 0;
};

}  // namespace

Declarations read_syntax_tree(std::string_view json, const SourceTree& tree) {
  AstNode root = AstNode::parse(json);
  std::string file;
  name_every_file(root, file);
  AstReader reader(tree);
  reader.read_scope(root, {}, false);
  return std::move(reader).finish();
}

std::string serialize(const Declarations& declarations) {
  std::string bytes;
  nlohmann::json::to_cbor(declarations, bytes);
  return bytes;
}

Declarations deserialize_declarations(std::string_view bytes) {
  return nlohmann::json::from_cbor(bytes).get<Declarations>();
}

}  // namespace tilewright
