#include "kernels/source/package.h"

#include "kernels/signature/signature.h"
#include "kernels/source/main_file.h"
#include "kernels/source/packing.h"

namespace tilewright {

SourceTree package(const KernelSource& source, int architecture) {
  PackedSource packed = pack(source, kSignatureArchitecture);
  const Signature signature = read_signature(source, packed);
  signature.check_callable();
  SourceTree tree =
      architecture == kSignatureArchitecture ? std::move(packed.tree) : pack(source, architecture).tree;
  tree.files.at(tree.main) += entry_wrapper(name_of(signature.entry, source.template_arguments),
                                            signature.parameters.size(), signature.widened);
  return tree;
}

}  // namespace tilewright
