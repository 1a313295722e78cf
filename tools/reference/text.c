// The reference for a terminal: some entries, then the operands and suffixes that they use.
#include "isa/machine.h"
#include "tools/base/style.h"
#include "tools/reference/entries.h"

#include <string.h>

enum { LINE_WIDTH = 100, FORM_WIDTH = 72, MEANING_COLUMN = 6, LEGEND_COLUMN = 22 };

struct legend {
    bool operands[ISA_OPERAND_KINDS], suffixes[SUFFIX_SETS], relations;
};

// Prints the label, and the text in a column to its right.
static void print_wrapped(FILE *stream, const char *label, int column, const char *text) {
    size_t room = (size_t)(LINE_WIDTH - column);
    do {
        size_t length = strlen(text);
        const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        fprintf(stream, "  %-*s%.*s\n", column - 2, label, (int)length, text);
        text += length + (space != NULL);
        label = "";
    } while (*text);
}

static void print_entry(const struct entry *entry, struct legend *legend, FILE *stream) {
    for (size_t i = 0; i < entry->count; i++) {
        const struct isa_form *form = entry->forms[i];
        style_print(stream, STYLE_BOLD, "  %-*s", FORM_WIDTH, entry_spelling(entry, i).text);
        fprintf(stream, " %-6s  opcode %s\n", form->simd ? "SIMD" : "scalar",
                entry_opcode(entry, i).text);
        for (unsigned operand = 0; operand < isa_operand_count(form); operand++)
            legend->operands[form->operands[operand]] = true;
        legend->suffixes[form->suffixes] = true;
    }
    legend->relations |= entry->is_folded;
    print_wrapped(stream, "", MEANING_COLUMN, entry_meaning(entry).text);
    fprintf(stream, "%*sCycles: %s\n\n", MEANING_COLUMN, "",
            isa_cost_text(&isa_nano.costs, entry->forms[0], (char[ISA_COST_TEXT_BYTES]){0}));
}

static void print_legend(const struct legend *legend, FILE *stream) {
    for (int kind = ISA_OPERAND_NONE + 1; kind < ISA_OPERAND_KINDS; kind++)
        if (legend->operands[kind] && kind != ISA_OPERAND_LOOP_EXIT)
            print_wrapped(stream, isa_operand_types[kind].spelling, LEGEND_COLUMN,
                          isa_operand_types[kind].meaning);
    for (enum isa_suffix_set set = ISA_SUFFIXES_NONE + 1; (int)set < SUFFIX_SETS; set++)
        if (legend->suffixes[set])
            print_wrapped(stream, suffix_set_name(set), LEGEND_COLUMN,
                          suffix_set_text(set, "").text);
    const char *suffix, *sense;
    for (size_t i = 0; legend->relations && relation_at(i, &suffix, &sense); i++)
        fprintf(stream, "  %-*s%-5s%s\n", LEGEND_COLUMN - 2, i ? "" : "REL", suffix, sense);
}

void reference_print_text(const struct entry *entries, size_t count, FILE *stream) {
    struct legend legend = {0};
    for (size_t i = 0; i < count; i++) {
        const struct section *section = entries[i].section;
        if (i == 0 || section != entries[i - 1].section) {
            style_print(stream, STYLE_CYAN, "%s\n", section->title);
            if (section->introduction)
                print_wrapped(stream, "", 2, section->introduction);
            fputc('\n', stream);
        }
        print_entry(&entries[i], &legend, stream);
    }
    print_legend(&legend, stream);
}
