// Checks a run's cycle count against a `cycles` directive, and rewrites the directive for --update.
#include "tools/golden/run.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

static bool read_cycles(const struct run *run, uint64_t *cycles) {
    json_t *stats = json_load_file(run_stats_path(run).text, 0, NULL);
    const json_t *value = json_object_get(stats, "cycles");
    bool found = json_is_integer(value);
    *cycles = (uint64_t)json_integer_value(value);
    json_decref(stats);
    return found;
}

static struct path run_label(const struct run *run) {
    return run->cores == 1 ? path_of("%s", run->target) : path_of("%s/%u", run->target, run->cores);
}

// The directive's words, each after a space, with any changes made so far.
static struct isa_buffer current_words(const struct directive *directive) {
    struct isa_buffer words = {0};
    isa_buffer_append(&words, directive->rewrite.data, directive->rewrite.size);
    for (char **word = directive->words; !directive->rewrite.size && *word; word++)
        isa_buffer_printf(&words, " %s", *word);
    return words;
}

struct verdict {
    bool is_covered, is_changed;
    struct isa_buffer words;
};

static void apply_rule(struct run *run, const struct directive *directive, const char *word,
                       uint64_t actual, struct verdict *verdict) {
    struct cycle_rule rule;
    cycle_rule_parse(word, &rule);
    bool applies =
        !*rule.target || (strcmp(rule.target, run->target) == 0 && rule.cores == run->cores);
    verdict->is_covered |= applies;
    bool may_accept = applies && !rule.is_bound &&
                      run_claim(run, directive, *rule.target ? run_label(run).text : "");
    if (may_accept && actual != rule.cycles) {
        const char *equals = strchr(word, '=');
        isa_buffer_printf(&verdict->words, " %.*s%" PRIu64, equals ? (int)(equals - word) + 1 : 0,
                          word, actual);
        verdict->is_changed = true;
        return;
    }
    isa_buffer_printf(&verdict->words, " %s", word);
    if (applies && (rule.is_bound ? actual > rule.cycles : actual != rule.cycles))
        run_fail(run, directive, "it took %" PRIu64 " cycles, %s %" PRIu64 " (%+" PRId64 ")",
                 actual, rule.is_bound ? "more than" : "not", rule.cycles,
                 (int64_t)(actual - rule.cycles));
}

// Whether another `cycles` line of the case has a figure for this run, or would get it first.
static bool is_covered_elsewhere(const struct run *run, const struct directive *directive) {
    FOR_EACH_DIRECTIVE(other, run, DIRECTIVE_CYCLES) {
        struct cycle_rule rule;
        for (char **word = other->words; other != directive && *word; word++)
            if (cycle_rule_parse(*word, &rule) && directive->word_count &&
                (!*rule.target || (!strcmp(rule.target, run->target) && rule.cores == run->cores)))
                return true;
    }
    return directive->word_count && directive != run_find(run, DIRECTIVE_CYCLES);
}

static void add_rule(struct run *run, const struct directive *directive, uint64_t actual,
                     struct verdict *verdict) {
    struct path label = run_label(run);
    verdict->is_changed = run_claim(run, directive, label.text);
    if (verdict->is_changed)
        isa_buffer_printf(&verdict->words, " %s=%" PRIu64, label.text, actual);
    else
        run_fail(run, directive, "no cycle count is recorded for %s; --update adds %" PRIu64,
                 label.text, actual);
}

void check_cycles(struct run *run, struct directive *cycles) {
    uint64_t actual;
    if (!read_cycles(run, &actual)) {
        run_fail(run, cycles, "only a run that succeeds has a cycle count");
        return;
    }
    struct isa_buffer words = current_words(cycles);
    struct verdict verdict = {0};
    size_t reported = run->result->report.size;
    char *rest = words.data;
    for (const char *word; rest && (word = strtok_r(rest, " ", &rest));)
        apply_rule(run, cycles, word, actual, &verdict);
    if (!verdict.is_covered && !is_covered_elsewhere(run, cycles))
        add_rule(run, cycles, actual, &verdict);
    if (run->result->report.size > reported)
        run_explain_lock(run, cycles);
    if (verdict.is_changed) {
        isa_buffer_free(&cycles->rewrite);
        cycles->rewrite = verdict.words;
        isa_buffer_printf(&run->result->updates, "  recorded %" PRIu64 " cycles\n", actual);
    } else {
        isa_buffer_free(&verdict.words);
    }
    isa_buffer_free(&words);
}
