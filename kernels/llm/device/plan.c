// All tiles of a matrix have the same number of channels, so that all its units have one size. That
// number is as small as it can be: a narrow matrix leaves PEs idle, but wastes no DMA.
#include "kernels/llm/device/plan.h"

#include "kernels/attention/model.h"

#include <string.h>

enum {
    KERNEL_OCM_BYTES = 8 << 10, // kept for the buffers that the kernel declares
    AMPLE_UNITS = 8,            // in the ring, to keep DMA busy while many tokens use each
    AMPLE_BLOCKS = 3,           // of keys: one being blended, one scored and one on its way
    MAX_SLOTS = 32,             // in a ring, as ring.inc has it
    VIEW_BYTES = 12,            // these two are those of libc-epu's attention.inc
    DIGEST_HEAD_BYTES = 12,
};

static enum llm_ending ending_of(enum llm_matrix_kind kind) {
    if (kind == LLM_OUT || kind == LLM_DOWN)
        return LLM_ADDED;
    return kind == LLM_GATE_UP ? LLM_GATED : LLM_POSTED;
}

struct llm_record llm_plan_matrix(const struct llm_model *model, uint32_t index,
                                  const epu_config *machine) {
    struct llm_matrix shape = llm_matrix_shape(model, index);
    uint32_t passes = shape.kind == LLM_GATE_UP ? 2 : 1, channels = shape.rows / passes;
    uint32_t tiles = llm_divide_up(channels, machine->cores * machine->n * machine->n);
    return (struct llm_record){
        .channels = channels,
        .columns = shape.columns,
        .bits = shape.bits,
        .group = shape.group,
        .groups = shape.groups,
        .passes = passes,
        .tiles = tiles,
        // An even number keeps each unit to whole words.
        .lanes = llm_round_up(llm_divide_up(channels, machine->cores * tiles), 2),
        .normed = ending_of(shape.kind) != LLM_ADDED,
        .ending = ending_of(shape.kind),
    };
}

uint32_t llm_unit_bytes(const struct llm_record *record) {
    return record->lanes * (record->group * record->bits / 8 + 2);
}

static uint64_t matrix_bytes(const struct llm_record *record, uint32_t cores) {
    return (uint64_t)cores * record->tiles * record->passes * record->groups *
           llm_unit_bytes(record);
}

bool llm_plan_banks(struct llm_record *records, uint32_t count, uint32_t cores, uint64_t bank_limit,
                    uint64_t *bank_bytes, epu_error *error) {
    uint32_t bank = 0;
    uint64_t used = 0;
    *bank_bytes = 0;
    for (struct llm_record *record = records; record < records + count; record++) {
        uint64_t bytes = matrix_bytes(record, cores);
        if (used + bytes > bank_limit) {
            bank++;
            used = 0;
        }
        if (bank == LLM_BANKS || bytes > bank_limit)
            return epu_fail(error, "the weights do not fit in %d DDR buffers of %.1f GB", LLM_BANKS,
                            (double)bank_limit / 1e9);
        record->bank = bank;
        record->offset = (uint32_t)used;
        used += bytes;
        *bank_bytes = LLM_MAX(*bank_bytes, used);
    }
    return true;
}

static uint32_t take(uint32_t *end, size_t bytes) {
    uint32_t start = *end;
    *end += llm_round_up((uint32_t)bytes, 64);
    return start;
}

static uint32_t rest_of_ocm(const epu_config *machine, uint32_t start) {
    return start < machine->ocm_bytes ? (machine->ocm_bytes - start) & ~3u : 0;
}

// The longest of the matrices' operands that is no longer than `limit`, or 0.
static uint32_t longest_operand(const struct llm_config *config, uint32_t limit) {
    uint32_t lengths[] = {config->width, config->query_heads * config->head_size,
                          config->feed_forward};
    uint32_t longest = 0;
    for (size_t i = 0; i < LLM_COUNT(lengths); i++)
        if (lengths[i] <= limit)
            longest = LLM_MAX(longest, lengths[i]);
    return longest;
}

// With a row to each vector, N of them share the cost of starting and of combining. That hardly
// counts for one that would fill 32 words in every PE. They must also fit in half of LRM, and
// twice over in an eighth of OCM.
static uint32_t row_limit(const struct llm_config *config, const epu_config *machine) {
    uint32_t fitting = LLM_MIN(512 * machine->n, machine->ocm_bytes / 8 / (2 * 4 * machine->n));
    return longest_operand(config, LLM_MIN(32 * machine->n * machine->n, fitting));
}

static void place_matrix_buffers(struct llm_plan *plan, const struct llm_config *config,
                                 const epu_config *machine, uint32_t count, uint32_t end) {
    uint32_t longest = longest_operand(config, UINT32_MAX);
    uint32_t arriving = count == 1 ? longest : 2 * LLM_MAX(longest, machine->n * plan->row_limit);
    plan->inputs = take(&end, 4 * arriving);
    plan->operands = take(&end, count * 2 * longest);
    plan->outputs = take(&end, count * 4 * machine->n * machine->n);
    plan->ring = end;
    plan->ring_bytes = rest_of_ocm(machine, end);
}

static uint32_t query_digest_bytes(uint32_t head_size) {
    return DIGEST_HEAD_BYTES + 8 * head_size;
}

static uint32_t block_bytes(uint32_t head_size) {
    return 2 * ATTENTION_BLOCK * (head_size + 4);
}

static void place_head_buffers(struct llm_plan *plan, const epu_config *machine, uint32_t count,
                               uint32_t end) {
    uint32_t size = plan->head_size, queries = count * plan->sharers;
    plan->head_inputs = take(&end, (queries + 2 * count) * 4 * size);
    plan->new_rows = take(&end, 2 * count * size);
    plan->queries = take(&end, queries * 2 * size);
    plan->views = take(&end, queries * VIEW_BYTES);
    uint32_t result_bytes = LLM_MAX(queries * 4 * size, plan->sharers * query_digest_bytes(size));
    // As a last resort the results overwrite the inputs, and cores cannot share keys.
    bool cramped = count == 1 && rest_of_ocm(machine, end + llm_round_up(result_bytes, 64)) <
                                     2 * block_bytes(size);
    plan->results = cramped ? plan->head_inputs : take(&end, result_bytes);
    plan->work = end;
    plan->work_bytes = rest_of_ocm(machine, end);
}

static uint32_t largest_unit(const struct llm_model *model, const epu_config *machine) {
    uint32_t largest = 0;
    for (uint32_t index = 0; index <= llm_head_index(&model->config); index++) {
        struct llm_record record = llm_plan_matrix(model, index, machine);
        largest = LLM_MAX(largest, llm_unit_bytes(&record));
    }
    return largest;
}

// Room for `wanted` pieces, but for no more than two if they would take over a third of OCM.
static uint32_t stream_bytes(const epu_config *machine, uint32_t piece, uint32_t wanted) {
    return LLM_MAX(2 * piece, LLM_MIN(wanted * piece, machine->ocm_bytes / 3));
}

// The OCM that a plan needs, with streams of so many units and blocks.
static uint32_t plan_end(const struct llm_plan *plan, const struct llm_model *model,
                         const epu_config *machine, uint32_t units, uint32_t blocks) {
    uint32_t ring = stream_bytes(machine, largest_unit(model, machine), units);
    uint32_t work = stream_bytes(machine, block_bytes(plan->head_size), blocks);
    return LLM_MAX(plan->ring + ring, plan->work + work);
}

// The two spare rings of early.inc are for gate and up. They take at most half of the OCM that
// ample streams leave, and none if they could not be ample themselves.
static uint32_t spare_ring_bytes(const struct llm_plan *plan, const struct llm_model *model,
                                 const epu_config *machine) {
    struct llm_record record = llm_plan_matrix(model, LLM_GATE_UP, machine);
    uint32_t wanted = LLM_MIN(record.tiles * record.passes * record.groups, MAX_SLOTS);
    uint32_t spare =
        rest_of_ocm(machine, plan_end(plan, model, machine, AMPLE_UNITS, AMPLE_BLOCKS));
    uint32_t units = LLM_MIN(wanted, spare / 4 / llm_unit_bytes(&record));
    return units < LLM_MIN(wanted, AMPLE_UNITS) ? 0 : units * llm_unit_bytes(&record);
}

// Gives them the end of OCM.
static void place_spare_rings(struct llm_plan *plan, uint32_t bytes) {
    plan->ring_bytes -= 2 * bytes;
    plan->work_bytes -= 2 * bytes;
    plan->spare_rings = plan->ring + plan->ring_bytes;
    plan->spare_ring_bytes = bytes;
}

struct llm_plan llm_plan_launch(const struct llm_model *model, const epu_config *machine,
                                uint32_t count) {
    const struct llm_config *config = &model->config;
    uint32_t qkv = (config->query_heads + 2 * config->kv_heads) * config->head_size;
    struct llm_record adder = llm_plan_matrix(model, LLM_OUT, machine);
    struct llm_epsilon epsilon = llm_epsilon(config);
    struct llm_plan plan = {
        .width = config->width,
        .kv_heads = config->kv_heads,
        .head_size = config->head_size,
        .sharers = llm_sharers(config),
        .qk_norm = config->qk_norm,
        .biased = config->qkv_bias,
        .finest = epsilon.finest,
        .epsilon = epsilon.value,
        .row_bytes = 4 * LLM_MAX(qkv, longest_operand(config, UINT32_MAX)),
        .residual_bytes = 4 * adder.tiles * adder.lanes,
        .row_limit = row_limit(config, machine),
    };
    uint32_t end = KERNEL_OCM_BYTES;
    plan.matrices = take(&end, (llm_head_index(config) + 1) * sizeof(struct llm_record));
    plan.residual = take(&end, count * plan.residual_bytes);
    plan.vectors = take(&end, 4 * LLM_MAX(1 + config->width, llm_head_words(config)));
    place_matrix_buffers(&plan, config, machine, count, end);
    place_head_buffers(&plan, machine, count, end);
    if (count == 1 && machine->cores >= 2 * config->kv_heads)
        place_spare_rings(&plan, spare_ring_bytes(&plan, model, machine));
    return plan;
}

static uint32_t ocm_needed(const struct llm_model *model, const epu_config *machine, uint32_t count,
                           uint32_t units, uint32_t blocks) {
    struct llm_plan plan = llm_plan_launch(model, machine, count);
    return plan_end(&plan, model, machine, units, blocks);
}

bool llm_plan_batch(const struct llm_model *model, const epu_config *machine, uint32_t *batch,
                    epu_error *error) {
    while (*batch > 1 &&
           ocm_needed(model, machine, *batch, AMPLE_UNITS, AMPLE_BLOCKS) > machine->ocm_bytes)
        *batch = *batch > LLM_TURN ? (*batch - 1) / LLM_TURN * LLM_TURN : *batch - 1;
    uint32_t least = ocm_needed(model, machine, *batch, 2, 2);
    return least <= machine->ocm_bytes ||
           epu_fail(error, "this model needs %u bytes of OCM, and the machine has %u", least,
                    machine->ocm_bytes);
}

uint32_t llm_digest_bytes(const struct llm_config *config, uint32_t capacity) {
    return config->query_heads * llm_divide_up(capacity, ATTENTION_BLOCK) *
           query_digest_bytes(config->head_size);
}

static uint32_t pack_word(const int8_t *values, uint32_t bits) {
    uint32_t word = 0;
    if (bits == 8)
        memcpy(&word, values, sizeof word);
    else
        for (uint32_t i = 0; i < 8; i++)
            word |= (uint32_t)(values[i] & 15) << 4 * i;
    return word;
}

// One row goes to one lane of `groups` units in a row.
static void pack_row(const struct llm_matrix *matrix, size_t row, const struct llm_record *record,
                     size_t lane, unsigned char *unit) {
    const int8_t *values = matrix->values + row * matrix->groups * matrix->group;
    size_t words = record->group * record->bits / 32;
    for (size_t group = 0; group < record->groups; group++, unit += llm_unit_bytes(record)) {
        for (size_t i = 0; i < words; i++, values += 32 / record->bits) {
            uint32_t word = pack_word(values, record->bits);
            memcpy(unit + 4 * (i * record->lanes + lane), &word, sizeof word);
        }
        memcpy(unit + 4 * words * record->lanes + 2 * lane,
               &matrix->scales[row * matrix->groups + group], sizeof(int16_t));
    }
}

void llm_pack_matrix(const struct llm_matrix *matrix, const struct llm_record *record,
                     unsigned char *units) {
    size_t pass_bytes = (size_t)record->groups * llm_unit_bytes(record);
    for (size_t row = 0; row < matrix->rows; row++) {
        size_t pass = row / record->channels, channel = row % record->channels;
        size_t tile = channel / record->lanes;
        pack_row(matrix, row, record, channel % record->lanes,
                 units + (tile * record->passes + pass) * pass_bytes);
    }
}

uint64_t llm_step_bytes(const struct llm_model *model, uint32_t keys) {
    const struct llm_config *config = &model->config;
    uint64_t bytes =
        (uint64_t)config->layers * config->kv_heads * keys * 2 * (config->head_size + 4);
    for (uint32_t index = 0; index <= llm_head_index(config); index++) {
        struct llm_matrix shape = llm_matrix_shape(model, index);
        bytes += (uint64_t)shape.rows * (shape.columns * shape.bits / 8 + 2 * shape.groups);
    }
    return bytes;
}
