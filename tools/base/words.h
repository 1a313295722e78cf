// Walks a command line. getopt will not do here: several parsers share one line, each leaving the
// others' words alone, and `-ex` is a long option with one dash.
#ifndef TOOLS_BASE_WORDS_H
#define TOOLS_BASE_WORDS_H

#include <epu_host.h>

struct words {
    char **next; // the list ends in NULL
    epu_error *error;
    bool failed;        // then `error` says why, and no word is left
    bool options_ended; // by `--`
};

static inline bool words_left(const struct words *words) {
    return !words->failed && *words->next;
}

// Each of these consumes the option if it comes next, and says whether it did.
bool words_flag(struct words *words, const char *name);
// --help or -h.
bool words_help(struct words *words);
// A flag that turns `setting` on.
bool words_switch(struct words *words, const char *name, bool *setting);
// "--name VALUE" or "--name=VALUE", and for one letter also "-nVALUE".
bool words_value(struct words *words, const char *name, const char **value);
// The same, for a value that may be empty.
bool words_text(struct words *words, const char *name, const char **value);

struct unit {
    const char *suffix; // NULL ends a list
    double scale;
};

// A whole number such as 4096, 0x1000, 1e9 or, with `units`, 1.7GHz. `units` may be NULL.
bool whole_number_parse(const char *text, const struct unit *units, uint64_t *number);
// An option that takes one.
bool words_number(struct words *words, const char *name, const struct unit *units, uint64_t least,
                  uint64_t greatest, uint64_t *number);
// The value's index in a list that ends in NULL.
bool words_choice(struct words *words, const char *name, const char *const *choices, int *choice);

// Consumes a word that is not an option, or the one after `--`. Otherwise fails and returns NULL.
const char *words_operand(struct words *words);

void words_fail(struct words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
