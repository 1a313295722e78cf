// Adds up what launches cost, and reports it.
#ifndef KERNELS_LLM_CLI_SUMMARY_H
#define KERNELS_LLM_CLI_SUMMARY_H

#include "kernels/llm/model/model.h"

enum { LLM_MAX_OPERATORS = 32 };

// Start from {0}.
struct llm_tally {
    uint64_t launches, tokens, cycles;
    uint64_t least_bytes; // that those launches had to read
    size_t operator_count;
    struct llm_operator {
        char name[32];
        uint32_t depth;
        uint64_t cycles;
    } operators[LLM_MAX_OPERATORS];
};

// Counts the device's last launch.
void llm_tally_add(struct llm_tally *tally, const epu_device *device, uint32_t tokens,
                   uint64_t least_bytes);

void llm_print_setup(FILE *out, const struct llm_model *model, const epu_config *machine);
// These print nothing for an empty tally.
void llm_print_prefill(FILE *out, const struct llm_tally *tally, const epu_config *machine);
void llm_print_decode(FILE *out, const struct llm_tally *tally, const epu_config *machine);
void llm_print_operators(FILE *out, const struct llm_tally *tally);

#endif
