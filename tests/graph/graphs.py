"""Builds small ONNX graphs for the tests, and runs `epu` on them."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
from node_tests import run_on_device
from onnx import helper, numpy_helper

EPU = os.path.abspath(os.environ.get("EPU", "build/bin/epu"))
FLOAT = onnx.TensorProto.FLOAT


def external(name, shape, location, kind=FLOAT, offset=0):
    """An initialiser whose data is in another file."""
    tensor = onnx.TensorProto(name=name, dims=shape, data_type=kind)
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    tensor.external_data.add(key="offset", value=str(offset))
    return tensor


class Graph:
    """Each operator is a method that returns its output's name. An array is an initialiser."""

    def __init__(self, opset=17):
        self.opset, self.nodes, self.constants, self.inputs, self.outputs = (
            opset,
            [],
            [],
            [],
            [],
        )
        self.values, self.expected = {}, {}

    def input(self, name, value, shape=None):
        self.values[name] = value = np.asarray(value)
        kind = numpy_helper.from_array(value).data_type
        self.inputs.append(
            helper.make_tensor_value_info(name, kind, shape or value.shape)
        )
        return name

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        self.constants.append(
            numpy_helper.from_array(np.asarray(operand), f"c{len(self.constants)}")
        )
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*operands, outputs=None, **attributes):
            names = outputs or [f"t{len(self.nodes)}"]
            inputs = [self.name_of(each) for each in operands]
            self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
            return names if outputs else names[0]

        return add

    def expect(self, name, tensor, value):
        self.Identity(tensor, outputs=[name])
        self.outputs.append(onnx.ValueInfoProto(name=name))
        self.expected[name] = np.asarray(value)

    def model(self):
        graph = helper.make_graph(
            self.nodes, "test", self.inputs, self.outputs, self.constants
        )
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", self.opset)]
        )


class GraphTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.path = self.folder / "m.onnx"
        self.random = np.random.default_rng(1)

    def reals(self, *shape):
        return self.random.standard_normal(shape).astype(np.float32)

    def save(self, model):
        model = model.model() if isinstance(model, Graph) else model
        self.path.write_bytes(
            model if isinstance(model, bytes) else model.SerializeToString()
        )

    def epu(self, *words, status=0, stdin=None):
        result = subprocess.run(
            [EPU, *words],
            cwd=self.folder,
            capture_output=True,
            input=stdin,
            check=False,
        )
        text = (result.stdout + result.stderr).decode(errors="replace")
        self.assertEqual(result.returncode, status, text)
        return text

    def check(self, graph, *options, error=1e-5, model=None):
        """Integers must be exact, and reals within `error` of the largest magnitude."""
        self.save(model or graph)
        command = [EPU, "run", str(self.path), *options]
        actual = run_on_device(command, graph.values, list(graph.expected))
        self.assertIsInstance(actual, dict)
        for name, wanted in graph.expected.items():
            with self.subTest(name):
                self.assertEqual(
                    (actual[name].dtype, actual[name].shape),
                    (wanted.dtype, wanted.shape),
                )
                if wanted.dtype.kind == "f" and wanted.size:
                    np.testing.assert_allclose(
                        actual[name], wanted, 0, error * abs(wanted).max()
                    )
                else:
                    np.testing.assert_array_equal(actual[name], wanted)
        return actual

    def refused(self, model, message, *options):
        self.save(model)
        self.assertIn(
            message, self.epu("compile", "m.onnx", "-o", "m.epu", *options, status=1)
        )
        self.assertFalse((self.folder / "m.epu").exists())
