// Takes a command's text apart. What is "outside" lies in no quotes, brackets or parentheses.
#ifndef TOOLS_DEBUG_CORE_TEXT_H
#define TOOLS_DEBUG_CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

// Cuts off the spaces at the end, and returns what follows those at the start.
char *text_trim(char *text);

// The length of the name that the text starts with, such as `sprite.x`, `%pe` or `$cycle`.
size_t text_name_length(const char *text);

// The length of the NAME or NAME[...] that the text starts with.
size_t text_reference_length(const char *text);

// The length of the first piece: quoted text, a bracket and all that it holds, or one character.
size_t text_piece_length(const char *text);

// Ends the text at the first outside character that is one of `marks`, and returns the trimmed
// rest, or NULL if there is none. The text before is trimmed at its end.
char *text_split(char *text, const char *marks);
// The same for a word that stands alone, such as "if".
char *text_split_at_word(char *text, const char *word);

// Comments start with `#` as in gdb, or with `;` or `//` as in the source.
bool text_starts_comment(const char *text);
// Cuts off a comment that follows a space.
void text_cut_comment(char *text);

// Takes the first word off the text, without its quotes if it has them. "" if there is none.
char *text_take_word(char **text);
// Takes that word off if it comes first.
bool text_take(char **text, const char *word);

// Whether the word is the start of the name, in either case.
bool text_abbreviates(const char *word, const char *name);

#endif
