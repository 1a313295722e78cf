// What to try next. First comes what stands between a region and its bound, if that is much, and
// then how to lower the bound. Each sentence quotes the figure that called for it.
#include "tools/profile/limit.h"

#include <math.h>

#define SAY(advice, ...) ((advice)->sentences[(advice)->count++] = cell_of(__VA_ARGS__))

static const double NEAR_BOUND = 0.85, WELL_FILLED = 0.75;

static double percent(uint64_t part, uint64_t whole) {
    return 100 * fmin(share_of(part, whole), 1);
}

static const char *cure_of(enum isa_stall cause) {
    switch (cause) {
    case ISA_STALL_LOAD:
    case ISA_STALL_BROADCAST:
        return "load earlier, into another register or LRM bank, and work on what has arrived";
    case ISA_STALL_STORE:
        return "alternate between two LRM banks, so that one fills while the other is stored";
    case ISA_STALL_QUEUE_FULL:
        return "spread the OCM accesses among the other instructions";
    case ISA_STALL_QUEUE_DRAIN:
        return "start each transfer before the tiles and gathers that it would queue behind";
    case ISA_STALL_MAC:
        return "queue the next MAC run, into another sum, before using the last one's result";
    case ISA_STALL_DMA_IN:
    case ISA_STALL_DMA_OUT:
        return "start transfers earlier and wait later, with two buffers as a stream has, and keep "
               "the first and the last short";
    case ISA_STALL_BARRIER:
        return "meet less often, and give the cores equal work between barriers";
    case ISA_STALL_BRANCH:
        return "use hardware loops, guards and selects in place of branches, and inline short "
               "calls";
    case ISA_STALL_VOTE:
        return "vote once in several turns, or run a short path under a guard with no vote";
    case ISA_STALL_PICK:
        return "pick earlier, or keep the value in the PEs, where `spread` can share it";
    case ISA_STALL_DIVIDE:
        return "multiply by a reciprocal, or put other work between a division and its use";
    case ISA_STALL_REDUCE:
        return "add up in each PE and reduce once, or put other work before the result's use";
    default:
        return "put an independent instruction before the result's use, such as the next turn's";
    }
}

static void say_stall(struct advice *advice, const struct limit *limit, enum isa_stall cause) {
    SAY(advice, "%.0f%% of the cycles stall on %s: %s.",
        percent(limit->usage->stall[cause], limit->usage->cycles),
        category_cell("", isa_stall_names[cause]).text, cure_of(cause));
}

// Whether no one stall explains the gap, since the parts mostly work one after another.
static bool takes_turns(const struct limit *limit, uint64_t worst_loss) {
    const struct usage *usage = limit->usage;
    const uint64_t *busy = usage->busy;
    uint64_t all = busy[RESOURCE_ISSUE] + busy[RESOURCE_OCM_QUEUE] + busy[RESOURCE_MAC] +
                   busy[RESOURCE_DMA_IN] + busy[RESOURCE_DMA_OUT];
    uint64_t gap = usage->cycles - limit->bound;
    return worst_loss < gap / 2 && limit->bound < usage->cycles / 2 && all > limit->bound + gap / 2;
}

static void close_gap(struct advice *advice, const struct limit *limit) {
    static const enum isa_stall own_stalls[RESOURCE_KINDS] = {[RESOURCE_OCM_QUEUE] = ISA_STALL_LOAD,
                                                              [RESOURCE_MAC] = ISA_STALL_MAC,
                                                              [RESOURCE_BUS] = ISA_STALL_BROADCAST,
                                                              [RESOURCE_DMA_IN] = ISA_STALL_DMA_IN,
                                                              [RESOURCE_DMA_OUT] =
                                                                  ISA_STALL_DMA_OUT};
    const struct usage *usage = limit->usage;
    uint64_t lost[ISA_STALLS], all_lost = 0;
    for (enum isa_stall cause = 0; cause < ISA_STALLS; cause++)
        all_lost += lost[cause] =
            is_stall_for(limit->busiest, cause) ? limit->idle[cause] : usage->stall[cause];
    size_t cause = heaviest_stall(lost);
    uint64_t gap = usage->cycles - limit->bound;
    bool is_stalled = cause < ISA_STALLS && all_lost >= gap / 2;
    // Another unit's real work is no loss if a channel can be kept going beside it.
    bool starves_dma =
        is_stalled && limit->busiest >= RESOURCE_DMA_IN && limit->idle[cause] < lost[cause] / 2;
    if (is_stalled && takes_turns(limit, lost[cause]))
        SAY(advice,
            "Issue, the units and DMA mostly take turns: fetch the next piece and store "
            "the last while working on this one. The longest wait is on %s, with %.0f%%.",
            category_cell("", isa_stall_names[cause]).text,
            percent(usage->stall[cause], usage->cycles));
    else if (limit->busiest == RESOURCE_ISSUE || (is_stalled && !starves_dma))
        say_stall(advice, limit, (enum isa_stall)cause);
    else
        SAY(advice,
            "For %.0f%% of the cycles the %s had nothing to do, while other work went on: %s.",
            percent(gap, usage->cycles),
            limit->busiest < RESOURCE_DMA_IN ? resource_labels[limit->busiest] : "channel",
            cure_of(own_stalls[limit->busiest]));
}

static void lower_issue(struct advice *advice, const struct profile *profile,
                        const struct usage *usage) {
    uint64_t issued = usage->busy[RESOURCE_ISSUE],
             lanes = usage->simd_issued * profile_pes(profile);
    if (usage->simd_issued < issued / 2)
        SAY(advice,
            "%.0f%% of the instructions are scalar: move their work to the PEs, or out of "
            "the inner loop.",
            percent(issued - usage->simd_issued, issued));
    else if (share_of(usage->active_pes, lanes) < WELL_FILLED)
        SAY(advice,
            "Only %.0f%% of the PEs are on in a SIMD instruction: deal out the work so that "
            "more of them take the same path.",
            percent(usage->active_pes, lanes));
    else if (usage->work[ISA_WORK_MOVEMENT] > issued / 3)
        SAY(advice,
            "%.0f%% of the instructions only move data: keep values in registers, and move "
            "runs in place of single elements.",
            percent(usage->work[ISA_WORK_MOVEMENT], issued));
    else
        SAY(advice,
            "Instructions issue in %.0f%% of the cycles, so use fewer: hoist what does not "
            "change, look results up in a table, or give sums of products to the MAC units.",
            percent(issued, usage->cycles));
}

static void lower_queue(struct advice *advice, const struct usage *usage) {
    uint64_t all = usage->given[ISA_UNIT_OCM_QUEUE], scattered = usage->given[ISA_UNIT_RAU];
    if (scattered > all / 2)
        SAY(advice,
            "Gathers and scatters are %.0f%% of the OCM queue's work: use tiles where the "
            "addresses are regular, a table in LRM, or one wide access for several narrow.",
            percent(scattered, all));
    else
        SAY(advice,
            "The OCM queue is busy in %.0f%% of the cycles, so move less: keep in LRM what "
            "is used again, use narrow contiguous tiles, and broadcast what all PEs share.",
            percent(usage->busy[RESOURCE_OCM_QUEUE], usage->cycles));
}

static void lower_macs(struct advice *advice, const struct profile *profile,
                       const struct usage *usage) {
    uint64_t peak = usage->given[ISA_UNIT_MAC] * profile_pes(profile) * profile->config.m;
    SAY(advice, "At work, the MAC units reach %.0f%% of their int8 peak%s.",
        percent(usage->macs, peak),
        share_of(usage->macs, peak) >= WELL_FILLED
            ? ": only fewer products, or more units or cores, will lower the bound"
            : ": a 16-bit side halves the rate, and PEs that are off or runs shorter than M "
              "waste it");
}

static void lower_dma(struct advice *advice, const struct profile *profile,
                      const struct channel_usage *channel) {
    const epu_config *config = &profile->config;
    double share_of_ddr = share_of(config->ddr_bytes_per_second, config->clock_hz * config->cores);
    if (channel->bytes && share_of(channel->bytes, channel->padded_bytes) < WELL_FILLED)
        SAY(advice,
            "Only %.0f%% of what DMA moves is wanted, since each row is rounded up to %u "
            "bytes: transfer longer rows.",
            percent(channel->bytes, channel->padded_bytes), config->dma_port_bytes);
    else
        SAY(advice,
            "Transfer fewer bytes: use narrower types, and keep in OCM what is used again. %s.",
            share_of_ddr <= config->dma_port_bytes
                ? "DDR's bandwidth is the cap, so more cores will not help"
                : "The core's port is the cap, so more cores would also help");
}

static void lower_bound(struct advice *advice, const struct profile *profile,
                        const struct limit *limit) {
    const struct usage *usage = limit->usage;
    switch (limit->busiest) {
    case RESOURCE_ISSUE:
        lower_issue(advice, profile, usage);
        break;
    case RESOURCE_OCM_QUEUE:
        lower_queue(advice, usage);
        break;
    case RESOURCE_MAC:
        lower_macs(advice, profile, usage);
        break;
    case RESOURCE_DMA_IN:
    case RESOURCE_DMA_OUT:
        lower_dma(advice, profile, &usage->channels[limit->busiest - RESOURCE_DMA_IN]);
        break;
    case RESOURCE_BUS:
        SAY(advice, "Broadcast fewer bytes: keep in LRM what is used again.");
        break;
    default:
        SAY(advice,
            "The %s takes one instruction at a time and is busy in %.0f%% of the cycles, "
            "so only fewer of them will lower the bound.",
            resource_labels[limit->busiest], percent(limit->bound, usage->cycles));
    }
}

static void note_hidden_transfers(struct advice *advice, const struct limit *limit) {
    const uint64_t *busy = limit->usage->busy;
    enum resource channel =
        busy[RESOURCE_DMA_IN] >= busy[RESOURCE_DMA_OUT] ? RESOURCE_DMA_IN : RESOURCE_DMA_OUT;
    if (channel != limit->busiest && share_of(busy[channel], limit->usage->cycles) >= NEAR_BOUND)
        SAY(advice,
            "%s is busy beside it in %.0f%% of the cycles, so a gain here may only turn into "
            "a wait for that.",
            resource_labels[channel], percent(busy[channel], limit->usage->cycles));
}

struct advice advice_for(const struct profile *profile, const struct limit *limit) {
    struct advice advice = {0};
    const struct usage *usage = limit->usage;
    if (!limit->bound)
        return advice;
    if (limit->balance < WELL_FILLED)
        SAY(&advice, "The cores average %.0f%% of the busiest one's work: share it more evenly.",
            100 * limit->balance);
    double reached = share_of(limit->bound, usage->cycles);
    if (limit->kind != LIMIT_RESOURCE)
        say_stall(&advice, limit, limit->kind == LIMIT_LATENCY ? limit->cause : ISA_STALL_BARRIER);
    else if (reached < NEAR_BOUND)
        close_gap(&advice, limit);
    if (limit->kind == LIMIT_RESOURCE || reached >= WELL_FILLED)
        lower_bound(&advice, profile, limit);
    note_hidden_transfers(&advice, limit);
    return advice;
}
