#include "tests/unit/engines/random_program.h"

#include "isa/instruction.h"
#include "tests/support/support.h"

#include <assert.h>

enum { DATA_SCALARS = 10, DATA_VECTORS = 20, TURN_COUNTER = 40 };

// Each kind of sound operand has two scalar registers, and PE registers come after the data.
enum kind { OCM_ADDRESS, LRM_ADDRESS, COUNT, STRIDE, DDR_OFFSET, KINDS };
enum { FIRST_SOUND_SCALAR = 16, OFFSETS = ISA_V0 + DATA_VECTORS, INDICES };

static const uint32_t masks[KINDS] = {0x1ffc, 0x7fc, 0x1f, 0x3c, 0x7fc};

struct generator {
    struct random random;
    struct isa_instruction code[RANDOM_MAX_WORDS];
    uint32_t start, count; // its place among the words of a batch, and its length
    unsigned wildness;     // chances in 1000 for each operand
    unsigned longest_count;
    uint32_t highest_index; // of a look-up
    uint32_t lrm_bytes;
};

static uint32_t below(struct generator *generator, uint32_t limit) {
    return random_word(&generator->random) % limit;
}

static bool is_wild(struct generator *generator) {
    return below(generator, 1000) < generator->wildness;
}

static uint32_t address_of(const struct generator *generator, uint32_t index) {
    return ISA_CODE_BASE + (generator->start + index) * ISA_WORD_BYTES;
}

static struct isa_value reg(unsigned code) {
    return (struct isa_value){.reg = code};
}

static struct isa_value constant(uint32_t value) {
    return (struct isa_value){value, ISA_ZERO, true};
}

static uint32_t interesting_number(struct generator *generator) {
    static const uint32_t edges[] = {0, 1, -1u, 2, 8, 16, 31, 32, 33, 63, 64, INT32_MAX, 1u << 31};
    uint32_t word = random_word(&generator->random);
    return below(generator, 2) ? edges[word % ISA_COUNT(edges)] : word >> below(generator, 32);
}

static struct isa_instruction *append(struct generator *generator, unsigned opcode) {
    assert(generator->count < RANDOM_MAX_WORDS);
    struct isa_instruction *instruction = &generator->code[generator->count++];
    isa_instruction_init(instruction, &isa_forms[opcode]);
    return instruction;
}

static unsigned opcode_of(const char *name, enum isa_operand_kind first,
                          enum isa_operand_kind second) {
    unsigned opcode = 0;
    while (!isa_forms[opcode].name || isa_forms[opcode].operands[0] != first ||
           isa_forms[opcode].operands[1] != second || strcmp(isa_forms[opcode].name, name) != 0)
        opcode++;
    return opcode;
}

static void compute(struct generator *generator, const char *name, unsigned to, struct isa_value a,
                    struct isa_value b) {
    bool simd = isa_is_per_pe(to);
    struct isa_instruction *instruction =
        append(generator, opcode_of(name, simd ? ISA_OPERAND_VD : ISA_OPERAND_SD,
                                    simd ? ISA_OPERAND_SRC : ISA_OPERAND_SSRC));
    instruction->operands[0].part[0] = reg(to);
    instruction->operands[1].part[0] = a;
    instruction->operands[2].part[0] = b;
}

static struct isa_value any_value(struct generator *generator, const struct isa_field *field,
                                  bool *has_wide) {
    bool wide = field->constant == ISA_CONSTANT_WIDE;
    if (!field->registers ||
        (field->constant && !(wide && *has_wide) && below(generator, 3) == 0)) {
        uint32_t number = interesting_number(generator);
        *has_wide |= wide;
        if (!wide && ((int32_t)number < field->least || (int32_t)number > field->greatest))
            number = field->least + number % (field->greatest - field->least + 1);
        return constant(number);
    }
    for (;;) {
        unsigned code = below(generator, ISA_REGISTER_CODES), class = isa_register_class(code);
        bool holds_data = class == ISA_CLASS_SCALAR ? code < DATA_SCALARS
                                                    : class != ISA_CLASS_VECTOR || code < OFFSETS;
        if ((class & field->registers) && holds_data)
            return reg(code);
    }
}

static struct isa_value sound_value(struct generator *generator, const struct isa_field *field,
                                    enum kind kind, uint32_t size, bool *has_wide) {
    bool wide = field->constant == ISA_CONSTANT_WIDE;
    if (field->registers && (!field->constant || (wide && *has_wide) || below(generator, 2)))
        return reg(FIRST_SOUND_SCALAR + 2 * kind + below(generator, 2));
    *has_wide |= wide;
    if (kind == COUNT)
        return constant(below(generator, generator->longest_count));
    if (kind == STRIDE && below(generator, 2))
        return constant(size);
    uint32_t limit = masks[kind];
    if (kind == LRM_ADDRESS)
        limit = generator->lrm_bytes < ISA_LRM_BYTES ? generator->lrm_bytes / 8 : limit / 2;
    return constant(below(generator, limit) / size * size);
}

// What a part of an operand means to a memory instruction, or KINDS if it is plain data.
static enum kind kind_of(const struct isa_form *form, unsigned operand) {
    enum isa_role role = isa_operand_role(form, operand);
    if (role == ISA_ROLE_OCM)
        return OCM_ADDRESS;
    if (role == ISA_ROLE_DDR)
        return DDR_OFFSET;
    if (role == ISA_ROLE_LRM)
        return LRM_ADDRESS;
    bool moves_run = form->cost == ISA_COST_MAC || form->cost == ISA_COST_BROADCAST ||
                     isa_operand_role(form, 0) == ISA_ROLE_LRM ||
                     isa_operand_role(form, 1) == ISA_ROLE_LRM;
    if (operand < 2)
        return KINDS;
    if (form->cost == ISA_COST_TILE)
        return moves_run && operand == 2 ? COUNT : STRIDE;
    if (form->cost == ISA_COST_DMA)
        return operand < 4 ? COUNT : STRIDE;
    return moves_run && form->cost != ISA_COST_LOOKUP ? COUNT : KINDS;
}

static void choose_operands(struct generator *generator, struct isa_instruction *instruction) {
    const struct isa_form *form = instruction->form;
    uint32_t size = form->suffixes == ISA_SUFFIXES_TYPE
                        ? isa_element_bits(isa_suffix_of(instruction)->first) / 8
                        : 2;
    bool has_wide = false;
    for (unsigned operand = 0; form->operands[operand]; operand++) {
        for (unsigned part = 0; part < 2; part++) {
            const struct isa_field *field = isa_field_of(form, operand, part);
            struct isa_value *value = &instruction->operands[operand].part[part];
            enum kind kind = kind_of(form, operand);
            bool only_per_pe = field == &isa_fields[ISA_FIELD_VREG];
            bool describes_table = form->cost == ISA_COST_LOOKUP &&
                                   (only_per_pe || form->operands[operand] == ISA_OPERAND_SMALL);
            if (field == &isa_fields[ISA_FIELD_NONE])
                continue;
            if (field == &isa_fields[ISA_FIELD_STRING])
                *value = constant(0);
            else if (is_wild(generator) || (kind == KINDS && !describes_table))
                *value = any_value(generator, field, &has_wide);
            else if (field == &isa_fields[ISA_FIELD_BUFFER])
                *value = constant(form->action == ISA_ACTION_DMA_OUT || below(generator, 2));
            else if (describes_table && only_per_pe)
                *value = reg(INDICES);
            else if (describes_table)
                *value = constant(generator->highest_index + 1 + below(generator, 200));
            else
                *value = only_per_pe ? reg(OFFSETS)
                                     : sound_value(generator, field, kind, size, &has_wide);
        }
    }
}

static struct isa_instruction *append_random(struct generator *generator, unsigned opcode) {
    struct isa_instruction *instruction = append(generator, opcode);
    instruction->suffix = below(generator, isa_suffix_sets[instruction->form->suffixes].count);
    if (instruction->form->simd && below(generator, 3) == 0)
        instruction->guard =
            ISA_P0 + below(generator, ISA_PREDICATES) + ISA_NEGATED * below(generator, 2);
    choose_operands(generator, instruction);
    return instruction;
}

static unsigned random_opcode(struct generator *generator, enum isa_action first,
                              enum isa_action last) {
    for (;;) {
        const struct isa_form *form = &isa_forms[below(generator, ISA_OPCODES)];
        if (form->name && form->action >= first && form->action <= last)
            return form - isa_forms;
    }
}

// Makes a register of addresses, counts or strides from data, so that they vary as the program
// runs.
static void refresh(struct generator *generator, unsigned which) {
    if (which >= 2 * KINDS) {
        bool offsets = which == 2 * KINDS;
        compute(generator, "and", offsets ? OFFSETS : INDICES,
                reg(ISA_V0 + below(generator, DATA_VECTORS)),
                constant(offsets ? 0x1ffc : generator->highest_index));
    } else if (which / 2 == STRIDE && below(generator, 2)) {
        compute(generator, "mov", FIRST_SOUND_SCALAR + which, constant(1u << below(generator, 3)),
                reg(ISA_ZERO));
    } else if (which / 2 == LRM_ADDRESS && generator->lrm_bytes != ISA_LRM_BYTES) {
        unsigned address = FIRST_SOUND_SCALAR + which;
        uint32_t margin = generator->lrm_bytes < ISA_LRM_BYTES ? generator->lrm_bytes / 2 : 1024;
        compute(generator, "and", address, reg(below(generator, DATA_SCALARS)), constant(~3u));
        compute(generator, "remu", address, reg(address), constant(generator->lrm_bytes - margin));
    } else {
        compute(generator, "and", FIRST_SOUND_SCALAR + which, reg(below(generator, DATA_SCALARS)),
                constant(masks[which / 2]));
    }
}

static void add_statements(struct generator *generator, unsigned count, unsigned depth);

static void aim(const struct generator *generator, struct isa_instruction *instruction,
                uint32_t index) {
    for (unsigned operand = 0; instruction->form->operands[operand]; operand++)
        if (isa_operand_role(instruction->form, operand) == ISA_ROLE_LABEL)
            instruction->operands[operand].part[0] = constant(address_of(generator, index));
}

static struct isa_instruction *append_branch(struct generator *generator) {
    return append_random(generator,
                         below(generator, 3)
                             ? random_opcode(generator, ISA_ACTION_BRANCH, ISA_ACTION_BRANCH)
                             : opcode_of("br", ISA_OPERAND_P, ISA_OPERAND_FAR));
}

static void count_down(struct generator *generator, unsigned counter, uint32_t again) {
    compute(generator, "sub", counter, reg(counter), constant(1));
    struct isa_instruction *branch =
        append(generator, opcode_of("br.gt", ISA_OPERAND_SREG, ISA_OPERAND_SREG));
    branch->operands[0].part[0] = reg(counter);
    aim(generator, branch, again);
}

// Some loops have a branch that leaves them, or that skips to their next turn.
static void add_loop(struct generator *generator, unsigned depth) {
    struct isa_instruction *loop =
        append(generator, opcode_of("loop", ISA_OPERAND_SSRC, ISA_OPERAND_LOOP_EXIT));
    loop->operands[0].part[0] = constant(below(generator, 5) - 1);
    add_statements(generator, below(generator, 4), depth + 1);
    struct isa_instruction *branch = below(generator, 2) ? append_branch(generator) : NULL;
    add_statements(generator, below(generator, 3), depth + 1);
    append(generator, opcode_of("endloop", ISA_OPERAND_NONE, ISA_OPERAND_NONE));
    aim(generator, loop, generator->count);
    if (branch)
        aim(generator, branch, generator->count - below(generator, 2));
}

// One block, of arithmetic or of scalar instructions, closed by `endloop` or by a counted branch.
static void add_tight_loop(struct generator *generator) {
    bool in_hardware = below(generator, 2);
    struct isa_instruction *loop = &generator->code[generator->count];
    if (in_hardware)
        append(generator, opcode_of("loop", ISA_OPERAND_SSRC, ISA_OPERAND_LOOP_EXIT))
            ->operands[0]
            .part[0] = constant(4);
    else
        compute(generator, "mov", TURN_COUNTER + 1, constant(4), reg(ISA_ZERO));
    uint32_t again = generator->count, simd = below(generator, 3) ? 1 + below(generator, 6) : 0;
    uint32_t scalar = below(generator, simd ? 2 : 12);
    while (generator->count < again + simd + scalar) {
        unsigned opcode =
            simd || below(generator, 16)
                ? random_opcode(generator, ISA_ACTION_ARITHMETIC, ISA_ACTION_ARITHMETIC)
                : random_opcode(generator, ISA_ACTION_SCALAR_LOAD, ISA_ACTION_SCALAR_STORE);
        if (isa_forms[opcode].simd == (generator->count < again + simd) &&
            !(simd && isa_forms[opcode].cost == ISA_COST_DIVIDE))
            append_random(generator, opcode);
    }
    if (in_hardware) {
        append(generator, opcode_of("endloop", ISA_OPERAND_NONE, ISA_OPERAND_NONE));
        aim(generator, loop, generator->count);
    } else {
        count_down(generator, TURN_COUNTER + 1, again);
    }
}

// The function lies in line, behind a jump.
static void add_call(struct generator *generator) {
    struct isa_instruction *call =
        append(generator, opcode_of("call", ISA_OPERAND_FAR, ISA_OPERAND_NONE));
    struct isa_instruction *jump =
        append(generator, opcode_of("br", ISA_OPERAND_FAR, ISA_OPERAND_NONE));
    aim(generator, call, generator->count);
    append_random(generator, random_opcode(generator, ISA_ACTION_ARITHMETIC, ISA_ACTION_NOP));
    append(generator, opcode_of("ret", ISA_OPERAND_NONE, ISA_OPERAND_NONE));
    aim(generator, jump, generator->count);
}

static void add_transfer(struct generator *generator, unsigned depth) {
    append_random(generator, random_opcode(generator, ISA_ACTION_DMA_IN, ISA_ACTION_DMA_WAIT_OUT));
    add_statements(generator, below(generator, 3), depth + 1);
    append(generator, opcode_of("dma.wait", ISA_OPERAND_NONE, ISA_OPERAND_NONE));
}

static void add_rare(struct generator *generator) {
    unsigned opcode =
        below(generator, 4)   ? random_opcode(generator, ISA_ACTION_REGION, ISA_ACTION_END_REGION)
        : below(generator, 2) ? opcode_of("print", ISA_OPERAND_SRC, ISA_OPERAND_NONE)
                              : opcode_of("barrier", ISA_OPERAND_NONE, ISA_OPERAND_NONE);
    if (is_wild(generator))
        opcode = random_opcode(generator, ISA_ACTION_JUMP, ISA_ACTION_END_REGION);
    aim(generator, append_random(generator, opcode), generator->count + 2 + below(generator, 3));
}

static void add_statements(struct generator *generator, unsigned count, unsigned depth) {
    for (; count && generator->count < RANDOM_MAX_WORDS - 64; count--) {
        unsigned roll = below(generator, depth < 5 ? 100 : 86);
        if (roll < 46) {
            append_random(generator,
                          random_opcode(generator, ISA_ACTION_ARITHMETIC, ISA_ACTION_NOP));
        } else if (roll < 55) {
            append_random(generator, random_opcode(generator, ISA_ACTION_VOTE, ISA_ACTION_DOT));
        } else if (roll < 66) {
            append_random(generator,
                          random_opcode(generator, ISA_ACTION_SCALAR_LOAD, ISA_ACTION_TABLE_STORE));
        } else if (roll < 78) {
            append_random(generator,
                          random_opcode(generator, ISA_ACTION_TILE_LOAD, ISA_ACTION_SCATTER));
        } else if (roll < 84) {
            refresh(generator, below(generator, 2 * KINDS + 2));
        } else if (roll < 86) {
            add_rare(generator);
        } else if (roll < 91) {
            struct isa_instruction *branch = append_branch(generator);
            add_statements(generator, below(generator, 4), depth + 1);
            aim(generator, branch, generator->count);
        } else if (roll < 93) {
            add_tight_loop(generator);
        } else if (roll < 96) {
            add_loop(generator, depth);
        } else if (roll < 97) {
            add_call(generator);
        } else {
            add_transfer(generator, depth);
        }
    }
}

static uint32_t generate(uint64_t seed, uint32_t lrm_bytes, uint32_t start,
                         uint64_t words[RANDOM_MAX_WORDS]) {
    static struct generator generator;
    generator.start = start;
    generator.lrm_bytes = lrm_bytes;
    generator.random = (struct random){seed};
    generator.count = 0;
    generator.wildness = below(&generator, 3) ? 0 : 20;
    generator.longest_count = below(&generator, 8) ? 12 : 80;
    generator.highest_index = (32u << below(&generator, lrm_bytes < ISA_LRM_BYTES ? 1 : 4)) - 1;

    append(&generator,
           opcode_of("nop", ISA_OPERAND_NONE, ISA_OPERAND_NONE)); // stands for the region
    for (unsigned which = 0; which < 2 * KINDS + 2; which++)
        refresh(&generator, which);
    compute(&generator, "mov", TURN_COUNTER, constant(2 + below(&generator, 3)), reg(ISA_ZERO));
    uint32_t again = generator.count;
    add_statements(&generator, 4 + below(&generator, 28), 0);
    count_down(&generator, TURN_COUNTER, again);
    append(&generator, opcode_of("halt", ISA_OPERAND_NONE, ISA_OPERAND_NONE));
    for (uint32_t index = 1; index < generator.count; index++)
        words[index] = isa_encode(&generator.code[index], address_of(&generator, index));
    return generator.count;
}

void random_batch(uint64_t first_seed, uint32_t lrm_bytes, struct random_batch *batch) {
    batch->length = 0;
    for (size_t i = 0; i < RANDOM_BATCH; i++) {
        uint32_t start = batch->starts[i] = batch->length;
        batch->length += generate(first_seed + i, lrm_bytes, start, batch->words + start);
    }
}

static void start_source(struct isa_buffer *source) {
    isa_buffer_printf(source,
                      ".kernel random\n.in input, u8[%d]\n.inout state, u8[%d]\nregion \"all\"\n",
                      RANDOM_TENSOR_BYTES, RANDOM_TENSOR_BYTES);
}

void random_program_blank(struct isa_buffer *source) {
    start_source(source);
    isa_buffer_printf(source, ".rept %d\nhalt\n.endr\n.endkernel\n",
                      RANDOM_BATCH * RANDOM_MAX_WORDS - 1);
}

void random_program(uint64_t seed, struct isa_buffer *source) {
    random_program_for(seed, ISA_LRM_BYTES, source);
}

void random_program_for(uint64_t seed, uint32_t lrm_bytes, struct isa_buffer *source) {
    uint64_t words[RANDOM_MAX_WORDS];
    start_source(source);
    for (size_t index = 1, count = generate(seed, lrm_bytes, 0, words); index < count - 1; index++)
        isa_buffer_printf(source, ".inst 0x%llx\n", (unsigned long long)words[index]);
    isa_buffer_printf(source, "halt\n.endkernel\n");
}
