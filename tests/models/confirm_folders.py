"""confirm_folders.py EPU_LLM [--update]: puts the questions of folders.py to `transformers`.

It fails if answers.json differs, or with --update rewrites it. Then it compares epu-llm's token ids
with those of `transformers` on random folders, which mix every setting of the tokenizer.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import check_folders
import folders
import torch
import transformers

RANDOM_FOLDERS = 1500
MARKS = [
    "<s>",
    "</s>",
    "<x>",
    "<x>a",
    "ab",
    "a b",
    " <y>",
    "\n",
    "e\u0301",
    "<|endoftext|>",
]
FRAGMENTS = [
    *MARKS,
    *"aab12_é z<>▁",
    "  ",
    "\u3000",
    "\u180e",
    "\x85",
    "\u200d",
    "\r\n",
    "'s",
]
CLASSES = [
    None,
    "PreTrainedTokenizerFast",
    "LlamaTokenizer",
    "Qwen2TokenizerFast",
    "GPT2Tokenizer",
]


def chat(tokenizer, prompt, system):
    """The text and the ids of one turn."""
    messages = [] if system is None else [{"role": "system", "content": system}]
    messages.append({"role": "user", "content": prompt})
    apply = tokenizer.apply_chat_template
    return [
        apply(messages, add_generation_prompt=True, tokenize=False),
        apply(messages, add_generation_prompt=True)["input_ids"],
    ]


def greedy(network, tokenizer, ids, count):
    prompt = torch.tensor([ids])
    made = network.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        do_sample=False,
        max_new_tokens=count,
    )[0, len(ids) :].tolist()
    stops = network.generation_config.eos_token_id
    stopped = made[-1] in (stops if isinstance(stops, list) else [stops])
    return tokenizer.decode(made[:-1] if stopped else made, skip_special_tokens=True)


def ask(folder, case):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if case["ask"] == "turn":
        return chat(tokenizer, case["text"], case["system"])
    ids = tokenizer(case.get("text", folders.TEXT))["input_ids"]
    if case["ask"] == "ids":
        return ids
    network = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32
    )
    if case["ask"] == "answer":
        return greedy(network, tokenizer, ids, folders.NEW_TOKENS)
    last = network(torch.tensor([ids])).logits[0, -1, : folders.SHOWN_LOGITS]
    return [round(value, 2) for value in last.tolist()]


def confirm(update):
    answers = {}
    for name, case in folders.CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders.write(Path(scratch), **case["folder"])
            answers[name] = ask(scratch, case)
    if update:
        lines = [
            f"  {json.dumps(name)}: {json.dumps(value)}"
            for name, value in answers.items()
        ]
        check_folders.ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    recorded = json.loads(check_folders.ANSWERS.read_text())
    wrong = [
        name
        for name, case in folders.CASES.items()
        if not check_folders.agree(case, recorded[name], answers[name], 0.011)
    ]
    print(f"{len(answers)} recorded answers; unconfirmed: {wrong or 'none'}")
    return not wrong


def random_token(source, text):
    names = "single_word", "lstrip", "rstrip", "normalized", "special"
    return folders.token(text, **{name: source.random() < 0.3 for name in names})


def random_tokens(source):
    return [
        random_token(source, text) for text in source.sample(MARKS, source.randrange(4))
    ]


def some_of(source, choices):
    return {key: value for key, value in choices.items() if source.random() < 0.35}


def random_names(source):
    names = {
        name + "_token": source.choice([*MARKS, None]) for name in ("bos", "eos", "pad")
    }
    names["image_token"] = source.choice(MARKS)
    names["additional_special_tokens"] = source.sample(MARKS, 2)
    names["extra_special_tokens"] = source.choice([{}, {"tool_token": "<x>"}, ["ab"]])
    return some_of(source, names)


def random_tokenizer(source):
    scheme = source.choice(["first", "always", "never"])
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme}
    metaspace["split"] = source.random() < 0.5
    make, parts = source.choice(
        [
            (folders.piece_tokenizer, {}),
            (folders.piece_tokenizer, {"normalizer": None, "pre_tokenizer": metaspace}),
            (folders.byte_tokenizer, {"normalizer": {"type": "NFKC"}}),
            (folders.byte_tokenizer, {"pre_tokenizer": folders.DIGITS_FIRST}),
        ]
    )
    return make(*random_tokens(source), **parts)


def random_case(source):
    options = {
        name: source.random() < 0.5
        for name in (
            "legacy",
            "add_prefix_space",
            "add_bos_token",
            "split_special_tokens",
        )
    }
    options["added_tokens_decoder"] = dict(
        zip(["300", "9", "41"], random_tokens(source))
    )
    settings = {"tokenizer_class": source.choice(CLASSES), **some_of(source, options)}
    older = {
        "special_tokens_map": {
            **random_names(source),
            "unk_token": random_token(source, "<x>"),
        },
        "added_tokens": {source.choice(MARKS): 200},
    }
    return folders.ids(
        "".join(source.choices(FRAGMENTS, k=40)),
        random_tokenizer(source),
        config={"model_type": source.choice(["llama", "llama", "qwen2", "qwen3"])},
        tokenizer_config={**settings, **random_names(source)},
        rename=lambda name: None,
        **some_of(source, older),
    )


def compare_at_random(program):
    wrong, skipped = [], 0
    for seed in range(RANDOM_FOLDERS):
        case = random_case(random.Random(seed))
        with tempfile.TemporaryDirectory() as scratch:
            folders.write(Path(scratch), **case["folder"])
            try:
                theirs = ask(scratch, case)
            except KeyboardInterrupt:
                raise
            except BaseException:  # a panic in `tokenizers` is no Exception
                skipped += 1
                continue
            if check_folders.ask(program, Path(scratch), case) != theirs:
                wrong.append(seed)
    print(
        f"ids of {RANDOM_FOLDERS - skipped} random folders (transformers fails on {skipped} more);",
        f"wrong seeds: {wrong or 'none'}",
    )
    return not wrong and skipped < RANDOM_FOLDERS / 10


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    confirmed = confirm("--update" in sys.argv[2:])
    sys.exit(0 if compare_at_random(sys.argv[1]) and confirmed else 1)
