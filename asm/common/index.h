// The index of names while a build gathers it. Definitions are numbered from 1, and 0 is none.
#ifndef ASM_COMMON_INDEX_H
#define ASM_COMMON_INDEX_H

#include "asm/common/session.h"

struct asm_declaration {
    const struct asm_name *name;
    struct asm_location location;
    enum asm_name_kind kind;
    uint32_t last_line;
    uint32_t number, parent; // which stay the same when the list is sorted
    bool is_global, is_pasted;
};

struct asm_use {
    struct asm_name *name;
    struct asm_location location; // of no source, if the use only exports the name
    uint32_t definition;
    uint16_t depth; // while it has none: the scope that may yet declare it
    bool is_pasted;
};

struct asm_indexer {
    ISA_VECTOR(struct asm_declaration) declarations;
    ISA_VECTOR(struct asm_use) uses;
    ISA_VECTOR(struct asm_use) waiting; // for the end of their scope
    ISA_VECTOR(struct asm_use) foreign; // which their file does not declare
    struct asm_map known_declarations, known_uses, globals;
};

static inline struct asm_declaration *asm_declaration(const struct asm_session *session,
                                                      uint32_t number) {
    return &session->indexer->declarations.items[number - 1];
}

// Each adds to the index, unless a macro's earlier expansion has added the same.
uint32_t asm_index_declare(struct asm_session *session, const struct asm_name *name,
                           struct asm_location location, enum asm_name_kind kind);
void asm_index_use(struct asm_session *session, struct asm_use use);

// Finds the names that files take from each other, and puts both lists in the order of the text.
void asm_index_finish(struct asm_session *session);

#endif
