"""The kernel toolchain through its bindings, across processes, and `tilewright doctor`."""

import ctypes
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import tilewright as tw
from tilewright._core import kernels


def result_of(kernel):
    out = ctypes.c_int(-1)
    ctypes.CDLL(str(kernel.build().object)).tilewright_entry((ctypes.c_void_p * 1)(ctypes.addressof(out)))
    return out.value


def test_a_compile_error_is_a_called_process_error_at_the_users_line():
    kernel = kernels.Signature(
        kernels.KernelSource("void k(int *x) {\n  *x = y; // café\n}", boilerplate=True)
    )
    with pytest.raises(subprocess.CalledProcessError, match="undeclared identifier 'y'") as raised:
        kernel.build()
    assert isinstance(raised.value, tw.KernelError)
    assert raised.value.diagnostic.line == 2


def test_missing_linkage_is_a_syntax_error_and_a_missing_file_is_not_found(tmp_path):
    with pytest.raises(SyntaxError, match='extern "C" not found.'):
        kernels.Signature(kernels.KernelSource("void k() {}"))
    with pytest.raises(FileNotFoundError, match="absent.cpp"):
        kernels.KernelSource(path=tmp_path / "absent.cpp")


def test_a_text_keeps_the_folder_in_which_it_was_given(tmp_path, monkeypatch):
    (tmp_path / "value.h").write_text("#define VALUE 9")
    monkeypatch.chdir(tmp_path)
    kernel = kernels.Signature(
        kernels.KernelSource('#include "value.h"\nextern "C" void k(int *x) { *x = VALUE; }')
    )
    monkeypatch.chdir("/")
    assert kernel.source.path is None
    assert result_of(kernels.Signature(pickle.loads(pickle.dumps(kernel.source)))) == 9


def test_a_pickle_works_where_the_headers_are_not(tmp_path):
    project = tmp_path / "project"
    (project / "a").mkdir(parents=True)
    (project / "value.h").write_text('#include "a/value.h"\n#define VALUE (INNER + N)')
    (project / "a/value.h").write_text("#define INNER 30")
    text = "#include <value.h>\ntemplate <class T, int N> void k(T *x) { *x = VALUE; }"
    kernel = kernels.Signature(kernels.KernelSource(text, include_dirs=[project]))
    kernel = kernel.specialize({"N": "4"}).deduce([np.dtype(np.int32).name])
    files, pickled = kernel.build().files, pickle.dumps(kernel)
    assert pickle.loads(pickled).source.text == text

    shutil.rmtree(project)
    assert pickle.loads(pickled).build().files == files
    assert result_of(pickle.loads(pickled)) == 34


def builder(text, cache):
    program = "from tilewright._core.kernels import *\nimport sys\n"
    program += "print(Signature(KernelSource(sys.argv[1], boilerplate=True)).build().was_cached)"
    return subprocess.Popen(
        [sys.executable, "-c", program, text],
        env=os.environ | {"TILEWRIGHT_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_eight_processes_fill_one_cold_cache_and_compile_once(tmp_path):
    processes = [builder("void k(int *x) { *x = 1; }", tmp_path / "a cache") for _ in range(8)]
    answers = sorted(process.communicate()[0].strip() for process in processes)
    assert answers == ["False"] + ["True"] * 7
    assert not list(tmp_path.glob("*/*/scratch/*"))


def test_ctrl_c_stops_a_slow_compiler(tmp_path, monkeypatch):
    started = tmp_path / "started"
    slow = tmp_path / "slow"
    slow.write_text(f"#!/bin/sh\necho $$ > '{started}.new'\nmv '{started}.new' '{started}'\nexec sleep 100\n")
    slow.chmod(0o755)
    monkeypatch.setenv("TILEWRIGHT_CXX", str(slow))
    process = builder("void k() {}", tmp_path)
    while not started.exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)
