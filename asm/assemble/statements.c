// Runs statements, one at a time or as a stored body, and skips those that an .if leaves out.
#include "asm/assemble/assembler.h"

// ---- Conditionals

static void update_skipping(struct assembler *as) {
    as->skipping =
        as->conditionals.count && !as->conditionals.items[as->conditionals.count - 1].active;
}

// A condition that cannot be evaluated takes no branch at all.
static void decide(struct assembler *as, const struct asm_statement *statement, int test,
                   struct conditional *conditional) {
    struct scoped_name name;
    int64_t truth = 0;
    bool ok = !statement->broken;
    if (ok && test == IF_TRUE)
        ok = asm_integer_of(&as->evaluator, statement->operands, &truth);
    else if (ok && (ok = as_name_of(as, statement->operands, &name)))
        truth = as_is_defined(as, name) == (test == IF_DEFINED);
    conditional->active = truth != 0;
    conditional->taken = conditional->active || !ok;
}

void as_if(struct assembler *as, const struct asm_statement *statement, int test) {
    struct conditional conditional = {statement->location, .taken = true};
    if (!as->skipping)
        decide(as, statement, test, &conditional);
    isa_push(as->pool, &as->conditionals, conditional);
    update_skipping(as);
}

static bool has_open_if(struct assembler *as, const struct asm_statement *statement) {
    return as->conditionals.count > as->outer_conditionals ||
           asm_fail(as->session, statement->location, "%s has no .if", statement->head->text);
}

void as_else(struct assembler *as, const struct asm_statement *statement, int has_condition) {
    if (!has_open_if(as, statement))
        return;
    struct conditional *conditional = &as->conditionals.items[as->conditionals.count - 1];
    if (conditional->has_else)
        asm_error(as->session, statement->location, "this .if has already had its .else");
    conditional->has_else |= !has_condition;
    conditional->active = !conditional->taken;
    if (conditional->active && has_condition)
        decide(as, statement, IF_TRUE, conditional);
    else
        conditional->taken = true;
    update_skipping(as);
}

void as_endif(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    as->conditionals.count -= has_open_if(as, statement);
    update_skipping(as);
}

size_t as_enter_text(struct assembler *as) {
    size_t outer = as->outer_conditionals;
    as->outer_conditionals = as->conditionals.count;
    return outer;
}

void as_leave_text(struct assembler *as, size_t outer) {
    for (; as->conditionals.count > as->outer_conditionals; as->conditionals.count--)
        if (!as->exiting)
            asm_error(as->session, as->conditionals.items[as->conditionals.count - 1].location,
                      "this .if has no .endif");
    as->outer_conditionals = outer;
    update_skipping(as);
}

// ---- One statement

static void run_directive(struct assembler *as, const struct asm_statement *statement,
                          const struct directive *directive) {
    struct asm_statement checked = *statement;
    bool fits =
        statement->operand_count >= directive->least && statement->operand_count <= directive->most;
    if (statement->guard && !as->skipping)
        asm_error(as->session, statement->guard->location, "a directive cannot have a guard");
    if (!fits && !statement->broken) {
        if (!as->skipping)
            asm_error(as->session, statement->location, "too %s operands; write '%s%s%s'",
                      statement->operand_count < directive->least ? "few" : "many", directive->name,
                      *directive->operands ? " " : "", directive->operands);
        checked.broken = true;
        checked.operands = NULL;
    }
    if (!checked.broken || directive->role != PLAIN)
        directive->run(as, checked.broken ? &checked : statement, directive->detail);
}

static bool run_named(struct assembler *as, const struct asm_statement *statement,
                      struct asm_name *head, uint16_t depth) {
    const struct asm_binding *macro = as_find_macro(as, (struct scoped_name){head, depth});
    if (macro) {
        as_index_use_of(as, macro, statement->location);
        as_expand(as, statement, macro);
        return true;
    }
    const struct asm_keyword *keyword = head->keyword ? head->keyword : as_keyword(as, head);
    if (!keyword)
        return false;
    const struct directive *directive = keyword->directive;
    if (!directive)
        as_instruction(as, statement, keyword);
    else if (head == statement->head || directive->role == PLAIN)
        run_directive(as, statement, directive);
    else
        asm_error(as->session, statement->location, "%s cannot be pasted together",
                  directive->name);
    return true;
}

enum block_role as_role_of(struct assembler *as, const struct asm_statement *statement) {
    if (statement->is_label || statement->head->text[0] != '.')
        return PLAIN;
    const struct asm_keyword *keyword = as_keyword(as, statement->head);
    return keyword ? keyword->directive->role : PLAIN;
}

static void run_operation(struct assembler *as, const struct asm_statement *statement) {
    struct asm_name *head = statement->head;
    uint16_t depth = as->depth;
    if (head->pasted && !(head = as_paste(as, head, statement->location, false, &depth)))
        return;
    if (run_named(as, statement, head, depth) || statement->broken)
        return;
    // `op d, a, b` and `ld.type` need no braces when they can mean nothing else.
    struct asm_name *filled =
        head->pasted ? head : as_paste(as, head, statement->location, true, &depth);
    if (filled && (filled == head || !run_named(as, statement, filled, depth)))
        as_report_unknown(as, statement, filled);
}

void as_run(struct assembler *as, const struct asm_statement *statement) {
    as->session->order++;
    if (as->skipping && as_role_of(as, statement) != CONDITIONAL)
        as->skipped++;
    else if (statement->is_label)
        as_label(as, statement);
    else
        run_operation(as, statement);
}

void as_spend(struct assembler *as, uint64_t steps, struct asm_location location) {
    if ((as->steps += steps) > ASM_MAX_STEPS)
        asm_fatal(as->session, location,
                  "macros, repeats and includes have run more than the limit of %d statements",
                  ASM_MAX_STEPS);
    if ((as->idle_steps += steps) > ASM_MAX_IDLE_STEPS)
        asm_fatal(as->session, location,
                  "macros, repeats and includes have run the limit of %d statements with no output",
                  ASM_MAX_IDLE_STEPS);
}

void as_run_body(struct assembler *as, const struct asm_statement *first,
                 const struct asm_statement *end) {
    size_t outer = as_enter_text(as);
    for (const struct asm_statement *statement = first; statement != end && !as->exiting;
         statement = (statement->block_end ? statement->block_end : statement)->next) {
        as_spend(as, 1, statement->location);
        as_run(as, statement);
    }
    as_leave_text(as, outer);
}
