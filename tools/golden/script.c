// Splits a test file into directives and words, and checks each, so that a misspelt directive is an
// error and not a test that checks nothing.
#include "tools/golden/script.h"

#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/files/kinds.h"
#include "tools/base/options.h"
#include "tools/tensor/tensor.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SCRIPT_BYTES = 64 << 20 };

static const struct {
    const char *keyword;
    size_t least_words, most_words;
} syntax[DIRECTIVE_KINDS] = {
#define X(name, ...) {__VA_ARGS__},
    DIRECTIVES(X)
#undef X
};

const char *directive_keyword(enum directive_kind kind) {
    return syntax[kind].keyword;
}

const char *directive_golden_file(const struct directive *directive) {
    if (directive->kind == DIRECTIVE_STDOUT || directive->kind == DIRECTIVE_STDERR)
        return directive->words[0];
    if (directive->kind != DIRECTIVE_EXPECT)
        return NULL;
    const char *value = strchr(directive->words[0], '=') + 1;
    bool is_checksum = strncmp(value, CHECKSUM_PREFIX, strlen(CHECKSUM_PREFIX)) == 0;
    return is_checksum || tensor_is_literal(value) ? NULL : value;
}

static bool is_result(enum directive_kind kind) {
    return kind == DIRECTIVE_EXPECT || kind == DIRECTIVE_STDOUT || kind == DIRECTIVE_STDERR ||
           kind == DIRECTIVE_CYCLES;
}

static bool is_result_named(const struct directive *directive, const char *name) {
    const char *own =
        directive->kind == DIRECTIVE_EXPECT ? directive->words[0] : syntax[directive->kind].keyword;
    return is_result(directive->kind) && strlen(name) == strcspn(own, "=") &&
           strncmp(own, name, strlen(name)) == 0;
}

bool lock_covers(const struct directive *lock, const struct directive *directive) {
    for (char **word = lock->words; *word; word++)
        if (is_result_named(directive, *word))
            return true;
    return !lock->word_count && is_result(directive->kind) && directive->kind != DIRECTIVE_CYCLES;
}

bool is_machine_file(const char *target) {
    return path_ends_with(target, ".json");
}

static bool is_target(const char *name) {
    for (const char *const *target = target_names; *target; target++)
        if (strcmp(name, *target) == 0)
            return true;
    return is_machine_file(name);
}

static bool is_number(const char *text, unsigned long long least, unsigned long long greatest) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && number >= least && number <= greatest;
}

bool cycle_rule_parse(const char *word, struct cycle_rule *rule) {
    *rule = (struct cycle_rule){.cores = 1};
    const char *file_end = strcasestr(word, ".json");
    size_t length = file_end                        ? (size_t)(file_end - word) + strlen(".json")
                    : isalpha((unsigned char)*word) ? strcspn(word, "/<=")
                                                    : 0;
    snprintf(rule->target, sizeof rule->target, "%.*s", (int)length, word);
    word += length;
    if (length && *word == '/')
        rule->cores = (uint32_t)strtoul(word + 1, (char **)&word, 10);
    rule->is_bound = strncmp(word, "<=", 2) == 0;
    word += rule->is_bound ? 2 : *word == '=';
    rule->cycles = strtoull(word, NULL, 10);
    return (!length || is_target(rule->target)) && is_number(word, 0, INT64_MAX);
}

bool tolerance_parse(char *const *words, struct tolerance *tolerance) {
    *tolerance = (struct tolerance){0};
    for (; *words; words++) {
        bool is_absolute = strncmp(*words, "abs=", 4) == 0;
        if (!is_absolute && strncmp(*words, "rel=", 4) != 0)
            return false;
        char *end;
        double value = strtod(*words + 4, &end);
        if (end == *words + 4 || *end || !isfinite(value) || value < 0)
            return false;
        *(is_absolute ? &tolerance->absolute : &tolerance->relative) = value;
    }
    return true;
}

static bool is_assignment(const char *word) {
    const char *equals = strchr(word, '=');
    return equals && equals > word && equals[1];
}

// What the word should have been, or NULL if it is good.
static const char *word_fault(const struct directive *directive, size_t index) {
    const char *word = directive->words[index];
    switch (directive->kind) {
    case DIRECTIVE_CASE:
        return strchr(word, '/') ? "a name without a slash" : NULL;
    case DIRECTIVE_TARGETS:
        return is_target(word) || strcmp(word, "all") == 0
                   ? NULL
                   : "nano, perform, ultra, all or FILE.json";
    case DIRECTIVE_CORES:
        return is_number(word, 1, ISA_MAX_CORES) ? NULL : "a number from 1 to 64";
    case DIRECTIVE_STATUS:
        return is_number(word, 0, EPU_EXIT_TRAP) ? NULL : "a number from 0 to 3";
    case DIRECTIVE_SET:
        return is_assignment(word) ? NULL : "NAME=VALUE";
    case DIRECTIVE_EXPECT:
        if (index == 0)
            return is_assignment(word) ? NULL : "NAME=VALUE";
        return tolerance_parse((char *[]){(char *)word, NULL}, &(struct tolerance){0})
                   ? NULL
                   : "abs=X or rel=X";
    case DIRECTIVE_CYCLES:
        return cycle_rule_parse(word, &(struct cycle_rule){0}) ? NULL : "N, nano=N or perform/4<=N";
    default:
        return NULL;
    }
}

static bool check_words(const struct directive *directive, epu_error *error) {
    const char *keyword = syntax[directive->kind].keyword;
    size_t most = syntax[directive->kind].most_words;
    if (directive->word_count < syntax[directive->kind].least_words)
        return epu_fail(error, "`%s` needs a value", keyword);
    if (most && directive->word_count > most)
        return epu_fail(error, "unexpected `%s` after `%s`", directive->words[most], keyword);
    for (size_t i = 0; i < directive->word_count; i++) {
        const char *wanted = word_fault(directive, i);
        if (wanted)
            return epu_fail(error, "`%s` takes %s, not `%s`", keyword, wanted, directive->words[i]);
    }
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static size_t skip_blanks(const char *text, size_t at, size_t end) {
    while (at < end && is_blank(text[at]))
        at++;
    return at;
}

// Copies a word without its quotes. Spaces inside quotes or brackets belong to it.
static bool copy_word(const char *text, size_t *at, size_t end, char **to) {
    char quote = 0;
    for (int depth = 0; *at < end && (quote || depth > 0 || !is_blank(text[*at])); ++*at) {
        char c = text[*at];
        if (quote ? c == quote : c == '"' || c == '\'') {
            quote = (char)(quote ? 0 : c);
            continue;
        }
        depth += quote ? 0 : (c == '[') - (c == ']');
        *(*to)++ = c;
    }
    *(*to)++ = '\0';
    return !quote;
}

// The words and their pointers share one allocation.
static bool split_words(const char *text, size_t end, struct directive *directive,
                        epu_error *error) {
    size_t at = skip_blanks(text, directive->start, end), slots = (end - at) / 2 + 2;
    if (!(directive->words = calloc(1, slots * sizeof(char *) + end - at + 1)))
        return fail_no_memory(error);
    char *to = (char *)(directive->words + slots);
    if (syntax[directive->kind].most_words == 0) {
        directive->words[directive->word_count++] = memcpy(to, text + at, end - at);
        return true;
    }
    for (; at < end && text[at] != '#'; at = skip_blanks(text, at, end)) {
        directive->words[directive->word_count++] = to;
        if (!copy_word(text, &at, end, &to))
            return epu_fail(error, "a quote is not closed");
        directive->end = at;
    }
    return true;
}

static bool parse_directive(struct script *script, size_t at, size_t end,
                            struct directive *directive, epu_error *error) {
    const char *text = script->text.data;
    directive->start = at;
    while (directive->start < end && !is_blank(text[directive->start]))
        directive->start++;
    directive->end = directive->start;
    size_t length = directive->start - at;
    while (directive->kind < DIRECTIVE_KINDS &&
           (strlen(syntax[directive->kind].keyword) != length ||
            strncasecmp(text + at, syntax[directive->kind].keyword, length) != 0))
        directive->kind++;
    if (directive->kind == DIRECTIVE_KINDS)
        return epu_fail(error, "unknown directive `%.*s`", (int)length, text + at);
    script->case_count += directive->kind == DIRECTIVE_CASE;
    directive->case_number = script->case_count;
    return split_words(text, end, directive, error) && check_words(directive, error);
}

// The end of the string or character at `at`. One that is never closed, which may be the very fault
// that is tested, counts as only its quote.
static size_t skip_quoted(const char *text, size_t at, size_t end) {
    for (size_t i = at + 1; i < end; i += text[i] == '\\' ? 2 : 1)
        if (text[i] == text[at])
            return i;
    return at;
}

// Where the directive in a line of assembly starts, or `end`.
static size_t find_directive(const char *text, size_t at, size_t end) {
    for (; at + 1 < end; at++) {
        if (text[at] == '"' || text[at] == '\'')
            at = skip_quoted(text, at, end);
        else if (text[at] == ';' || (text[at] == '/' && text[at + 1] == '/'))
            return text[at + 1] == '!' ? at + 2 : end;
    }
    return end;
}

// The same for C, where it follows `//!`.
static size_t find_c_directive(const char *text, size_t at, size_t end) {
    for (; at + 2 < end; at++) {
        if (text[at] == '"' || text[at] == '\'')
            at = skip_quoted(text, at, end);
        else if (text[at] == '/' && text[at + 1] == '/')
            return text[at + 2] == '!' ? at + 3 : end;
    }
    return end;
}

// Doxygen's comments start in the same way, so a C file is a test only if one has a keyword. `lock`
// tests nothing by itself, and starts many a comment.
static bool has_c_directive(const char *text) {
    while ((text = strstr(text, "//!"))) {
        text += 3 + strspn(text + 3, " \t");
        size_t length = strcspn(text, " \t\r\n");
        for (size_t i = 0; i < DIRECTIVE_KINDS; i++)
            if (i != DIRECTIVE_LOCK && strlen(syntax[i].keyword) == length &&
                !strncmp(text, syntax[i].keyword, length))
                return true;
    }
    return false;
}

static bool parse_line(struct script *script, size_t start, size_t end, uint32_t line,
                       struct isa_buffer *list, epu_error *error) {
    const char *text = script->text.data;
    while (end > start && isspace((unsigned char)text[end - 1]))
        end--;
    size_t first = skip_blanks(text, start, end), at = first;
    bool is_c = path_is_c(script->path);
    if (path_is_source(script->path))
        at = (is_c ? find_c_directive : find_directive)(text, first, end);
    bool follows_code = at > first + strlen(is_c ? "//!" : ";!");
    at = skip_blanks(text, at, end);
    if (at == end || text[at] == '#')
        return true;
    struct directive *directive = isa_buffer_extend(list, sizeof *directive);
    if (!directive)
        return fail_no_memory(error);
    script->directives = (struct directive *)list->data;
    script->count++;
    *directive = (struct directive){.line = line, .follows_code = follows_code};
    if (parse_directive(script, at, end, directive, error))
        return true;
    bool has_odd_space = memmem(text + at, end - at, "\xc2\xa0", 2);
    return has_odd_space ? fail_in(error, "the line has a no-break space") : false;
}

static bool parse_lines(struct script *script, epu_error *error) {
    const char *text = script->text.data;
    size_t size = script->text.size, start = 0;
    if (path_is_c(script->path) && !has_c_directive(text))
        return true;
    if (!path_is_source(script->path) && memchr(text, '\0', size))
        return epu_fail(error, "%s: it is not text", script->path);
    struct isa_buffer list = {0};
    for (uint32_t line = 1; start < size; line++) {
        size_t end = start;
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;
        if (!parse_line(script, start, end, line, &list, error))
            return fail_in(error, "%s:%u", script->path, line);
        start = end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    return true;
}

static bool has_result(const struct script *script, size_t case_number, const char *name) {
    for (const struct directive *each = script->directives;
         each < script->directives + script->count; each++)
        if ((!case_number || !each->case_number || each->case_number == case_number) &&
            is_result_named(each, name))
            return true;
    return false;
}

// A misspelt name would lock nothing.
static bool check_locks(const struct script *script, epu_error *error) {
    for (size_t i = 0; i < script->count; i++) {
        const struct directive *lock = &script->directives[i];
        for (char **word = lock->words; lock->kind == DIRECTIVE_LOCK && *word; word++)
            if (!has_result(script, lock->case_number, *word))
                return epu_fail(error,
                                "%s:%u: nothing called `%s` is expected, so it cannot be locked",
                                script->path, lock->line, *word);
    }
    return true;
}

bool script_read(struct script *script, const char *path, epu_error *error) {
    const char *slash = strrchr(path, '/');
    *script = (struct script){
        .path = path,
        .folder = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(""),
        .file_name = slash ? slash + 1 : path,
    };
    if (!script->folder)
        return fail_no_memory(error);
    if (!contents_read(path, MAX_SCRIPT_BYTES, &script->text, error))
        return false;
    script->encoding = isa_text_encoding(script->text.data, script->text.size);
    return isa_text_decode(&script->text, path, error) && parse_lines(script, error) &&
           check_locks(script, error);
}

bool script_save(const struct script *script, epu_error *error) {
    struct isa_buffer text = {0};
    size_t copied = 0;
    for (const struct directive *each = script->directives;
         each < script->directives + script->count; each++) {
        text.failed |= each->rewrite.failed;
        if (!each->rewrite.size)
            continue;
        isa_buffer_append(&text, script->text.data + copied, each->start - copied);
        isa_buffer_append(&text, each->rewrite.data, each->rewrite.size);
        copied = each->end;
    }
    isa_buffer_append(&text, script->text.data + copied, script->text.size - copied);
    isa_text_encode(&text, script->encoding);
    bool saved = copied == 0 || contents_write(script->path, &text, error);
    isa_buffer_free(&text);
    return saved;
}

void script_free(struct script *script) {
    for (size_t i = 0; i < script->count; i++) {
        free(script->directives[i].words);
        isa_buffer_free(&script->directives[i].rewrite);
    }
    free(script->directives);
    free(script->folder);
    isa_buffer_free(&script->text);
}

struct directive *script_next(const struct script *script, size_t case_number,
                              enum directive_kind kind, const struct directive *previous) {
    for (size_t i = previous ? (size_t)(previous - script->directives) + 1 : 0; i < script->count;
         i++) {
        struct directive *each = &script->directives[i];
        if (each->kind == kind && (!each->case_number || each->case_number == case_number))
            return each;
    }
    return NULL;
}

struct directive *script_find(const struct script *script, size_t case_number,
                              enum directive_kind kind) {
    struct directive *last = NULL;
    for (struct directive *each = NULL; (each = script_next(script, case_number, kind, each));)
        last = each;
    return last;
}
