// The assembler makes one pass. Each statement runs as it is parsed, or from the stored body of a
// macro or repeat, and emits at once. A constant that is not known yet leaves a fixup, which the
// end of the file fills in or hands to the linker as a relocation.
#ifndef ASM_ASSEMBLE_ASSEMBLER_H
#define ASM_ASSEMBLE_ASSEMBLER_H

#include "asm/assemble/assemble.h"
#include "asm/common/code.h"
#include "asm/expression/value.h"

// ---- Names and scopes

enum binding_kind {
    BINDING_CONSTANT,
    BINDING_VARIABLE,
    BINDING_PLACE, // a buffer or data label
    BINDING_REGISTERS,
    BINDING_ALIAS,
    BINDING_PARAMETER,
    BINDING_WORD, // a parameter whose argument is a name that has no value yet
    BINDING_FIELD,
    BINDING_STRUCT,
    BINDING_MACRO,
    BINDING_FREED,
};

// Whose text a scope is running. What a file of libc-epu declares gives way to the program's own.
enum author { BY_PROGRAM, BY_LIBRARY_FILE, BY_LIBRARY_BODY };

// A name, and the scope from which to look for it or in which to declare it.
struct scoped_name {
    struct asm_name *name;
    uint16_t depth;
};

struct asm_binding {
    struct asm_name *name;
    struct asm_binding *hidden; // of the same name, further out
    struct asm_binding *next;   // in its scope
    struct asm_value value;
    struct scoped_name word;                // a parameter's argument, if that is a plain name
    struct asm_location word_location;      // where it was written
    uint32_t indexed;                       // its number in the index of names, or 0
    const struct asm_statement *definition; // of a macro
    struct asm_site site;
    uint32_t last_use;              // the order of that statement, or 0
    uint32_t start;                 // the offset of the code that followed it
    uint32_t size, alignment;       // of a struct or field
    uint32_t first_record, records; // its entries among the object's register names
    uint16_t depth;
    uint8_t kind;   // binding_kind
    uint8_t author; // of its scope, when it was declared
    bool borrowed;  // the library's, and the program has used it
};

enum scope_kind {
    SCOPE_FILE,
    SCOPE_KERNEL,
    SCOPE_FUNCTION,
    SCOPE_BLOCK,
    SCOPE_MACRO,
    SCOPE_REPEAT
};

enum warning {
    WARN_UNUSED,
    WARN_UNWRITTEN,
    WARN_FALLTHROUGH,
    WARN_RETURN,
    WARN_NESTING,
    WARN_MISALIGNED,
    WARN_UNPAIRED,
    WARN_FIXED,
    WARNINGS,
};

struct scope {
    enum scope_kind kind;
    enum author author;
    uint16_t lexical; // the scope around it in the text; for a macro, where it was defined
    struct asm_binding *bindings;
    struct asm_symbol *labels;
    struct asm_location location;
    struct isa_arena lists; // to rewind to
    uint32_t serial, first_order, skipped_before;
    size_t first_waiting; // among the uses that the index has yet to resolve
    int32_t expansion;    // the innermost
    unsigned allowed;     // a bit for each warning that is off
    bool in_body;         // of a macro or repeat
};

// ---- Registers

// A register that has a name.
struct holder {
    const char *name;
    struct asm_location location;
    uint32_t record;
    uint16_t serial;
    uint8_t code;
    bool shared, written;
    bool holds_return; // it was copied from lr
};

struct unit {
    struct isa_unit emitted;
    struct asm_symbol *symbol;
    struct asm_site site;
    size_t first_record, first_call;
    isa_register_set written;         // of those given by number
    uint32_t last_label;              // its offset
    uint32_t first_return, call_site; // the sites of the first of each
    bool restores_lr;
};

// ---- What waits for the end of the file

struct fixup {
    struct asm_term term;
    uint32_t offset, site;
    uint8_t section, type; // an isa_relocation_type
    bool is_target, is_relative;
    uint32_t assertion;
};

// `br name` or `call name` that was taken to mean a register, in case a label follows.
struct doubt {
    struct asm_symbol *label;
    uint32_t offset, site;
    uint16_t depth; // of the register
};

// A read that no write stands before in the text.
struct suspect {
    uint32_t offset, site;
    int32_t record; // ISA_NO_INDEX for a register given by number
    uint8_t code;
};

// A unit whose end may be reachable.
struct open_end {
    uint32_t start, site;
    bool has_label; // at its very end
};

struct constant {
    struct asm_name *name;
    struct asm_term term;
    int32_t kernel;
    uint32_t site; // of an export
    bool weak;
};

enum debug_table { DEBUG_TYPES, DEBUG_SCOPES, DEBUG_VARIABLES, DEBUG_MARKERS, DEBUG_HOMES };

// The address in a variable's home or a marker's place.
struct debug_address {
    struct asm_term term;
    enum debug_table table;
    uint32_t index, site;
};

struct debug_home {
    int32_t variable;
    struct isa_place place;
};

struct debug_notes {
    struct {
        uint32_t number, site;
    } highest[DEBUG_MARKERS]; // that refers to each table
    ISA_VECTOR(struct debug_address) addresses;
    ISA_VECTOR(struct debug_home) homes;
    size_t markers_before_label; // the last label
    uint32_t label_end;          // its pc + 1
};

// ---- Blocks in progress

struct conditional {
    struct asm_location location;
    bool active, taken, has_else;
};

struct opening {
    struct asm_name *name; // of a region
    uint32_t offset, site;
};

struct structure {
    struct asm_binding *binding;
    struct asm_location location;
    bool open;
};

struct inclusion {
    const struct asm_name *identity; // the same for every path to a file
    uint16_t source;
    size_t conditionals;
};

struct assembler {
    struct asm_evaluator evaluator; // first, so that each leads to the other
    struct asm_session *session;
    struct isa_pool *pool;
    struct isa_object *object;

    struct isa_arena trees, lists;
    uint32_t macros_defined; // trees are kept when this changes

    struct scope scopes[ASM_MAX_SCOPE_DEPTH + 1];
    uint16_t depth;
    uint32_t scope_serial;
    struct asm_binding *spare_bindings;

    struct holder holders[ISA_SET_BITS + 1];
    isa_register_set holders_in_use; // a bit for each index
    isa_register_set held, shared, ever_fixed;
    struct unit unit;
    int32_t kernel;
    ISA_VECTOR(struct isa_argument) arguments;

    int section, previous_section;
    struct asm_symbol *data_label; // that is growing
    struct asm_symbol *strings;    // their section's start
    struct asm_map string_offsets, file_indices, once;
    uint16_t last_source;
    uint32_t last_file;
    struct asm_map numbered_files; // from the numbers of `.file` to sources
    int32_t origin_expansion;      // whose statements the last `.loc` speaks for

    ISA_VECTOR(struct conditional) conditionals;
    size_t outer_conditionals; // that belong to an enclosing file or body
    uint32_t skipped;          // statements so far
    bool skipping, exiting;
    ISA_VECTOR(struct opening) loops, regions;
    struct structure structure;
    ISA_VECTOR(struct inclusion) inclusions;
    uint64_t steps, idle_steps, repeats;

    ISA_VECTOR(struct fixup) fixups;
    ISA_VECTOR(struct doubt) doubts;
    ISA_VECTOR(struct suspect) suspects;
    ISA_VECTOR(struct open_end) open_ends;
    ISA_VECTOR(uint32_t) call_sites; // beside the object's calls
    ISA_VECTOR(struct constant) constants, exports;
    struct debug_notes debug;
};

// ---- Keywords

enum block_role {
    PLAIN,
    OPENS_MACRO,
    CLOSES_MACRO,
    OPENS_REPEAT,
    CLOSES_REPEAT,
    CONDITIONAL,
    BLOCK
};

typedef void directive_handler(struct assembler *, const struct asm_statement *, int detail);

// Directives with a role run even when their operands are broken, to keep blocks matched.
struct directive {
    const char *name, *operands;
    directive_handler *run;
    unsigned least, most;
    int detail;
    enum block_role role;
};

// A directive, or one form of a mnemonic.
struct asm_keyword {
    const struct directive *directive;
    const struct isa_form *form;
    struct asm_keyword *next;
    uint8_t suffix;
    int8_t target;       // the operand that is a label in some form, or -1
    bool takes_register; // there, in another form
    bool gives_way;      // to a macro of its name, since older programs may have one
};

static inline struct assembler *assembler_of(struct asm_evaluator *evaluator) {
    return (struct assembler *)evaluator;
}

static inline struct scope *current_scope(struct assembler *as) {
    return &as->scopes[as->depth];
}

static inline uint32_t code_offset(const struct assembler *as) {
    return isa_object_text(as->object)->size;
}

static inline struct asm_site site_at(const struct assembler *as, uint32_t site) {
    return as->session->sites.items[site];
}

static inline bool warns(struct assembler *as, enum warning warning) {
    bool is_compilers_job = as->unit.emitted.compiled && warning <= WARN_RETURN;
    return !(current_scope(as)->allowed >> warning & 1) && !is_compilers_job &&
           !as->session->options.no_warnings;
}

// Whether a name written in the scope at `depth` would rather mean the program's own than this.
static inline bool yields(const struct assembler *as, const struct asm_binding *binding,
                          uint16_t depth) {
    return binding->author == BY_LIBRARY_FILE && as->scopes[depth].author == BY_PROGRAM;
}

static inline struct asm_value value_of(struct assembler *as, const struct asm_expression *node) {
    return asm_value_of(&as->evaluator, node);
}

// The list of one `list...` operand.
static inline struct asm_value spread_of(struct assembler *as, const struct asm_expression *node) {
    struct asm_expression alone = *node;
    alone.next = NULL;
    return asm_values_of(&as->evaluator, &alone, false);
}

// scopes.c
void as_open_scope(struct assembler *as, enum scope_kind kind, struct asm_location location);
void as_close_scope(struct assembler *as);
// Closes, with an error, the scopes deeper than `depth`.
void as_close_scopes_to(struct assembler *as, uint16_t depth);
// Closes the innermost scope of that kind, or reports that none is open.
void as_end_block(struct assembler *as, const struct asm_statement *statement, int kind);
struct asm_binding *as_find(struct assembler *as, struct scoped_name name);
// `name.depth` is the scope in which the name was written.
struct asm_binding *as_find_macro(struct assembler *as, struct scoped_name name);
bool as_is_lexical(const struct assembler *as, const struct asm_binding *binding, uint16_t from);
void as_report_second(struct assembler *as, const struct asm_name *name,
                      struct asm_location location, struct asm_location first);
// NULL after reporting a second declaration.
struct asm_binding *as_bind(struct assembler *as, struct scoped_name name, enum binding_kind kind,
                            struct asm_value value, struct asm_location location);
struct asm_symbol *as_refer(struct assembler *as, struct scoped_name name);
struct asm_symbol *as_place(struct assembler *as, struct scoped_name name, int section,
                            uint32_t offset, struct asm_location location);

// names.c
void as_init_evaluator(struct assembler *as);
// Pastes the {parts} of a name, and follows a parameter to the name that it was given.
bool as_resolve(struct assembler *as, struct asm_name *name, struct asm_location location,
                struct scoped_name *resolved);
// The same, without telling the index.
bool as_follow(struct assembler *as, struct asm_name *name, struct asm_location location,
               struct scoped_name *pasted, struct scoped_name *resolved);
// As as_resolve, for an operand that must be a name.
bool as_name_of(struct assembler *as, const struct asm_expression *node,
                struct scoped_name *resolved);
// With `parameters`, the parts between dots are replaced too.
struct asm_name *as_paste(struct assembler *as, struct asm_name *name, struct asm_location location,
                          bool parameters, uint16_t *depth);
struct asm_value as_value_named(struct assembler *as, struct scoped_name name,
                                struct asm_location location);
bool as_is_defined(struct assembler *as, struct scoped_name name);

// indexing.c. Each does nothing unless the index is wanted.
uint32_t as_index_declaration(struct assembler *as, struct scoped_name name,
                              struct asm_location location, enum asm_name_kind kind);
void as_index_binding(struct assembler *as, struct asm_binding *binding);
void as_index_kind(struct assembler *as, uint32_t number, enum asm_name_kind kind);
void as_index_body(struct assembler *as, uint32_t number, struct asm_location end);
void as_index_use_of(struct assembler *as, const struct asm_binding *binding,
                     struct asm_location location);
void as_index_name(struct assembler *as, struct scoped_name name, struct asm_location location,
                   bool prefers_label);
void as_index_export(struct assembler *as, struct scoped_name name);
void as_index_scope_end(struct assembler *as);

// types.c
struct type {
    enum isa_element element;
    int fraction_bits;
    uint32_t size, alignment;
};

bool as_element_type(const struct asm_name *name, struct type *type);
bool as_type_of(struct assembler *as, const struct asm_expression *node, bool structs,
                struct type *type);
directive_handler as_struct, as_field, as_endstruct;

// symbols.c
void as_label(struct assembler *as, const struct asm_statement *statement);
// Adds to the object's table, and returns the index.
uint32_t as_add_symbol(struct assembler *as, struct isa_object_symbol symbol,
                       struct asm_location location);
void as_list_symbol(struct assembler *as, struct asm_symbol *symbol, unsigned type);
// False after reporting that the name spells a register.
bool as_is_declarable(struct assembler *as, struct scoped_name name, struct asm_location location);
struct asm_value as_keep(struct assembler *as, struct asm_value value, uint16_t depth);
directive_handler as_equ, as_set, as_global, as_extern, as_buffer;

// registers.c
struct asm_binding *as_declare_registers(struct assembler *as, struct scoped_name name, int first,
                                         int64_t count, struct asm_location location);
void as_record_alias(struct assembler *as, struct asm_binding *binding);
void as_release(struct assembler *as, struct asm_binding *binding);
// Withholds a register given by number from the unit's names.
bool as_fix_register(struct assembler *as, unsigned code, struct asm_location location);
// The code of a register at present, or -1 after an error.
int as_register_code(struct assembler *as, struct asm_register reg, struct asm_location location);
directive_handler as_registers, as_alias, as_free;

// units.c
void as_begin_unit(struct assembler *as, enum isa_unit_kind kind, struct asm_location location);
void as_end_unit(struct assembler *as);
directive_handler as_unit, as_compiled;

// arguments.c
directive_handler as_tensor, as_scratch, as_param;

// instructions.c
void as_instruction(struct assembler *as, const struct asm_statement *statement,
                    const struct asm_keyword *keyword);
directive_handler as_inst;

// lines.c
uint32_t as_file_index(struct assembler *as, uint16_t source);
// What the line table says of a statement in the current scope.
struct isa_object_line as_line_of(struct assembler *as, struct asm_location location);
// The source that a `.file` has given the number, or 0 after an error.
uint16_t as_numbered_file(struct assembler *as, const struct asm_expression *node);
directive_handler as_file, as_loc;

// regions.c
directive_handler as_region, as_endregion;

// mismatch.c
void as_report_unknown(struct assembler *as, const struct asm_statement *statement,
                       const struct asm_name *head);

// data.c
// NULL after an error.
struct asm_name *as_string_of(struct assembler *as, const struct asm_expression *node);
// Room for that many more bytes in a section, or false after an error.
bool as_has_room(struct assembler *as, int section, uint64_t bytes, struct asm_location location);
bool as_string_offset(struct assembler *as, struct asm_name *string, struct asm_location location,
                      int64_t *offset);
bool as_alignment_of(struct assembler *as, const struct asm_expression *node, int64_t greatest,
                     int64_t *alignment);
void as_switch_section(struct assembler *as, int section);
directive_handler as_section, as_named_section, as_integers, as_text, as_space, as_fill, as_align,
    as_incbin, as_strings;

// statements.c
enum block_role as_role_of(struct assembler *as, const struct asm_statement *statement);
void as_run(struct assembler *as, const struct asm_statement *statement);
void as_run_body(struct assembler *as, const struct asm_statement *first,
                 const struct asm_statement *end);
// These stand around a file or body, since an .if must end in the one that began it.
size_t as_enter_text(struct assembler *as);
void as_leave_text(struct assembler *as, size_t outer);
// Counts work towards the limits on runaways.
void as_spend(struct assembler *as, uint64_t steps, struct asm_location location);
directive_handler as_if, as_else, as_endif;
enum { IF_TRUE, IF_DEFINED, IF_UNDEFINED };

// files.c
void as_run_file(struct assembler *as, uint16_t source);

// macros.c
void as_expand(struct assembler *as, const struct asm_statement *call,
               const struct asm_binding *macro);
directive_handler as_macro, as_rept, as_irp, as_exitm;

// includes.c
struct found_file {
    const char *name, *path;
    const struct asm_name *identity;
};

bool as_find_file(struct assembler *as, const struct asm_expression *node,
                  struct found_file *found);
const struct asm_name *as_file_identity(struct assembler *as, const char *path);
directive_handler as_include, as_once;

// directives.c
const struct asm_keyword *as_keyword(struct assembler *as, struct asm_name *name);

// finish.c
void as_finish(struct assembler *as);

// flow.c
void as_check_flow(struct assembler *as);

#endif
