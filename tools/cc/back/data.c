// Global variables. They are in OCM, but for thread_local ones, which are in each PE's LRM.
#include "tools/cc/back/back.h"
#include "tools/cc/import/import.h"

enum { VALUES_IN_A_LINE = 8, LETTERS_IN_A_LINE = 64 };

// A compiled file starts with this word, so that no object of its own is at the null pointer.
void emit_preamble(struct compiler *compiler) {
    emit(compiler, "; Written by epu cc. s55 points to the top of the LRM stack, and s54 is for a "
                   "moment's use.\n"
                   "        .data\n"
                   "        .weak   __epu_stack_limit\n"
                   "__epu_stack_limit:\n"
                   "        .word   __ocm_end\n"
                   "        .text\n");
}

void emit_visibility(struct compiler *compiler, const struct symbol *symbol) {
    if (symbol->global && is_public(symbol->global))
        emit(compiler, "%s %s\n",
             LLVMGetLinkage(symbol->global) == LLVMExternalLinkage ? ".global" : ".weak  ",
             symbol->name);
}

struct writer {
    struct importer importer; // it turns constants into numbers and addresses
    const struct symbol *symbol;
    uint32_t written;
    uint32_t line_size, in_line; // the bytes in each value of the open line, and their count
};

static void close_line(struct writer *writer) {
    if (writer->in_line)
        emit(writer->importer.compiler, "\n");
    writer->in_line = 0;
}

static void skip_to(struct writer *writer, uint32_t offset) {
    if (offset <= writer->written)
        return;
    close_line(writer);
    emit(writer->importer.compiler, "        .zero   %u\n", offset - writer->written);
    writer->written = offset;
}

static void write_value(struct writer *writer, uint32_t size, const struct inst *value) {
    struct compiler *compiler = writer->importer.compiler;
    if (writer->line_size != size || writer->in_line == VALUES_IN_A_LINE)
        close_line(writer);
    if (!writer->in_line)
        emit(compiler, "        .%-6s ", size == 4 ? "word" : size == 2 ? "half" : "byte");
    emit(compiler, "%s%s", writer->in_line++ ? ", " : "", value_text(writer->importer.f, value));
    writer->line_size = size;
    writer->written += size;
}

static void write_scalar(struct writer *writer, LLVMValueRef source) {
    struct function *f = writer->importer.f;
    struct value value = value_of(&writer->importer, source);
    uint32_t bytes = (bits_in(LLVMTypeOf(source)) + 7) / 8;
    for (uint32_t done = 0, size; done < bytes; done += size) {
        struct inst *word = value.word[done / 4];
        size = bytes - done >= 4 ? 4 : bytes - done >= 2 ? 2 : 1;
        if (word->op != OP_CONSTANT || (word->symbol && size != 4))
            fail(f->compiler, NULL, "the first value of '%s' cannot be worked out when linking",
                 writer->symbol->name);
        write_value(writer, size,
                    size == 4
                        ? word
                        : constant(f, (word->number >> 8 * (done % 4)) & ((1u << 8 * size) - 1)));
    }
}

static void write_text(struct writer *writer, LLVMValueRef source) {
    struct compiler *compiler = writer->importer.compiler;
    size_t length;
    const char *text = LLVMGetAsString(source, &length);
    close_line(writer);
    for (size_t at = 0; at < length; at += LETTERS_IN_A_LINE)
        emit(compiler, "        .ascii  %s\n",
             quoted(compiler, text + at,
                    length - at < LETTERS_IN_A_LINE ? length - at : LETTERS_IN_A_LINE));
    writer->written += (uint32_t)length;
}

static void write_constant(struct writer *writer, LLVMValueRef source, uint32_t offset) {
    struct compiler *compiler = writer->importer.compiler;
    LLVMTypeRef type = LLVMTypeOf(source);
    if (LLVMIsAUndefValue(source) || LLVMIsAConstantAggregateZero(source))
        return;
    skip_to(writer, offset);
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            write_constant(writer, LLVMGetAggregateElement(source, i),
                           offset + (uint32_t)LLVMOffsetOfElement(compiler->layout, type, i));
    } else if (LLVMIsAConstantDataArray(source) && LLVMIsConstantString(source)) {
        write_text(writer, source);
    } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        for (unsigned i = 0; i < LLVMGetArrayLength2(type); i++)
            write_constant(writer, LLVMGetAggregateElement(source, i),
                           offset + i * size_of(compiler, LLVMGetElementType(type)));
    } else {
        write_scalar(writer, source);
    }
}

void emit_global(struct compiler *compiler, const struct symbol *symbol) {
    LLVMValueRef contents = LLVMGetInitializer(symbol->global);
    uint32_t size = symbol->size ? symbol->size : 1;
    emit(compiler, "\n");
    emit_visibility(compiler, symbol);
    if (symbol->space == SPACE_LRM || LLVMIsAUndefValue(contents)) {
        emit(compiler, ".%-6s %s, %u, %u\n", symbol->space == SPACE_LRM ? "lrm" : "ocm",
             symbol->name, size, symbol->alignment);
        return;
    }
    struct function *f = NEW(compiler, struct function, 1);
    f->compiler = compiler;
    build_at_end(f, new_block(f, symbol->name));
    struct writer writer = {.importer = {.f = f, .compiler = compiler}, .symbol = symbol};
    emit(compiler, "        .data\n        .allow  misaligned\n        .align  %u\n%s:\n",
         symbol->alignment, symbol->name);
    write_constant(&writer, contents, 0);
    skip_to(&writer, size);
    close_line(&writer);
    emit(compiler, "        .text\n");
    map_clear(compiler, &f->floating);
}
