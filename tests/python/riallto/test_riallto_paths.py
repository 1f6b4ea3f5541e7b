"""The modules that Riallto's programs import from."""

import importlib

import pytest

import npu


@pytest.mark.parametrize(
    ("package", "module", "name"),
    [
        (npu.utils, "imgread", "OpenCVImageReader"),
        (npu.utils, "imgplot", "image_plot"),
        (npu.utils, "nputop", "nputop"),
        (npu.utils, "aiekernels", "aiekernels"),
        (npu.utils, "videoapps", "videoapps"),
        (npu, "repr_dict", "ReprDict"),
        (npu, "magic", "kernel_magic"),
    ],
)
def test_a_module_has_its_packages_name(package, module, name):
    found = getattr(importlib.import_module(f"{package.__name__}.{module}"), name)
    assert callable(found) and getattr(package, name) is found


def test_functions_can_be_called_after_their_modules_are_imported(capsys):
    import npu.utils.aiekernels
    import npu.utils.nputop
    import npu.utils.videoapps

    assert "Plus1" in npu.utils.aiekernels() and "VideoApplication" in npu.utils.videoapps()
    npu.utils.nputop()
    assert "Start column" in capsys.readouterr().out


def test_a_build_from_mlir_says_that_it_is_not_offered():
    from npu.build.appxclbinbuilder import AppXclbinBuilder

    with pytest.raises(NotImplementedError, match="from MLIR is not offered"):
        AppXclbinBuilder().build("app", "app.mlir", {})
