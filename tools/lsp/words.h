// The words of one line, found without the assembler: a line that is being typed may not parse, and
// one in a skipped branch never is.
#ifndef TOOLS_LSP_WORDS_H
#define TOOLS_LSP_WORDS_H

#include "tools/lsp/files.h"

// A name, number, mnemonic or directive, outside strings and comments.
struct word {
    const char *text;
    uint32_t column, length;
    bool is_head; // the statement's mnemonic, directive or macro
};

// Start from line_words.
struct line_words {
    struct line line;
    size_t next;
    struct word head; // of length 0 until it has been met
    bool is_in_operands;
};

struct line_words line_words(struct file *file, uint32_t line);
// False at the end, where `next` is the start of the comment, or else the line's length.
bool line_next_word(struct line_words *words, struct word *word);

// The word at or just before a position. Its length is 0 if there is none.
struct word word_at(struct file *file, struct position position);
bool word_is(struct word word, const char *text);
bool word_is_any_case(struct word word, const char *text);
bool is_name_character(char character);

#endif
