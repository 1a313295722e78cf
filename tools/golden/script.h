// A test file, parsed. docs/guide/testing.md describes the directives.
#ifndef TOOLS_GOLDEN_SCRIPT_H
#define TOOLS_GOLDEN_SCRIPT_H

#include "isa/support/text.h"

#include <epu_host.h>

// X(name, keyword, least words, most words); 0 most words means one TEXT, to the line's end.
#define DIRECTIVES(X)                                                                              \
    X(CASE, "case", 1, 1)                                                                          \
    X(PROGRAM, "program", 1, 1)                                                                    \
    X(TARGETS, "targets", 1, 64)                                                                   \
    X(CORES, "cores", 1, 64)                                                                       \
    X(OPTIONS, "options", 1, 256)                                                                  \
    X(SET, "set", 1, 256)                                                                          \
    X(EXPECT, "expect", 1, 3)                                                                      \
    X(PRINTS, "prints", 0, 0)                                                                      \
    X(STDOUT, "stdout", 1, 1)                                                                      \
    X(STDERR, "stderr", 1, 1)                                                                      \
    X(CYCLES, "cycles", 0, 64)                                                                     \
    X(ERROR, "error", 0, 0)                                                                        \
    X(WARNING, "warning", 0, 0)                                                                    \
    X(TRAP, "trap", 0, 0)                                                                          \
    X(FINDING, "finding", 0, 0)                                                                    \
    X(DEBUG, "debug", 1, 1)                                                                        \
    X(STATUS, "status", 1, 1)                                                                      \
    X(LOCK, "lock", 0, 256)

enum directive_kind {
#define X(name, ...) DIRECTIVE_##name,
    DIRECTIVES(X)
#undef X
        DIRECTIVE_KINDS
};

struct directive {
    enum directive_kind kind;
    uint32_t line;
    size_t case_number; // from 1; 0 if it belongs to every case
    bool follows_code;
    char **words; // ended by NULL
    size_t word_count;
    size_t start, end;         // where the words lie in the file
    struct isa_buffer rewrite; // what --update puts there instead, if anything
};

struct script {
    const char *path, *file_name;
    char *folder; // empty, or ends in a slash
    struct isa_buffer text;
    const struct isa_encoding *encoding;
    struct directive *directives;
    size_t count, case_count;
};

const char *directive_keyword(enum directive_kind kind);

#define CHECKSUM_PREFIX "crc32:"

// The golden file that it names, as written, or NULL.
const char *directive_golden_file(const struct directive *directive);
// Whether a `lock` names that directive's result. One with no words names all but the cycles.
bool lock_covers(const struct directive *lock, const struct directive *directive);

// Free the script whatever the result. A source file may have no directives.
bool script_read(struct script *script, const char *path, epu_error *error);
// Writes the file again if any directive has a rewrite.
bool script_save(const struct script *script, epu_error *error);
void script_free(struct script *script);

// The next directive of that kind that applies to the case, after `previous` or from the start.
struct directive *script_next(const struct script *script, size_t case_number,
                              enum directive_kind kind, const struct directive *previous);
// The last one, so that a case's own wins over a common one. NULL if there is none.
struct directive *script_find(const struct script *script, size_t case_number,
                              enum directive_kind kind);

// Whether a word of `targets` is a machine file, and not a preset.
bool is_machine_file(const char *target);

// One word of `cycles`: [TARGET[/CORES]](=|<=)N, or only N.
struct cycle_rule {
    char target[256]; // empty for every run
    uint32_t cores;
    bool is_bound;
    uint64_t cycles;
};

bool cycle_rule_parse(const char *word, struct cycle_rule *rule);

struct tolerance {
    double absolute, relative;
};

// From the words of `expect` after the first.
bool tolerance_parse(char *const *words, struct tolerance *tolerance);

#endif
