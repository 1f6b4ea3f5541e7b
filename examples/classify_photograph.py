"""Names what a photograph shows, with ResNet-18 in float32 or quantised to int8 by onnxruntime.

    python examples/classify_photograph.py [--device npu2] [--int8] [PHOTOGRAPH]

The model is published as bare weights, so this writes them out as ONNX first. It needs the packages onnx,
onnxruntime, huggingface_hub and safetensors, and downloads 47 MB.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from matplotlib.cbook import get_sample_data
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from PIL import Image, ImageOps
from safetensors.numpy import load_file

import tilewright as tw

MODEL = "timm/resnet18.a1_in1k"
SAMPLE = str(get_sample_data("grace_hopper.jpg", asfileobj=False))


def resnet18() -> onnx.ModelProto:
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    nodes: list[onnx.NodeProto] = []

    def add(op: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [f"{op.lower()}_{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def layer(x: str, conv: str, norm: str, stride: int) -> str:
        margin = weights[f"{conv}.weight"].shape[-1] // 2
        x = add("Conv", x, f"{conv}.weight", strides=[stride] * 2, pads=[margin] * 4)
        parts = "weight", "bias", "running_mean", "running_var"
        return add("BatchNormalization", x, *(f"{norm}.{part}" for part in parts))

    x = add("Relu", layer("pixels", "conv1", "bn1", 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = add("Relu", layer(x, f"{block}.conv1", f"{block}.bn1", stride))
        y = layer(y, f"{block}.conv2", f"{block}.bn2", 1)
        x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x
        x = add("Relu", add("Add", x, y))
    add("Gemm", add("Flatten", add("GlobalAveragePool", x)), "fc.weight", "fc.bias", transB=1)
    nodes[-1].output[0] = "logits"
    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, [1, 3, 224, 224])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, 1000])],
        [numpy_helper.from_array(array, name) for name, array in weights.items() if array.ndim > 0],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def quantised(model: onnx.ModelProto, pixels: NDArray[np.float32], **options: Any) -> onnx.ModelProto:
    """Calibrated on a picture and its mirror image, which is enough for a demonstration."""
    from onnxruntime import quantization

    class Pictures:
        left = [pixels, pixels[..., ::-1]]

        def get_next(self) -> dict[str, NDArray[np.float32]] | None:
            return {"pixels": self.left.pop()} if self.left else None

    with tempfile.TemporaryDirectory() as folder:
        plain, merged, small = (Path(folder, f"{name}.onnx") for name in ("plain", "merged", "small"))
        onnx.save(model, plain)
        quantization.quant_pre_process(plain, merged, skip_symbolic_shape=True)
        quantization.quantize_static(merged, small, Pictures(), per_channel=True, **options)
        return onnx.load(small)


def read_pixels(path: str) -> NDArray[np.float32]:
    picture = ImageOps.fit(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), (224, 224))
    scaled = (np.asarray(picture) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.ascontiguousarray(scaled.transpose(2, 0, 1)[None], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photograph", nargs="?", default=SAMPLE)
    parser.add_argument("--device", choices=["npu1", "npu2"])
    parser.add_argument("--int8", action="store_true")
    options = parser.parse_args()
    pixels = read_pixels(options.photograph)
    model = quantised(resnet18(), pixels) if options.int8 else resnet18()
    (logits,) = tw.onnx.InferenceSession(model, device=options.device).run(None, {"pixels": pixels})
    # The model has no names for ImageNet's classes, and this one lists them.
    names = json.loads(Path(hf_hub_download("microsoft/resnet-50", "config.json")).read_bytes())["id2label"]
    chances = tw.nn.softmax(logits[0])
    for index in np.argsort(-chances)[:5]:
        print(f"{chances[index]:6.1%}  {names[str(index)]}")


if __name__ == "__main__":
    main()
