// Imports a function's blocks in reverse postorder, so that each value comes before its users. Only
// phis look ahead, and they are filled in last. All returns lead to one block.
#include "tools/cc/import/import.h"

typedef ISA_VECTOR(LLVMBasicBlockRef) llvm_blocks;

static struct block *start_of(struct importer *importer, LLVMBasicBlockRef block) {
    return map_find(&importer->starts, (uintptr_t)block, 0);
}

static void walk_postorder(struct importer *importer, LLVMBasicBlockRef block, llvm_blocks *order) {
    if (start_of(importer, block))
        return;
    const char *name = LLVMGetBasicBlockName(block);
    *map_slot(importer->compiler, &importer->starts, (uintptr_t)block, 0) =
        new_block(importer->f, *name ? name : "block");
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        walk_postorder(importer, LLVMGetSuccessor(end, i), order);
    PUSH(importer->compiler, order, block);
}

static LLVMTypeRef return_type(const struct importer *importer) {
    return LLVMGetReturnType(LLVMGlobalGetValueType(importer->f->variant->function));
}

static struct value returned_value(struct importer *importer, LLVMValueRef end) {
    if (!LLVMGetNumOperands(end))
        return undefined_value(importer, return_type(importer));
    LLVMValueRef function = importer->f->variant->function;
    bool is_signed =
        LLVMGetEnumAttributeAtIndex(function, LLVMAttributeReturnIndex, attribute_kind("signext"));
    return bits_in(return_type(importer)) ? extended_operand(importer, end, 0, is_signed)
                                          : operand_value(importer, end, 0);
}

static void import_terminator(struct importer *importer, LLVMValueRef end) {
    struct function *f = importer->f;
    if (LLVMIsABranchInst(end) && LLVMIsConditional(end)) {
        build_branch(f, value_of(importer, LLVMGetCondition(end)).word[0],
                     start_of(importer, LLVMGetSuccessor(end, 0)),
                     start_of(importer, LLVMGetSuccessor(end, 1)));
    } else if (LLVMIsABranchInst(end)) {
        build_jump(f, start_of(importer, LLVMGetSuccessor(end, 0)));
    } else if (LLVMIsAReturnInst(end) || LLVMIsAUnreachableInst(end)) {
        if (LLVMIsAUnreachableInst(end))
            build_assert(f, truth(f, false),
                         "this code should never be reached; what led here is undefined behaviour");
        else
            importer->return_place = f->place;
        PUSH(importer->compiler, &importer->returned, returned_value(importer, end));
        build_jump(f, importer->exit);
    } else {
        fail(importer->compiler, f->place, "the device has no computed goto; use a switch");
    }
}

// Its arguments come later, when the block has all its predecessors.
static struct value import_phi(struct importer *importer, LLVMValueRef phi) {
    struct value value = undefined_value(importer, LLVMTypeOf(phi));
    for (unsigned i = 0; i < value.count; i++)
        value.word[i] = new_phi(importer->f, importer->f->block, value.word[i]->boolean);
    return value;
}

static void import_block(struct importer *importer, LLVMBasicBlockRef block) {
    struct function *f = importer->f;
    build_at_end(f, start_of(importer, block));
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        source_place place = LLVMInstructionGetDebugLoc(at);
        if (place && (LLVMDILocationGetLine(place) || has_prefix(callee_name(at), "llvm.dbg.")))
            f->place = place;
        source_place own = f->place;
        if (LLVMIsATerminatorInst(at))
            import_terminator(importer, at);
        else
            define(importer, at,
                   LLVMIsAPHINode(at) ? import_phi(importer, at) : import_operation(importer, at));
        // A note's place gives its scope, and is no line of code.
        f->place = has_prefix(callee_name(at), "llvm.dbg.") ? importer->last_place : own;
        importer->last_place = f->place;
    }
    *map_slot(importer->compiler, &importer->ends, (uintptr_t)block, 0) = f->block;
}

static void fill_phi(struct importer *importer, LLVMValueRef phi, struct block *block) {
    struct value words = value_of(importer, phi);
    for (unsigned k = 0; k < words.count; k++)
        set_arg_count(importer->f, words.word[k], (unsigned)block->predecessors.count);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        struct block *from = map_find(&importer->ends, (uintptr_t)LLVMGetIncomingBlock(phi, i), 0);
        if (!from)
            continue;
        build_before(importer->f, from->last);
        struct value value = value_of(importer, LLVMGetIncomingValue(phi, i));
        for (unsigned k = 0; k < words.count; k++)
            words.word[k]->args[index_of(&block->predecessors, from)] = value.word[k];
    }
}

static void build_exit(struct importer *importer) {
    struct function *f = importer->f;
    struct value result = new_value(importer, words_in(importer, return_type(importer)));
    f->place = importer->return_place ? importer->return_place : f->place;
    build_at_end(f, importer->exit);
    for (unsigned k = 0; k < result.count; k++) {
        result.word[k] = new_phi(f, importer->exit, false);
        for (size_t i = 0; i < importer->returned.count; i++) {
            struct inst *word = importer->returned.items[i].word[k];
            result.word[k]->args[i] = word->op == OP_UNDEFINED ? undefined(f, false) : word;
        }
    }
    if (f->variant->kernel) {
        end_kernel(importer, result);
        result.count = 0;
    }
    struct inst *end = insert(f, new_inst(f, OP_RETURN, result.count));
    for (unsigned k = 0; k < result.count; k++)
        end->args[k] = result.word[k];
    f->variant->convention.result_count = result.count;
}

// Arrays of variable length come down from the top of LRM, and a frame must end below them.
static void check_room_for_frame(struct importer *importer) {
    struct function *f = importer->f;
    LLVMValueRef taken = LLVMGetNamedGlobal(importer->compiler->module, "__epu_lrm_taken");
    if (!taken || importer->compiler->serial || f->variant->kernel)
        return;
    struct inst *bytes =
        load_word(f, region_of(importer, taken), value_of(importer, taken).word[0], ISA_I32);
    struct inst *needed = OP2(f, add, bytes, special(f, LRM_STACK_POINTER));
    build_assert(f, OP2(f, leu, needed, special(f, ISA_LRM_SIZE)),
                 "out of LRM stack: the calls and arrays in progress need more than a PE has");
}

struct function *import_function(struct compiler *compiler, struct variant *variant) {
    struct function *f = NEW(compiler, struct function, 1);
    *f = (struct function){.compiler = compiler,
                           .variant = variant,
                           .place = function_place(compiler, variant->function)};
    struct importer importer = {.f = f, .compiler = compiler, .last_place = f->place};
    build_at_end(f, new_block(f, "start"));
    importer.exit = new_block(f, "return");
    if (variant->kernel)
        begin_kernel(&importer);
    else
        import_parameters(&importer);
    check_room_for_frame(&importer);
    find_inlined_code(&importer);
    llvm_blocks order = {0};
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(variant->function);
    walk_postorder(&importer, entry, &order);
    build_jump(f, start_of(&importer, entry));
    for (size_t i = order.count; i--;)
        import_block(&importer, order.items[i]);
    ISA_EACH (block, &order)
        for (LLVMValueRef phi = LLVMGetFirstInstruction(*block); LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi))
            fill_phi(&importer, phi, start_of(&importer, *block));
    build_exit(&importer);
    analyse_graph(f);
    CLEAR(compiler, &order);
    map_clear(compiler, &importer.values);
    map_clear(compiler, &importer.starts);
    map_clear(compiler, &importer.ends);
    map_clear(compiler, &importer.objects);
    map_clear(compiler, &importer.inlined);
    map_clear(compiler, &importer.numbered_notes);
    return f;
}
