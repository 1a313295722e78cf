// LRM is small, so the arrays of inlined calls share it when they are never alive together. LLVM's
// inliner marks where each one's life starts and ends.
#include "tools/cc/front/front.h"

enum { SMALLEST_SHARED = 32 };

struct local {
    LLVMValueRef alloca;
    uint32_t size;
    struct local *host; // whose memory it takes, or itself
};

struct sharer {
    struct compiler *compiler;
    ISA_VECTOR(struct local) locals;
    struct map seen, clashes;
};

static LLVMValueRef marked_by(LLVMValueRef instruction, const char *marker) {
    return has_prefix(callee_name(instruction), marker) ? LLVMGetOperand(instruction, 1) : NULL;
}

// Notes each local whose life starts while `alloca` is alive.
static void follow_life(struct sharer *sharer, LLVMValueRef alloca, LLVMValueRef from) {
    LLVMValueRef last = from;
    for (LLVMValueRef at = from; at; last = at, at = LLVMGetNextInstruction(at)) {
        LLVMValueRef other = marked_by(at, "llvm.lifetime.start");
        if (marked_by(at, "llvm.lifetime.end") == alloca)
            return;
        if (other)
            *map_slot(sharer->compiler, &sharer->clashes, (uintptr_t)alloca, (uintptr_t)other) =
                other;
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(last, i);
        void **seen = map_slot(sharer->compiler, &sharer->seen, (uintptr_t)alloca, (uintptr_t)next);
        if (!*seen) {
            *seen = next;
            follow_life(sharer, alloca, LLVMGetFirstInstruction(next));
        }
    }
}

static void add_local(struct sharer *sharer, LLVMValueRef alloca) {
    struct local local = {alloca, size_of(sharer->compiler, LLVMGetAllocatedType(alloca)), NULL};
    bool is_marked = false;
    if (local.size < SMALLEST_SHARED || LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0)) != 1)
        return;
    EACH_USER (use, alloca)
        if (marked_by(LLVMGetUser(use), "llvm.lifetime.start")) {
            follow_life(sharer, alloca, LLVMGetUser(use));
            is_marked = true;
        }
    if (!is_marked)
        return;
    size_t at = sharer->locals.count; // the largest come first
    PUSH(sharer->compiler, &sharer->locals, local);
    for (; at && sharer->locals.items[at - 1].size < local.size; at--)
        sharer->locals.items[at] = sharer->locals.items[at - 1];
    sharer->locals.items[at] = local;
}

static bool can_host(const struct sharer *sharer, const struct local *host,
                     const struct local *guest) {
    ISA_EACH (other, &sharer->locals)
        if (other->host == host &&
            (map_find(&sharer->clashes, (uintptr_t)other->alloca, (uintptr_t)guest->alloca) ||
             map_find(&sharer->clashes, (uintptr_t)guest->alloca, (uintptr_t)other->alloca)))
            return false;
    return host->host == host && LLVMGetAlignment(host->alloca) >= LLVMGetAlignment(guest->alloca);
}

static void move_in(struct compiler *compiler, const struct local *guest) {
    LLVMValueRef host = guest->host->alloca;
    LLVMInstructionRemoveFromParent(host); // it must come before all the guest's users
    position_before(compiler, first_instruction(LLVMGetBasicBlockParent(
                                  LLVMGetInstructionParent(guest->alloca))));
    LLVMInsertIntoBuilderWithName(compiler->builder, host, format(compiler, "%s", name_of(host)));
    LLVMReplaceAllUsesWith(guest->alloca, host);
    LLVMInstructionEraseFromParent(guest->alloca);
}

void share_locals(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module) {
        struct sharer sharer = {.compiler = compiler};
        EACH_INSTRUCTION (instruction, function)
            if (LLVMIsAAllocaInst(instruction))
                add_local(&sharer, instruction);
        ISA_EACH (guest, &sharer.locals) {
            struct local *host = sharer.locals.items;
            while (host != guest && !can_host(&sharer, host, guest))
                host++;
            guest->host = host;
        }
        ISA_EACH (guest, &sharer.locals)
            if (guest->host != guest)
                move_in(compiler, guest);
        CLEAR(compiler, &sharer.locals);
        map_clear(compiler, &sharer.seen);
        map_clear(compiler, &sharer.clashes);
    }
}
