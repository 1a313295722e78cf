"""Random C expressions that have no side effects and are defined for every input.

Arithmetic that could overflow is unsigned, a divisor is never 0 or -1, and shifts and indices are
masked. Converting to a signed type wraps, on the host and on the device alike.
"""

from dataclasses import dataclass

NARROW = ["i8", "u8", "i16", "u16", "bool"]
WORDS = ["u32", "i32"]
WIDE = ["u64", "i64"]
REALS = ["float", "double"]
EDGES = [
    0,
    1,
    2,
    3,
    7,
    31,
    32,
    127,
    128,
    255,
    256,
    0x7FFF,
    0x8000,
    0xFFFF,
    0x7FFFFFFF,
    0x80000000,
]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
TABLE_SIZE = 256


@dataclass
class Place:
    """Something to read. In `text`, {0} and {1} stand for indices that the text masks itself."""

    text: str
    type: str
    uniform: bool = (
        False  # only uniform values are stored in it, though perhaps by some PEs only
    )
    writable: bool = True


class Expressions:
    def __init__(self, random, features):
        self.random, self.features = random, features
        self.places = []

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *choices):
        return self.random.choice(choices)

    def integer_type(self):
        narrow = NARROW if "narrow" in self.features else []
        return self.pick(
            *WORDS * 3, *narrow, *(WIDE if "wide" in self.features else [])
        )

    def any_type(self):
        real = "floats" in self.features and self.chance(0.2)
        return self.pick("float", *REALS) if real else self.integer_type()

    def constant(self, bits=32):
        edge = self.pick(*EDGES) << self.pick(0, bits - 32)
        value = self.pick(
            edge, -edge, self.random.getrandbits(bits), self.random.randrange(20)
        )
        return f"{value % 2**bits}{'u' if bits == 32 else 'ull'}"

    def spell(self, place, uniform=False):
        """The place with its indices filled in."""
        count = place.text.count("{")
        indices = [self.index(uniform or self.chance(0.3)) for _ in range(count)]
        return place.text.format(*indices)

    def index(self, uniform):
        plain = [p for p in self.places if "{" not in p.text and p.type not in REALS]
        plain = [p for p in plain if p.uniform or not uniform]
        if self.chance(0.2):
            return str(self.random.randrange(16))
        return f"(u32){self.pick(*plain).text}"

    def read(self, uniform, bits):
        places = [place for place in self.places if place.uniform or not uniform]
        # The latest are the likeliest, so that loops use their counters.
        place = self.pick(*(places[-3:] if self.chance(0.25) else places))
        text = self.spell(place, uniform)
        if place.type in REALS:
            text = f"{self.pick('whole', 'bits_of')}_{place.type}({text})"
        return f"(u{bits}){text}"

    def unsigned(self, uniform, depth, bits=32):
        """An expression of the type u32 or u64."""
        if depth <= 0 or self.chance(0.15):
            return (
                self.constant(bits) if self.chance(0.15) else self.read(uniform, bits)
            )
        forms = [self.arithmetic] * 6 + [
            self.shift,
            self.shift,
            self.convert,
            self.select,
        ]
        forms += [self.idiom] + [self.divide] * ("division" in self.features)
        return f"(u{bits})({self.pick(*forms)(uniform, depth - 1, bits)})"

    def operands(self, uniform, depth, bits):
        return (
            self.unsigned(uniform, depth, bits),
            self.unsigned(uniform or self.chance(0.25), depth - 1, bits),
        )

    def arithmetic(self, uniform, depth, bits):
        a, b = self.operands(uniform, depth, bits)
        return f"{a} {self.pick(*'++--**&|^^')} {self.pick('', '', '', '~', '-')}{b}"

    def shift(self, uniform, depth, bits):
        a, b = self.operands(uniform, depth, bits)
        by = self.pick(f"({b} & {bits - 1})", self.random.randrange(bits))
        return self.pick(f"{a} << {by}", f"{a} >> {by}", f"(i{bits}){a} >> {by}")

    def divide(self, uniform, depth, bits):
        a, b = self.operands(uniform, depth, bits)
        operator, known = (
            self.pick("/", "%"),
            self.pick(3, 7, 8, 10, 255, 4096, 1000003),
        )
        small = self.read(uniform, bits)
        return self.pick(
            f"{a} {operator} ({b} | 1)",
            f"{a} {operator} {known}",
            f"{small} ? {a} {operator} {small} : {b}",
            f"(i{bits}){a} {operator} {self.pick(known, -known)}",
            f"(i{bits}){a} {operator} ((i{bits})({b} >> 9) + 1)",
            f"(i{bits}){a} {operator} (-2 - (u8){b})",
        )

    def convert(self, uniform, depth, bits):
        if "wide" in self.features and self.chance(0.5):
            other = self.unsigned(uniform, depth, 96 - bits)
            return self.pick(
                f"(i32){other}", f"(u64){other} >> 29", f"(i64)(i32){other} * 77777"
            )
        return f"({self.integer_type()}){self.unsigned(uniform, depth, bits)}"

    def select(self, uniform, depth, bits):
        a, b = self.operands(uniform, depth, bits)
        condition = self.condition(uniform or self.chance(0.3), depth)
        return self.pick(
            condition, f"{condition} ? {a} : {b}", f"{condition} ? {b} : {a}"
        )

    def idiom(self, uniform, depth, bits):
        """Forms that the optimiser knows, and turns into operations of their own."""
        a, b = self.read(uniform, bits), self.read(uniform, bits)
        signed, suffix = f"(i{bits})", "" if bits == 32 else "ll"
        overflows = f"__builtin_{self.pick('add', 'sub', 'mul')}_overflow"
        return self.pick(
            f"{a} < {b} ? {a} : {b}",
            f"{signed}{a} > {signed}{b} ? {a} : {b}",
            f"{signed}{a} < 0 ? -{a} : {a}",
            f"{a} > {b} ? {a} - {b} : 0",
            f"{a} + {b} < {a} ? (u{bits})-1 : {a} + {b}",
            f"{a} << ({b} & {bits - 1}) | {a} >> (-{b} & {bits - 1})",
            f"(i16){a} * (i8){b} + (u16){b}",
            f"(i8){a} + (i8){b} > 127 ? 127 : (i8){a} + (i8){b}",
            f"(u64)(u32){a} * (u32){b} >> 32",
            f"(i64)(i32){a} * (i32){b} >> 16",
            f"__builtin_popcount{suffix}({a})",
            f"{a} ? __builtin_{self.pick('clz', 'ctz')}{suffix}({a}) : {bits}",
            f"__builtin_bswap{bits}({a})",
            f"{overflows}({a}, {b}, &(u{bits}){{0}})",
            f"{overflows}({signed}{a}, {signed}{b}, &(i{bits}){{0}})",
        )

    def real(self, uniform, depth, type):
        reals = [
            p for p in self.places if p.type in REALS and (p.uniform or not uniform)
        ]
        if depth > 0 and self.chance(0.7):
            a, b = (self.real(uniform, depth - 1, type) for _ in range(2))
            return f"({a} {self.pick(*'+-*/')} {b})"
        if reals and self.chance(0.5):
            return (
                f"{self.pick('', '-')}({type}){self.spell(self.pick(*reals), uniform)}"
            )
        whole = f"({self.integer_type()}){self.read(uniform, 64 if self.chance(0.2) else 32)}"
        return f"({type}){self.pick(whole, whole, '0.1', '-2.5', '1e-20', '3e9')}"

    def value(self, type, uniform, depth=2):
        if type in REALS:
            return self.real(uniform, min(depth, 2), type)
        if type == "bool":
            return self.condition(uniform, depth - 1)
        return f"({type}){self.unsigned(uniform, depth, 64 if type in WIDE else 32)}"

    def condition(self, uniform, depth=1):
        """Most are true about half of the time, and some nearly always or hardly ever."""
        if depth > 0 and self.chance(0.3):
            a, b = (
                self.condition(uniform or self.chance(0.3), depth - 1) for _ in range(2)
            )
            return f"{self.pick('', '', '!')}({a} {self.pick('&&', '||', '&&', '||', '^')} {b})"
        flags = [
            p for p in self.places if p.type == "bool" and (p.uniform or not uniform)
        ]
        if flags and self.chance(0.3):
            return self.spell(self.pick(*flags), uniform)
        if self.chance(0.45):
            type = self.pick(self.any_type(), "u32").replace("bool", "i8")
            a, b = self.value(type, uniform, depth), self.value(type, uniform, 0)
            return f"({a} {self.pick(*COMPARISONS[:4] * 3, *COMPARISONS)} {b})"
        if not uniform and self.chance(0.2):
            return f"(pe {self.pick(*COMPARISONS)} {self.pick(0, 1, 8, 31, 63, 64, 'u % 64')})"
        mask = self.pick(1, 2, 3, 3, 4, 7, 16, 63)
        return f"(({self.unsigned(uniform, depth)} & {mask}) {self.pick('==', '!=')} 0)"
