// The server's state, and the requests that it answers.
#ifndef TOOLS_LSP_SERVER_H
#define TOOLS_LSP_SERVER_H

#include "tools/base/items.h"
#include "tools/lsp/words.h"

#include <sys/types.h>

// One source, assembled with all that it includes.
struct source_unit {
    struct source_unit *next;
    char *root;
    bool is_stale, is_timed;
    struct asm_output output, timed; // the second has the stalls
    json_t *reads;                   // has the key of each file that it came from
    struct isa_machine machine;
    epu_error fault; // in its flags, if the message is not empty
};

struct server {
    int output;
    const char *prefix;
    epu_error error; // why a request failed
    enum { SERVER_NEW, SERVER_RUNNING, SERVER_SHUT_DOWN } state;
    bool has_ended;

    // The client
    pid_t parent;    // 0 unless it is watched
    json_t *folders; // of the workspace
    json_t *flags;   // from its settings
    bool takes_nested_symbols, takes_hint_refresh;
    json_int_t requests_sent;

    struct files files;
    struct source_unit *units;
    json_t *published; // the last diagnostics for each URI
    bool has_changes;  // since then
};

// Takes over the parameters, which may be NULL.
void server_notify(struct server *server, const char *method, json_t *parameters);

// A request about a place in an open file.
struct query {
    struct server *server;
    const json_t *parameters;
    struct file *file;
    struct position position;
    struct source_unit *unit;
};

// Gives the result, or NULL with server->error.
typedef json_t *query_handler(const struct query *query);

query_handler find_definition, find_references, find_highlights, list_symbols; // names.c
query_handler prepare_rename, rename_name;                                     // rename.c
query_handler complete;                                                        // completion.c
query_handler hover;                                                           // hover.c
query_handler list_hints;                                                      // hints.c

// ---- units.c

// These give a unit that is up to date, or NULL when memory runs out.
struct source_unit *unit_of_root(struct server *server, const char *root);
struct source_unit *unit_of_file(struct server *server, struct file *file);
// Assembles the unit's root as it is now. Free the output.
void unit_assemble(struct server *server, struct source_unit *unit, struct asm_output *output);
// Timing takes nearly as long as all the rest, so diagnostics do not wait for it.
const struct asm_output *unit_timed(struct server *server, struct source_unit *unit);
bool unit_reads(const struct source_unit *unit, const struct file *file);
// Marks those that a change to the file may affect, or with NULL all.
void units_spoil(struct server *server, const struct file *file);
// Frees those that no open file belongs to.
void units_sweep(struct server *server);
// Whether it only says that a name declared `.extern` is in none of the unit's files.
bool is_about_extern(struct server *server, const struct asm_diagnostic *diagnostic);

// ---- flags.c

#define FLAGS_FILE "epu_flags.txt"

struct flags {
    json_t *words;                              // holds the text of the rest
    struct isa_buffer folders, defines, inputs; // the first two end in NULL
    struct isa_machine machine;
};

// How to build that source. They can be used, and are to be freed, whatever the result.
bool flags_find(struct server *server, const char *root, struct flags *flags, epu_error *error);
void flags_free(struct flags *flags);

// ---- project.c

// The paths of the sources that seem to include the file, however indirectly, nearest first.
json_t *project_includers(struct server *server, const struct file *file);

// ---- diagnostics.c

void publish_diagnostics(struct server *server);

// ---- names.c

// What the name at the query's position means, or NULL.
const struct asm_definition *definition_at(const struct query *query);
// Whether the query's line may use it.
bool definition_is_visible(const struct query *query, const struct asm_definition *definition);

struct occurrence {
    struct file *file;
    struct position start;
    uint32_t length;
    bool is_definition, is_pasted, is_in_library;
};

// Appends the units (struct source_unit *) that may use the definition.
void list_users(const struct query *query, const struct asm_definition *definition,
                struct isa_buffer *units);
// Appends each place in them where it is declared or used, once.
void list_occurrences(struct server *server, const struct isa_buffer *units,
                      const struct asm_definition *definition, struct isa_buffer *occurrences);

// ---- hover.c

// The line that declares it, without its comment.
struct line declaration_of(struct server *server, const struct asm_definition *definition);

// ---- hints.c

// Appends the line's stalls, if it has any.
void describe_stalls(const struct query *query, struct isa_buffer *text);

// ---- vocabulary.c

struct term {
    const char *name, *usage, *meaning; // a NULL name ends a list
};

extern const struct term directive_terms[], function_terms[], register_terms[];

#endif
