"""`epu dap`, driven as an editor would drive it."""

import base64
import os
import struct
import subprocess
import unittest

from client import EPU, ROOT, Adapter, Case, frame

VIGNETTE = ROOT / "tests/golden/debug/vignette.s"
SHADE = ROOT / "tests/golden/debug/shade.c"
GREY = "image=fill:16x16:value=200"
# What vignette.s and shade.c compute in each PE, bug and all.
RINGS = [min(abs(pe % 8 - 3) + abs(pe // 8 - 3), 8) for pe in range(64)]
SHADES = [
    200 * [255, 240, 224, 208, 192, 176, 160, 144, 0][ring] >> 8 for ring in RINGS
]

COUNTING = """\
.macro  bump    total, by
        add     total, total, by
.endm
.func   twice
        add     sa0, sa0, sa0
        ret
.endfunc
.kernel counting
        .lrm    own, 8
        .sreg   n, step
        .vreg   x, pair[2]
        .preg   odd
        mov     n, %core
        mov     step, 5
        mov     x, %pe
        and     pair[0], x, 1
        mov     pair[1], 1.5
        cmp.ne  odd, pair[0], 0
        st.u8   lrm[own + 1], x
        loop    4
        bump    n, step
  @odd  add     x, x, 100
        endloop
        mov     sa0, n
        call    twice
        print   "résultat %d\\n", sa0
        halt
.endkernel
"""

ENDLESS = """\
.kernel endless
        .sreg   turns
        print   "running\\n"
        mov     turns, 0
again:  add     turns, turns, 1
        br      again
.endkernel
"""

has_compiler = os.path.exists(EPU + "-cc")


class Session(Case):
    def launch(self, program, *args, breakpoints=(), **more):
        dap = self.dap = self.start(Adapter)
        self.program = str(program)
        self.capabilities = dap.ask(
            "initialize", adapterID="epu", supportsInvalidatedEvent=True
        )
        dap.event("initialized")
        dap.ask("launch", program=self.program, args=args, cwd=str(self.folder), **more)
        self.points = self.set_breakpoints(*breakpoints)
        dap.ask("configurationDone")
        return dap

    def set_breakpoints(self, *breakpoints):
        asked = [
            each if isinstance(each, dict) else {"line": each} for each in breakpoints
        ]
        source = {"path": str(self.folder / self.program)}
        return self.dap.ask("setBreakpoints", source=source, breakpoints=asked)[
            "breakpoints"
        ]

    def stop(self, reason):
        """Waits for a stop, and returns its frames as (name, line)."""
        self.stopped = self.dap.event("stopped")
        self.assertEqual(self.stopped["reason"], reason)
        self.frames = self.dap.ask("stackTrace", threadId=self.stopped["threadId"])[
            "stackFrames"
        ]
        return [(each["name"], each["line"]) for each in self.frames]

    def move(self, command, reason="step", **more):
        self.dap.ask(command, threadId=self.stopped["threadId"], **more)
        return self.stop(reason)

    def evaluate(self, text, depth=0, **more):
        return self.dap.ask(
            "evaluate", expression=text, frameId=self.frames[depth]["id"], **more
        )

    def value(self, text, depth=0):
        return self.evaluate(text, depth, context="watch")["result"]

    def console(self, text):
        return self.evaluate(text, context="repl")["result"]

    def scope(self, index=0, depth=0):
        return self.dap.ask("scopes", frameId=self.frames[depth]["id"])["scopes"][index]

    def children(self, parent, **more):
        body = self.dap.ask(
            "variables", variablesReference=parent["variablesReference"], **more
        )
        return {each["name"]: each for each in body["variables"]}

    def values(self, parent, **more):
        return {
            name: each["value"] for name, each in self.children(parent, **more).items()
        }

    def end(self, status=0):
        self.assertEqual(self.dap.event("exited")["exitCode"], status)
        self.dap.event("terminated")
        self.dap.finish()


class Running(Session):
    def test_a_run_prints_and_writes_its_outputs(self):
        dap = self.launch(VIGNETTE, GREY, "shaded=out.npy")
        self.end()
        self.assertIn("Kernel vignette finished in 375 cycles.", dap.output())
        self.assertEqual(
            (self.folder / "out.npy").read_bytes()[-16:-8], bytes(SHADES[56:])
        )

    def test_steps_go_both_ways_through_macros_and_calls(self):
        self.write("counting.s", COUNTING)
        dap = self.launch("counting.s", breakpoints=[21], stopOnEntry=True)
        self.assertEqual(self.stop("entry"), [("counting", 13)])
        self.assertEqual(
            self.frames[0]["source"]["path"], str(self.folder / "counting.s")
        )
        self.assertEqual(self.move("next"), [("counting", 14)])
        self.assertEqual(self.move("continue", "breakpoint"), [("counting", 21)])
        self.assertEqual(self.stopped["hitBreakpointIds"], [self.points[0]["id"]])
        self.assertEqual(self.move("stepIn"), [("bump", 2), ("counting", 21)])
        self.assertEqual(
            list(self.values(self.scope()).items())[:2], [("total", "0"), ("by", "5")]
        )
        self.assertNotIn("total", self.values(self.scope(depth=1)))
        self.assertEqual(self.move("stepOut"), [("counting", 22)])
        self.assertEqual(self.value("n"), "5")
        self.set_breakpoints(25)
        self.assertEqual(self.move("stepBack"), [("counting", 21)])
        self.assertEqual(self.value("n"), "0")
        self.move("continue", "breakpoint")
        self.assertEqual(self.move("stepIn"), [("twice", 5), ("counting", 25)])
        self.assertEqual(self.value("n", depth=1), "20")
        self.assertEqual(self.move("next", granularity="instruction")[0], ("twice", 6))
        self.assertEqual(self.move("reverseContinue", "breakpoint"), [("counting", 25)])
        self.assertEqual(self.move("reverseContinue", "entry"), [("counting", 13)])
        self.set_breakpoints()
        dap.ask("continue", threadId=1)
        self.end()
        self.assertIn("résultat 40\n", dap.output())

    def test_breakpoints_may_come_before_the_launch(self):
        dap = self.dap = self.start(Adapter)
        self.program = str(VIGNETTE)
        dap.ask("initialize", linesStartAt1=False)
        (point,) = self.set_breakpoints(26)
        self.assertFalse(point["verified"])
        dap.ask("configurationDone")
        dap.ask("launch", program=self.program, args=[GREY])
        changed = dap.event("breakpoint")["breakpoint"]
        self.assertEqual((changed["id"], changed["verified"]), (point["id"], True))
        self.assertEqual(changed["line"], 28)
        self.assertEqual(self.stop("breakpoint"), [("vignette", 28)])
        dap.finish()

    def test_conditions_counts_and_log_points(self):
        self.write("counting.s", COUNTING)
        asked = [
            {"line": 2, "logMessage": "n is {total}, x is { x }, {/x by}, {nothing}"},
            {"line": 22, "condition": "any(x > 150)", "hitCondition": "2"},
            {"line": 24, "condition": "missing > 0"},
            {"line": 25, "hitCondition": "often"},
            {"line": 99},
        ]
        dap = self.launch("counting.s", breakpoints=asked)
        self.assertEqual([each["verified"] for each in self.points], [1, 1, 0, 0, 0])
        self.assertIn("missing", self.points[2]["message"])
        self.assertEqual(self.stop("breakpoint"), [("counting", 22)])
        self.assertEqual(self.value("n"), "15")
        lines = dap.output().splitlines()
        self.assertEqual(
            lines[1], "n is 5, x is 0 to 163, 0x5, <nothing is called `nothing` here>"
        )
        self.assertEqual(sum(line.startswith("n is") for line in lines), 3)
        # A log point neither stops a step nor speaks on the way back.
        self.assertEqual(self.set_breakpoints(asked[0])[0]["id"], self.points[0]["id"])
        self.assertEqual(self.move("stepBack"), [("counting", 21)])
        self.assertEqual(dap.output(), "")
        self.assertEqual(self.move("next"), [("counting", 22)])
        dap.finish()

    def test_a_breakpoint_is_in_one_file_of_two_with_the_same_name(self):
        self.write("part.inc", "mov s0, 1\n")
        inner = self.write("lib/part.inc", "mov s0, 2\n")
        self.write(
            "k.s",
            '.kernel k\n.include "part.inc"\n.include "lib/part.inc"\nhalt\n.endkernel',
        )
        dap = self.launch("k.s", stopOnEntry=True)
        self.stop("entry")
        self.program = "part.inc"
        self.assertTrue(self.set_breakpoints(1)[0]["verified"])
        self.program = "elsewhere.s"
        self.assertFalse(self.set_breakpoints(1)[0]["verified"])
        self.move("next")
        self.assertEqual(self.frames[0]["source"]["path"], str(inner))
        self.move("reverseContinue", "breakpoint")
        dap.ask("continue", threadId=1)
        self.end()

    def test_a_function_of_the_library_has_its_source(self):
        dap = self.launch(
            ROOT / "kernels/matmul/matmul.s", makeUpInputs=True, stopOnEntry=True
        )
        self.stop("entry")
        dap.ask("setFunctionBreakpoints", breakpoints=[{"name": "epu_matmul"}])
        self.move("continue", "function breakpoint")
        self.assertEqual(
            self.frames[0]["source"]["path"], str(ROOT / "libc-epu/src/matmul.s")
        )
        dap.finish()

    def test_functions_instructions_and_data(self):
        self.write("counting.s", COUNTING)
        dap = self.launch("counting.s", stopOnEntry=True)
        self.stop("entry")
        entry = self.frames[0]["instructionPointerReference"]
        asked = [{"instructionReference": entry, "offset": 24}]
        dap.ask("setInstructionBreakpoints", breakpoints=asked)
        dap.ask("setFunctionBreakpoints", breakpoints=[{"name": "twice"}])
        self.assertEqual(
            self.move("continue", "instruction breakpoint"), [("counting", 16)]
        )
        x = self.children(self.scope())["x"]
        info = dap.ask(
            "dataBreakpointInfo", variablesReference=x["variablesReference"], name="[3]"
        )
        asked = [
            {"dataId": info["dataId"], "accessType": "write", "condition": "$new > 200"}
        ]
        (point,) = dap.ask("setDataBreakpoints", breakpoints=asked)["breakpoints"]
        self.move("continue", "data breakpoint")
        self.assertEqual(self.stopped["hitBreakpointIds"], [point["id"]])
        self.assertIn("x[3]: old 103, new 203, written by PE 3", dap.output())
        dap.ask("setDataBreakpoints", breakpoints=[])
        self.assertEqual(self.move("continue", "function breakpoint")[0], ("twice", 5))
        self.assertIsNone(dap.ask("dataBreakpointInfo", name="%pe")["dataId"])
        dap.finish()

    def test_cores_are_threads(self):
        self.write("counting.s", COUNTING)
        asked = [{"line": 24, "condition": "%core == 1"}]
        dap = self.launch("counting.s", "--cores", "3", breakpoints=asked)
        self.stop("breakpoint")
        threads = dap.ask("threads")["threads"]
        self.assertEqual(
            [each["name"] for each in threads], ["core 0", "core 1", "core 2"]
        )
        self.assertEqual(self.stopped["threadId"], threads[1]["id"])
        self.assertEqual(self.value("n"), "21")
        self.frames = dap.ask("stackTrace", threadId=threads[0]["id"])["stackFrames"]
        self.assertEqual((self.frames[0]["line"], self.value("n")), (27, "20"))
        self.set_breakpoints()
        self.stopped["threadId"] = threads[2]["id"]
        self.assertEqual(self.move("next"), [("counting", 14)])
        self.assertEqual(
            (self.stopped["threadId"], self.value("n")), (threads[2]["id"], "2")
        )
        dap.finish()

    def test_a_trap_can_be_looked_at_and_left(self):
        self.write(
            "k.s", ".kernel k\nmov s0, 2\nld.i32 s1, ocm[s0]\nhalt\n.endkernel\n"
        )
        dap = self.launch("k.s")
        self.assertEqual(self.stop("exception"), [("k", 3)])
        self.assertEqual(
            dap.ask("exceptionInfo", threadId=1)["exceptionId"], "misaligned"
        )
        self.assertEqual(self.move("reverseContinue", "entry"), [("k", 2)])
        self.move("continue", "exception")
        dap.ask("continue", threadId=1)
        self.end(3)

    def test_a_running_kernel_takes_breakpoints_and_a_pause(self):
        self.write("endless.s", ENDLESS)
        dap = self.launch("endless.s")
        self.assertEqual(dap.event("output")["output"], "running\n")
        self.assertEqual(len(dap.ask("threads")["threads"]), 1)
        self.set_breakpoints({"line": 3})
        dap.send("pause", threadId=1)
        self.assertEqual(self.stop("pause")[0][0], "endless")
        self.assertEqual([each["command"] for each in dap.unclaimed], ["pause"])
        dap.ask("continue", threadId=1)
        self.set_breakpoints(6)
        self.assertEqual(self.stop("breakpoint"), [("endless", 6)])
        self.set_breakpoints()
        sent = dap.send("evaluate", expression="continue", context="repl")
        dap.event("continued")
        dap.ask("pause", threadId=1)
        self.assertTrue(dap.expect(request_seq=sent)["success"])
        self.stop("pause")
        dap.ask("continue", threadId=1)
        dap.finish()

    def test_inputs_can_be_made_up_and_the_end_is_a_stop_if_asked(self):
        grayscale = ROOT / "kernels/grayscale/grayscale.s"
        dap = self.launch(grayscale, makeUpInputs=True, stopAtEnd=True)
        self.stop("step")
        self.assertIn("image=random:64x64x3", dap.output())
        red, green, blue = (
            int(self.value(f"image[63, 5, {each}]")) for each in range(3)
        )
        self.assertEqual(
            int(self.value("gray[63, 5]")),
            77 * red + 150 * green + 29 * blue + 128 >> 8,
        )
        picture = dap.ask("epu/picture", expression="image")
        self.assertEqual(
            [picture[key] for key in ("width", "height", "channels")], [64, 64, 3]
        )
        dap.ask("continue", threadId=1)
        self.end()

    def test_without_debugging_breakpoints_are_passed(self):
        self.launch(VIGNETTE, GREY, breakpoints=[32], noDebug=True, stopOnEntry=True)
        self.end()


class Looking(Session):
    def test_registers_and_their_pes(self):
        self.write("counting.s", COUNTING)
        dap = self.launch("counting.s", breakpoints=[22])
        self.stop("breakpoint")
        expected = {
            "n": "5",
            "step": "5",
            "x": "0 to 63",
            "pair[0]": "0 to 1",
            "pair[1]": "98304",
        }
        self.assertEqual(
            self.values(self.scope()), {**expected, "odd": "true in 32 of 64 PEs"}
        )
        x = self.children(self.scope())["x"]
        self.assertEqual(x["indexedVariables"], 64)
        self.assertEqual(list(self.values(x).values()), [str(pe) for pe in range(64)])
        page = self.children(
            x, filter="indexed", start=10, count=2, format={"hex": True}
        )
        self.assertEqual([each["value"] for each in page.values()], ["0xa", "0xb"])
        self.assertEqual(page["[10]"]["type"], "row 1, column 2, off")
        self.assertEqual(self.children(x, filter="named"), {})
        self.assertEqual(self.value("/f pair[1]"), "1.5")
        self.assertEqual(
            self.values(self.evaluate("pair")), {"[0]": "0 to 1", "[1]": "98304"}
        )
        self.assertEqual(self.values(self.evaluate("x * 2 + n"))["[63]"], "131")
        own = self.children(self.scope(1))["own"]
        self.assertEqual(self.values(self.children(own)["[1]"])["[9]"], "9")
        self.assertIn("32 of 64 PEs on", self.values(self.scope(-1))["state"])

        changed = dap.ask(
            "setVariable",
            variablesReference=x["variablesReference"],
            name="[3]",
            value="n - 9",
        )
        self.assertEqual(changed["value"], "-4")
        dap.event("invalidated")
        dap.ask(
            "setExpression", expression="step", value="7", frameId=self.frames[0]["id"]
        )
        self.move("continue", "breakpoint")
        self.assertEqual((self.value("x[3]"), self.value("n")), ("96", "12"))
        self.assertIn("this stop", dap.refusal("variables", variablesReference=999))
        self.assertIn(
            "nothing is called",
            dap.refusal("evaluate", expression="y", context="hover"),
        )
        dap.finish()

    def test_tensors_memory_and_code(self):
        dap = self.launch(VIGNETTE, "image=ramp:16x16", breakpoints=[34])
        self.stop("breakpoint")
        image = self.children(self.scope(2))["image"]
        self.assertEqual(image["value"], "u8[16,16] {0, 1, 2, 3, 4, 5, 6, 7, ...}")
        row = self.children(image)["[2]"]
        self.assertEqual(self.values(row)["[5]"], "37")
        self.assertEqual(self.value(row["evaluateName"]), row["value"])
        rows = self.children(self.evaluate("image[2..3, 4:9:2]"))
        self.assertEqual(
            self.values(rows["[1]"]), {"[0]": "52", "[1]": "54", "[2]": "56"}
        )
        crop = dap.ask("epu/picture", expression="image[2..3, 4:9:2]")
        self.assertEqual((crop["width"], crop["height"]), (3, 2))
        self.assertEqual(
            base64.b64decode(crop["data"]), struct.pack("<6f", 36, 38, 40, 52, 54, 56)
        )

        read = dap.ask(
            "readMemory", memoryReference=image["memoryReference"], offset=251, count=9
        )
        self.assertEqual(base64.b64decode(read["data"]), bytes(range(251, 256)))
        self.assertEqual(read["unreadableBytes"], 4)
        source = self.children(self.scope(1))["source"]["memoryReference"]
        data = base64.b64encode(b"\xfe\xff").decode()
        dap.ask("writeMemory", memoryReference=source, offset=3, data=data)
        read = dap.ask("readMemory", memoryReference="source", count=7)
        self.assertEqual(base64.b64decode(read["data"]), b"\0\1\2\xfe\xff\5\6")
        self.assertIn(
            "0 bytes",
            dap.refusal("writeMemory", memoryReference="0x3fffffff", data=data),
        )

        here = self.frames[0]["instructionPointerReference"]
        code = dap.ask(
            "disassemble",
            memoryReference=here,
            instructionOffset=-11,
            instructionCount=12,
        )
        first, second, *_, last = code["instructions"]
        self.assertEqual(len(code["instructions"]), 12)
        self.assertEqual(
            (first["presentationHint"], second["symbol"]), ("invalid", "vignette")
        )
        self.assertEqual((last["address"], last["line"]), (here, 34))
        self.assertEqual(last["instruction"].split()[:2], ["mov", "from,"])
        dap.finish()

    def test_the_grid_and_a_picture(self):
        dap = self.launch(VIGNETTE, GREY, stopAtEnd=True)
        self.stop("step")
        views = dap.ask("epu/views", frameId=self.frames[0]["id"])
        self.assertEqual(views["grids"], ["ring", "gain", "pixel"])
        self.assertEqual(views["pictures"][:2], ["image", "shaded"])
        grid = dap.ask("epu/grid", expression="/x ring")
        self.assertEqual(
            (grid["side"], [each["value"] for each in grid["cells"]]), (8, RINGS)
        )
        self.assertEqual(grid["cells"][63], {"value": 8, "text": "0x8", "on": True})
        picture = dap.ask("epu/picture", expression="shaded")
        pixels = struct.unpack("<256f", base64.b64decode(picture["data"]))
        self.assertEqual(
            list(pixels),
            [SHADES[y % 8 * 8 + x % 8] for y in range(16) for x in range(16)],
        )
        self.assertEqual(
            dap.ask("epu/picture", expression="result", width=32)["height"], 8
        )
        self.assertIn("not a tensor", dap.refusal("epu/picture", expression="ring"))
        dap.finish()

    def test_the_console_takes_commands_and_expressions(self):
        self.write("counting.s", COUNTING)
        dap = self.launch("counting.s", "-ex", "until 20")
        self.assertEqual(self.stop("step"), [("counting", 20)])
        self.assertEqual((self.console("n"), self.console("n + 1")), ("0", "1"))
        self.assertEqual(self.console("print step"), "step = 5")
        self.assertIn(" 7 | 56 57 58 59 60 61 62 63", self.console("p x"))
        self.console("pe 9")
        self.assertEqual(self.value("x"), "9")
        self.console("break 24\ncommands\necho here\nend")
        self.assertEqual(self.move("continue", "breakpoint"), [("counting", 24)])
        self.assertIn("\nhere\n", dap.output())
        self.assertIn("old 15, new 20", self.console("last-write n"))
        self.assertEqual(self.stop("step"), [("bump", 2), ("counting", 21)])
        self.console("up")
        self.assertIn(
            "not in scope",
            dap.refusal(
                "evaluate",
                expression="print total",
                context="repl",
                frameId=self.frames[0]["id"],
            ),
        )
        self.assertIn(
            "no command",
            dap.refusal("evaluate", expression="frobnicate", context="repl"),
        )
        offers = dap.ask("completions", text="print pa", column=9)["targets"]
        self.assertEqual([each["label"] for each in offers], ["pair[0]", "pair[1]"])
        self.console("quit")
        self.end()


@unittest.skipUnless(has_compiler, "the C compiler has not been built")
class InC(Session):
    def test_variables_frames_and_steps(self):
        asked = [{"line": 18}, {"line": 29, "logMessage": "{tile}: {gain}"}]
        dap = self.launch(
            SHADE,
            "-O0",
            "image=fill:2x64:value=200",
            breakpoints=asked,
            stopOnEntry=True,
        )
        self.assertEqual(self.stop("entry"), [("shade", 24)])
        self.assertEqual(
            self.move("continue", "breakpoint"), [("ring_of", 18), ("shade", 27)]
        )
        variables = self.children(self.scope())
        self.assertEqual(list(variables), ["from_centre", "ring"])
        self.assertEqual(
            (variables["ring"]["value"], variables["ring"]["type"]), ("0 to 8", "int")
        )
        self.assertEqual(
            list(self.values(variables["ring"]).values()), [str(each) for each in RINGS]
        )
        down = self.children(variables["from_centre"])["down"]
        self.assertEqual(self.value(self.children(down)["[63]"]["evaluateName"]), "4")
        grids = dap.ask("epu/views", frameId=self.frames[1]["id"])["grids"]
        self.assertLess(grids.index("i"), grids.index("N"))
        outer = self.children(self.scope(depth=1))
        self.assertEqual((outer["N"]["value"], outer["i"]["value"]), ("2", "0 to 63"))
        self.assertEqual(
            self.values(self.children(outer["image"])["[1]"])["[63]"], "200"
        )
        rows = self.children(self.evaluate("image[0..1, 3..5]", depth=1))
        self.assertEqual(
            self.values(rows["[1]"]), {"[0]": "200", "[1]": "200", "[2]": "200"}
        )
        gains = self.children(self.children(self.scope(1))["table"])["gains"]
        read = dap.ask("readMemory", memoryReference=gains["memoryReference"], count=2)
        self.assertEqual(base64.b64decode(read["data"]), bytes([255, 240]))
        cells = dap.ask(
            "epu/grid", expression="ring * 2", frameId=self.frames[0]["id"]
        )["cells"]
        self.assertEqual(
            [each["value"] for each in cells], [2 * each for each in RINGS]
        )
        self.assertEqual(self.move("stepBack")[0], ("ring_of", 17))
        self.move("continue", "breakpoint")
        self.assertEqual(self.move("stepOut"), [("shade", 28)])
        self.set_breakpoints(asked[1])
        dap.ask("continue", threadId=1)
        self.end()
        self.assertIn("0: 0 to 255\n1: 0 to 255\n", dap.output())

    def test_an_inlined_call_is_a_frame(self):
        dap = self.launch(SHADE, "image=fill:2x64:value=200", breakpoints=[17])
        self.assertEqual(self.stop("breakpoint"), [("ring_of", 17), ("shade", 27)])
        self.assertEqual(
            self.frames[0]["instructionPointerReference"],
            self.frames[1]["instructionPointerReference"],
        )
        dap.finish()

    def test_the_compilers_errors_reach_the_client(self):
        path = self.write(
            "k.c", "#include <epu/kernel.h>\nEPU_KERNEL void k(void) { oops; }\n"
        )
        dap = self.start(Adapter)
        self.assertIn(
            "k.c:2:27: error: use of undeclared identifier",
            dap.refusal("launch", program=str(path)),
        )
        dap.finish()


class Faults(Session):
    def test_a_launch_that_fails_says_why_and_can_be_tried_again(self):
        dap = self.start(Adapter)
        itself = str(self.write("itself.s", '.include "itself.s"\n'))
        for arguments, message in [
            ({}, "`program`"),
            ({"program": itself, "args": "a=1"}, "`args`"),
            ({"program": itself, "cwd": "/no/such/folder"}, "/no/such/folder"),
            ({"program": "missing.s"}, "missing.s"),
            ({"program": itself}, "include cycle"),
            ({"program": str(VIGNETTE)}, "`image` needs a value"),
            ({"program": str(VIGNETTE), "args": ["image=/dev/stdin"]}, "/dev/stdin"),
            ({"program": str(VIGNETTE), "args": ["--cores=0"]}, "--cores"),
        ]:
            self.assertIn(message, dap.refusal("launch", **arguments))
        self.assertIn("no kernel", dap.refusal("next", threadId=1))
        dap.ask("launch", program=str(VIGNETTE), args=[GREY], stopOnEntry=True)
        self.assertIn("one launch", dap.refusal("launch", program=str(VIGNETTE)))
        dap.finish()

    def test_bad_messages_are_passed_over(self):
        dap = self.launch(VIGNETTE, GREY, stopOnEntry=True)
        self.stop("entry")
        for body, message in [
            (b"{", "not JSON"),
            (b"[" * 100000, "not JSON"),
            (b"7", "not a JSON object"),
            (b"{}", "not a request"),
            (b" " * (17 << 20), "over the limit of 16 MiB"),
        ]:
            dap.write(frame(body))
            self.assertIn(message, dap.event("output")["output"])
        self.assertIn("no request", dap.refusal("fly"))
        for wrong in (-1, 2**62, 77):
            dap.refusal("stackTrace", threadId=wrong)
            dap.refusal("scopes", frameId=wrong)
            dap.ask(
                "readMemory",
                memoryReference=hex(wrong & 2**64 - 1),
                count=wrong,
                offset=wrong,
            )
        self.assertEqual(self.move("next"), [("vignette", 30)])
        dap.write(b"Content-Length: many\r\n\r\n")
        self.assertEqual(dap.status(), 1)
        self.assertIn("Content-Length", dap.errors)

    def test_it_ends_when_its_client_vanishes(self):
        self.write("endless.s", ENDLESS)
        for is_stopped in (True, False):
            dap = self.launch("endless.s", stopOnEntry=is_stopped)
            dap.event("stopped" if is_stopped else "output")
            dap.write(b"Content-Length: 90\r\n\r\n{")
            dap.vanish()
            self.assertEqual(dap.status(), 0)

    def test_it_ends_when_only_its_input_does(self):
        self.write("endless.s", ENDLESS)
        dap = self.launch("endless.s")
        sent = dap.send("evaluate", expression="turns > 0")
        dap.process.stdin.close()
        self.assertTrue(dap.expect(request_seq=sent)["success"])
        self.assertEqual(dap.status(), 0)

    def test_it_ends_when_its_client_vanishes_during_a_wait_for_input(self):
        os.mkfifo(self.folder / "never.npy")
        dap = self.start(Adapter)
        dap.send(
            "launch",
            program=str(VIGNETTE),
            args=["image=never.npy"],
            cwd=str(self.folder),
        )
        with open(self.folder / "never.npy", "wb"):
            dap.vanish()
            self.assertEqual(dap.status(), 1)

    def test_a_script_can_be_piped_in(self):
        requests = [
            ("launch", {"program": str(VIGNETTE), "args": [GREY]}),
            ("configurationDone", {}),
        ]
        script = b"".join(
            frame(
                {
                    "seq": i,
                    "type": "request",
                    "command": command,
                    "arguments": arguments,
                }
            )
            for i, (command, arguments) in enumerate(requests)
        )
        result = subprocess.run(
            [EPU, "dap"], input=script, capture_output=True, check=True
        )
        self.assertIn(b'"exitCode":0', result.stdout)
