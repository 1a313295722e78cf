// How far apart two names are, for messages that suggest the one that was meant.
#ifndef ISA_SUPPORT_SPELLING_H
#define ISA_SUPPORT_SPELLING_H

enum { ISA_LONGEST_COMPARED = 64 };

// The edits that turn one word into the other, ignoring case. Swapping neighbours counts as one.
// Neither is longer than ISA_LONGEST_COMPARED.
unsigned isa_edit_distance(const char *a, unsigned a_length, const char *b, unsigned b_length);

// Start with only `word` set. `name` is then the nearest of those considered.
struct isa_nearest {
    const char *word, *name;
    unsigned distance;
};

void isa_nearest_consider(struct isa_nearest *nearest, const char *name);

#endif
