// What a build returns as data, from files that are only in memory.
#include "tests/unit/asm/assembly.h"

struct file {
    const char *path, *text;
};

static const struct file *file_at(const struct file *files, const char *path) {
    while (files->path && strcmp(files->path, path) != 0)
        files++;
    return files->path ? files : NULL;
}

static bool find(void *context, const char *path, struct asm_file_info *info) {
    const struct file *file = file_at(context, path);
    *info = (struct asm_file_info){{(uintptr_t)file}, true};
    return file;
}

static bool read_file(void *context, const char *path, struct isa_buffer *bytes, epu_error *error) {
    const struct file *file = file_at(context, path);
    if (file)
        isa_buffer_printf(bytes, "%s", file->text);
    return file || isa_fail(error, "%s: not open", path);
}

// Builds the files whose names end in .s.
static struct asm_output build(const struct file *files) {
    struct asm_input inputs[4];
    size_t count = 0;
    for (const struct file *file = files; file->path; file++)
        if (strstr(file->path, ".s"))
            inputs[count++] = (struct asm_input){.name = file->path};
    struct asm_provider provider = {find, read_file, NULL, (void *)files};
    struct asm_output output;
    asm_build(inputs, count, &(struct asm_options){.provider = &provider, .want_index = true},
              &output);
    return output;
}

#define BUILD(...) build((const struct file[]){__VA_ARGS__, {0}})

static const char *place(struct asm_span span) {
    return text_of("%s:%u:%u+%u", span.path, span.line, span.column, span.length);
}

Test(provider, is_the_only_way_to_files) {
    const char *on_disk = scratch_write("real.inc", "nop\n");
    struct asm_output output =
        BUILD({"src/a.s", ".include \"b.inc\"\n.include \"b.inc\"\n.data\n.incbin \"c.bin\"\n"},
              {"src/b.inc", "\xef\xbb\xbf.once\n.equ B, 1\n"}, {"src/c.bin", "\xef\xbb\xbfz"});
    cr_assert_eq(output.errors, 0, "%s", output.messages.data);
    struct isa_program *program =
        isa_program_read(output.binary.data, output.binary.size, "a", NULL);
    cr_expect(program->data_bytes == 4 && program->data[3] == 'z');
    isa_program_free(program);
    asm_output_free(&output);

    output = BUILD({"a.s", text_of(".include \"%s\"\n", on_disk)});
    expect_contains(output.diagnostics[0].text, "cannot find the file");
    asm_output_free(&output);
    output = BUILD({"a.s", KERNEL("call epu_sum")});
    expect_contains(output.diagnostics[0].text, "undefined name 'epu_sum'");
    asm_output_free(&output);
}

Test(diagnostics, come_with_spans_and_notes_in_the_order_of_the_source) {
    struct asm_output output = BUILD(
        {"a.s", ".kernel k\n.sreg idle\n.include \"b.inc\"\n.print 6 * 7\nhalt\n.endkernel\n"},
        {"b.inc", ".macro m x\n  ext s0, s0, x, 1\n.endm\n m 99\n"});
    cr_assert_eq(output.diagnostic_count, 2);
    const struct asm_diagnostic *error = &output.diagnostics[0], *remark = error + 1;
    cr_expect_eq(error->severity, ASM_ERROR);
    cr_expect_str_eq(place(error->span), "b.inc:2:15+1");
    expect_contains(error->text, "99");
    cr_assert_geq(error->note_count, 2);
    cr_expect_eq(error->notes[0].kind, ASM_NOTE_CALL);
    cr_expect_str_eq(place(error->notes[0].span), "b.inc:4:2+1");
    cr_expect_eq(error->notes[1].kind, ASM_NOTE_INCLUDE);
    cr_expect_str_eq(place(error->notes[1].span), "a.s:3:10+7");
    cr_expect(remark->severity == ASM_REMARK && strcmp(remark->text, "42") == 0);
    expect_contains(output.messages.data, "    2 |   ext s0, s0, x, 1\n");
    asm_output_free(&output);

    output = BUILD({"a.s", KERNEL(".sreg idle\n.print 1")});
    cr_assert_eq(output.diagnostic_count, 2);
    cr_expect_eq(output.diagnostics[0].severity, ASM_WARNING);
    cr_expect_str_eq(place(output.diagnostics[0].span), "a.s:2:7+4");
    asm_output_free(&output);
}

// A line for each definition: its kind, name and place, and then the places of its uses.
static const char *outline(struct asm_output output) {
    static const char *const kinds[] = {"kernel",   "function", "macro",     "struct",
                                        "label",    "buffer",   "tensor",    "register",
                                        "constant", "variable", "parameter", "field"};
    const struct asm_index *index = &output.index;
    const char *text = "";
    for (const struct asm_definition *each = index->definitions;
         each < index->definitions + index->definition_count; each++) {
        text =
            text_of("%s%s%s %s%s %u:%u", text, each->is_global ? "global " : "", kinds[each->kind],
                    each->name, each->is_pasted ? "*" : "", each->span.line, each->span.column);
        if (each->last_line != each->span.line)
            text = text_of("%s to %u", text, each->last_line);
        if (each->parent)
            text = text_of("%s in %s", text, each->parent->name);
        for (const struct asm_reference *use = index->references;
             use < index->references + index->reference_count; use++)
            if (use->definition == each)
                text =
                    text_of("%s, %s%u:%u%s", text,
                            use->span.path == each->span.path ? "" : text_of("%s:", use->span.path),
                            use->span.line, use->span.column, use->is_pasted ? "*" : "");
        text = text_of("%s\n", text);
    }
    asm_output_free(&output);
    return text;
}

#define expect_outline(output, expected)                                                           \
    do {                                                                                           \
        const char *actual = outline(output);                                                      \
        cr_expect_str_eq(actual, expected, "the index is\n%s", actual);                            \
    } while (0)

Test(index, follows_scopes_forward_uses_and_other_files) {
    expect_outline(BUILD({"a.s", ".struct box\n"
                                 ".field x, w, i32\n"
                                 ".endstruct\n"
                                 ".kernel k\n"
                                 ".in t, u8[N]\n"
                                 ".sreg done\n"
                                 "add done, N, LATER + box.w\n"
                                 ".scope\n"
                                 ".sreg N\n"
                                 "mov N, t + sizeof(room)\n"
                                 "br.eq N, done, done\n"
                                 ".endscope\n"
                                 "call far\n"
                                 "done: halt\n"
                                 ".endkernel\n"
                                 ".equ LATER, 3\n"
                                 ".ocm room, 8\n"},
                         {"b.s", ".global far\n"
                                 ".func far\n"
                                 "n = 1\n"
                                 "n = n + 1\n"
                                 "done: ret\n"
                                 ".endfunc\n"}),
                   "struct box 1:9 to 3, 7:22\n"
                   "field box.x 2:8 in box\n"
                   "field box.w 2:11 in box, 7:26\n"
                   "global kernel k 4:9 to 15\n"
                   "tensor t 5:5 in k, 10:8\n"
                   "register N 5:11 in k, 7:11\n"
                   "register done 6:7 in k, 7:5, 11:10\n"
                   "register N 9:7 in k, 10:5, 11:7\n"
                   "label done 14:1 in k, 11:16\n"
                   "constant LATER 16:6, 7:14\n"
                   "buffer room 17:6, 10:19\n"
                   "global function far 2:7 to 6, a.s:13:6, 1:9\n"
                   "variable n 3:1 in far, 4:1, 4:5\n"
                   "label done 5:1 in far\n");
}

Test(index, lists_a_macros_text_once_and_follows_its_arguments) {
    expect_outline(BUILD({"a.s", ".macro make name, exit, by = 1\n"
                                 ".sreg name, {name}_twin\n"
                                 "add name, {name}_twin, by\n"
                                 "br exit\n"
                                 ".endm\n"
                                 ".macro unused p\n"
                                 ".endm\n"
                                 ".kernel k\n"
                                 "make a, end\n"
                                 "make b, end, by = a_twin\n"
                                 "end: print b\n"
                                 "halt\n"
                                 ".endkernel\n"}),
                   "macro make 1:8 to 5, 9:1, 10:1\n"
                   "parameter name 1:13 in make, 2:7, 2:14, 3:5, 3:12\n"
                   "parameter exit 1:19 in make, 4:4\n"
                   "parameter by 1:25 in make, 3:24, 10:14\n"
                   "register a_twin* 2:13 in make, 3:11*, 10:19\n"
                   "register b_twin* 2:13 in make, 3:11*\n"
                   "macro unused 6:8 to 7\n"
                   "parameter p 6:15 in unused\n"
                   "global kernel k 8:9 to 13\n"
                   "register a 9:6 in k\n"
                   "register b 10:6 in k, 11:12\n"
                   "label end 11:1 in k, 9:9, 10:9\n");
}

Test(index, survives_errors_and_finds_what_is_under_the_cursor) {
    struct asm_output output = BUILD(
        {"a.s", ".include \"b.inc\"\n.kernel k\nmov s0, (\n.rept 2, i\nmov s{i}, SIZE\n.endr\n"},
        {"b.inc", "; sizes\n.equ SIZE, 4\n"});
    cr_expect_gt(output.errors, 0);
    cr_expect_str_eq(place(asm_definition_at(&output.index, "a.s", 5, 12)->span), "b.inc:2:6+4");
    cr_expect_str_eq(asm_definition_at(&output.index, "a.s", 5, 7)->name, "i");
    cr_expect_str_eq(asm_definition_at(&output.index, "b.inc", 2, 10)->name, "SIZE");
    cr_expect_null(asm_definition_at(&output.index, "a.s", 5, 2));
    asm_output_free(&output);
}

// Each span must hold its name, or a rename would spoil the text.
Test(index, of_a_real_kernel_points_at_names_and_changes_no_byte) {
    struct asm_input input = {.name = "kernels/llm/llm.s"};
    struct asm_output plain, indexed;
    cr_assert(asm_build(&input, 1, NULL, &plain));
    cr_assert(asm_build(&input, 1, &(struct asm_options){.want_index = true}, &indexed));
    cr_expect(plain.binary.size == indexed.binary.size &&
              memcmp(plain.binary.data, indexed.binary.data, plain.binary.size) == 0);
    cr_expect_gt(indexed.index.reference_count, 1000);
    struct isa_buffer text = {0};
    const char *path = NULL, *line = "";
    for (size_t i = 0, number = 0; i < indexed.index.reference_count; i++) {
        const struct asm_reference *use = &indexed.index.references[i];
        if (use->span.path != path) {
            text.size = 0;
            cr_assert(isa_buffer_read_file(&text, path = use->span.path, 1 << 20, NULL));
            line = text.data;
            number = 1;
        }
        for (; number < use->span.line; number++)
            line = strchr(line, '\n') + 1;
        const char *word = text_of("%.*s", (int)use->span.length, line + use->span.column - 1);
        const char *name = use->definition->name;
        if (use->definition->kind == ASM_NAME_FIELD)
            name = strrchr(name, '.') + 1;
        if (strcmp(word, name) != 0 &&
            !(use->is_pasted && use->definition->kind != ASM_NAME_PARAMETER))
            cr_assert_fail("%s is '%s', not '%s'", place(use->span), word, name);
    }
    isa_buffer_free(&text);
    asm_output_free(&plain);
    asm_output_free(&indexed);
}
