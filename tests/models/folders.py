"""Tiny model folders that differ in one setting each, and what is asked of them.

A case is a question and the changes to the usual folder. The questions are `logits` (the last ones
of TEXT), `ids` (of a text), `turn` (the chat template's text and ids) and `answer` (greedy).
"""

import functools
import json
import random
import struct

WIDTH, VOCABULARY, NEW_TOKENS, SHOWN_LOGITS = 32, 128, 12, 10
TEXT = "Nine geese stood on the weir, and the miller counted them twice."
BYTES = ["\u010a", "\u0120", *map(chr, range(33, 127))]  # newline, space and ASCII
PIECES = ["<unk>", "<s>", "</s>", *"▁abc<>_1\n", "▁a", "▁b", "ab", "<0xC3>", "<0xA9>"]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
SPACE_MARKS = [
    {"type": "Prepend", "prepend": "▁"},
    {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
]
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 256,
}


@functools.cache
def weights():
    """Only random() is used, since Python promises to keep its sequence."""
    source = random.Random(5)

    def matrix(rows, spread, used):
        values = [spread * (2 * source.random() - 1) for _ in range(used * WIDTH)]
        return [rows, WIDTH], values + [0] * (rows - used) * WIDTH

    made = {
        "model.embed_tokens.weight": matrix(VOCABULARY, 0.6, VOCABULARY),
        "lm_head.weight": matrix(VOCABULARY, 0.6, len(BYTES)),
        "model.norm.weight": ([WIDTH], [1] * WIDTH),
    }
    for name in "input_layernorm", "post_attention_layernorm":
        made[f"model.layers.0.{name}.weight"] = made["model.norm.weight"]
    for name in "q", "k", "v", "o":
        made[f"model.layers.0.self_attn.{name}_proj.weight"] = matrix(
            WIDTH, 0.45, WIDTH
        )
    for name in "gate", "up", "down":
        made[f"model.layers.0.mlp.{name}_proj.weight"] = matrix(WIDTH, 0.15, WIDTH)
    return made


def safetensors(rename):
    """`rename` gives each tensor's name in the file, or None to leave it out."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (shape, values) in weights().items():
        if rename(name):
            raw = struct.pack(f"<{len(values)}f", *values)
            span = [len(data), len(data) + len(raw)]
            header[rename(name)] = {
                "dtype": "F32",
                "shape": shape,
                "data_offsets": span,
            }
            data += raw
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def token(content, **flags):
    names = "single_word", "lstrip", "rstrip", "normalized", "special"
    return {"content": content, **dict.fromkeys(names, False), **flags}


def tokenizer(spellings, merges, added, model=(), **parts):
    vocabulary = {text: i for i, text in enumerate(spellings)}
    known = dict(vocabulary)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": known.setdefault(t["content"], len(known)), **t} for t in added
        ],
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges, **dict(model)},
        **parts,
    }


def byte_tokenizer(*added, **parts):
    parts = {"pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL, **parts}
    spellings = [*BYTES, "12", "\u0120a", "\u0120\u0120", "\u01201"]
    return tokenizer(
        spellings, ["1 2", "\u0120 a", "\u0120 \u0120", "\u0120 1"], added, **parts
    )


def piece_tokenizer(*added, **parts):
    usual = [token(text, special=True) for text in PIECES[:3]]
    parts = {
        "normalizer": {"type": "Sequence", "normalizers": SPACE_MARKS},
        "model": {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True},
        **parts,
    }
    return tokenizer(PIECES, ["▁ a", "▁ b", "a b"], [*usual, *added], **parts)


def write(folder, config=(), rename=str, files=(), **json_files):
    """`files` are written as they are, and the other arguments as NAME.json."""
    json_files = {
        "tokenizer": byte_tokenizer(),
        "config": {**CONFIG, **dict(config)},
        **json_files,
    }
    contents = {f"{name}.json": json.dumps(value) for name, value in json_files.items()}
    contents["model.safetensors"] = safetensors(rename)
    for name, content in {**contents, **dict(files)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )


def without(*parts):
    return lambda name: None if any(part in name for part in parts) else name


def swap_tables(name):
    tables = "lm_head.weight", "model.embed_tokens.weight"
    return tables[name == tables[0]] if name in tables else name


def logits(**folder):
    return {"ask": "logits", "folder": folder}


def ids(text, tokenizer, **folder):
    return {"ask": "ids", "text": text, "folder": {"tokenizer": tokenizer, **folder}}


def turn(template, system=None, files=(), **settings):
    marks = [token(text, special=True) for text in ("<|a|>", "<|z|>")]
    folder = {
        "tokenizer": byte_tokenizer(*marks),
        "tokenizer_config": {"chat_template": template, **settings},
        "files": files,
    }
    return {"ask": "turn", "text": " Is it <1>?", "system": system, "folder": folder}


def answer(config=(), **settings):
    folder = {"config": config, **({"generation_config": settings} if settings else {})}
    return {"ask": "answer", "text": TEXT, "folder": folder}


def named(tokenizer_class, **settings):
    return {"tokenizer_config": {"tokenizer_class": tokenizer_class, **settings}}


TIED = {"tie_word_embeddings": True}
LINEAR = {"rope_type": "linear", "factor": 3.0}
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
}
ORIGINAL = "original_max_position_embeddings"
DIGITS_FIRST = {
    "type": "Sequence",
    "pretokenizers": [{"type": "Digits", "individual_digits": True}, BYTE_LEVEL],
}
TURNS = "{% for m in messages %}<|a|>{{ m.role }}:{{ m.content }}<|z|>{% endfor %}"
LOOSE_TEMPLATE = """\
{% set seen = namespace(system=false) %}
{% for message in messages %}
    {% if message['role'] == 'system' %}
        {% set seen.system = true %}
        {% continue %}
    {% endif %}
    {% generation %}{{ message.content | trim | upper }}{% endgeneration %}

    {{- {'z': '<', 'a': seen.system} | tojson }}
{% endfor %}
{{ tools is none }} {{ documents is defined }} {{ strftime_now('%Y') | length }}
"""
# The usual model's answer to TEXT starts with the first three, and later has the last.
FIRST, SECOND, THIRD, LATER = map(BYTES.index, "3&`L")

CASES = {
    "plain": logits(),
    "tied, with a head of its own": logits(config=TIED, rename=swap_tables),
    "tied, with only a head": logits(config=TIED, rename=without("embed_tokens")),
    "tied, with only an embedding": logits(config=TIED, rename=without("lm_head")),
    "untied, with no prefix": logits(rename=lambda name: name.removeprefix("model.")),
    "with the prefix twice": logits(rename=lambda name: "model." + name),
    "weights in a named file": logits(
        config={"transformers_weights": "new/w.safetensors"},
        files={"new/w.safetensors": safetensors(swap_tables)},
    ),
    "numbers as Python writes them": logits(
        config={"notes": [float("nan"), -float("inf"), 10**40, '"NaN\\', "\0"]}
    ),
    "base in both places": logits(
        config={"rope_theta": 9e5, "rope_scaling": {**LINEAR, "rope_theta": 40.0}}
    ),
    "base only in replaced parameters": logits(
        config={"rope_scaling": LINEAR, "rope_parameters": {"rope_theta": 40.0}}
    ),
    "empty scaling": logits(config={"rope_scaling": {}, "rope_parameters": LINEAR}),
    "a factor with no type": logits(config={"rope_scaling": {"factor": 3.0}}),
    "original context at the top": logits(
        config={ORIGINAL: 16, "rope_scaling": {**LLAMA3, ORIGINAL: 128}}
    ),
    "original context left out": logits(config={"rope_scaling": LLAMA3}),
    "a window wider than the text": logits(
        config={"sliding_window": 100, "is_causal": True}
    ),
    "wide spaces stripped on the left": ids(
        "a\u2003\x85 <x>\u200b\x1f<x>b", byte_tokenizer(token("<x>", lstrip=True))
    ),
    "single words": ids(
        "ab a ab_ éab (ab) 1ab", byte_tokenizer(token("ab", single_word=True))
    ),
    "normalised tokens come second": ids(
        "a b<c> ab",
        piece_tokenizer(
            token("a b<", normalized=True), token("<c>"), token("ab", normalized=True)
        ),
    ),
    "a token composed by NFC": ids(
        "ae\u0301 é",
        byte_tokenizer(token("e\u0301", normalized=True), normalizer={"type": "NFC"}),
    ),
    "ids that skip": ids(
        "a<x>", {**byte_tokenizer(), "added_tokens": [{"id": 120, **token("<x>")}]}
    ),
    "unknown before bytes": ids("azzéa", piece_tokenizer()),
    "a merge listed twice": ids(
        "ab", tokenizer(PIECES, ["▁ a", "a b", "▁ a"], [], normalizer=SPACE_MARKS[0])
    ),
    "legacy left out": ids(
        " a<s>b zb", piece_tokenizer(), **named("LlamaTokenizerFast")
    ),
    "legacy": ids(" a<s>b", piece_tokenizer(), **named("LlamaTokenizer", legacy=True)),
    "Code Llama's class": ids(
        " a<s>b▁<MID>zzé",
        piece_tokenizer(),
        **named("CodeLlamaTokenizer", legacy=True),
    ),
    "no prefix space": ids(
        "a b", piece_tokenizer(), **named("LlamaTokenizer", add_prefix_space=False)
    ),
    "the class in config.json": ids(
        "a<s>b", piece_tokenizer(), config={"tokenizer_class": "LlamaTokenizer"}
    ),
    "Llama's class on bytes": ids(
        "a a", byte_tokenizer(), **named("LlamaTokenizerFast")
    ),
    "GPT-2's class": ids(
        "a12<|endoftext|>",
        byte_tokenizer(pre_tokenizer=DIGITS_FIRST),
        **named("GPT2Tokenizer", add_prefix_space=True),
    ),
    "Qwen2 has its own class": ids(
        "a12 1",
        byte_tokenizer(),
        config={"model_type": "qwen2"},
        **named("PreTrainedTokenizerFast"),
    ),
    "flags from the settings": ids(
        "a <x> a<y>",
        byte_tokenizer(token("<x>")),
        tokenizer_config={
            "added_tokens_decoder": {
                "101": token("<y>"),
                "100": token("<x>", rstrip=True),
            }
        },
    ),
    "a class drops unlisted tokens": ids(
        "a<c>",
        piece_tokenizer(token("<c>")),
        **named("LlamaTokenizer", added_tokens_decoder={}),
    ),
    "special tokens by name": ids(
        "<p><e><q><i>",
        byte_tokenizer(),
        tokenizer_config={
            "additional_special_tokens": ["<q>"],
            "image_token": "<i>",
            "pad_token": "<p>",
            "eos_token": "<e>",
        },
    ),
    "the older files": ids(
        "a <e> <t>",
        byte_tokenizer(),
        special_tokens_map={"eos_token": token("<e>", lstrip=True)},
        added_tokens={"<t>": 100},
    ),
    "special tokens split": ids(
        "a<s><c>",
        piece_tokenizer(token("<c>")),
        tokenizer_config={"split_special_tokens": True},
    ),
    "add_bos_token is not read": ids(
        "a", piece_tokenizer(), **named("LlamaTokenizer", add_bos_token=True)
    ),
    "a template's blocks and filters": turn(LOOSE_TEMPLATE, system="Be kind."),
    "a template's tokens": turn(
        "{{ bos_token }}{{ mark_token }}[{{ sep_token }}]" + TURNS + "{{ eos_token }}",
        bos_token={"__type": "AddedToken", "content": "<|a|>"},
        extra_special_tokens={"mark_token": "<|m|>"},
        files={"special_tokens_map.json": '{"eos_token": "<|z|>"}'},
    ),
    "a class's own tokens": turn(
        "{{ eos_token }}" + TURNS, tokenizer_class="GPT2Tokenizer"
    ),
    "an empty system message": turn(TURNS, system=""),
    "named templates": turn(
        [{"name": "tool_use", "template": "x"}, {"name": "default", "template": TURNS}]
    ),
    "a template file from Windows": turn(
        "x", files={"chat_template.jinja": f"a\r\n{TURNS}\r\nb\r\n"}
    ),
    "greedy": answer(),
    "a stop in config.json": answer({"eos_token_id": THIRD}),
    "a stop that generation_config.json replaces": answer(
        {"eos_token_id": SECOND}, eos_token_id=[LATER, 127]
    ),
    "a stop that generation_config.json lacks": answer(
        {"eos_token_id": SECOND}, do_sample=False
    ),
    "a penalty in config.json": answer({"repetition_penalty": 3.0}),
    "a reward for repeating": answer(repetition_penalty=0.7),
    "no token twice": answer(no_repeat_ngram_size=1),
    "bad words": answer(bad_words_ids=[[SECOND, THIRD], [LATER, SECOND]]),
    "suppressed tokens": answer(suppress_tokens=[THIRD], begin_suppress_tokens=[FIRST]),
    "a least length": answer(eos_token_id=SECOND, min_new_tokens=2),
    "a least length with the prompt": answer(eos_token_id=SECOND, min_length=66),
}
