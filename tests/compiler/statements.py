"""Random C statements that diverge, one to a line so that reduce.py can take them out.

Every loop has a counter that only its own first line changes, and every goto one of its own, so
all of it ends. A function with gotos declares everything at its top, so no jump skips a declaration.
`h` gathers a hash of the path taken.
"""

from contextlib import contextmanager

from expressions import REALS, WIDE, Expressions, Place

MOST_LOOPS = 3


class Statements(Expressions):
    def __init__(self, random, features, result_type):
        super().__init__(random, features)
        self.result_type = result_type
        self.lines, self.declarations = [], []
        self.names, self.indent = 0, 1
        self.counters = 0  # they come first among the places, and outlast every block
        self.loops, self.switches, self.divergent = 0, 0, False
        self.labels, self.unplaced_labels = [], []
        self.extras = []  # more kinds of statement, which the function's owner supplies
        self.calls = []  # those of them that are too slow for an inner loop

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def line(self, text):
        self.lines.append("    " * self.indent + text)

    def hash_of(self, place):
        text = self.spell(place)
        if place.type in REALS:
            return f"bits_of_{place.type}({text})"
        return f"fold((u64){text})" if place.type in WIDE else f"(u32){text}"

    def result(self):
        value = f"h + {self.unsigned(False, 1)}"
        if self.result_type == "struct record":
            return f"make_record({value})"
        return f"({self.result_type})({value})"

    def side(self):
        """Whether to make a condition uniform. There is more to learn from it outside divergence."""
        return self.chance(0.3 if self.divergent else 0.5)

    @contextmanager
    def braces(self, opening, uniform=True, closing="}"):
        known, divergent = len(self.places) - self.counters, self.divergent
        self.line(f"{opening} {{".lstrip())
        self.indent += 1
        self.divergent |= not uniform
        yield
        known += self.counters
        for place in self.places[known:]:
            self.line(f"h = h * 3 + {self.hash_of(place)};")
        del self.places[known:]
        self.indent -= 1
        self.divergent = divergent
        self.line(closing)

    def block(self, size):
        """About `size` statements, those nested included."""
        while size > 0:
            if self.unplaced_labels and self.chance(0.2):
                self.line(f"{self.unplaced_labels.pop()}:;")
            taken = self.random.randint(1, size) if self.chance(0.45) else 1
            if taken > 1:
                self.compound(taken - 1)
            else:
                self.simple()
            size -= taken

    def simple(self):
        forms = [self.assign] * 5 + [self.trace] * 2 + [self.leave, self.short_circuit]
        forms += [self.jump] * 2 if self.labels else [self.declare] * 2
        self.pick(*forms, *self.extras, *(self.calls if self.loops < 2 else []))()

    def compound(self, size):
        forms = [self.branch] * 4 + [self.ladder]
        forms += [self.switch] * 2 * ("switch" in self.features)
        if self.loops < MOST_LOOPS:
            forms += [self.loop] * 4
            forms += [self.two_doors, self.duff] * bool(self.labels)
            forms += [self.sized_array] * ("vla" in self.features and not self.labels)
        self.pick(*forms)(size)

    # ---- Simple statements

    def target(self):
        places = [place for place in self.places if place.writable]
        if self.divergent and self.chance(0.8):
            places = [place for place in places if not place.uniform] or places
        return self.pick(*places)

    def assignment(self):
        place = self.target()
        text, value = (
            self.spell(place, place.uniform),
            self.value(place.type, place.uniform),
        )
        compound = place.type in ("u32", "u64") and self.chance(0.5)
        return f"{text} {self.pick('+=', '^=', '-=') if compound else '='} {value}"

    def assign(self):
        self.line(self.assignment() + ";")

    def trace(self):
        self.line(f"h = h * 33 + {self.hash_of(self.pick(*self.places))};")

    def declare(self):
        place = Place(self.name("t"), self.any_type(), self.chance(0.4))
        self.line(
            f"{place.type} {place.text} = {self.value(place.type, place.uniform)};"
        )
        self.places.append(place)

    def short_circuit(self):
        a, b, c = (self.condition(self.side()) for _ in range(3))
        first, second = self.pick("&&", "||"), self.pick("&&", "||")
        self.line(
            f"if (({a} {first} ({self.assignment()}, {b})) {second} (h += 5, {c})) h ^= 9;"
        )

    def leave(self):
        ways = ["break"] * 3 * bool(self.loops or self.switches)
        ways += ["continue"] * 3 * bool(self.loops)
        way, condition = self.pick("return", *ways), self.condition(self.side())
        if way == "return":  # seldom, so that most PEs see the rest
            condition += f" && {self.unsigned(self.side(), 1)} % 5 == 1"
            way += " " + self.result()
        self.line(f"if ({condition}) {way};")

    def counter(self, uniform):
        """A variable at the function's top, which can be read after its loop."""
        name = self.name("n")
        self.declarations.append(f"u32 {name} = 0;")
        self.counters += 1
        self.places.insert(0, Place(name, "u32", uniform, writable=False))
        return name

    def jump(self):
        uniform = self.side()
        condition = self.condition(uniform)
        self.line(
            f"if ({condition} && {self.counter(uniform)}++ < 2) goto {self.pick(*self.labels)};"
        )

    # ---- Compound statements

    def branch(self, size):
        uniform, first = self.side(), self.pick(size, self.random.randint(1, size))
        with self.braces(f"if ({self.condition(uniform, 2)})", uniform):
            self.block(first)
        if first < size:
            self.lines.pop()
            with self.braces("} else", uniform):
                self.block(size - first)

    def ladder(self, size):
        """Many masks are live at once."""
        if size < 3:
            return self.block(size)
        with self.braces(f"if ({self.condition(False)} || (h & 12))", False):
            self.ladder(size - 2)
            self.trace()
        self.lines.pop()
        with self.braces("} else", False):
            self.simple()

    @contextmanager
    def looping(self, *braces):
        self.loops += 1
        with self.braces(*braces):
            yield
        self.loops -= 1

    def loop(self, size):
        uniform = self.side()
        limit = self.pick(
            f"({self.unsigned(uniform, 1)} & 3)", f"{self.read(uniform, 32)} % 6"
        )
        if uniform and self.chance(0.4):
            limit = str(self.pick(1, 2, 3, 5, *[17] * (size < 4 and not self.loops)))
        if not self.labels and self.chance(0.5):
            return self.counted_loop(size, uniform, limit)
        more, n = self.condition(uniform), self.counter(uniform)
        opening, closing = self.pick(
            (f"for ({n} = 0; {n} < {limit}; {n}++)", "}"),
            (f"for ({n} = 0; {n}++ < 4 && ({n} < 2 || {more});)", "}"),
            (f"while ({n}++ % 8 < {limit} % 6)", "}"),
            ("do", f"}} while (++{n} % 4 && {more});"),
        )
        with self.looping(opening, uniform, closing):
            self.block(size)

    def counted_loop(self, size, uniform, limit):
        i, type = (
            self.name("step"),
            self.pick("i32", "i32", self.integer_type().replace("bool", "u8")),
        )
        opening = self.pick(
            f"for ({type} {i} = 0; {i} < ({type})({limit}); {i}++)",
            f"for ({type} {i} = ({type})({limit}); {i} > 0; {i}--)",
            f"for ({type} {i} = 1, end = ({type})({limit}); {i} <= 2 * end; {i} += 2)",
        )
        with self.looping(opening, uniform):
            self.places.append(Place(i, type, uniform, writable=False))
            self.block(size)

    def switch(self, size):
        uniform, spread = self.side(), self.pick(1, 1, 1, 37, 1 << 28)
        cases = [f"case {value * spread}u" for value in range(7)] + ["default"]
        cases = self.random.sample(cases, min(size + 1, self.random.randint(2, 8)))
        self.switches += 1
        with self.braces(
            f"switch ({self.unsigned(uniform, 1)} % 8 * {spread}u)", uniform
        ):
            for case in cases:
                with self.braces(case + ":"):
                    self.block(size // len(cases) + self.chance(0.5))
                if self.chance(0.6):
                    self.line("break;")
        self.switches -= 1

    def two_doors(self, size):
        """A loop with two ways in, which no nesting of loops describes."""
        uniform, label = self.side(), self.name("door")
        n = self.counter(uniform)
        self.line(f"if ({self.condition(self.side())}) goto {label};")
        with self.looping(f"while (++{n} % 4 && {self.condition(uniform)})", uniform):
            self.block(size // 2)
            self.line(f"{label}:;")
            self.block(size - size // 2)

    def duff(self, size):
        n = self.counter(False)
        with self.braces(f"switch ({self.unsigned(self.side(), 1)} % 3)", False):
            with self.looping("case 0: do", False, f"}} while (++{n} % 3);"):
                for case in "case 1:;", "case 2:;", ";":
                    self.block(size // 3 + 1)
                    self.line(case)

    def sized_array(self, size):
        array, length = self.name("sized"), self.name("length")
        with self.braces(""):
            self.line(f"u32 {length} = 1 + {self.unsigned(self.side(), 1)} % 5;")
            fill = f"for (u32 i = 0; i < {length}; i++) {array}[i] = h + i;"
            self.line(f"u32 {array}[{length}]; {fill}")
            self.places.append(Place(f"{array}[{{0}} % {length}]", "u32"))
            self.block(size)
