"""`epu lsp`, driven as an editor would drive it."""

import os
import re
import subprocess

from client import EPU, ROOT, Case, LanguageServer, frame

SHAPES = """\
.once
.equ    SIDE, 8                         ; of a tile
.struct point
        .field  x, y, i32
.endstruct

; Adds `by` to a total.
.macro  bump total, by = 1
        add     total, total, by
.endm

.macro  never_called
        mov     s0, SIDE
.endm
"""

MAIN = """\
.include "lib/shapes.inc"
.kernel main
        .ocm    tile, SIDE * 64
        .sreg   count, at
        .vreg   value
        mov     count, SIDE
        mov     at, 0
again:  ld.tile.i32 value, ocm[at + tile]
        add     value, value, value     ; waits for the load
        bump    at, by = point.y
        .if     0
        add     count, count, 1         ; count is not counted here
        .endif
        br.lt   at, count, again
        halt
.endkernel
"""


def units(text):
    return len(text.encode("utf-16-le")) // 2


def position(text, marked):
    """Where `marked` is in the text, at its `|`."""
    offset = text.index(marked.replace("|", "")) + marked.index("|")
    lines = re.split("\r\n|\r|\n", text[:offset])
    return {"line": len(lines) - 1, "character": units(lines[-1])}


def split_at(line, character):
    data = line.encode("utf-16-le")
    return data[: 2 * character].decode("utf-16-le"), data[2 * character :].decode(
        "utf-16-le"
    )


def covered(text, span):
    line = re.split("\r\n|\r|\n", text)[span["start"]["line"]]
    return split_at(
        split_at(line, span["end"]["character"])[0], span["start"]["character"]
    )[1]


def edited(text, edits):
    lines = text.split("\n")
    for edit in sorted(edits, key=lambda each: -each["range"]["start"]["character"]):
        start, end = edit["range"]["start"], edit["range"]["end"]
        line = lines[start["line"]]
        before, after = (
            split_at(line, start["character"])[0],
            split_at(line, end["character"])[1],
        )
        lines[start["line"]] = before + edit["newText"] + after
    return "\n".join(lines)


class Session(Case):
    def setUp(self):
        super().setUp()
        self.shapes = self.write("lib/shapes.inc", SHAPES)
        self.main = self.write("main.s", MAIN)
        self.texts = {}
        self.lsp = self.start(LanguageServer)
        nested = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
        self.lsp.ask(
            "initialize",
            processId=os.getpid(),
            rootUri=self.folder.as_uri(),
            capabilities={"textDocument": nested},
        )
        self.lsp.notify("initialized")

    def tearDown(self):
        if self.lsp.process.poll() is None:
            self.lsp.finish()

    def edit(self, path, text):
        self.texts[path] = text
        return self.lsp.edit(path, text)

    def faults(self, path, text):
        """Each diagnostic's line, the text that it marks, and its message."""
        return [
            (
                each["range"]["start"]["line"] + 1,
                covered(text, each["range"]),
                each["message"],
            )
            for each in self.edit(path, text)
        ]

    def call(self, method, path, marked, **more):
        if path not in self.texts:
            self.edit(path, path.read_text())
        where = position(self.texts[path], marked)
        return self.lsp.call(
            f"textDocument/{method}",
            textDocument={"uri": path.as_uri()},
            position=where,
            **more,
        )

    def ask(self, *arguments, **more):
        return self.call(*arguments, **more)["result"]

    def places(self, locations):
        return sorted(
            (each["uri"].rsplit("/", 1)[1], each["range"]["start"]["line"] + 1)
            for each in locations
        )


class Diagnostics(Session):
    def test_an_error_in_unsaved_text_comes_and_goes(self):
        self.assertEqual(self.faults(self.main, MAIN), [])
        ((line, marked, message),) = self.faults(
            self.main, MAIN.replace("at, count,", "at, cuont,")
        )
        self.assertEqual((line, marked), (14, "cuont"))
        self.assertIn("count", message)
        self.assertEqual(self.faults(self.main, MAIN), [])
        (warning,) = self.edit(
            self.main, MAIN.replace(".vreg   value", ".vreg   value, spare")
        )
        self.assertEqual(warning["severity"], 2)

    def test_positions_count_utf16_units(self):
        line = '        print   "é → 𝄞 %d", cuont'
        for start, ending in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]:
            text = (
                start
                + f".kernel k ; ☺\n.sreg count\nmov count, 1\n{line}\nhalt\n.endkernel"
            )
            text = text.replace("\n", ending)
            self.assertEqual(self.faults(self.main, text)[0][:2], (4, "cuont"))
            self.edit(self.main, text := text.replace("cuont", "count"))
            for marked, name in [('", |count', "count"), ("kernel |k", "k")]:
                self.assertEqual(
                    covered(text, self.ask("hover", self.main, marked)["range"]), name
                )

    def test_a_change_may_be_a_range(self):
        text = '.kernel k\nprint "𝄞é %d", s0\nhalt\n.endkernel\n'
        self.edit(self.main, text)
        span = {"start": position(text, "|s0"), "end": position(text, "s0|")}
        document = {"uri": self.main.as_uri(), "version": 2}
        changes = [{"range": span, "text": "lost"}]
        self.lsp.notify(
            "textDocument/didChange", textDocument=document, contentChanges=changes
        )
        (fault,) = self.lsp.diagnostics(self.main, 2)
        self.assertEqual(covered(text.replace("s0", "lost"), fault["range"]), "lost")

    def test_an_include_is_read_as_part_of_its_source(self):
        self.write(
            "k.s", '.kernel k\n.sreg total\n.include "lib/body.inc"\nhalt\n.endkernel\n'
        )
        body = self.write("lib/body.inc", "mov total, 1\n")
        self.assertEqual(self.faults(body, "mov total, 1\n"), [])
        root = self.lsp.ask("epu/root", textDocument={"uri": body.as_uri()})
        self.assertEqual(root, str(self.folder / "k.s"))
        self.assertEqual(self.faults(body, "mov total, lost\n")[0][:2], (1, "lost"))
        self.assertEqual(
            self.places(self.ask("definition", body, "t|otal")), [("k.s", 2)]
        )

    def test_an_unsaved_include_changes_its_source(self):
        self.edit(self.main, MAIN)
        (fault,) = self.edit(
            self.shapes, SHAPES.replace("add     total", "ad      total")
        )
        self.assertEqual(
            self.places(each["location"] for each in fault["relatedInformation"])[0],
            ("main.s", 10),
        )
        (at_call,) = self.lsp.published()[self.main.as_uri()]
        self.assertEqual(covered(MAIN, at_call["range"]), "bump")
        self.assertIn("shapes.inc:9: ", at_call["message"])
        self.lsp.unclaimed.clear()
        self.lsp.notify(
            "textDocument/didClose", textDocument={"uri": self.shapes.as_uri()}
        )
        self.assertEqual(self.lsp.diagnostics(self.main), [])

    def test_a_fault_in_the_library_is_marked_at_its_call(self):
        text = '.include "integer.inc"\n.kernel k\ndivide_by_constant v0, v1, 0\nhalt\n.endkernel\n'
        self.assertEqual(self.faults(self.main, text)[0][:2], (3, "divide_by_constant"))
        self.assertEqual(list(self.lsp.published()), [self.main.as_uri()])

    def test_flags_and_programs_of_several_files(self):
        text = '.include "shapes.inc"\n.kernel k\nmov s0, LIMIT\ncall helper\nhalt\n.endkernel\n'
        self.assertIn("cannot find", self.faults(self.main, text)[0][2])
        self.write(
            "epu_flags.txt",
            "\ufeff# Flags\r\n-I lib\r\n-DLIMIT=3\r\n--target perform\r\n",
        )
        self.assertEqual([each[1] for each in self.faults(self.main, text)], ["helper"])
        self.assertEqual(self.faults(self.main, ".extern helper\n" + text), [])
        helper = ".global helper\n.func helper\ncall elsewhere\nhalt\n.endfunc\n"
        self.assertEqual(self.faults(self.write("other.s", helper), helper), [])
        self.write("the rest.s", ".global helper\n.func helper\nret\n.endfunc\n")
        self.write("epu_flags.txt", "-Ilib\n-D LIMIT\nmain.s\nthe rest.s\n")
        self.assertEqual(self.faults(self.main, text), [])
        self.assertEqual(
            self.places(self.ask("definition", self.main, "|helper")),
            [("the%20rest.s", 2)],
        )
        self.write("epu_flags.txt", "--target huge\n")
        self.assertIn("huge", self.faults(self.main, MAIN)[0][2])

    def test_every_shipped_kernel_is_clean(self):
        for path in sorted((ROOT / "kernels").glob("**/*.s")):
            self.assertEqual(self.faults(path, path.read_text()), [], path)
        walls = ROOT / "kernels/doom/level/kernel/walls.inc"
        self.assertEqual(self.faults(walls, walls.read_text()), [])


class Names(Session):
    def test_definitions(self):
        for marked, place in [
            ("count, |SIDE", ("shapes.inc", 2)),
            ("bum|p", ("shapes.inc", 8)),
            ("point.|y", ("shapes.inc", 4)),
            ("count, again|", ("main.s", 8)),
            ("|count, 1", ("main.s", 4)),
            ("lib/|shapes", ("shapes.inc", 1)),
        ]:
            self.assertEqual(
                self.places(self.ask("definition", self.main, marked)), [place], marked
            )
        self.assertIsNone(self.ask("definition", self.main, "|halt"))

    def test_references_reach_sources_that_are_not_open(self):
        self.write("far/away.s", '.include "../lib/shapes.inc"\n.data\n.word SIDE\n')
        self.write("unrelated.s", ".equ SIDE, 1\n.data\n.word SIDE\n")
        uses = [("away.s", 3), ("main.s", 3), ("main.s", 6)]
        for declared in (False, True):
            found = self.ask(
                "references",
                self.main,
                "|SIDE",
                context={"includeDeclaration": declared},
            )
            self.assertEqual(self.places(found), uses + [("shapes.inc", 2)] * declared)
        self.assertEqual(len(self.ask("documentHighlight", self.main, "|value")), 5)

    def rename(self, path, marked, name):
        changes = self.ask("rename", path, marked, newName=name)["changes"]
        files = {each.as_uri(): each for each in self.folder.glob("**/*.*")}
        return {
            files[uri].name: edited(files[uri].read_text(), edits)
            for uri, edits in changes.items()
        }

    def test_rename_covers_what_was_not_assembled(self):
        renamed = MAIN.replace("count,", "limit,")
        self.assertEqual(self.rename(self.main, "|count", "limit"), {"main.s": renamed})
        for marked, old, new in [
            ("|SIDE", "SIDE", "EDGE"),
            ("|point", "point", "spot"),
            ("|bump", "bump", "raise"),
        ]:
            expected = {
                "main.s": MAIN.replace(old, new),
                "shapes.inc": SHAPES.replace(old, new),
            }
            self.assertEqual(self.rename(self.main, marked, new), expected)
        self.assertIn(
            "point.down", self.rename(self.main, "point.|y", "down")["main.s"]
        )
        self.assertIn(
            "at, step = point",
            self.rename(self.shapes, "total, |by =", "step")["main.s"],
        )
        self.assertEqual(
            covered(MAIN, self.ask("prepareRename", self.main, "point.|y")), "y"
        )

    def test_rename_reads_the_disk_afresh(self):
        self.edit(self.main, MAIN)
        self.write("lib/shapes.inc", "; Moved down.\n" + SHAPES)
        renamed = self.rename(self.main, "|SIDE", "EDGE")["shapes.inc"]
        self.assertEqual(renamed, "; Moved down.\n" + SHAPES.replace("SIDE", "EDGE"))

    def test_a_rename_that_would_change_the_program_is_refused(self):
        text = '.include "integer.inc"\n.equ A, 1\n.kernel k\n.equ B, 2\nmov s0, A + B\n.rept 2, i\nrow_{i}: nop\n.endr\ndivide_by_constant v0, %pe, 3\nbr row_1\n.endkernel\n'
        self.edit(self.main, text)
        for marked, name, message in [
            ("|B", "A", "would change"),
            ("|B", "s1", "would break"),
            ("|B", "two words", "not a name"),
            ("br |row_1", "line", "pasted"),
            ("|divide_by", "over", "libc-epu"),
            ("|nop", "rest", "no declared name"),
        ]:
            self.assertIn(
                message,
                self.call("rename", self.main, marked, newName=name)["error"][
                    "message"
                ],
            )

    def test_the_outline(self):
        def outline(symbols):
            return {each["name"]: outline(each["children"]) for each in symbols}

        document = {"uri": self.main.as_uri()}
        self.edit(self.main, MAIN)
        (kernel,) = symbols = self.lsp.ask(
            "textDocument/documentSymbol", textDocument=document
        )
        self.assertEqual(
            list(outline(symbols)["main"]), ["tile", "count", "at", "value", "again"]
        )
        self.assertEqual(
            (kernel["range"]["start"]["line"], kernel["range"]["end"]["line"]), (1, 15)
        )


class Help(Session):
    def offers(self, line):
        self.edit(
            self.main, MAIN.replace("        halt", line.replace("|", "") + "\nhalt")
        )
        items = self.ask("completion", self.main, "again\n" + line)["items"]
        self.replaced = {
            covered(self.texts[self.main], each["textEdit"]["range"]) for each in items
        }
        return {each["label"] for each in items}

    def test_completion_fits_the_place(self):
        for line, wanted, unwanted, replaced in [
            ("  ld.t|", {"ld.tile.u8", "bump", ".vreg"}, {"count"}, "ld.t"),
            ("end: @p |", {"add"}, {"count"}, ""),
            ("  @|", {"count"}, {"add"}, ""),
            (
                "  add value, co|",
                {"count", "SIDE", "again", "point.x"},
                {"add", "total"},
                "co",
            ),
            ("  mov value, %|", {"%pe"}, {"bump"}, "%"),
            (".param gain, |", {"fx16", "u8"}, set(), ""),
            ('.include "str|"', {"stream.inc"}, {"count"}, "str"),
        ]:
            offers = self.offers(line)
            self.assertEqual(
                (wanted - offers, unwanted & offers, self.replaced),
                (set(), set(), {replaced}),
                line,
            )
        self.assertEqual(self.offers("  nop ; cou|"), set())

    def test_every_directive_is_offered(self):
        table = (ROOT / "asm/assemble/directives.c").read_text()
        known = {
            each
            for each in re.findall(r'\{"(\.\w+)"', table)
            if not each.startswith(".debug_")
        }
        self.assertEqual({each for each in self.offers("|") if each[0] == "."}, known)

    def hover(self, marked):
        return self.ask("hover", self.main, marked)["contents"]["value"]

    def test_hover(self):
        page = subprocess.run(
            [EPU, "isa", "ld.tile.i32"], capture_output=True, text=True
        ).stdout
        text = self.hover("ld.|tile")
        self.assertIn("**Cycles:** " + re.search("Cycles: (.*)", page)[1], text)
        self.assertIn(re.search("ld.tile.TYPE.*?(?=  )", page)[0], text)
        self.assertIn("a + b", self.hover("|add     value"))
        self.assertIn(
            "**Here:** " + self.hints(self.main)[9]["label"],
            self.hover("|add     value"),
        )
        self.assertIn(
            "; Adds `by` to a total.\n.macro  bump total, by = 1\n", self.hover("|bump")
        )
        self.assertIn("SIDE, 8  ; of a tile", self.hover("|SIDE"))
        self.assertIn("PE registers", self.hover(".v|reg"))
        self.assertIsNone(self.ask("hover", self.main, "waits for th|e"))

    def hints(self, path):
        whole = {
            "start": {"line": 0, "character": 0},
            "end": {"line": 9999, "character": 0},
        }
        hints = self.lsp.ask(
            "textDocument/inlayHint", textDocument={"uri": path.as_uri()}, range=whole
        )
        return {each["position"]["line"] + 1: each for each in hints}

    def test_hints_are_the_listings_stalls(self):
        self.edit(self.main, MAIN)
        hints = self.hints(self.main)
        command = [EPU, "as", self.main, "-o", "/dev/null", "--listing", "-"]
        listing = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout
        rows = re.findall(r"^\w{8}  \w{16}  (\d.*?) +(\d+) {4}", listing, re.MULTILINE)
        expected = {int(line): "stalls " + stall for stall, line in rows}
        expected[14] += "; " + re.search("cycles in a turn.*", listing)[0]
        self.assertEqual(
            {line: each["label"] for line, each in hints.items()}, expected
        )
        self.assertEqual(hints[9]["position"], position(MAIN, "value, value, value|"))

    def test_hints_sum_up_macros(self):
        text = """\
.macro  third x, spacing
        div     x, %pe, 3
        .rept   spacing
        nop
        .endr
        add     x, x, 1
.endm
.macro  both
        third   v0, 0
        third   v1, 4
.endm
.kernel k
        both
        halt
.endkernel
"""
        self.edit(self.main, MAIN)
        self.assertIn(9, self.hints(self.main))
        self.edit(self.main, text + "oops")
        self.assertEqual(self.hints(self.main), {})
        self.edit(self.main, text)
        labels = {line: each["label"] for line, each in self.hints(self.main).items()}
        expected = {
            6: "up to 31 divide: x",
            9: "31 inside",
            10: "27 inside",
            13: "58 inside",
        }
        self.assertEqual(
            labels, {line: "stalls " + each for line, each in expected.items()}
        )

    def test_costs_are_those_of_the_machine_in_the_flags(self):
        self.write("fast.json", '{"base": "perform", "costs": {"divide": 16}}')
        self.write("epu_flags.txt", "--machine fast.json\n")
        self.edit(
            self.main, ".kernel k\ndiv v0, %pe, 3\nadd v0, v0, 1\nhalt\n.endkernel\n"
        )
        self.assertEqual(self.hints(self.main)[3]["label"], "stalls 15 divide: v0")
        self.assertRegex(self.hover("|div"), r"Cycles:.*\b16\b")
        self.write("epu_flags.txt", "--machine /dev/stdin\n")
        self.assertIn("only regular files", self.faults(self.main, MAIN)[0][2])


class Faults(Session):
    def test_sources_that_would_never_end(self):
        os.mkfifo(self.folder / "pipe.inc")
        for text, message in [
            ('.include "main.s"\n', "include cycle"),
            ('.if 1\n.include "main.s"\n.endif\n', "include cycle"),
            (".macro again\nagain\n.endm\nagain\n", "limit"),
            ('.include "pipe.inc"\n', "only regular files"),
            ('.include "/dev/stdin"\n', "only regular files"),
            ('.data\n.incbin "/dev/zero"\n', "only regular files"),
        ]:
            self.assertIn(message, self.faults(self.main, text)[0][2])
        itself = self.write("itself.inc", '.include "itself.inc"\n')
        self.assertIn("include cycle", self.faults(itself, itself.read_text())[0][2])

    def test_bad_messages_are_answered_and_passed_over(self):
        for body, code in [
            (b"{", -32700),
            (b"[" * 100000, -32700),
            (b" " * (17 << 20), -32700),
            (b"{}", -32600),
            (b'{"id": [], "method": "shutdown"}', -32600),
        ]:
            self.lsp.write(frame(body))
            self.assertEqual(self.lsp.expect(id=None)["error"]["code"], code)
        self.assertEqual(self.lsp.call("fly")["error"]["code"], -32601)
        self.assertEqual(self.lsp.call("initialize")["error"]["code"], -32600)
        self.assertEqual(
            self.lsp.call("textDocument/hover", textDocument=7)["error"]["code"], -32602
        )
        self.edit(self.main, MAIN)
        far = {"line": 2**40, "character": -5}
        self.assertIsNone(
            self.lsp.ask(
                "textDocument/hover",
                textDocument={"uri": self.main.as_uri()},
                position=far,
            )
        )

    def test_a_comment_may_hold_any_bytes(self):
        text = rb"; \ud800 \\ud800 \ud834\udd1e \u0000 " + b"\xe9\xff\\nlost"
        document = b'{"uri": "untitled:1", "version": 1, "text": "%s"}' % text
        message = frame(
            b'{"method": "textDocument/didOpen", "params": {"textDocument": %s}}'
            % document
        )
        for byte in message.replace(
            b"Content-Length", b"Content-Type: a/b\r\ncontent-length"
        ):
            self.lsp.write(bytes([byte]))
        notice = self.lsp.expect(method="textDocument/publishDiagnostics")["params"]
        self.assertEqual(
            (notice["uri"], notice["diagnostics"][-1]["range"]["start"]["line"]),
            ("untitled:1", 1),
        )

    def test_a_broken_header_ends_it(self):
        self.lsp.write(b"x" * 9000)
        self.assertEqual(self.lsp.status(), 1)
        self.assertIn("Content-Length", self.lsp.errors)

    def test_it_ends_when_its_client_vanishes(self):
        self.lsp.write(b"Content-Length: 90\r\n\r\n{")
        self.lsp.vanish()
        self.assertEqual(self.lsp.status(), 1)

    def test_it_ends_when_the_clients_process_does(self):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor:
            lsp = self.start(LanguageServer)
            self.assertEqual(lsp.call("shutdown")["error"]["code"], -32002)
            lsp.ask("initialize", processId=editor.pid)
        self.assertEqual(lsp.status(), 1)
