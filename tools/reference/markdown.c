// The reference as a page of the manual.
#include "isa/machine.h"
#include "tools/reference/entries.h"

static const char introduction[] =
    "# Instructions\n\n"
    "`epu isa --markdown` writes this page from the instruction table, and `epu isa MNEMONIC` "
    "shows one\nentry. [language.md](language.md) has the syntax, and "
    "[machine.md](machine.md) the queues, interlocks and traps.\n\n"
    "The destination comes first. A form that works on PEs (opcode 100 and up) takes a guard, "
    "`@p` or `@!p`.\nOpcodes are hexadecimal, and costs are in cycles.\n";

static void print_entry(const struct entry *entry, FILE *stream) {
    for (size_t i = 0; i < entry->count; i++)
        fprintf(stream, "%s`%s`", i ? "<br>" : "| ", entry_spelling(entry, i).text);
    for (size_t i = 0; i < entry->count; i++)
        fprintf(stream, "%s%s", i ? "<br>" : " | ", entry_opcode(entry, i).text);
    fprintf(stream, " | %s | %s |\n", entry_meaning(entry).text,
            isa_cost_text(&isa_nano.costs, entry->forms[0], (char[ISA_COST_TEXT_BYTES]){0}));
}

static void print_heading(const struct section *section, FILE *stream) {
    fprintf(stream, "\n## %s\n\n", section->title);
    if (section->introduction)
        fprintf(stream, "%s\n\n", section->introduction);
    fputs("| Form | Opcode | Meaning | Cost |\n| --- | --- | --- | --- |\n", stream);
}

static void print_operands(FILE *stream) {
    fputs("\n## Operands\n\n| Operand | Stands for |\n| --- | --- |\n", stream);
    for (int kind = ISA_OPERAND_NONE + 1; kind < ISA_OPERAND_KINDS; kind++)
        if (kind != ISA_OPERAND_LOOP_EXIT)
            fprintf(stream, "| `%s` | %s |\n", isa_operand_types[kind].spelling,
                    isa_operand_types[kind].meaning);
    fputs("\n| Special register | Holds |\n| --- | --- |\n", stream);
#define X(name, code, spelling, meaning) fprintf(stream, "| `%s` | %s |\n", spelling, meaning);
    ISA_SPECIAL_REGISTERS(X)
#undef X
}

static void print_suffixes(FILE *stream) {
    fputs("\n## Suffixes\n\n| Suffix | One of |\n| --- | --- |\n", stream);
    for (enum isa_suffix_set set = ISA_SUFFIXES_NONE + 1; (int)set < SUFFIX_SETS; set++)
        fprintf(stream, "| %s | %s |\n", suffix_set_name(set), suffix_set_text(set, "`").text);
    fputs("\n| REL | Holds if | Added to the opcode |\n| --- | --- | --- |\n", stream);
    const char *suffix, *sense;
    for (size_t i = 0; relation_at(i, &suffix, &sense); i++)
        fprintf(stream, "| `%s` | %s | %zu |\n", suffix, sense, i);
}

void reference_print_markdown(FILE *stream) {
    fputs(introduction, stream);
    print_operands(stream);
    print_suffixes(stream);
    struct entry entries[ISA_OPCODES];
    for (size_t i = 0, count = entries_find(NULL, entries); i < count; i++) {
        if (i == 0 || entries[i].section != entries[i - 1].section)
            print_heading(entries[i].section, stream);
        print_entry(&entries[i], stream);
    }
}
