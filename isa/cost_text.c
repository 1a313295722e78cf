// What a form costs, in the words of the manual and of `epu isa`.
#include "isa/timing.h"

#include <stdio.h>

#define SAY(...) (snprintf(text, ISA_COST_TEXT_BYTES, __VA_ARGS__), text)

// A factor of 1 is left out, by printing 0 with no digits.
static unsigned factor(uint32_t figure) {
    return figure == 1 ? 0 : figure;
}

const char *isa_cost_text(const struct isa_costs *costs, const struct isa_form *form,
                          char text[ISA_COST_TEXT_BYTES]) {
    switch (form->cost) {
    case ISA_COST_FREE:
        return SAY("0");
    case ISA_COST_ALU:
        return SAY("1");
    case ISA_COST_DIVIDE:
        return SAY("%u, one at a time", costs->divide);
    case ISA_COST_REDUCE:
        return SAY("%.0uN, one at a time", factor(costs->reduce_step));
    case ISA_COST_BRANCH:
        return SAY("1, plus %u of stall", costs->branch_stall);
    case ISA_COST_VOTE_BRANCH:
        return SAY("1, plus %u for the vote and %u of stall", costs->vote, costs->branch_stall);
    case ISA_COST_MAC:
        return SAY("queued: M products a cycle (M/2, M/4 with 16-bit sides), then %u",
                   costs->mac_latency);
    case ISA_COST_SCALAR_ACCESS:
        return SAY("queued: %u, and %u more to read", costs->scalar_access, costs->ocm_latency);
    case ISA_COST_TILE:
        return SAY("queued: %.0u%s a cycle for each row, and %u more to read",
                   factor(costs->tile_words), costs->tile_words == 1 ? "a word" : " words",
                   costs->ocm_latency);
    case ISA_COST_RAU:
        return SAY("queued: %.0uN, and %u more to read", factor(costs->gather_step),
                   costs->ocm_latency);
    case ISA_COST_BROADCAST:
        return SAY("M bytes a cycle, and %u more", costs->ocm_latency);
    case ISA_COST_DMA:
        if (form->action >= ISA_ACTION_DMA_WAIT)
            return SAY("1, after those transfers have ended");
        return SAY("1; a transfer takes bytes / rate + %u", costs->dma_latency);
    case ISA_COST_BARRIER:
        return SAY("1, then until the last core arrives, plus %u", costs->barrier_latency);
    case ISA_COST_HALT:
        return SAY("1, after everything else");
    default:
        return SAY("result after %u", isa_latency(costs, form->cost));
    }
}
