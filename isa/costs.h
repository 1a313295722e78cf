// The kinds of cost that instructions have, and the categories that a profile counts cycles in.
// The figures are in isa/machine.h.
#ifndef ISA_COSTS_H
#define ISA_COSTS_H

// X(name, the stall that is blamed on waiting for its result)
#define ISA_COSTS(X)                                                                               \
    X(FREE, NONE)                                                                                  \
    X(ALU, NONE)                                                                                   \
    X(MULTIPLY, MULTIPLY)                                                                          \
    X(COMPARE, COMPARE)                                                                            \
    X(NEIGHBOUR, NEIGHBOUR)                                                                        \
    X(LOOKUP, LOOKUP)                                                                              \
    X(VOTE, VOTE)                                                                                  \
    X(PICK, PICK)                                                                                  \
    X(DIVIDE, DIVIDE)                                                                              \
    X(REDUCE, REDUCE)                                                                              \
    X(BRANCH, NONE)                                                                                \
    X(VOTE_BRANCH, NONE)                                                                           \
    X(MAC, MAC)                                                                                    \
    X(SCALAR_ACCESS, LOAD)                                                                         \
    X(TILE, LOAD)                                                                                  \
    X(RAU, LOAD)                                                                                   \
    X(BROADCAST, BROADCAST)                                                                        \
    X(DMA, NONE)                                                                                   \
    X(BARRIER, NONE)                                                                               \
    X(HALT, NONE)

enum isa_cost {
#define X(name, ...) ISA_COST_##name,
    ISA_COSTS(X)
#undef X
};

// X(name, JSON key)
#define ISA_WORK_KINDS(X)                                                                          \
    X(COMPUTE, "compute")                                                                          \
    X(MAC, "mac")                                                                                  \
    X(COMPARE, "compare")                                                                          \
    X(PREDICATION, "predication")                                                                  \
    X(BRANCH, "branch")                                                                            \
    X(MOVEMENT, "data_movement")                                                                   \
    X(EXCHANGE, "exchange")                                                                        \
    X(DMA, "dma")                                                                                  \
    X(SYNC, "sync")

// When two causes end in the same cycle, the later one here takes the blame. Host programs see
// their numbers, so a new one goes last.
#define ISA_STALL_CAUSES(X)                                                                        \
    X(BRANCH, "branch")                                                                            \
    X(COMPARE, "compare")                                                                          \
    X(MULTIPLY, "multiply")                                                                        \
    X(NEIGHBOUR, "neighbour")                                                                      \
    X(LOOKUP, "lookup")                                                                            \
    X(VOTE, "vote")                                                                                \
    X(REDUCE, "reduce")                                                                            \
    X(DIVIDE, "divide")                                                                            \
    X(QUEUE_FULL, "queue_full")                                                                    \
    X(STORE, "store")                                                                              \
    X(BROADCAST, "broadcast")                                                                      \
    X(MAC, "mac")                                                                                  \
    X(LOAD, "load")                                                                                \
    X(DMA_IN, "dma_in")                                                                            \
    X(DMA_OUT, "dma_out")                                                                          \
    X(BARRIER, "barrier")                                                                          \
    X(PICK, "pick")                                                                                \
    X(QUEUE_DRAIN, "queue_drain")

// What works on beside the ALU. The RAU's cycles are among the OCM queue's.
enum isa_worker {
    ISA_UNIT_OCM_QUEUE,
    ISA_UNIT_MAC,
    ISA_UNIT_BUS,
    ISA_UNIT_DIVIDER,
    ISA_UNIT_REDUCER,
    ISA_UNIT_RAU,
    ISA_UNITS
};

enum isa_work {
#define X(name, key) ISA_WORK_##name,
    ISA_WORK_KINDS(X) ISA_WORKS
#undef X
};

enum isa_stall {
#define X(name, key) ISA_STALL_##name,
    ISA_STALL_CAUSES(X) ISA_STALLS,
#undef X
    ISA_STALL_NONE = 0, // a result that is ready in time is never blamed, so any cause will do
};

extern const char *const isa_work_names[ISA_WORKS];
extern const char *const isa_stall_names[ISA_STALLS];

#endif
