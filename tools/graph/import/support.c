// What supplies each operator: the user's file, a function of the model, or the compiler.
#include "tools/graph/import/import.h"

#include <string.h>

enum { NODE_OVERLOAD_FIELD = 8, FUNCTION_OVERLOAD_FIELD = 13, MAX_LISTED = 200 };

static const char *domain_of(const char *domain) {
    return domain && *domain ? domain : "ai.onnx";
}

const struct operator_entry *builtin_for(const Onnx__NodeProto *proto) {
    bool is_standard = strcmp(domain_of(proto->domain), "ai.onnx") == 0;
    return is_standard ? find_operator(text_or_empty(proto->op_type)) : NULL;
}

static bool have_one_overload(const Onnx__NodeProto *node, const Onnx__FunctionProto *function) {
    ProtobufCBinaryData a = newer_field(&node->base, NODE_OVERLOAD_FIELD, 0);
    ProtobufCBinaryData b = newer_field(&function->base, FUNCTION_OVERLOAD_FIELD, 0);
    return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

const Onnx__FunctionProto *function_for(const struct importer *importer,
                                        const Onnx__NodeProto *proto) {
    for (size_t i = 0; i < importer->model->n_functions; i++) {
        const Onnx__FunctionProto *function = importer->model->functions[i];
        if (strcmp(text_or_empty(function->name), text_or_empty(proto->op_type)) == 0 &&
            strcmp(domain_of(function->domain), domain_of(proto->domain)) == 0 &&
            have_one_overload(proto, function))
            return function;
    }
    return NULL;
}

static const char *full_name(struct graph *g, const Onnx__NodeProto *proto) {
    return graph_text(g, "%s.%s", domain_of(proto->domain), text_or_empty(proto->op_type));
}

// The FILE of NAME=FILE, if it has that name.
static const char *file_of(struct graph *g, const char *option, const Onnx__NodeProto *proto) {
    const char *file = value_named(option, full_name(g, proto));
    if (file || strcmp(domain_of(proto->domain), "ai.onnx") != 0)
        return file;
    return value_named(option + (*option == '.'), text_or_empty(proto->op_type));
}

const char *user_file_for(struct graph *g, const Onnx__NodeProto *proto) {
    const char *file = NULL;
    for (const char *const *option = g->request->operators; option && *option; option++) {
        const char *named = file_of(g, *option, proto);
        REQUIRE(g, !named || !file, "--op names %s twice", printable(g, full_name(g, proto)));
        file = named ? named : file;
    }
    return file;
}

struct survey {
    struct importer *importer;
    ISA_VECTOR(const Onnx__NodeProto *) kinds; // one node of each operator
};

static bool is_new_kind(struct survey *survey, const Onnx__NodeProto *proto) {
    ISA_EACH (kind, &survey->kinds)
        if (strcmp(text_or_empty((*kind)->op_type), text_or_empty(proto->op_type)) == 0 &&
            strcmp(domain_of((*kind)->domain), domain_of(proto->domain)) == 0 &&
            function_for(survey->importer, *kind) == function_for(survey->importer, proto))
            return false;
    return true;
}

static void survey_nodes(struct survey *survey, Onnx__NodeProto *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_new_kind(survey, nodes[i]))
            isa_push(survey->importer->g->pool, &survey->kinds, nodes[i]);
        for (size_t k = 0; k < nodes[i]->n_attribute; k++) {
            const Onnx__GraphProto *body = nodes[i]->attribute[k]->g;
            if (body)
                survey_nodes(survey, body->node, body->n_node);
        }
    }
}

static void refuse_idle_options(const struct survey *survey) {
    struct graph *g = survey->importer->g;
    for (const char *const *option = g->request->operators; option && *option; option++) {
        bool is_used = false;
        ISA_EACH (kind, &survey->kinds)
            is_used |= file_of(g, *option, *kind) != NULL;
        REQUIRE(g, is_used, "--op %s names no operator of the model; write DOMAIN.TYPE=FILE",
                *option);
    }
}

void refuse_missing_operators(struct importer *importer) {
    struct graph *g = importer->g;
    struct survey survey = {.importer = importer};
    survey_nodes(&survey, importer->model->graph->node, importer->model->graph->n_node);
    const char *names = "", *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < survey.kinds.count && missing < MAX_LISTED; i++) {
        const Onnx__NodeProto *kind = survey.kinds.items[i];
        const Onnx__FunctionProto *function = function_for(importer, kind);
        if (user_file_for(g, kind) || (!function && builtin_for(kind)))
            continue;
        if (function) {
            survey_nodes(&survey, function->node, function->n_node);
            continue;
        }
        const char *name = printable(g, full_name(g, kind));
        names = graph_text(g, "%s%s%s", names, missing++ ? ", " : "", name);
        first = first ? first : name;
    }
    REQUIRE(g, missing != 1, "the compiler lacks the operator %s. Supply it with --op %s=FILE.c",
            names, first);
    REQUIRE(g, !missing, "the compiler lacks these operators: %s. Supply each as in --op %s=FILE.c",
            names, first);
    refuse_idle_options(&survey);
}
