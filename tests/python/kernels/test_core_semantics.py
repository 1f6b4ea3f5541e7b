"""What needs more than a header to behave as on a core: addresses, rounding and promises."""

import ml_dtypes
import numpy as np
import pytest

import tilewright as tw

DEVICES = {"npu1": 32, "npu2": 64}  # and the alignment of a 512-bit vector
ROW = np.arange(32, dtype=np.int16)


class Once(tw.AppBuilder):
    def __init__(self, kernel, scalars):
        super().__init__()
        self.kernel, self.scalars = kernel, scalars

    def callgraph(self, x, y):
        y[:] = self.kernel(x, *self.scalars)


def run(source, x, *scalars, **options):
    y = np.zeros_like(x)
    Once(tw.Kernel(source, outputs={"y": "x"}), scalars).run(x, y, **options)
    return y


def fault_of(source, x, *scalars, **options):
    """The fault of a checked run, and the line of `source` that it names."""
    with pytest.raises(tw.KernelFault) as caught:
        run(source, x, *scalars, checks=True, **options)
    return caught.value, source.splitlines()[caught.value.diagnostic.line - 1]


# No array here is declared aligned, and the small ones between them would push them off their boundaries.
ACCESSES = """#include <aie_api/aie.hpp>
using Vector = aie::vector<int16, 32>;
char before[17];
int16 global[128];
std::array<int16, 128> boxed;
__attribute__((noinline)) Vector by_reference(const Vector& v) { return v; }
__attribute__((noinline)) Vector by_value(Vector v) { return v; }
extern "C" void pick(const int16* x, int16* y, int array, int way, int first) {
  static int16 kept[128];
  volatile char small[17];
  int16 local[128];
  small[way] = before[way]++;
  int16* const arrays[] = {global, boxed.data(), kept, local};
  for (int i = 0; i < 128; ++i) arrays[array][i] = i + x[0];
  int16* p = arrays[array] + first;
  Vector v;
  if (way == 0) v = aie::load_v<32>(p);
  if (way == 1) v = *aie::begin_vector<32>(p);
  if (way == 2) v = *(v32int16*)p;
  if (way == 3) v = *(Vector*)p;
  if (way == 4) v = by_reference(*(Vector*)p);
  if (way == 5) v = by_value(*(Vector*)p);
  if (way == 6) aie::store_v(p, aie::load_v<32>(x));
  if (way == 7) *(Vector*)p = aie::load_v<32>(x);
  if (way == 8) *(v32int16*)p = *(const v32int16*)x;
  if (way >= 6) v = aie::load_unaligned_v<32>(arrays[array] + 32);
  aie::store_v(y, v);
}"""


@pytest.mark.parametrize("device", DEVICES)
def test_an_access_to_a_kernels_own_array_is_rounded_down(device):
    for array, way, first in [
        (array, way, 32 + 8 * ((array + way) % 4)) for array in range(4) for way in range(9)
    ]:
        start = first - first % (DEVICES[device] // 2)
        memory = np.arange(128)
        if way >= 6:
            memory[start : start + 32], start = ROW, 32
        got = run(ACCESSES, ROW, array, way, first, device=device)
        assert got.tolist() == memory[start : start + 32].tolist(), (array, way, first)


def test_a_checked_run_stops_at_the_misaligned_access():
    for way in range(9):
        assert run(ACCESSES, ROW, way % 4, way, 32, checks=True).tolist() == (ROW + 32 * (way < 6)).tolist()
        fault, line = fault_of(ACCESSES, ROW, way % 4, way, 8)
        assert fault.id == "kernel-misaligned" and f"way == {way}" in line


def test_a_vector_in_a_struct_is_where_the_core_has_it():
    source = """#include <aie_api/aie.hpp>
    struct State { char tag; aie::vector<int16, 32> api; char other; std::array<v32int16, 2> native; };
    static_assert(sizeof(State) == 256);
    extern "C" void keep(const int16* x, int16* y, int slot) {
      static State state;
      state.api = aie::load_v<32>(x);
      state.native[slot] = aie::load_v<32>((int16*)&state.api);
      *(v32int16*)y = state.native[1];
    }"""
    assert run(source, ROW, 1, checks=True).tolist() == ROW.tolist()


def test_each_bfloat16_result_rounds_by_the_mode_of_its_moment():
    source = """#include <aie_api/aie.hpp>
    extern "C" void cast(const bfloat16* x, bfloat16* y, float value, int whole, int turns) {
      const bfloat16 a = x[0], b = x[1];
      for (int i = 0; i < turns; ++i) {
        aie::set_rounding(i % 2 ? aie::rounding_mode::floor : aie::rounding_mode::ceil);
        *y++ = value;
        *y++ = double(value);
        *y++ = whole;
        *y++ = a + b;
      }
      aie::set_rounding(aie::rounding_mode::ceil);
      const bfloat16 up = value;
      aie::set_rounding(aie::rounding_mode::floor);
      const bfloat16 down = value;
      float folded = 1.007f;
      if (turns) y[0] = up;  // its only use, to which an optimiser would move the cast
      y[1] = down, y[2] = folded, y[3] = 1.007f;
    }"""
    x = np.array([1, 2**-10] * 6, ml_dtypes.bfloat16)
    step = 1 + 2**-7
    expected = [step, step, 258, step, 1, 1, 256, 1, step, 1, step, step]
    assert run(source, x, 1.001, 257, 2).tolist() == expected


def lookup(declaration, ab, cd, start=0):
    return f"""#include <aie_api/aie.hpp>
    {declaration} ab[] = {{{", ".join(map(str, ab))}}};
    {declaration} cd[] = {{{", ".join(map(str, cd))}}};
    extern "C" void look_up(const int16* x, int16* y) {{
      using Table = aie::lut<4, int16>;
      const Table table(32, ab + {start}, cd);
      aie::store_v(y, aie::parallel_lookup<int16, Table>(table).fetch(aie::load_v<32>(x)));
    }}"""


@pytest.mark.parametrize(("device", "declaration"), [("npu1", "const int16"), ("npu2", "int16")])
def test_a_lookup_reads_all_four_copies(device, declaration):
    """As Peano's lut_pointer deals the lanes out, with the mask 0xCCCC."""
    length = DEVICES[device] // 4
    tables = np.arange(128).reshape(2, -1, 2, length)  # table, run, copy, entry
    keys = np.random.default_rng(1).permutation(ROW)
    expected = tables[ROW // 2 % 2, keys // length, ROW % 2, keys % length]
    source = lookup(f"alignas(aie::vector_decl_align) {declaration}", *tables.reshape(2, -1))
    assert run(source, keys, checks=True, device=device).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("declaration", "start"), [("int16 chess_storage(% chess_alignof(v32int8))", 0), ("alignas(64) int16", 8)]
)
def test_a_table_that_lacks_alignment_is_a_fault_in_a_checked_run(declaration, start):
    table = np.repeat(np.arange(40).reshape(-1, 8), 2, axis=0).ravel()
    source = lookup(declaration, table, table, start)
    assert run(source, ROW).tolist() == (ROW + (ROW % 4 < 2) * start // 2).tolist()
    fault, line = fault_of(source, ROW)
    assert fault.id == "kernel-misaligned" and "const Table table" in line and "alignas" in str(fault)


LOOPS = """#include <aie_api/aie.hpp>
#include <aie_kernel_utils.h>
#define REPEAT(n) AIE_LOOP_RANGE(6, \\
                                 8) for (int i = 0; i < (n); ++i)
constexpr int sum(int n) { int s = 0; AIE_LOOP_RANGE(1) for (int i = 0; i < n; ++i) s += i; return s; }
static_assert(sum(3) == 3);
extern "C" void count(const int16* x, int16* y, int form, int n) {
  constexpr int kMin = 6;
  int i = 0, trips = 0;
  if (form == 0)
#pragma clang loop unroll(disable)
#pragma clang loop min_iteration_count(kMin) max_iteration_count(8)  // form 0
    for (; i < n; ++i) ++trips;
  else if (form == 1) {
    AIE_PREPARE_FOR_PIPELINING
    AIE_LOOP_MIN_ITERATION_COUNT(2 * 3) AIE_LOOP_MAX_ITERATION_COUNT(8)  // form 1
    while (i++ < n) {
      ++trips;
      AIE_LOOP_RANGE(2, 2)
      for (int inner : {1, 2}) if (inner) continue;
    }
  }
  if (form == 2) for (; i < n; ++i) chess_flatten_loop chess_loop_range(6, 8) { ++trips; }  // form 2
  if (form == 3) _Pragma("clang loop min_iteration_count(6) max_iteration_count(8)")  // form 3
    do ++trips; while (++i < n);
  if (form == 4) REPEAT(n) ++trips;  // form 4
  if (form == 5) {
#if 0
    AIE_LOOP_RANGE(100, 200)
#else
    AIE_LOOP_RANGE(6, 8)  // form 5
#endif
    for (;;) if (++trips == n) break;
  }
  for (i = 0; i < 32; ++i) chess_loop_range(14, ) y[i] = x[0] + trips;
}"""


@pytest.mark.parametrize("form", range(6))
def test_a_checked_run_holds_a_loop_to_its_promise(form):
    for trips in (6, 8):
        assert run(LOOPS, ROW, form, trips, checks=True)[0] == trips
    for trips, words in ((5, "5 times, where its hint promises at least 6"), (9, "at most 8")):
        fault, line = fault_of(LOOPS, ROW, form, trips)
        assert fault.id == "kernel-loop-promise" and words in str(fault) and f"// form {form}" in line
    assert run(LOOPS, ROW, form, 5)[0] == 5


def test_a_loop_that_never_runs_breaks_its_promise():
    assert "0 times" in str(fault_of(LOOPS, ROW, 2, 0)[0])
