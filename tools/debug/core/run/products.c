#include "tools/debug/core/run/products.h"

#include "tools/debug/core/values/format.h"

#include <math.h>

static struct place place_of_run(const struct isa_mac_run *run, uint32_t pe) {
    static const epu_type types[] = {[ISA_I4] = EPU_U8,
                                     [ISA_U8] = EPU_U8,
                                     [ISA_I8] = EPU_I8,
                                     [ISA_I16] = EPU_I16,
                                     [ISA_F16] = EPU_F16};
    struct place place = {run->in_ocm ? PLACE_OCM : PLACE_LRM,
                          {.type = types[run->element]},
                          .address = run->address,
                          .pe = run->in_ocm ? PLACE_ANY_PE : (int32_t)pe};
    place.count = run->bytes / place_element_bytes(&place);
    return place;
}

static double magnitude_of(struct value_type type, int64_t bits) {
    struct format format = format_for((struct format){0}, type);
    return format_magnitude(&format, bits);
}

static double read_factor(const struct emu_core *core, const struct place *run, bool is_int4,
                          uint32_t k, struct place *factor) {
    *factor = place_element(run, k >> is_int4, run->pe);
    int64_t bits = place_read(core, factor, 0);
    return is_int4 ? (double)(((bits >> k % 2 * 4 & 0xf) ^ 8) - 8)
                   : magnitude_of(run->element, bits);
}

struct products products_find(const struct emu_core *core, uint32_t pe) {
    const struct isa_instruction *instruction = &access_next_op(core)->instruction;
    struct isa_mac mac = isa_mac(instruction, core->state.scalars);
    struct products found = {mac.count,
                             {place_of_run(&mac.runs[0], pe), place_of_run(&mac.runs[1], pe)},
                             .adds = instruction->form->action == ISA_ACTION_MAC};
    double total = 0, largest = -1;
    for (uint32_t k = 0; k < mac.count; k++) {
        struct place factors[2];
        double product = 1;
        for (unsigned i = 0; i < 2; i++)
            product *=
                read_factor(core, &found.runs[i], mac.runs[i].element == ISA_I4, k, &factors[i]);
        total += product;
        if (!isnan(largest) && !(fabs(product) <= largest)) { // the first NaN is the one to follow
            largest = fabs(product);
            found.largest[0] = factors[0], found.largest[1] = factors[1];
        }
    }
    struct value_type type = {.type = mac.runs[0].element == ISA_F16 ? EPU_F32 : EPU_I32};
    double sum = magnitude_of(type, (int32_t)emu_value(core, instruction->operands[0].part[0], pe));
    found.is_mostly_sum = found.adds && (!mac.count || isnan(sum) || fabs(sum) > fabs(total));
    return found;
}
