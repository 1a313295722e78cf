// Chat templates and rules of generation that fail, or that meet an option. tests/models/ compares
// those that work with `transformers`.
#include "tests/unit/llm/tiny.h"

static struct command_result render(const char *template) {
    scratch_write("m/chat_template.jinja", template);
    return shell("epu-llm prompt m --prompt Hi");
}

static void expect_refusal(struct command_result result, const char *message) {
    cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT, "%s", message);
    cr_expect_str_empty(result.out);
    expect_contains(result.err, message);
}

static void write_model(void) {
    tiny_write("m", (struct tiny){.family = "llama"});
}

TestSuite(chat, .init = write_model);

Test(chat, a_model_with_no_template_continues_the_prompt) {
    cr_expect_str_eq(shell_ok("epu-llm prompt m --prompt Hi").out, "Hi");
    expect_refusal(shell("epu-llm prompt m --prompt Hi --system Rhyme."), "no chat template");
    cr_expect_str_eq(render("\xef\xbb\xbf<{{ messages[0].content }}>\r\n").out, "<Hi>");
    cr_expect_str_eq(shell_ok("epu-llm tokenize m --prompt Hi --raw").out, "72 105\n");
}

Test(chat, a_fault_is_named_with_its_line) {
    static const char *const cases[][2] = {
        {"a\n{% if %}", "m/chat_template.jinja: line 2 of the chat template: "},
        {"\n\n{{ raise_exception('No users!') }}", "line 3 of the chat template: No users!"},
        {"{{ 1 // 0 }}", "by zero"},
        {"{{ messages.append(1) }}", "unsafe"},
        {"{{ messages.__class__.__name__ }}", "unsafe"},
        {"{% include 'config.json' %}", "no loader"},
        {"{# #}", "prints nothing"},
        {"a\n\xe9", "m/chat_template.jinja:2: the byte 0xe9"},
    };
    for (size_t i = 0; i < LLM_COUNT(cases); i++)
        expect_refusal(render(cases[i][0]), cases[i][1]);
    expect_refusal(shell("epu-llm prompt m --prompt a --system \xff"), "--system:1: the byte 0xff");
    shell_ok("rm m/*.jinja");
    scratch_write("m/tokenizer_config.json",
                  "{\"chat_template\": [{\"name\": \"rag\", \"template\": \"a\"}]}");
    expect_refusal(shell("epu-llm prompt m --prompt Hi"), "named \"default\"");
}

Test(chat, a_runaway_stops) {
    static const char *const cases[][2] = {
        {"{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
         "stopped after 3 seconds"},
        {"{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "more than 16 MiB"},
        {"{{ messages[0].content * 10 ** 10 }}", "1024 MiB of memory"},
        {"{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"},
    };
    for (size_t i = 0; i < LLM_COUNT(cases); i++)
        expect_refusal(render(cases[i][0]), cases[i][1]);
}

Test(chat, needs_only_a_python_with_jinja2) {
    scratch_write("m/chat_template.jinja", "a");
    scratch_write("m/jinja2.py", "raise SystemExit(1)");
    cr_expect_str_eq(
        shell_ok("cp $BUILD/bin/epu-llm m && cd m && ./epu-llm prompt . --prompt b").out, "a");
    scratch_write("bare", "#!/bin/sh\nexec python3 -S \"$@\"\n");
    expect_refusal(shell("chmod +x bare && EPU_PYTHON=./bare epu-llm prompt m --prompt Hi"),
                   "python3-jinja2");
    expect_refusal(shell("EPU_PYTHON=./none epu-llm prompt m --prompt Hi"), "python3-jinja2");
}

static struct command_result generate(const char *settings, const char *options) {
    scratch_write("m/generation_config.json", text_of("{%s}", settings));
    return shell("epu-llm generate m --prompt Hello %s", options);
}

Test(chat, an_unsupported_rule_is_named) {
    static const char *const rules[][2] = {
        {"num_beams", "4"},           {"forced_eos_token_id", "0"},
        {"stop_strings", "[\"a\"]"},  {"sequence_bias", "[[[1], 2.0]]"},
        {"guidance_scale", "1.5"},    {"cache_implementation", "\"quantized\""},
        {"eos_token_id", "\"</s>\""}, {"repetition_penalty", "0"},
        {"typical_p", "0.5"},
    };
    for (size_t i = 0; i < LLM_COUNT(rules); i++)
        expect_refusal(generate(text_of("\"%s\": %s", rules[i][0], rules[i][1]), "--temperature 1"),
                       text_of("generation_config.json: \"%s\" is", rules[i][0]));
    cr_expect_eq(generate("\"num_beams\": 1, \"typical_p\": 0.5", "-n 1").status, 0);
}

Test(chat, an_option_takes_the_place_of_a_setting) {
    const char *greedy = generate("", "-n 8").out,
               *sampled = generate("", "-n 8 --temperature 9").out;
    cr_assert_str_neq(greedy, sampled);
    struct command_result asked = generate("\"do_sample\": true, \"temperature\": 0.7", "-n 8");
    cr_expect_str_eq(asked.out, greedy);
    expect_contains(asked.err, "add --temperature 0.7");
    cr_expect_str_eq(generate("\"top_k\": 1", "-n 8 --temperature 9").out, greedy);
    cr_expect_str_eq(generate("\"top_p\": 0", "-n 8 --temperature 9").out, greedy);
    cr_expect_str_eq(generate("\"min_p\": 1", "-n 8 --temperature 9").out, greedy);
    cr_expect_str_eq(generate("\"top_k\": 1", "-n 8 --temperature 9 --top-k 0").out, sampled);
    cr_expect_str_neq(generate("\"repetition_penalty\": 0.1", "-n 8").out, greedy);
    cr_expect_str_eq(generate("\"repetition_penalty\": 0.1", "-n 8 --repetition-penalty 1").out,
                     greedy);
    cr_expect_str_eq(generate("\"max_new_tokens\": 8", "").out, greedy);
    cr_expect_str_eq(generate("\"max_length\": 13", "").out, greedy);
    cr_expect_str_eq(generate("\"max_new_tokens\": 2", "-n 8").out, greedy);
}
