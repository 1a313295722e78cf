// What a build says about its sources, as data: diagnostics, and an index of names for editors.
#ifndef ASM_RESULTS_H
#define ASM_RESULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Some text within one line. Columns count the bytes of the text as UTF-8, with no byte order mark.
struct asm_span {
    const char *file; // as messages and binaries name it; NULL for no place at all
    const char *path; // as the provider was asked for it
    uint32_t line;    // from 1; 0 for the file as a whole
    uint32_t column;  // from 1; 0 for the line as a whole
    uint32_t length;
};

enum asm_severity { ASM_ERROR, ASM_WARNING, ASM_REMARK };

enum asm_note_kind {
    ASM_NOTE_PLAIN,
    ASM_NOTE_CALL,    // a macro call that led to the diagnostic; innermost first
    ASM_NOTE_INCLUDE, // the same for an include
    ASM_NOTE_ORIGIN,  // the place that `.loc` gave
    ASM_NOTE_DETAIL,  // a line of a list or of a suggestion, with no place
};

struct asm_note {
    enum asm_note_kind kind;
    struct asm_span span;
    const char *text;
};

struct asm_diagnostic {
    enum asm_severity severity;
    struct asm_span span;
    const char *text;
    const struct asm_note *notes;
    size_t note_count;
};

enum asm_name_kind {
    ASM_NAME_KERNEL, // these four have a body
    ASM_NAME_FUNCTION,
    ASM_NAME_MACRO,
    ASM_NAME_STRUCT,
    ASM_NAME_LABEL,
    ASM_NAME_BUFFER, // or a label of data
    ASM_NAME_TENSOR,
    ASM_NAME_REGISTER, // or an array of them, an alias or a scalar argument
    ASM_NAME_CONSTANT,
    ASM_NAME_VARIABLE,
    ASM_NAME_PARAMETER, // of a macro, or a repeat's counter
    ASM_NAME_FIELD,
};

// A declaration in the text. One in a macro's body is listed once, however often the macro is
// called. If a macro declares a name that it was given, the span is that of the argument.
struct asm_definition {
    const char *name; // a field's has its struct's in front, which the span leaves out
    enum asm_name_kind kind;
    struct asm_span span;
    uint32_t last_line;                  // of its body, or else its own line
    const struct asm_definition *parent; // whose body it stands in, or NULL
    bool is_global;
    bool is_pasted; // the text at the span, such as `row_{i}`, does not spell it
};

// A use of a name. A use in a macro's body that means different things in different calls is
// listed once for each.
struct asm_reference {
    struct asm_span span;
    const struct asm_definition *definition;
    bool is_pasted;
};

// Both lists are in the order of the text, file by file. They cover what was assembled: not the
// branches that an `.if` left out, nor the body of a macro that was never called.
struct asm_index {
    const struct asm_definition *definitions;
    size_t definition_count;
    const struct asm_reference *references;
    size_t reference_count;
};

enum asm_stall_kind {
    ASM_STALL_INSTRUCTION, // `text` is as in the listing: "30 load: value"
    ASM_STALL_CALL,        // all the stalls in one expansion of a macro, at its call
    ASM_STALL_TURN,        // those in one turn of a loop, at its last instruction
};

// A line that is assembled several times may have several.
struct asm_stall {
    enum asm_stall_kind kind;
    struct asm_span span;
    uint64_t cycles;
    const char *text;
};

// The definition of the name that is declared or used at a place, or NULL.
const struct asm_definition *asm_definition_at(const struct asm_index *index, const char *path,
                                               uint32_t line, uint32_t column);

#endif
