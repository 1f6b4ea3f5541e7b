"""Compiles the programs in tests/kernels/aie_api as kernels are compiled, and runs them."""

import functools
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
INCLUDE = ROOT / "kernels" / "include"
PROGRAMS = ROOT / "tests" / "kernels" / "aie_api"
CLANG = os.environ.get("TILEWRIGHT_CXX") or shutil.which("clang++-19") or "clang++"
X86 = platform.machine() == "x86_64"
AIE2, AIE2P = 20, 21

# Each has its own code paths. The processor must have the features that follow the flags.
INSTRUCTION_SETS = {
    "baseline": ([], set()),
    "avx2": (["-march=x86-64-v3"], {"avx2", "bmi2", "fma"}),
    "avx512": (
        ["-march=x86-64-v4", "-mavx512vnni", "-mavx512vbmi"],
        {"avx512bw", "avx512dq", "avx512vl", "avx512_vnni", "avx512vbmi"},
    ),
}


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=300, check=False)


def succeed(*command, text=None):
    result = run(*command, text=text)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def clang(tmp_path_factory):
    """Gives the command that compiles a kernel, with the prelude precompiled once for each set of flags."""

    @functools.cache
    def command(architecture, *flags):
        files = ["flags.txt", "flags-x86_64.txt"] if X86 else ["flags.txt"]
        base = [CLANG, *(f"@{INCLUDE / name}" for name in files), f"-I{INCLUDE}", "-O2", "-Wall", "-Wextra"]
        base += [f"-DTILEWRIGHT_AIE_ARCH={architecture}", *flags]
        header = tmp_path_factory.mktemp("prelude") / "prelude.pch"
        succeed(*base, "-Werror", "-c", "-x", "c++-header", INCLUDE / "tilewright/prelude.h", "-o", header)
        return [*base, "-include-pch", header, "-x", "c++", "-"]

    return command


def run_program(command, name, folder, macros=""):
    # One translation unit, like a kernel, so that the rules and the code under test share the mode registers.
    text = f"""{macros}
        #include "{name}.cpp"
        #pragma clang optimize off
        #include "check.cpp"
        #include "rules.cpp"
        #pragma clang optimize on
    """
    succeed(*command, "-Werror", f"-I{PROGRAMS}", "-o", folder / name, text=text)
    assert " 0 failed" in succeed(folder / name).stdout


@pytest.mark.parametrize("name", ["integers", "floats", "products", "matrices", "movement", "intrinsics"])
@pytest.mark.parametrize("architecture", [AIE2, AIE2P])
@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_vector_code_follows_the_scalar_rules(clang, tmp_path, instruction_set, architecture, name):
    flags, features = INSTRUCTION_SETS[instruction_set]
    if not features <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"this processor lacks {instruction_set}")
    run_program(clang(architecture, *flags), name, tmp_path)


@pytest.mark.parametrize("architecture", [AIE2, AIE2P])
def test_less_common_overloads_and_spellings(clang, tmp_path, architecture):
    run_program(clang(architecture), "idioms", tmp_path)


@pytest.mark.parametrize(
    "macros",
    [
        ["AIE2_FP32_EMULATION_ACCURACY_FAST", "AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16"],
        ["AIE2_FP32_EMULATION_ACCURACY_LOW", "AIE2_FP32_EMULATION_SET_RND_MODE"],
    ],
)
def test_macros_in_a_kernel_configure_the_api(clang, tmp_path, macros):
    run_program(clang(AIE2P), "configured", tmp_path, "".join(f"#define {name}\n" for name in macros))


def test_checked_builds_report_misalignment_and_poison_undefined_lanes(clang, tmp_path):
    run_program(clang(AIE2, "-DTILEWRIGHT_CHECKS"), "checked", tmp_path)


def test_print(clang, tmp_path):
    text = """
        #include <aie_api/utils.hpp>
        int main() {
          aie::print(aie::vector<int32, 4>(1, -2, 3, 4), true, "v: ");
          aie::print(aie::broadcast<float, 4>(0.5f), true);
          aie::print(aie::mask<4>::from_uint32(3));
        }
    """
    succeed(*clang(AIE2), "-o", tmp_path / "print", text=text)
    assert succeed(tmp_path / "print").stdout == "v: 1 -2 3 4 \n" + "0.500000 " * 4 + "\n1 1 0 0 "


def diagnose(command, statement):
    text = f"#include <aie_api/aie.hpp>\nvoid kernel([[maybe_unused]] int16* p) {{ {statement}; }}"
    return run(*command, "-fsyntax-only", text=text)


@pytest.mark.parametrize(
    "statement",
    [
        "get_cycles()",
        "aie::sin(p)",
        "aie::sliding_mul_sym<4, 4>(p, 0, p, 0)",
        "chess_cycle_count()",
        "exp2(v16accfloat())",
        "aie::vector<double, 8> v",
        "aie::tile::current().cycles()",
        "aie::tile::current().id().col",
        "aie::reduce_max(p[0], aie::load_v(p))",
        "aie::accum<acc80, 8> sum",
        "addmac_elem_32(p, p, p, p)",
        "aie::mmul<8, 8, 8, bfp16ebs8> m",
        "aie::mmul<8, 8, 8, int16> m",
        "aie::lut<2, int16> table(16, p, p)",
        "aie::exp2<bfloat16>(aie::zeros<float, 16>())",
        "aie::block_vector<bfp16ebs8, 64> v",
    ],
)
def test_what_is_left_out_says_so(clang, statement):
    result = diagnose(clang(AIE2), statement)
    assert result.returncode != 0
    assert "not supported" in next(line for line in result.stderr.splitlines() if "error:" in line)


def test_factors_that_the_device_cannot_multiply_are_refused(clang):
    assert "cannot multiply" in diagnose(clang(AIE2), "aie::mul(aie::zeros<int8, 32>(), 3)").stderr


@pytest.mark.parametrize(
    ("architecture", "statement", "warns"),
    [
        (AIE2P, "aie::tanh<bfloat16>(aie::zeros<float, 16>())", True),
        (AIE2P, "aie::inv(2.0f)", True),
        (AIE2P, "invsqrt(2.0f)", True),
        (AIE2P, "::exp2(v16accfloat())", True),
        (AIE2P, "exp2(2.0f)", False),
        (AIE2P, "aie::inv(aie::zeros<bfloat16, 16>())", False),
        (AIE2P, "aie::div(1.0f, 3.0f)", False),
        (AIE2, "aie::inv(2.0f)", False),
        (AIE2, "aie::sqrt(aie::zeros<float, 16>())", False),
    ],
)
def test_inexact_functions_warn(clang, architecture, statement, warns):
    result = diagnose(clang(architecture), statement)
    assert result.returncode == 0, result.stderr
    assert ("the NPU approximates it" in result.stderr) == warns
