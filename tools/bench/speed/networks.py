"""The benchmark's ONNX models. Their weights are random, so that nothing is downloaded."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def model_of(graph: onnx.GraphProto) -> onnx.ModelProto:
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    )


def integer_product() -> onnx.ModelProto:
    a, b, c = (
        helper.make_tensor_value_info(name, kind, None)
        for name, kind in [
            ("a", TensorProto.UINT8),
            ("b", TensorProto.INT8),
            ("c", TensorProto.INT32),
        ]
    )
    node = helper.make_node("MatMulInteger", ["a", "b"], ["c"])
    return model_of(helper.make_graph([node], "product", [a, b], [c]))


class Builder:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.default_rng(1)

    def node(self, operator: str, *inputs: str, **attributes: int | list[int]) -> str:
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, inputs, [name], name, **attributes)
        )
        return name

    def weight(self, *shape: int) -> str:
        spread = np.float32(np.prod(shape[1:]) ** -0.5 if shape[1:] else 0.1)
        values = self.random.standard_normal(shape, np.float32) * spread
        self.weights.append(
            numpy_helper.from_array(values, f"weight{len(self.weights)}")
        )
        return str(self.weights[-1].name)

    def convolve(self, x: str, before: int, after: int, size: int, stride: int) -> str:
        filters, bias = self.weight(after, before, size, size), self.weight(after)
        return self.node(
            "Conv", x, filters, bias, strides=[stride] * 2, pads=[size // 2] * 4
        )

    def residual_block(self, x: str, before: int, after: int) -> str:
        stride = 1 if before == after else 2
        y = self.node("Relu", self.convolve(x, before, after, 3, stride))
        y = self.convolve(y, after, after, 3, 1)
        shortcut = x if stride == 1 else self.convolve(x, before, after, 1, stride)
        return self.node("Relu", self.node("Add", y, shortcut))


def resnet18() -> onnx.ModelProto:
    """With batch normalisation folded into the convolutions, as exporters write it."""
    net = Builder()
    x = net.node("Relu", net.convolve("image", 3, 64, 7, 2))
    x = net.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    for before, after in zip(widths, widths[1:], strict=False):
        x = net.residual_block(x, before, after)
    x = net.node("Flatten", net.node("GlobalAveragePool", x))
    net.node("Gemm", x, net.weight(1000, 512), net.weight(1000), transB=1)
    net.nodes[-1].output[0] = "logits"
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 224, 224])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1000])
    return model_of(
        helper.make_graph(net.nodes, "resnet18", [image], [logits], net.weights)
    )
