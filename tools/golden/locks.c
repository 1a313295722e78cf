// `lock` keeps --update away from results that came from elsewhere, such as a model.
//
// A result may be shared: a common `expect` by every case, and a golden file by any test. So all
// the tests' locks are gathered before any runs, and one lock holds against them all.
#include "tools/base/files/target.h"
#include "tools/golden/run.h"

#include <stdlib.h>
#include <string.h>

bool keys_have(const struct keys *keys, const char *key) {
    const struct isa_buffer *text = &keys->text;
    for (size_t at = 0; at < text->size; at += strlen(text->data + at) + 1)
        if (strcmp(text->data + at, key) == 0)
            return true;
    return false;
}

bool keys_add(struct keys *keys, const char *key) {
    if (keys_have(keys, key))
        return false;
    isa_buffer_append(&keys->text, key, strlen(key) + 1);
    return true;
}

struct path true_path(const char *path) {
    struct target target;
    char folder[PATH_MAX];
    if (target_find(path, &target) != 0 || !realpath(target.folder, folder))
        return path_of("%s", path);
    return path_of("%s/%s", folder, basename(target.path));
}

// Where a directive's result is kept: in a golden file, or in its own line.
static struct path key_of(const struct run *run, const struct directive *directive) {
    const char *file = directive_golden_file(directive);
    if (file)
        return true_path(run_golden_path(run, file).text);
    return path_of("%s:%u", true_path(run->script->path).text, directive->line);
}

void run_gather_locks(struct run *run) {
    const struct script *script = run->script;
    FOR_EACH_DIRECTIVE(lock, run, DIRECTIVE_LOCK) {
        for (const struct directive *each = script->directives;
             each < script->directives + script->count; each++)
            if ((!each->case_number || each->case_number == run->case_number) &&
                lock_covers(lock, each))
                keys_add(&run->files->locked, key_of(run, each).text);
    }
}

bool run_is_locked(const struct run *run, const struct directive *directive) {
    return keys_have(&run->files->locked, key_of(run, directive).text);
}

bool run_may_update(const struct run *run, const struct directive *directive) {
    const struct golden_options *options = run->options;
    return (options->update || (options->update_cycles && directive->kind == DIRECTIVE_CYCLES)) &&
           !run_is_locked(run, directive);
}

void run_explain_lock(struct run *run, const struct directive *directive) {
    if (run_is_locked(run, directive))
        run_detail(run, "a `lock` keeps --update from accepting this");
}
