"""A calculator, as a program that torchwright compiles into a transformer's weights.

It reads `<bos>12-34=` and writes `-22<eos>`. Attention moves values between tokens, and ReLUs do
the arithmetic. Every value that counts is a whole number below 2^24, which FP32 holds exactly.
"""

import torch
from torch import Tensor
from torchwright import compile_to_onnx
from torchwright.graph import Linear, Node
from torchwright.graph.asserts import assert_in_range
from torchwright.ops.attention_ops import attend_mean_where, attend_to_offset
from torchwright.ops.inout_nodes import create_onehot_embedding, create_rope_config
from torchwright.ops.linear import concat
from torchwright.ops.relu.linear_relu_linear import linear_relu_linear

DIGITS = 3  # of an operand
PLACES = 2 * DIGITS  # of a result
LIMIT = 10**PLACES
VOCABULARY = [*"0123456789+-*=", "<bos>", "<eos>"]
MOST_TOKENS = 2 * DIGITS + 3 + PLACES
WIDTH, HEAD_WIDTH, MOST_RELUS = 256, 16, 256

TOKEN = create_onehot_embedding(VOCABULARY)
ROPE = create_rope_config(HEAD_WIDTH, MOST_TOKENS)


class Layer:
    """Sums of ReLUs of sums of its inputs. Each sum is written as its vector of weights."""

    def __init__(self, *inputs: Node) -> None:
        self.input = concat(list(inputs))
        *self.values, self.one = torch.eye(len(self.input) + 1)
        self.sums: dict[tuple[float, ...], int] = {}

    def relu(self, x: Tensor) -> Tensor:
        number = self.sums.setdefault(tuple(x.tolist()), len(self.sums))
        return (torch.arange(MOST_RELUS) == number).float()

    def is_positive(self, x: Tensor) -> Tensor:
        return self.relu(x) - self.relu(x - self.one)

    def times(self, x: Tensor, y: Tensor) -> Tensor:
        """Two digits' product, as the pairs among x + y things less those among x and among y."""

        def pairs(count: Tensor, most: int) -> Tensor:
            return total([self.relu(count - k * self.one) for k in range(1, most)])

        return pairs(x + y, 18) - pairs(x, 9) - pairs(y, 9)

    def give(self, outputs: list[Tensor], most: int) -> Node:
        first, second = (
            torch.tensor(list(self.sums)),
            torch.stack(outputs, 1)[: len(self.sums)],
        )
        node = linear_relu_linear(
            self.input, first[:, :-1], first[:, -1], second, torch.zeros(len(outputs))
        )
        return assert_in_range(node, 0, most)


def total(terms: list[Tensor], base: int = 1) -> Tensor:
    """With a base of 10, the number that has these digits, from the units up."""
    return torch.stack([base**place * term for place, term in enumerate(terms)]).sum(0)


def of_token(values: dict[str, int], otherwise: int = 0) -> Node:
    return Linear(
        TOKEN,
        torch.tensor([[float(values.get(token, otherwise))] for token in VOCABULARY]),
    )


def at_token(tokens: str, value: Node) -> Node:
    """What `value` was at the one earlier token that is among these."""
    return attend_mean_where(ROPE, of_token(dict.fromkeys(tokens, 1), -1), value)


def digits_of(tokens: list[Node]) -> Node:
    """Tokens come latest first. The first that is not a digit makes itself and the rest 0."""
    layer = Layer(*tokens)
    digits, stops = layer.values[0::2], layer.values[1::2]
    return layer.give(
        [layer.relu(digit - 9 * total(stops[: k + 1])) for k, digit in enumerate(digits)],
        9,
    )


def product_of(left: Node, right: Node) -> Node:
    layer = Layer(left, right)
    a, b = layer.values[:DIGITS], layer.values[DIGITS:]
    return layer.give([total([total([layer.times(x, y) for x in a], 10) for y in b], 10)], LIMIT)


def result_of(left: Node, operator: Node, right: Node) -> Node:
    """Its magnitude, and whether it is negative. LIMIT switches the other operations off."""
    layer = Layer(left, right, operator, product_of(left, right))
    *digits, plus, minus, times, product = layer.values
    a, b = total(digits[:DIGITS], 10), total(digits[DIGITS:], 10)
    cases = [(plus, a + b), (minus, a - b), (minus, b - a), (times, product)]
    values = [value - LIMIT * (layer.one - chosen) for chosen, value in cases]
    return layer.give(
        [total([layer.relu(value) for value in values]), layer.is_positive(values[2])],
        LIMIT,
    )


def next_token(result: Node, written: Node) -> Node:
    """A score for each token. A digit scores if the answer, with it, is how the result starts."""
    layer = Layer(result, of_token({"=": 1}), of_token(dict.fromkeys("-=", 1)), written)
    magnitude, is_negative, is_first, lacks_digits, *digits = layer.values
    answer = total(digits, 10)

    def reaches(digit: int) -> Tensor:
        start = 10 * answer + digit * layer.one
        return total(
            [layer.is_positive(magnitude + layer.one - start * 10**k) for k in range(PLACES)]
        )

    reached = [reaches(digit) for digit in range(11)]
    scores = {str(digit): reached[digit] - reached[digit + 1] for digit in range(10)}
    # Zeros can start any number, so other digits outweigh them, and the sign and the end outweigh all.
    scores["0"] /= 8
    scores["-"] = 2 * layer.relu(is_negative + is_first - layer.one)
    scores["<eos>"] = 2 * layer.relu(layer.one + answer - magnitude - lacks_digits)
    return layer.give([scores.get(token, torch.zeros(MOST_RELUS)) for token in VOCABULARY], LIMIT)


def export(path: str) -> int:
    """Writes the transformer as an ONNX file, and returns how many layers it has."""
    digit = of_token({str(value): value for value in range(10)})
    stop = of_token(dict.fromkeys("0123456789", 0), 1)
    recent = [attend_to_offset(ROPE, concat([digit, stop]), -back) for back in range(PLACES)]
    operand = digits_of(recent[1 : DIGITS + 1])
    operator = concat([of_token({sign: 1}) for sign in "+-*"])
    result = result_of(at_token("+-*", operand), at_token("+-*", operator), operand)
    scores = next_token(at_token("=", result), digits_of(recent))
    model = compile_to_onnx(
        scores,
        TOKEN,
        path,
        d=WIDTH,
        d_head=HEAD_WIDTH,
        max_seq_len=MOST_TOKENS,
        debug_sidecar=False,
    )
    return int(model.n_layers)
