"""One generated test: a function with its own globals and helpers, all made from a seed.

Each test draws a few of FEATURES, since a mix of everything reaches fewer corners of any one.
A PE touches only its own slots of a global, so the host can run the PEs one after another.
"""

import random

from expressions import TABLE_SIZE, WIDE, Place
from statements import Statements

FEATURES = {
    "narrow": 0.6,
    "wide": 0.4,
    "floats": 0.15,
    "division": 0.4,
    "switch": 0.5,
    "goto": 0.45,
    "arrays": 0.5,
    "records": 0.25,
    "unions": 0.15,
    "pointers": 0.35,
    "tables": 0.4,
    "slots": 0.4,
    "sweeps": 0.3,
    "thread_local": 0.1,
    "calls": 0.4,
    "recursion": 0.15,
    "indirect": 0.15,
    "varargs": 0.08,
    "vla": 0.08,
    "registers": 0.12,
    "predicates": 0.12,
}
RECORD_FIELDS = {"tiny": "i8", "half": "u16", "words[{1} & 1]": "u32", "wide": "i64"}
RECORD_FIELDS |= {"low": "i32", "middle": "u16", "high": "i32"}
TIGHT_FIELDS = {"tiny": "u8", "word": "i32", "half": "u16", "wide": "u64"}
OVERLAY_FIELDS = {"wide": "u64", "words[{0} & 1]": "i32", "halves[{0} & 3]": "u16"}
OVERLAY_FIELDS |= {"bytes[{0} & 7]": "i8"}
SWEPT = 24  # rows of an array that loops run along
LEADING = (
    "u32 pe, u32 x, u32 u"  # every function starts with these; only `u` is uniform
)


class Function(Statements):
    def __init__(self, test, result_type="u32", parameters=()):
        super().__init__(test.random, test.features, result_type)
        self.test, self.parameters = test, list(parameters)
        self.places = [Place("pe", "u32", writable=False), Place("x", "u32")]
        self.places += [Place("u", "u32", uniform=True), *parameters, *test.places]
        self.pointees = list(test.pointees)  # u32 places whose address may be taken
        self.epilogue = []
        self.extras += [self.mark]
        if test.swept:
            self.calls += [self.sweep, self.sweep, self.deal] * 2
        if test.helpers:
            self.calls += [self.call] * 2
        if test.pointed_to:
            self.calls += [self.call_indirectly] * 2

    # ---- Locals

    def add_scalars(self, count, type=None):
        for _ in range(count):
            place = Place(self.name("v"), type or self.any_type(), self.chance(0.3))
            self.line(
                f"{place.type} {place.text} = {self.value(place.type, place.uniform)};"
            )
            self.places.append(place)
            self.epilogue.append(self.hash_of(place))
            if place.type == "u32" and not place.uniform and self.chance(0.3):
                self.pointees.append(place)

    def add_array(self):
        name, type = self.name("a"), self.pick("u32", self.any_type())
        shape = self.pick([2], [4], [5], [2, 3])
        values = [
            self.value(type, self.chance(0.3), 0) for _ in range(self.pick(1, 2, 2))
        ]
        sizes, indices = "".join(f"[{size}]" for size in shape), ""
        self.line(f"{type} {name}{sizes} = {{{', '.join(values)}}};")
        for axis, size in enumerate(shape):
            indices += f"[{{{axis}}} % {size}]"
        place = Place(name + indices, type)
        self.places += [place] * 2
        self.pointees += [place] * 2 * (type == "u32")
        for at in range(6 if len(shape) > 1 else shape[0]):
            self.epilogue.append(self.hash_of(Place(place.text.format(at, at), type)))

    def add_records(self):
        self.line("struct record r[2] = {make_record(x), make_record(u)};")
        self.places += [
            Place("r[{0} & 1]." + f, type) for f, type in RECORD_FIELDS.items()
        ]
        self.pointees.append(Place("r[{0} & 1].words[{1} & 1]", "u32"))
        self.epilogue += ["hash_record(r[0])", "hash_record(r[1])"]
        self.extras.append(self.copy_record)

    def add_unions(self):
        self.line(f"union overlay o = {{{self.value('u64', False)}}};")
        self.line("struct tight k[2] = {{1, (i32)x, (u16)u, x * 0x123456789ull}};")
        self.places += [
            Place("o." + field, type) for field, type in OVERLAY_FIELDS.items()
        ]
        self.places += [
            Place("k[{0} & 1]." + f, type) for f, type in TIGHT_FIELDS.items()
        ]
        self.epilogue += [
            "fold(o.wide)",
            "fold(k[0].wide + k[1].wide)",
            "(u32)(k[0].word ^ k[1].word)",
        ]
        self.extras.append(self.move_bytes)

    def add_pointers(self):
        self.pointees.append(Place("x", "u32"))
        self.line(f"u32 *p = {self.address()}, *q = 0;")
        self.places += [Place("(*p)", "u32")] * 2
        self.places.append(Place("((u8 *)p)[{0} & 3]", "u8"))
        self.places.append(Place("(q ? *q : 5u)", "u32", writable=False))
        self.extras += [self.point] * 2

    def add_locals(self):
        self.add_scalars(self.random.randint(2, 6))
        for feature, add in [
            ("registers", lambda: self.add_scalars(self.random.randint(20, 50))),
            (
                "predicates",
                lambda: self.add_scalars(self.random.randint(8, 16), "bool"),
            ),
            ("arrays", self.add_array),
            ("arrays", self.add_array),
            ("records", self.add_records),
            ("unions", self.add_unions),
            ("pointers", self.add_pointers),
        ]:
            if feature in self.features:
                add()
        self.calls += [self.call_with_many] * 2 * ("varargs" in self.features)

    # ---- Statements

    def address(self):
        return "&" + self.spell(self.pick(*self.pointees or [Place("x", "u32")]))

    def point(self):
        condition = self.condition(self.side())
        self.line(
            self.pick(
                f"p = {self.address()};",
                f"p = {condition} ? {self.address()} : {self.address()};",
                f"q = {condition} ? {self.pick('p', self.address())} : 0;",
                f"if (q) *q += {self.unsigned(False, 1)};",
                "if (q && q != p) { u32 *held = p; p = q; q = held; }",
            )
        )

    def copy_record(self):
        to, other = (f"r[{self.index(self.side())} & 1]" for _ in range(2))
        made = f"make_record({self.unsigned(self.side(), 1)})"
        self.line(
            self.pick(f"{to} = {other};", f"{to} = {made};", f"h += hash_record({to});")
        )

    def move_bytes(self):
        to, start, count = (f"{self.index(self.side())} % 4" for _ in range(3))
        self.line(
            self.pick(
                f"memmove(o.bytes + {to}, o.bytes + {start}, {count} + 1);",
                f"memset(o.bytes + {to}, (int)(h & 255), {count});",
                f"memcpy((u8 *)k + {to}, &o, {self.pick(count, 2, 4, 8)});",
            )
        )

    def mark(self):
        """All PEs store one value at one address, and so it must not happen if none is on."""
        self.line(f"{self.test.name('seen')}[{self.random.randrange(32)}] = 1;")

    def sweep_body(self, opening, uniform, places):
        """Loads and stores whose addresses follow a counter, as tiles and hardware loops want."""
        with self.looping(opening, uniform):
            self.places += places
            writable = [place for place in places if place.writable]
            for _ in range(self.random.randint(1, 3)):
                to, first, second = (
                    self.pick(*writable),
                    self.pick(*places),
                    self.pick(*places),
                )
                other = self.pick(f"(u32){second.text}", self.unsigned(self.side(), 1))
                value = f"(u32){first.text} {self.pick(*'+-*^')} {other}"
                self.line(
                    self.pick(f"{to.text} = ({to.type})({value});", f"h += {value};")
                )
                self.block(self.pick(0, 0, 0, 1, 2))
            del self.places[-len(places) :]

    def sweep(self):
        i, uniform = self.name("row"), self.chance(0.85)
        limit = self.pick(f"(i32)({self.read(uniform, 32)} % 21)", self.pick(4, 9, 20))
        start, step = self.pick(0, 0, 1, "(i32)(u & 3)"), self.pick(1, 1, 1, 2, 3)
        opening = self.pick(
            f"for (i32 {i} = {start}, end = {limit}; {i} < end; {i} += {step})",
            f"for (u32 {i} = {start}, end = {limit}; {i} <= end; {i} += {step})",
            f"for (i32 {i} = {limit}; {i} >= {start}; {i} -= {step})",
            f"for (u32 {i} = 0, end = {limit}; {i} != end; {i}++)",
        )
        places = [Place(i, "i32", uniform, writable=False)]
        for name, type, index in self.test.swept:
            for row in (
                i,
                f"{i} + {self.random.randint(1, 3)}",
                self.pick(f"22 - {i}", "2"),
            ):
                places.append(Place(f"{name}[{index.format(row)}]", type))
        self.sweep_body(opening, uniform, places)

    def deal(self):
        i, limit = self.name("dealt"), f"(i32)({self.read(True, 32)} % 300)"
        opening = self.pick(
            f"pe_for({i}, {limit})",
            f"for (i32 {i} = (i32)pe, end = {limit}; {i} < end; {i} += PES)",
        )
        name, type, _ = self.test.swept[0]
        places = [Place(f"{name}[{i} + {row} * PES]", type) for row in (0, 1, 9)]
        self.sweep_body(opening, False, [Place(i, "i32", writable=False), *places])

    def arguments(self, parameters):
        values = [
            self.unsigned(self.chance(0.2), 1),
            self.unsigned(self.chance(0.8), 1),
        ]
        for place in parameters:
            if place.text == "(*out)":
                values.append(self.address())
            else:
                values.append(self.value(place.type, place.uniform, 1))
        return ", ".join(["pe", *values])

    def use_result(self, call, type):
        if type == "struct record":
            return self.line(f"h += hash_record({call});")
        self.line(
            f"h += {self.hash_of(Place(call.replace('{', '{{').replace('}', '}}'), type))};"
        )

    def call(self):
        name, helper = self.pick(*self.test.helpers)
        self.use_result(
            f"{name}({self.arguments(helper.parameters)})", helper.result_type
        )

    def call_indirectly(self):
        names = self.test.pointed_to
        callee = self.pick(
            f"{self.test.name('callees')}[{self.index(self.side())} % {len(names)}]",
            f"({self.condition(self.side())} ? {self.pick(*names)} : {self.pick(*names)})",
        )
        self.line(f"h += {callee}({self.arguments([])});")

    def call_with_many(self):
        types = (["u32", "u64", "i16", "double"] * 2)[: self.random.randint(1, 7)]
        values = ", ".join(self.value(type, self.side(), 0) for type in types)
        self.line(
            f"h += hash_arguments({self.index(self.side())} % {len(types) + 1}, {values});"
        )

    def recurse(self, name):
        """`depth` is the last parameter."""
        rest = self.arguments(self.parameters[:-1])
        with self.braces(f"if (depth % 4 && {self.condition(self.side())})", False):
            self.use_result(f"{name}({rest}, depth - 1)", self.result_type)

    # ---- The whole

    def body(self, size):
        if "goto" in self.features:
            self.labels = [self.name("label") for _ in range(1 + size // 12)]
            self.unplaced_labels = list(self.labels)
        self.block(size)
        for label in self.unplaced_labels:
            self.line(f"{label}:;")

    def text(self, name):
        for value in self.epilogue:
            self.line(f"h = mix(h, {value});")
        self.line(f"return {self.result()};")
        parameters = [LEADING]
        for place in self.parameters:
            parameters.append(f"{place.type} {place.text.strip('()')}")
        storage = self.pick("static", "static NOINLINE")
        head = f"{storage} {self.result_type} {name}({', '.join(parameters)}) {{"
        top = ["    " + line for line in ["u32 h = 1;", *self.declarations]]
        return "\n".join([head, *top, *self.lines, "}"])


class Test:
    """`parts` are its definitions. `run` and `report` are its lines in run_all and report_all."""

    def __init__(self, seed, row, without=()):
        self.seed, self.random = seed, random.Random(seed)
        drawn = {
            name for name, share in FEATURES.items() if self.random.random() < share
        }
        self.features = (
            drawn - set(without) - ({"goto"} if "sweeps" in drawn else set())
        )
        self.parts = [f"// Seed {seed}: {' '.join(sorted(self.features))}"]
        self.places, self.pointees, self.helpers, self.pointed_to = [], [], [], []
        self.resets, self.slots, self.swept = [], [], []
        self.add_globals()
        self.add_helpers()
        self.add_main()
        self.run = self.caller(row)
        self.report = f"results[{row}][TURNS][pe] = {self.name('seen')}[pe % 32];"

    def name(self, stem):
        return f"{stem}_{self.seed}"

    def add_globals(self):
        maker = Statements(self.random, self.features, None)
        self.parts.append(f"static u8 {self.name('seen')}[32];")
        for number in range(2 * ("tables" in self.features)):
            self.add_table(self.name(f"table{number}"), maker.integer_type())
        for number in range(2 * ("slots" in self.features)):
            self.add_slots(
                self.name(f"slots{number}"), maker.any_type() if number else "u32"
            )
        if "sweeps" in self.features:
            other = maker.pick(
                "({0}) * PES + pe", f"pe * {SWEPT} + {{0}}", "({0}) * PES + 63 - pe"
            )
            for number, index in enumerate(["({0}) * PES + pe", other]):
                name, type = self.name(f"swept{number}"), maker.integer_type()
                self.parts.append(f"static {type} {name}[{SWEPT} * PES];")
                self.swept.append((name, type, index))
        if "thread_local" in self.features:
            own = Place(self.name("own"), "u32")
            self.parts.append(f"static _Thread_local u32 {own.text};")
            self.resets.append(f"{own.text} = pe;")
            self.places.append(own)
            self.pointees.append(own)

    def add_table(self, name, type):
        bits = 64 if type in WIDE else 1 if type == "bool" else 32
        values = [f"({type}){self.random.getrandbits(bits)}ull" for _ in range(8)]
        values = ", ".join(self.random.choices(values, k=TABLE_SIZE))
        self.parts.append(f"static const {type} {name}[{TABLE_SIZE}] = {{{values}}};")
        stride = self.random.choice(["pe", "2 * pe + 1", "3 * pe", "63 - pe", "pe / 8"])
        for index, uniform in (
            ("{0} & 255", False),
            ("{0} & 255", True),
            (stride + " + {0} % 64", False),
        ):
            self.places.append(Place(f"{name}[{index}]", type, uniform, writable=False))

    def add_slots(self, name, type):
        shape, index = self.random.choice(
            [("[PES][3]", "[pe][{0} % 3]"), ("[3][PES]", "[{0} % 3][pe]")]
        )
        self.parts.append(f"static {type} {name}{shape};")
        place = Place(name + index, type)
        self.places += [place] * 2
        self.pointees += [place] * 3 * (type == "u32")
        self.slots += [Place(place.text.format(at), type) for at in range(3)]

    def helper(self, *last):
        maker = Statements(self.random, self.features, None)
        count = maker.pick(0, 1, 2, 3, 8)
        parameters = [
            Place(f"p{i}", maker.any_type(), maker.chance(0.3)) for i in range(count)
        ]
        parameters += [Place("(*out)", "u32")] * maker.chance(0.5)
        returns_record = "records" in self.features and maker.chance(0.5)
        result_type = "struct record" if returns_record else maker.any_type()
        function = Function(self, result_type, [*parameters, *last])
        function.add_scalars(2)
        if "arrays" in self.features and maker.chance(0.4):
            function.add_array()
        return function

    def add_helpers(self):
        if "indirect" in self.features:
            names = [self.name(f"callee{number}") for number in range(3)]
            for name in names:
                function = Function(self)
                function.body(self.random.randint(0, 5))
                self.parts.append(function.text(name))
            table = f"(*{self.random.choice(['const ', ''])}{self.name('callees')}[])({LEADING})"
            self.parts.append(f"static u32 {table} = {{{', '.join(names)}}};")
            self.pointed_to = names
        if "recursion" in self.features:
            name = self.name("recursive")
            function = self.helper(
                Place("depth", "u32", self.random.random() < 0.4, False)
            )
            function.calls = []
            for _ in range(self.random.randint(1, 2)):
                function.block(self.random.randint(1, 3))
                function.recurse(name)
            self.parts.append(function.text(name))
            self.helpers.append((name, function))
        for number in range(self.random.randint(1, 2) * ("calls" in self.features)):
            name, function = self.name(f"helper{number}"), self.helper()
            function.body(self.random.randint(2, 8))
            self.parts.append(function.text(name))
            self.helpers.append((name, function))

    def add_main(self):
        function = Function(self)
        for reset in self.resets:
            function.line(reset)
        function.add_locals()
        if self.swept and function.chance(0.4):
            type = function.pick("u8", "i16", "u32")
            function.line(f"{type} own[{SWEPT}] = {{({type})x, 2, 3}};")
            self.swept.append(("own", type, "{0}"))
        function.body(self.random.randint(8, 36))
        for name, _, index in self.swept:
            each = f"{name}[{index.format('row')}]"
            function.line(
                f"for (u32 row = 0; row < {SWEPT}; row++) h = h * 3 + (u32){each};"
            )
        function.epilogue += [function.hash_of(slot) for slot in self.slots]
        self.parts.append(function.text(self.name("test")))

    def caller(self, row):
        """Some tests are entered by every PE, and some by a part of them."""
        uniform = f"mix(salt + turn, {self.seed})"
        call = f"{self.name('test')}(pe, mix(mix(pe, turn), {self.seed}), {uniform})"
        if self.random.random() < 0.4:
            call = f"mix(pe, {uniform}) % 4 > turn ? {call} : 0"
        return f"for (u32 turn = 0; turn < TURNS; turn++) results[{row}][turn][pe] = {call};"


def source(seeds, without=()):
    tests = [Test(seed, row, without) for row, seed in enumerate(seeds)]
    lines = [f"#define FUNCTIONS {len(tests)}", '#include "diverge.h"']
    for test in tests:
        lines += ["", *test.parts]
    lines += ["", "static void run_all(u32 pe, u32 salt, u32 results[][ROWS][PES]) {"]
    lines += ["    " + test.run for test in tests]
    lines += ["}", "", "static void report_all(u32 pe, u32 results[][ROWS][PES]) {"]
    lines += ["    " + test.report for test in tests]
    return "\n".join([*lines, "}", ""])
