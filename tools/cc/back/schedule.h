// A stretch of a block between calls, as a graph of what must come before what.
#ifndef TOOLS_CC_BACK_SCHEDULE_H
#define TOOLS_CC_BACK_SCHEDULE_H

#include "tools/cc/back/back.h"

// The time for which a variable holds one value.
struct tenancy {
    enum class class;
    unsigned readers, readers_left;
    bool outlives; // the stretch
};

struct edge {
    struct node *to;
    bool waits_for_result;
};

struct node {
    struct inst *inst;
    struct cost cost;
    ISA_VECTOR(struct edge) after;
    ISA_VECTOR(struct tenancy *) reads; // each once
    struct tenancy *writes;
    unsigned before_count;
    uint64_t height; // cycles from its issue to the stretch's end, at the least

    unsigned waiting_for;
    uint64_t earliest;
    bool is_placed;
};

struct stretch {
    struct function *f;
    struct node *nodes;
    size_t count;
    struct inst *end;           // the instruction after it
    unsigned pressure[CLASSES]; // the registers in use at its start
};

// Fills in the nodes' edges, tenancies and heights.
void find_dependences(struct stretch *stretch);

#endif
