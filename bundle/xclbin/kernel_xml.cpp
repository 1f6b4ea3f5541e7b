#include "bundle/xclbin/kernel_xml.h"

#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <cstdlib>
#include <sstream>

#include "bundle/bytes.h"
#include "bundle/limits.h"

namespace tilewright {
namespace {

namespace tree = boost::property_tree;

// An argument's addressQualifier.
constexpr int kScalar = 0;
constexpr int kBuffer = 1;

DeclaredKernel read_kernel(const tree::ptree& element) {
  const auto id = element.get<std::string>("extended-data.<xmlattr>.dpu_kernel_id");
  DeclaredKernel kernel{.name = element.get<std::string>("<xmlattr>.name"),
                        .id = std::strtoull(id.c_str(), nullptr, 0)};
  int pointers = 0;
  for (const auto& [tag, argument] : element) {
    if (tag != "arg" || argument.get<int>("<xmlattr>.addressQualifier") != kBuffer) continue;
    ++pointers;
    if (argument.get<int>("<xmlattr>.id") == 0) kernel.convention = ArgumentConvention::Riallto;
  }
  kernel.buffers = std::max(pointers - 1, 0);  // one holds the instructions
  return kernel;
}

std::string write_kernel(const DeclaredKernel& kernel) {
  std::string arguments;
  int id = 0;
  int offset = 0;
  const auto declare = [&](std::string_view name, int qualifier, int size, std::string_view type) {
    arguments +=
        format(R"(          <arg name="{}" addressQualifier="{}" id="{}" size="{:#x}" offset="{:#x}" )"
               R"(hostOffset="0x0" hostSize="{:#x}" type="{}"/>)"
               "\n",
               name, qualifier, id++, size, offset, size, type);
    offset += size;
  };
  declare("opcode", kScalar, 8, "uint64_t");
  declare("instr", kBuffer, 8, "char *");
  declare("ninstr", kScalar, 4, "uint32_t");
  for (int i = 0; i < kernel.buffers; ++i) declare(format("bo{}", i), kBuffer, 8, "void*");
  return format(R"(        <kernel name="{}" language="c" type="dpu">
          <extended-data subtype="1" functional="0" dpu_kernel_id="{:#x}"/>
{}          <instance name="{}"/>
        </kernel>
)",
                tree::xml_parser::encode_char_entities(kernel.name), kernel.id, arguments, kKernelInstance);
}

}  // namespace

std::string write_kernel_xml(std::span<const DeclaredKernel> kernels) {
  std::string elements;
  for (const DeclaredKernel& kernel : kernels) elements += write_kernel(kernel);
  return format(R"(<?xml version="1.0" encoding="utf-8"?>
<project>
  <platform>
    <device>
      <core>
{}      </core>
    </device>
  </platform>
</project>
)",
                elements);
}

std::vector<DeclaredKernel> read_kernel_xml(std::string_view xml) {
  require_at_most(std::ssize(xml), kMaxMetadataBytes, "bytes of XML");
  // The parser recurses, so this also bounds its stack.
  require_at_most(std::count(xml.begin(), xml.end(), '<'), kMaxMetadataTags, "XML tags");
  std::vector<DeclaredKernel> kernels;
  try {
    std::istringstream stream{std::string(xml)};
    tree::ptree root;
    tree::read_xml(stream, root);
    for (const auto& [tag, element] : root.get_child("project.platform.device.core")) {
      if (tag == "kernel" && element.get("<xmlattr>.type", "") == "dpu")
        kernels.push_back(read_kernel(element));
    }
  } catch (const tree::ptree_error& error) {
    refuse_file(
        {.id = "xclbin-kernel", .message = format("the xclbin's XML cannot be read: {}", error.what())});
  }
  return kernels;
}

}  // namespace tilewright
