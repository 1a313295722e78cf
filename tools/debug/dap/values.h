// Values as the client shows them: a line of text, and a tree that it opens a level at a time.
#ifndef TOOLS_DEBUG_DAP_VALUES_H
#define TOOLS_DEBUG_DAP_VALUES_H

#include "tools/debug/core/values/expression.h"
#include "tools/debug/core/values/format.h"
#include "tools/debug/dap/adapter.h"

enum node_kind {
    NODE_NAMED_REGISTERS, // these are scopes
    NODE_LOCALS,
    NODE_GLOBALS,
    NODE_TENSORS,
    NODE_BUFFERS,
    NODE_MACHINE,
    NODE_PES,       // of an expression that has a value in each
    NODE_REGISTERS, // of an array of them
    NODE_ELEMENTS,  // or rows, of a run of memory
    NODE_C_PARTS,   // of a struct or array, or what a pointer leads to
};

// What a variablesReference stands for. It holds no value, so it outlasts a `set`.
struct node {
    enum node_kind kind;
    int64_t frame;
    char *expression;
    struct format format;
    struct place place; // of NODE_ELEMENTS
    uint32_t axis;      // of a tensor: the one that its children step along
};

// Which of a node's children are wanted.
struct page {
    uint64_t first, end;
};

// Takes the selected frame, and a copy of the expression. Returns the reference.
json_t *nodes_add(struct adapter *adapter, struct node node, const char *expression);
// Copies it out, and selects its frame.
bool nodes_find(struct adapter *adapter, int64_t reference, struct node *node);
void nodes_free(struct adapter *adapter);

// Fills in a Variable, but for its name. The text may start with a /FORMAT.
bool value_describe(struct adapter *adapter, const char *text, struct format format,
                    json_t *variable);
// Appends a Variable, whose value is the reason if it has none. Takes over the name.
void value_list(struct adapter *adapter, json_t *name, const char *text, struct format format,
                json_t *variables);
// Appends the children of a node that is no scope.
bool value_list_children(struct adapter *adapter, const struct node *node, struct page page,
                         json_t *variables);
// Appends the line of text alone. The text may start with a /FORMAT, and is cut up.
bool value_spell(const struct scope *scope, char *text, struct isa_buffer *line, epu_error *error);

// Evaluates a number in the selected PEs, and fills in what the format leaves to its type.
bool value_lanes(const struct scope *scope, const char *text, struct values *values,
                 struct format *format, epu_error *error);
// Appends "7", or "1 to 9" and the like.
void value_summarise(const struct scope *scope, const struct values *values,
                     const struct format *format, struct isa_buffer *line);
// Gives a Variable the PEs as its children.
void value_offer_pes(struct adapter *adapter, const char *text, struct format format,
                     json_t *variable);

// A run's shape. A slice has its own, and a tensor or a row of one has the tensor's dimensions from
// `axis` or later on.
epu_layout value_shape(const struct scope *scope, const struct place *place, uint32_t axis);

// The format that a request's `format` asks for.
struct format value_format_asked(const json_t *arguments, struct format otherwise);
// Has the client fetch its variables again.
void value_invalidate(struct adapter *adapter);

// values_c.c does the same for C.
bool c_value_describe(struct adapter *adapter, const char *text, struct format format,
                      json_t *variable);
bool c_value_list_children(struct adapter *adapter, const struct node *node, struct page page,
                           json_t *variables);
bool c_value_spell(const struct scope *scope, const char *text, struct format format,
                   struct isa_buffer *line, epu_error *error);

#endif
