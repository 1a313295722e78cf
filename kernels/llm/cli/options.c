// The options of epu-llm and their help.
#include "kernels/llm/cli/options.h"

#include "kernels/llm/device/plan.h"

#include <stdlib.h>
#include <string.h>

enum {
    GENERATE = 1 << LLM_GENERATE,
    SCORE = 1 << LLM_SCORE,
    BENCH = 1 << LLM_BENCH,
    TOKENIZE = 1 << LLM_TOKENIZE,
    EXPORT = 1 << LLM_EXPORT,
    PROMPT = 1 << LLM_PROMPT,
    WITH_PROMPT = GENERATE | TOKENIZE | PROMPT,
    WITH_WEIGHTS = GENERATE | SCORE | BENCH | EXPORT,
};

static const struct epu_cli_command commands[LLM_COMMANDS + 1] = {
    [LLM_GENERATE] = {"generate", "a model's folder"},
    [LLM_SCORE] = {"score", "a model's folder"},
    [LLM_BENCH] = {"bench", "a config.json"},
    [LLM_TOKENIZE] = {"tokenize", "a model's folder"},
    [LLM_EXPORT] = {"export", "a model's folder"},
    [LLM_PROMPT] = {"prompt", "a model's folder"},
};

static const char help[] =
    "Usage: epu-llm generate MODEL_DIR --prompt TEXT [-n TOKENS]\n"
    "       epu-llm score MODEL_DIR --text FILE [--logits OUT.npy] [--tokens OUT.npy]\n"
    "       epu-llm bench CONFIG.json [--context N] [--prefill N]\n"
    "       epu-llm prompt MODEL_DIR --prompt TEXT [--system TEXT]\n"
    "       epu-llm tokenize MODEL_DIR --text FILE | --prompt TEXT\n"
    "       epu-llm export MODEL_DIR -o OUT.safetensors\n"
    "\n"
    "Runs a Llama, Qwen2 or Qwen3 model on the emulated EPU. MODEL_DIR holds config.json,\n"
    "tokenizer.json and safetensors weights.\n"
    "\n"
    "  generate   answer a prompt\n"
    "  score      print a text's perplexity\n"
    "  bench      run one decode step on made-up weights, after N tokens (default 128);\n"
    "             or with --prefill N, give the time to the first token after a prompt of N\n"
    "  prompt     print what the model's chat template makes of a prompt\n"
    "  tokenize   print the token ids of a text, or those that generate starts from\n"
    "  export     write the matrices as the device has them rounded, in F32\n"
    "\n"
    "Model:\n"
    "  --weights int8|int4   (default int8)\n"
    "  --head int8|int4      the output head's alone: int8 saves much of what int4 loses\n"
    "  --group SIZE|channel  weights that share a scale: 32 to 512, in steps of 8\n"
    "                        (default 128, or 64 or 32 where 128 does not divide a row)\n"
    "  --batch-size TOKENS   the most tokens in one launch, up to 192 (the default)\n"
    "  --reference           compute with the C model instead of the device\n"
    "\n"
    "Generating:\n"
    "  -n, --max-tokens N    stop after N tokens (default 128)\n"
    "  --system TEXT         the chat's system message\n"
    "  --raw                 continue the prompt, without the model's chat template\n"
    "  --temperature T       sample; 0 takes the likeliest token (the default)\n"
    "  --top-k K             sample among the K likeliest tokens\n"
    "  --top-p P             sample among the likeliest that together have probability P\n"
    "  --seed N              of the sampling (default 0)\n"
    "  --repetition-penalty R  make tokens that have come less likely; 1 does not\n"
    "generation_config.json gives the defaults of --top-k, --top-p and the penalty.\n";

static const char examples[] =
    "  epu-llm generate SmolLM2-135M-Instruct --prompt 'Why is the sky blue?'\n"
    "  epu-llm score SmolLM2-135M-Instruct --text story.txt --weights int4\n"
    "  epu-llm bench Qwen3-8B/config.json --weights int4 --target perform --cores 4\n";

static bool parse_bits(const char *option, const char *text, uint32_t *bits, epu_error *error) {
    *bits = strcmp(text, "int8") == 0 ? 8 : strcmp(text, "int4") == 0 ? 4 : 0;
    return *bits || epu_fail(error, "%s takes int8 or int4, not `%s`", option, text);
}

static bool parse_weights(const char *text, void *settings, epu_error *error) {
    struct llm_options *options = settings;
    return parse_bits("--weights", text, &options->weight_bits, error);
}

static bool parse_head(const char *text, void *settings, epu_error *error) {
    struct llm_options *options = settings;
    return parse_bits("--head", text, &options->head_bits, error);
}

static bool parse_group(const char *text, void *settings, epu_error *error) {
    struct llm_options *options = settings;
    char *end;
    long size = strtol(text, &end, 10);
    if (strcmp(text, "channel") == 0)
        size = LLM_GROUP_CHANNEL;
    else if (*end || size < LLM_MIN_GROUP || size > LLM_MAX_GROUP || size % 8)
        return epu_fail(error, "--group takes `channel` or a multiple of 8 from %d to %d, not `%s`",
                        LLM_MIN_GROUP, LLM_MAX_GROUP, text);
    options->group = (uint32_t)size;
    return true;
}

static const char *find_conflict(const struct llm_options *options) {
    if (options->line.command == LLM_TOKENIZE && !options->text == !options->prompt)
        return "`tokenize` needs --text or --prompt, and not both";
    if (!options->prompt && (options->raw || options->system))
        return "--raw and --system need --prompt";
    if (options->raw && options->system)
        return "--raw leaves out the chat format, so --system has no place";
    return NULL;
}

static bool check_chat(const struct llm_options *options, epu_error *error) {
    const char *conflict = options->line.is_answered ? NULL : find_conflict(options);
    if (!conflict)
        return true;
    epu_error_set(error, "%s", conflict);
    error->status = EPU_WRONG_USAGE;
    return false;
}

bool llm_options_parse(struct llm_options *options, char **argv, epu_error *error) {
    *options = (struct llm_options){
        .new_tokens = LLM_COUNT_NOT_GIVEN,
        .context = LLM_COUNT_NOT_GIVEN,
        .batch = LLM_MAX_BATCH,
        .weight_bits = 8,
        .sampler = {.temperature = -1, .top_k = LLM_COUNT_NOT_GIVEN, .top_p = -1},
        .repetition_penalty = -1};
    struct llm_sampler *sampler = &options->sampler;
    uint32_t seed = 0;
    const struct epu_cli_option table[EPU_CLI_MAX_OPTIONS] = {
        {"--prompt", WITH_PROMPT, .needed_by = GENERATE | PROMPT, .text = &options->prompt,
         .may_be_empty = true},
        {"--system", WITH_PROMPT, .text = &options->system, .may_be_empty = true},
        {"--raw", WITH_PROMPT, .flag = &options->raw},
        {"--max-tokens", GENERATE, .letter = "-n", .whole = &options->new_tokens, .least = 1,
         .greatest = LLM_MAX_CONTEXT},
        {"--temperature", GENERATE, .real = &sampler->temperature, .greatest = 100},
        {"--top-k", GENERATE, .whole = &sampler->top_k, .greatest = INT32_MAX,
         .needs = "--temperature"},
        {"--top-p", GENERATE, .real = &sampler->top_p, .greatest = 1, .needs = "--temperature"},
        {"--repetition-penalty", GENERATE, .real = &options->repetition_penalty, .least = 0.01,
         .greatest = 100},
        {"--seed", GENERATE, .whole = &seed, .greatest = UINT32_MAX},
        {"--text", SCORE | TOKENIZE, .needed_by = SCORE, .text = &options->text},
        {"--logits", SCORE, .text = &options->logits},
        {"--tokens", SCORE, .text = &options->tokens},
        {"--context", BENCH, .whole = &options->context, .greatest = LLM_MAX_CONTEXT - 1},
        {"--prefill", BENCH, .whole = &options->prefill, .least = 1, .greatest = LLM_MAX_CONTEXT},
        {"--output", EXPORT, .needed_by = EXPORT, .letter = "-o", .text = &options->output},
        {"--weights", WITH_WEIGHTS, .parse = parse_weights},
        {"--head", WITH_WEIGHTS, .parse = parse_head},
        {"--group", WITH_WEIGHTS, .parse = parse_group},
        {"--batch-size", GENERATE | SCORE | BENCH, .whole = &options->batch, .least = 1,
         .greatest = LLM_MAX_BATCH},
        {"--reference", GENERATE | SCORE, .flag = &options->reference},
    };
    struct epu_cli_syntax syntax = {"epu-llm", help, examples, commands, table, options};
    if (!epu_cli_parse(&syntax, argv, &options->line, error))
        return false;
    options->model = options->line.operand;
    sampler->seed = seed;
    return check_chat(options, error);
}
