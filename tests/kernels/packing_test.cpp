#include "kernels/build/messages.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using Packing = KernelFixture;

constexpr std::string_view kWritesValue = "\nextern \"C\" void k(int* out) { *out = VALUE; }\n";

TEST_F(Packing, ATreeCompilesWithoutTheUsersFilesAndNamesNoFolder) {
  const auto pack_in = [&](const std::string& root) {
    const fs::path absolute = write(root + "/far/c.h", "#define C 100");
    write(root + "/common/util.h", "#pragma once\n#include \"../src/util.h\"\nconstexpr int a = 1;");
    write(root + "/src/util.h", "#pragma once\n#include \"../common/util.h\"\nconstexpr int b = 10;");
    write(root + "/extra/sub/d.h", "#include \"math.h\"\n#include \"e.h\"");
    write(root + "/extra/sub/e.h", "#define E 1000");
    write(root + "/far/math.h", "#define F 10000");
    write(root + "/src/device_only.h", "#error");
    KernelSource source = read_kernel_file(write(
        root + "/src/k.cpp", "#include \"util.h\"\n#  include /* c */ \"" + absolute.string() +
                                 "\" // c\n#include <sub/d.h>\n// #include \"k.cpp\"\n"
                                 "#if __has_include(\"../far/math.h\")\n#include \"../far/math.h\"\n#endif\n"
                                 "#ifdef __chess__\n#include \"device_only.h\"\n#endif\n"
                                 "#define VALUE (a + b + C + E + F)" +
                                 std::string(kWritesValue)));
    source.include_directories = {folder() / root / "extra"};
    const SourceTree tree = package(Kernel(source).source(), 20);
    fs::remove_all(folder() / root);
    return tree;
  };
  const SourceTree tree = pack_in("here");
  EXPECT_EQ(tree, pack_in("an [odd] pläce's name"));
  EXPECT_THAT(tree.files, Contains(Key("device_only.h")));
  for (const auto& [name, text] : tree.files) EXPECT_THAT(text, Not(HasSubstr(folder())));
  EXPECT_EQ(result_of(compile_for_host(tree, {}).object), 11111);
}

TEST_F(Packing, MacrosMayNameIncludes) {
  write("tables/first.h", "#define SECOND <second.h>");
  write("tables/second.h", "#define VALUE 42");
  const Kernel kernel(
      {.text = "#define QUOTE(x) #x\n#define FILE_OF(x) QUOTE(tables/x.h)\n#include FILE_OF(WHICH)\n"
               "#if __has_include(SECOND)\n#include SECOND\n#endif" +
               std::string(kWritesValue),
       .path = folder() / "k.cpp",
       .defines = {{"WHICH", "first"}},
       .include_directories = {folder() / "tables"}});
  EXPECT_EQ(result_of(kernel), 42);
}

TEST_F(Packing, LoopHintsAreOursUnlessTheirRelativePathExists) {
  const Kernel kernel(
      {.text =
           "#include \"../aie_kernel_utils.h\"\nAIE_LOOP_UNROLL(2)\n#ifndef VALUE\n#define VALUE 1\n#endif" +
           std::string(kWritesValue),
       .path = write("aie2/other.cpp", "").replace_filename("k.cpp")});
  EXPECT_EQ(result_of(kernel), 1);
  write("aie_kernel_utils.h", "#define AIE_LOOP_UNROLL(n)\n#define VALUE 2");
  EXPECT_EQ(result_of(kernel), 2);
}

TEST_F(Packing, EditingOrShadowingAHeaderIsNoticed) {
  write("far/value.h", "#define VALUE 1");
  const Kernel kernel({.text = "#include \"value.h\"" + std::string(kWritesValue),
                       .path = folder() / "k.cpp",
                       .include_directories = {folder() / "far"}});
  EXPECT_EQ(result_of(kernel), 1);
  write("far/value.h", "#define VALUE 2");
  EXPECT_EQ(result_of(kernel), 2);
  write("value.h", "#define VALUE 3");
  EXPECT_EQ(result_of(kernel), 3);
}

TEST_F(Packing, StockKernelsArePackedLikeAUsersHeaders) {
  const SourceTree tree = package(cell("#include \"plus1.cpp\"\nvoid k(uint8_t* x) {}").source(), 20);
  EXPECT_THAT(tree.files, Contains(Key("plus1.cpp")));
}

TEST_F(Packing, TextAsEditorsSaveItGivesTheCleanTree) {
  const auto tree_of = [](const std::string& text) { return package(Kernel({.text = text}).source(), 20); };
  const SourceTree clean = tree_of("#define N \\\n 1\nextern \"C\" void k(int* x) {}\n");
  EXPECT_EQ(tree_of("\xEF\xBB\xBF#define N \\\r\n 1\r\nextern \"C\" void k(int* x) {}"), clean);
  EXPECT_EQ(tree_of("#define N \\\r 1\rextern \"C\" void k(int* x) {}\r"), clean);
}

TEST_F(Packing, CommentsInOtherEncodingsChangeNothing) {
  // Latin-1, and a Shift JIS character whose second byte is a backslash.
  write("old.h", "#define VALUE 5 // caf\xE9\r\n/* \x95\x5C */\r// \xA9\r");
  EXPECT_EQ(result_of(Kernel({.text = "// \xE9\n#include \"old.h\"" + std::string(kWritesValue),
                              .path = folder() / "k.cpp"})),
            5);
}

TEST_F(Packing, OtherEncodingsAreRefusedWhereTheyCouldChangeTheProgram) {
  const auto refusal = [&](const std::string& header) {
    write("old.h", header);
    return error_of<KernelError>([&] {
      Kernel({.text = "#include \"old.h\"" + std::string(kWritesValue), .path = folder() / "k.cpp"});
    });
  };
  const Diagnostic latin1 = refusal("#define VALUE 1\r\n#define NAME \"caf\xE9\"\r\n");
  EXPECT_EQ(latin1.id, "kernel-encoding");
  EXPECT_THAT(latin1.message, testing::AllOf(HasSubstr("line 2 of"), HasSubstr("old.h")));
  // A Shift JIS character whose second byte is a backslash, and UTF-16 with and without its mark.
  EXPECT_EQ(refusal("// \x95\x5C\n#define VALUE 1\n").id, "kernel-encoding");
  EXPECT_EQ(refusal(std::string("\xFF\xFE/\0/\0", 6)).id, "kernel-encoding");
  EXPECT_EQ(refusal(std::string("/\0/\0", 4)).id, "kernel-encoding");
  EXPECT_EQ(result_of(cell("/* café */ void k(int* out) {\n  // 表\n  *out = 5;\n}")), 5);
}

TEST_F(Packing, AStoredTreeMayBeInAnyEncoding) {
  SourceTree tree = package(cell("void k(int* out) { *out = 5; }").source(), 20);
  tree.files.at("kernel.cpp").insert(0, "/* caf\xE9 */ ");
  EXPECT_EQ(result_of(compile_for_host(tree, {}).object), 5);
  EXPECT_THAT(location_in(tree, "kernel.cpp", 1).text, HasSubstr("caf\uFFFD */"));
}

TEST_F(Packing, AUsersHeaderDoesNotReplaceTheOneThatAScalarTwinIncludes) {
  write("linebuffer.h", "#error");
  const Kernel kernel(
      {.text = "#include \"filter2d_720p_scalar.cpp\"\n#define VALUE 3" + std::string(kWritesValue),
       .path = folder() / "k.cpp"});
  EXPECT_EQ(result_of(kernel), 3);
}

TEST_F(Packing, AnyFileNameWillDo) {
  const fs::path path =
      write("-my \"first\" kérnel [1]: $HOME.CPP", "#define VALUE 6" + std::string(kWritesValue));
  EXPECT_EQ(result_of(Kernel(read_kernel_file(path))), 6);
  EXPECT_EQ(error_of<KernelError>([&] { read_kernel_file(folder() / "absent.cpp"); }).id, "kernel-file");
}

TEST_F(Packing, NamesInATreeStayInsideTheCache) {
  const fs::path outside = folder() / "outside.h";
  for (const std::string& name :
       {outside.string(), "../../" + folder().filename().string() + "/outside.h", std::string("a/../../b"),
        std::string(), std::string("main.cpp/x"), std::string("a/")}) {
    const SourceTree tree{.main = "main.cpp", .files = {{"main.cpp", ""}, {name, "x"}}};
    EXPECT_EQ(error_of<BundleError>([&] { compile_for_host(tree, {}); }).id, "source-name") << name;
  }
  EXPECT_FALSE(fs::exists(outside));
  EXPECT_EQ(error_of<BundleError>([] { compile_for_host(SourceTree{.main = "absent.cpp"}, {}); }).id,
            "source-name");
}

}  // namespace
}  // namespace tilewright
