// How a source is built: the options in the client's settings, and then those in the nearest
// epu_flags.txt. Each has an option or a file to a line.
#include "tools/base/error.h"
#include "tools/base/machine.h"
#include "tools/lsp/server.h"

#include <stdlib.h>
#include <string.h>

static void add_word(json_t *words, const char *folder, const char *text, size_t length) {
    struct isa_buffer word = {0};
    isa_buffer_printf(&word, "%s%s%.*s", *text == '/' ? "" : folder,
                      *text == '/' || !*folder ? "" : "/", (int)length, text);
    if (word.data)
        json_array_append_new(words, json_string_nocheck(word.data));
    isa_buffer_free(&word);
}

// Paths start from `folder`, and may hold spaces.
static void add_line(json_t *words, const char *folder, struct line line) {
    const char *text = line.text + strspn(line.text, " \t"), *end = line.text + line.length;
    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (end <= text || *text == '#')
        return;
    size_t name = *text != '-'     ? 0
                  : text[1] == '-' ? strcspn(text, " \t=\r\n")
                  : text + 1 < end ? 2
                                   : 1;
    name = name < (size_t)(end - text) ? name : (size_t)(end - text);
    const char *value = text + name + (name ? strspn(text + name, " \t=") : 0);
    struct word option = {text, .length = (uint32_t)name};
    bool takes_path = !name || word_is(option, "-I") || word_is(option, "--machine");
    if (name)
        add_word(words, "", text, name);
    if (value < end)
        add_word(words, takes_path ? folder : "", value, (size_t)(end - value));
}

static void read_nearest_file(struct server *server, const char *root, json_t *words) {
    char *folder = strdup(root);
    struct file *file = NULL;
    for (char *slash; folder && !file && (slash = strrchr(folder, '/'));) {
        struct isa_buffer path = {0};
        *slash = '\0';
        isa_buffer_printf(&path, "%s/" FLAGS_FILE, folder);
        if (path.data && asm_disk.find(NULL, path.data, &(struct asm_file_info){0}))
            file = files_at(&server->files, path.data);
        isa_buffer_free(&path);
    }
    for (uint32_t line = 1; file && line <= file_line_count(file); line++)
        add_line(words, folder, file_line(file, line));
    free(folder);
}

static void add_pointer(struct isa_buffer *list, const char *pointer) {
    isa_buffer_append(list, &pointer, sizeof pointer);
}

static bool sort_words(struct flags *flags, char **argv, epu_error *error) {
    struct words words = {.next = argv, .error = error};
    struct machine_request request = {0};
    for (const char *value; words_left(&words);) {
        if (words_value(&words, "-I", &value))
            add_pointer(&flags->folders, value);
        else if (words_value(&words, "-D", &value))
            add_pointer(&flags->defines, value);
        else if (!machine_option(&words, &request) && (value = words_operand(&words)))
            isa_buffer_append(&flags->inputs, &(struct asm_input){.name = value},
                              sizeof(struct asm_input));
    }
    if (words.failed || (request.path && !path_can_be_read(request.path, error)) ||
        !machine_read_file(&request, error))
        return false;
    flags->machine = machine_of(&request);
    return isa_machine_check(&flags->machine, error);
}

static bool parse(struct flags *flags, epu_error *error) {
    char **argv = calloc(json_array_size(flags->words) + 1, sizeof *argv);
    if (!argv)
        return fail_no_memory(error);
    for (size_t i = 0; i < json_array_size(flags->words); i++)
        argv[i] = (char *)json_string_value(json_array_get(flags->words, i));
    bool is_sound = sort_words(flags, argv, error);
    free(argv);
    return is_sound;
}

// The files that are listed make one program, and any other source is built alone.
static void keep_inputs_of(struct server *server, const char *root, struct isa_buffer *inputs) {
    EACH_ITEM (const struct asm_input, input, inputs)
        if (files_at(&server->files, input->name) == files_at(&server->files, root))
            return;
    isa_buffer_free(inputs);
}

bool flags_find(struct server *server, const char *root, struct flags *flags, epu_error *error) {
    *flags = (struct flags){json_array(), .machine = isa_nano};
    const char *top = json_string_value(json_array_get(server->folders, 0));
    for (size_t i = 0; i < json_array_size(server->flags); i++) {
        const char *text = json_string_value(json_array_get(server->flags, i));
        if (text)
            add_line(flags->words, top ? top : "", (struct line){text, strlen(text)});
    }
    read_nearest_file(server, root, flags->words);
    bool is_sound = parse(flags, error);
    if (!is_sound) {
        flags->folders.size = flags->defines.size = flags->inputs.size = 0;
        flags->machine = isa_nano;
    }
    add_pointer(&flags->folders, NULL);
    add_pointer(&flags->defines, NULL);
    keep_inputs_of(server, root, &flags->inputs);
    if (!flags->folders.failed && !flags->defines.failed)
        return is_sound;
    isa_buffer_free(&flags->folders);
    isa_buffer_free(&flags->defines);
    return fail_no_memory(error);
}

void flags_free(struct flags *flags) {
    isa_buffer_free(&flags->folders);
    isa_buffer_free(&flags->defines);
    isa_buffer_free(&flags->inputs);
    json_decref(flags->words);
}
