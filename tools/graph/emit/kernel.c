// The whole program. Stages that differ only in where their tensors lie share a function, so a
// model with twelve like layers has the code of one.
#include "tools/graph/emit/emit.h"

#include <ctype.h>
#include <string.h>

// A program may have 1,024 regions and 256 KiB of strings.
enum { MAX_REGIONS = 1000, MAX_REGION_TEXT = 128 << 10 };

struct function {
    const char *name, *text;
    size_t length;
};

struct program {
    struct graph *g;
    struct writer definitions, body;
    ISA_VECTOR(struct function) functions;
    const char *region;
    size_t region_count, region_text;
    int64_t held_lrm;
};

static const char *function_name(struct program *program, const struct layer *layer) {
    char *name =
        (char *)graph_text(program->g, "step%zu_%s", program->functions.count + 1, layer->type);
    for (char *at = name; *at; at++)
        *at = isalnum(*at) ? (char)tolower(*at) : '_';
    return name;
}

static const char *parameters_of(struct writer *out) {
    const char *list = "";
    ISA_EACH (each, &out->parameters) {
        const char *name = graph_text(out->g, "t%td", each - out->parameters.items);
        const char *buffer =
            each->tensor->place == PLACE_OCM ? "" : graph_text(out->g, "int %s_buffer, ", name);
        list = graph_text(out->g, "%s%s%sint %s_at", list, *list ? ", " : "", buffer, name);
    }
    return *list ? list : "void";
}

static const char *find_function(struct program *program, const struct stage *stage,
                                 struct writer *out) {
    const char *text = written_text(out);
    ISA_EACH (known, &program->functions)
        if (known->length == out->text.count && strcmp(known->text, text) == 0) {
            isa_clear(out->g->pool, &out->text);
            return known->name;
        }
    struct function function = {function_name(program, stage->layer), text, out->text.count};
    isa_push(out->g->pool, &program->functions, function);
    if (stage->call && stage->call->header)
        write_line(&program->definitions, "#include <%s>\n", stage->call->header);
    if (stage->call && stage->call->function)
        write_line(&program->definitions, "EPU_DECLARE_OPERATOR(%s);\n", stage->call->function);
    write_line(&program->definitions, "// First for %s %s.\nGRAPH_STEP %s(%s) {\n%s}\n",
               stage->layer->type, stage->layer->name, function.name, parameters_of(out), text);
    return function.name;
}

static const char *argument_name(struct graph *g, const struct tensor *x) {
    return graph_text(g, "%s%" PRId64, x->place == PLACE_INPUT ? "input" : "output", x->offset);
}

static const char *bank_name(struct graph *g, size_t bank) {
    return bank ? graph_text(g, "weights%zu", bank + 1) : "weights";
}

static const char *place_text(struct graph *g, struct parameter parameter) {
    const struct tensor *x = parameter.tensor;
    if (x->place == PLACE_OCM)
        return graph_text(g, "%" PRId64, x->offset + parameter.start);
    if (x->place >= PLACE_INPUT)
        return graph_text(g, "epu_buffer(%s), %" PRId64, argument_name(g, x), parameter.start);
    return graph_text(g, "epu_buffer(%s), %" PRId64,
                      x->place == PLACE_WEIGHTS ? bank_name(g, (size_t)x->bank) : "scratch",
                      x->offset + parameter.start);
}

static void enter_region(struct program *program, const struct layer *layer) {
    const char *name =
        layer ? graph_text(program->g, "%s (%s%s)", layer->name, layer->type, layer->fused) : NULL;
    if (name && program->region && strcmp(name, program->region) == 0)
        return;
    if (name && (++program->region_count > MAX_REGIONS ||
                 (program->region_text += strlen(name)) > MAX_REGION_TEXT))
        name = "the remaining layers";
    if (name == program->region)
        return;
    if (program->region)
        write_line(&program->body, "region_end(\"%s\");", program->region);
    if (name)
        write_line(&program->body, "region_begin(\"%s\");", name);
    program->region = name;
}

static void hold_lrm(struct program *program, int64_t bytes) {
    if (program->held_lrm && bytes != program->held_lrm)
        write_line(&program->body, "graph_free_lrm(%" PRId64 ");", program->held_lrm);
    if (bytes && bytes != program->held_lrm)
        write_line(&program->body, "graph_hold_lrm(%" PRId64 ");", bytes);
    program->held_lrm = bytes;
}

static void add_step(struct program *program, const struct stage *stage) {
    struct graph *g = program->g;
    struct writer out = {.g = g, .depth = 1};
    g->layer = stage->layer;
    if (stage->call)
        stage->call->write(&out, stage->call);
    else
        write_stage(&out, stage);
    const char *name = find_function(program, stage, &out), *places = "";
    ISA_EACH (x, &out.parameters)
        places = graph_text(g, "%s%s%s", places, *places ? ", " : "", place_text(g, *x));
    enter_region(program, stage->layer);
    hold_lrm(program, stage->call ? stage->call->held_lrm : 0);
    write_line(&program->body, "%s(%s);", name, places);
    if (g->request->machine.cores > 1)
        write_line(&program->body, "core_barrier();");
    isa_clear(g->pool, &out.names);
    isa_clear(g->pool, &out.shared);
    g->layer = NULL;
}

// C needs at least one element. The binary gets each argument's own name and shape afterwards.
static void write_signature(struct writer *out) {
    struct graph *g = out->g;
    write_line(out, "EPU_KERNEL void graph(");
    ISA_EACH (each, &g->arguments) {
        const struct tensor *x = *each;
        write_line(out, "    %s(%s, %s, [%" PRId64 "]), // %s, %s%s",
                   x->is_updated             ? "EPU_INOUT"
                   : x->place == PLACE_INPUT ? "EPU_IN"
                                             : "EPU_OUT",
                   type_facts(x->type)->c_name, argument_name(g, x),
                   greatest_of(shape_elements(x->shape), 1), printable(g, x->name),
                   type_facts(x->type)->name, shape_text(g, x->shape));
    }
    for (size_t bank = 0; bank < g->program->bank_bytes.count; bank++)
        write_line(out, "    EPU_SCRATCH(uint8_t, %s, [%" PRId64 "]), // filled from the binary",
                   bank_name(g, bank), greatest_of((int64_t)g->program->bank_bytes.items[bank], 1));
    write_line(out, "    EPU_SCRATCH(uint8_t, scratch, [%" PRId64 "])) {",
               greatest_of(g->scratch_bytes, 1));
}

const char *write_program(struct graph *g) {
    static const char *const precisions[] = GRAPH_PRECISION_NAMES;
    const epu_config *machine = &g->request->machine;
    struct program program = {.g = g, .definitions = {.g = g}, .body = {.g = g, .depth = 1}};
    if (machine->cores == 1)
        write_line(&program.body, "FIRST_CORE_ONLY;");
    for (size_t i = 0; i < g->stages.count; i++) {
        report_progress(g, "tiling stages", i, g->stages.count);
        add_step(&program, g->stages.items[i]);
    }
    hold_lrm(&program, 0);
    enter_region(&program, NULL);
    struct writer out = {.g = g};
    write_line(&out,
               "// Written by `epu compile`, at precision %s, for %u x %u PEs, %u bytes of OCM and "
               "%u core%s.",
               precisions[g->request->precision], machine->n, machine->n, machine->ocm_bytes,
               machine->cores, machine->cores == 1 ? "" : "s");
    write_line(&out, "#include <epu/graph.h>\n");
    write_line(&out, "// The tensors that stay in OCM, and then what one step works in.");
    write_line(&out, "EPU_BUFFER char activations[%" PRId64 "];",
               greatest_of(g->activation_bytes + g->work_bytes, 4));
    write_line(&out, "static char *const work = activations + %" PRId64 ";\n", g->activation_bytes);
    isa_bytes_append(g->pool, &out.text, program.definitions.text.items,
                     program.definitions.text.count);
    write_signature(&out);
    write_line(&out, "%s}", written_text(&program.body));
    return written_text(&out);
}
