// The instruction table, arranged for reading. An entry is the forms of one mnemonic that share a
// meaning. The ten relations of cmp, br and assert fold into one entry, with REL for the suffix.
#ifndef TOOLS_REFERENCE_ENTRIES_H
#define TOOLS_REFERENCE_ENTRIES_H

#include "isa/forms.h"
#include "isa/support/buffer.h"

enum { MAX_ENTRY_FORMS = 8, SUFFIX_SETS = ISA_SUFFIXES_REDUCTION + 1 };

struct section {
    const char *title, *introduction; // the introduction may be NULL
};

struct entry {
    const struct section *section;
    const struct isa_form *forms[MAX_ENTRY_FORMS];
    size_t count;
    bool is_folded;
};

// Lists the entries of a mnemonic, a family such as "dma", or with NULL all, in the manual's order.
size_t entries_find(const char *mnemonic, struct entry entries[ISA_OPCODES]);

struct reference_text {
    char text[512];
};

struct reference_text entry_spelling(const struct entry *entry, size_t form); // "ld.TYPE vd, ..."
struct reference_text entry_opcode(const struct entry *entry, size_t form);
struct reference_text entry_meaning(const struct entry *entry);

// Such as "TYPE", and all that it stands for, each between two of `quote`.
const char *suffix_set_name(enum isa_suffix_set set);
struct reference_text suffix_set_text(enum isa_suffix_set set, const char *quote);

// The suffix and the sense of a relation; false past the last.
bool relation_at(size_t index, const char **suffix, const char **sense);

void reference_print_text(const struct entry *entries, size_t count, FILE *stream);
// The whole of docs/reference/instructions.md.
void reference_print_markdown(FILE *stream);

#endif
