// The operators are the kernel's profile regions.
#include "kernels/llm/cli/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct number {
    char text[32];
};

static struct number with_commas(uint64_t value) {
    struct number number = {0};
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, value), length = 0;
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            number.text[length++] = ',';
        number.text[length++] = digits[i];
    }
    return number;
}

static void add_region(struct llm_tally *tally, const epu_region *region) {
    size_t i = 0;
    while (i < tally->operator_count && strcmp(tally->operators[i].name, region->name) != 0)
        i++;
    if (i == LLM_MAX_OPERATORS)
        return;
    struct llm_operator *entry = &tally->operators[i];
    if (i == tally->operator_count) {
        snprintf(entry->name, sizeof entry->name, "%s", region->name);
        entry->depth = region->depth;
        tally->operator_count++;
    }
    entry->cycles += region->stats.cycles;
}

void llm_tally_add(struct llm_tally *tally, const epu_device *device, uint32_t tokens,
                   uint64_t least_bytes) {
    tally->launches++;
    tally->tokens += tokens;
    tally->cycles += epu_last_stats(device)->cycles;
    tally->least_bytes += least_bytes;
    for (size_t i = 0; epu_last_region(device, i); i++)
        add_region(tally, epu_last_region(device, i));
}

void llm_print_setup(FILE *out, const struct llm_model *model, const epu_config *machine) {
    const struct llm_config *config = &model->config;
    uint32_t head_bits = llm_matrix_shape(model, llm_head_index(config)).bits;
    fprintf(out, "model    %s, %u layer%s of width %s, int%u weights", config->family,
            config->layers, config->layers == 1 ? "" : "s", with_commas(config->width).text,
            model->weight_bits);
    if (head_bits != model->weight_bits)
        fprintf(out, " and an int%u head", head_bits);
    fputs(model->checkpoint ? "\n" : " (made up)\n", out);
    if (model->checkpoint && model->weight_bits == 4 && !model->head_bits)
        fputs("         --head int8 --group 32 would save much of the accuracy that int4 loses\n",
              out);
    fprintf(out, "machine  %u core%s of %u x %u PEs at %g GHz\n", machine->cores,
            machine->cores == 1 ? "" : "s", machine->n, machine->n,
            (double)machine->clock_hz / 1e9);
}

static double tokens_a_second(const struct llm_tally *tally, const epu_config *machine) {
    return (double)tally->tokens * (double)machine->clock_hz / (double)tally->cycles;
}

static void print_speed(FILE *out, const char *label, const struct llm_tally *tally,
                        const epu_config *machine) {
    fprintf(out, "%-8s %s token%s in %s cycles: %.2f tokens/s\n", label,
            with_commas(tally->tokens).text, tally->tokens == 1 ? "" : "s",
            with_commas(tally->cycles).text, tokens_a_second(tally, machine));
}

void llm_print_prefill(FILE *out, const struct llm_tally *tally, const epu_config *machine) {
    if (!tally->launches)
        return;
    print_speed(out, "prefill", tally, machine);
    fprintf(out, "         %s cycles a token, and %.4g ms in all\n",
            with_commas(tally->cycles / tally->tokens).text,
            1e3 * (double)tally->cycles / (double)machine->clock_hz);
}

void llm_print_decode(FILE *out, const struct llm_tally *tally, const epu_config *machine) {
    if (!tally->launches)
        return;
    print_speed(out, "decode", tally, machine);
    double ports = (double)machine->cores * machine->dma_port_bytes * (double)machine->clock_hz;
    double rate = fmin(ports, (double)machine->ddr_bytes_per_second);
    double bytes = (double)tally->least_bytes / (double)tally->tokens;
    fprintf(out, "         %.1f%% of the memory roofline: %s bytes a token at %g GB/s allow %.2f\n",
            100 * tokens_a_second(tally, machine) * bytes / rate, with_commas((uint64_t)bytes).text,
            rate / 1e9, rate / bytes);
}

static void print_level(FILE *out, const struct llm_tally *tally, uint32_t depth) {
    for (size_t i = 0; i < tally->operator_count; i++) {
        const struct llm_operator *entry = &tally->operators[i];
        if (entry->depth == depth)
            fprintf(out, "  %-20s %14s %6.1f%%\n", entry->name,
                    with_commas(entry->cycles / tally->tokens).text,
                    100 * (double)entry->cycles / (double)tally->cycles);
    }
}

void llm_print_operators(FILE *out, const struct llm_tally *tally) {
    if (!tally->launches)
        return;
    fprintf(out, "\n%-22s %14s\n", "operator", "cycles a token");
    print_level(out, tally, 0);
    fputs("within those\n", out);
    print_level(out, tally, 1);
}
