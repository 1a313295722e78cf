"""What users type: arguments, shapes, binaries, the forms of a model, and their own operators."""

import io
import re
from pathlib import Path

import numpy as np
import onnx
from graphs import FLOAT, Graph, GraphTest
from onnx import helper, numpy_helper


class Arguments(GraphTest):
    def test_names_and_types_are_the_models_own(self):
        g = Graph()
        odd = '*/ "a=b" \\\n%s é'
        flags, deep = (
            np.array([True, False]),
            self.reals(*[1, 2] * 4).astype(np.float16),
        )
        g.expect(
            odd + "!",
            g.Add(g.input(odd, np.int64(5)), np.int64(-7), name=odd),
            np.int64(-2),
        )
        g.expect("weights", g.Not(g.input("scratch", flags)), ~flags)
        g.expect(
            "0",
            g.Cast(g.input("rank 8", deep), to=onnx.TensorProto.DOUBLE),
            deep.astype(np.float64),
        )
        g.expect("empty", g.Neg(g.input("none", self.reals(0, 3))), self.reals(0, 3))
        self.check(g)

    def test_a_binary_holds_its_weights(self):
        g = Graph()
        x = g.Mul(
            g.input("x", np.zeros((1, 100), np.int32), ["batch", 100]),
            g.input("k", np.int32(0)),
        )
        g.expect(
            "y",
            g.ReduceSum(g.Mul(x, np.arange(100, dtype=np.int32)), [1], keepdims=0),
            [],
        )
        self.refused(
            g, "its dimension `batch` is symbolic; give it a size, as in --dim batch=1"
        )
        self.epu("compile", "m.onnx", "-o", "a.epu", "--dim", "batch=2")
        self.epu("compile", "m.onnx", "-o", "b.epu", "--shape", "x=2x100")
        self.assertEqual(
            (self.folder / "a.epu").read_bytes(), (self.folder / "b.epu").read_bytes()
        )
        self.path.unlink()
        for machine in ([], ["--target", "ultra", "--cores", "2"]):
            self.assertIn(
                "[14850, 14850]",
                self.epu(
                    "run", "a.epu", "x=fill:2x100:value=1", "k=3", "y=-", *machine
                ),
            )
        self.assertIn(
            "[3,100], but i32[2,100]",
            self.epu("run", "a.epu", "x=zeros:3x100", "k=3", status=1),
        )

    def test_run_takes_shapes_and_constants_from_its_inputs(self):
        g, piped = Graph(), io.BytesIO()
        g.expect(
            "y",
            g.Reshape(g.input("x", self.reals(1), ["n"]), g.input("shape", [1, 1])),
            [],
        )
        self.refused(g, "the value depends on the input `shape`", "--dim", "n=4")
        np.save(piped, np.arange(4.0))
        words = [
            "run",
            "m.onnx",
            "x=/dev/stdin",
            "shape=[-1,2]",
            "y=-",
            "--emit",
            "kept",
        ]
        self.assertIn("[[0, 1],\n [2, 3]]", self.epu(*words, stdin=piped.getvalue()))
        self.assertIn(
            "EPU_KERNEL void graph(", (self.folder / "kept/graph.c").read_text()
        )
        self.assertIn(
            "the input `x` needs a value", self.epu("run", "m.onnx", status=2)
        )

    def test_wrong_usage(self):
        self.assertIn("no output is given", self.epu("compile", "m.onnx", status=2))
        self.assertIn(
            "mixed",
            self.epu("compile", "m.onnx", "-o", "x", "--precision", "int4", status=2),
        )
        self.assertIn(
            "would have no effect",
            self.epu("run", "m.epu", "--precision", "f32", status=2),
        )

    def test_the_manual_lists_the_operators(self):
        self.assertEqual(
            self.epu("compile", "--operators"),
            Path("docs/reference/operators.md").read_text(),
        )


class Forms(GraphTest):
    def test_functions_sparse_and_external_data_in_any_order(self):
        g, x, outside = Graph(), self.reals(2, 3), self.reals(3)
        shifted = g.Add(g.Add(g.input("x", x), "sparse"), outside)
        wanted = x + np.float32([[0, 5, 0], [0, 0, 7]]) + outside
        g.expect(
            "y",
            g.Leak(shifted, domain="mine", slope=0.25),
            np.where(wanted < 0, wanted / 4, wanted),
        )
        g.nodes.reverse()
        model = g.model()
        body = helper.make_node("LeakyRelu", ["a"], ["b"])
        body.attribute.add(
            name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT
        )
        model.functions.add(
            name="Leak", domain="mine", input=["a"], output=["b"], node=[body]
        )
        values = numpy_helper.from_array(np.float32([5, 7]), "sparse")
        model.graph.sparse_initializer.append(
            helper.make_sparse_tensor(
                values, numpy_helper.from_array(np.int64([1, 5])), [2, 3]
            )
        )
        (self.folder / "data").write_bytes(b"odd" + outside.tobytes())
        onnx.external_data_helper.set_external_data(
            model.graph.initializer[0], "data", 3, 12
        )
        model.graph.initializer[0].ClearField("raw_data")
        self.check(g, model=model)
        self.assertIn("data", self.epu("compile", "m.onnx", "-o", "data", status=1))
        self.assertEqual((self.folder / "data").stat().st_size, 15)


class OwnOperators(GraphTest):
    def test_the_guides_operator(self):
        guide = Path("docs/guide/models.md").read_text()
        (self.folder / "snake.c").write_text(
            re.search(r"```c\n(.*?)```", guide, re.DOTALL)[1]
        )
        g, x = Graph(), self.reals(2, 50)
        snake = g.Snake(g.Neg(g.input("x", x)), domain="com.example", alpha=0.5)
        g.expect("y", g.Abs(snake), abs(-x + np.sin(x / 2) ** 2 * 2))
        self.refused(g, "--op com.example.Snake=FILE.c")
        self.check(g, "--op", f"com.example.Snake={self.folder}/snake.c")

    def test_cpp_and_assembly_replace_operators_and_take_declared_shapes(self):
        (self.folder / "count.cpp").write_text(
            "#include <epu/operator.h>\n"
            "EPU_OPERATOR(Relu) { static_cast<float *>(node->outputs[0].data)[0] = node->inputs[0].shape[1]; }\n"
        )
        (self.folder / "seven.s").write_text(
            ".global epu_operator_Seven\n.func epu_operator_Seven\n"
            " ld.u32 sa0, ocm[sa0 + 4]\n ld.u32 sa0, ocm[sa0]\n mov sa1, 7.0f32\n st.u32 ocm[sa0], sa1\n ret\n.endfunc\n"
        )
        g = Graph()
        count = g.Relu(g.input("x", self.reals(2, 9)))
        g.expect("y", g.Mul(count, g.Seven(count, domain="d")), np.float32([63]))
        model = g.model()
        model.graph.value_info.append(helper.make_tensor_value_info(count, FLOAT, [1]))
        self.check(
            g,
            "--op",
            f"Relu={self.folder}/count.cpp",
            "--op",
            f"d.Seven={self.folder}/seven.s",
            "--cores",
            "2",
            model=model,
        )

    def test_a_model_that_gives_only_the_new_rows_keeps_its_cache_in_place(self):
        g = Graph()
        cache, x = self.reals(400, 2, 8), self.reals(3, 2, 8)
        at, new = g.input("at", [[7], [2], [399]]), g.Neg(g.input("x", x))
        whole = g.ScatterND(g.input("cache", cache), at, new)
        wanted = cache.copy()
        wanted[[7, 2, 399]] = -x
        g.expect("least", g.ReduceMin(whole, axes=[1]), [])
        g.expect("new", new, [])
        self.refused(g, "needs it to be the input `x`", "--in-place", "new=x")
        for name, value in g.values.items():
            np.save(self.folder / name, value)
        words = [f"{name}={name}.npy" for name in [*g.values, "least"]]
        self.epu("run", "m.onnx", *words, "--in-place", "new=cache", "--check")
        np.testing.assert_array_equal(np.load(self.folder / "cache.npy"), wanted)
        least = np.load(self.folder / "least.npy")
        np.testing.assert_array_equal(least, wanted.min(1, keepdims=True))
