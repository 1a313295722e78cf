// template.py does the work. It is built into the program, so nothing has to be found at run time
// but Python. Request and reply cross in files in memory, which cannot fill up as a pipe can.
#include "kernels/llm/text/template.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

EPU_EMBED(llm_template_script, "kernels/llm/text/template.py");

enum {
    MOST_SECONDS = 3, // of CPU time
    MOST_MEMORY = 1 << 30,
    MOST_TEXT = 16 << 20,
    NO_JINJA = 3, // template.py's exit status
};

struct exchange {
    char *script;
    int request, reply;
    int status; // as waitpid gives it
};

// Says whether this Python exists and has Jinja2. -I keeps it from importing a model's own files.
static bool try_python(const char *python, struct exchange *exchange) {
    char *const arguments[] = {(char *)python, "-I", "-c", exchange->script, NULL};
    posix_spawn_file_actions_t files;
    if (lseek(exchange->request, 0, SEEK_SET) != 0 || posix_spawn_file_actions_init(&files) != 0)
        return false;
    pid_t child;
    bool started = posix_spawn_file_actions_adddup2(&files, exchange->request, 0) == 0 &&
                   posix_spawn_file_actions_adddup2(&files, exchange->reply, 1) == 0 &&
                   posix_spawnp(&child, python, &files, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&files);
    while (started && waitpid(child, &exchange->status, 0) < 0 && errno == EINTR) {
    }
    return started && !(WIFEXITED(exchange->status) && WEXITSTATUS(exchange->status) == NO_JINJA);
}

static bool run_python(const char *name, struct exchange *exchange, epu_error *error) {
    const char *chosen = getenv("EPU_PYTHON");
    if (chosen && *chosen)
        return try_python(chosen, exchange) ||
               epu_fail(error,
                        "%s: a chat template needs Python 3 with Jinja2 (python3-jinja2), and "
                        "EPU_PYTHON names %s, which is not one",
                        name, chosen);
    return try_python("/usr/bin/python3", exchange) || try_python("python3", exchange) ||
           epu_fail(error,
                    "%s: a chat template needs Python 3 with Jinja2; install python3-jinja2, name "
                    "such a Python in EPU_PYTHON, or write the turn out and add --raw",
                    name);
}

static json_t *read_reply(const char *name, const struct exchange *exchange, epu_error *error) {
    lseek(exchange->reply, 0, SEEK_SET);
    json_t *reply = json_loadfd(exchange->reply, JSON_ALLOW_NUL, NULL);
    json_t *text = json_incref(json_object_get(reply, "text"));
    const char *fault = llm_json_text(reply, "error");
    long long line = json_integer_value(json_object_get(reply, "line"));
    if (WIFSIGNALED(exchange->status) && WTERMSIG(exchange->status) == SIGPROF)
        epu_error_set(error, "%s: the chat template was stopped after %d seconds", name,
                      MOST_SECONDS);
    else if (!reply)
        epu_error_set(error, "%s: Python ended without running the chat template", name);
    else if (line)
        epu_error_set(error, "%s: line %lld of the chat template: %s", name, line, fault);
    else if (!text)
        epu_error_set(error, "%s: the chat template fails: %s", name, fault);
    json_decref(reply);
    return text;
}

json_t *llm_template_run(const char *name, json_t *source, json_t *variables, epu_error *error) {
    struct exchange exchange = {
        .script = strndup((const char *)llm_template_script,
                          (size_t)(llm_template_script_end - llm_template_script)),
        .request = memfd_create("request", MFD_CLOEXEC),
        .reply = memfd_create("reply", MFD_CLOEXEC),
    };
    json_t *request =
        json_pack("{s:O,s:O,s:{s:i,s:i,s:i}}", "template", source, "variables", variables, "limits",
                  "seconds", MOST_SECONDS, "memory", MOST_MEMORY, "text", MOST_TEXT);
    json_t *text = NULL;
    if (!exchange.script || exchange.reply < 0 || json_dumpfd(request, exchange.request, 0) != 0)
        epu_error_set(error, "%s: cannot hand the chat template to Python: %s", name,
                      strerror(errno));
    else if (run_python(name, &exchange, error))
        text = read_reply(name, &exchange, error);
    json_decref(request);
    free(exchange.script);
    close(exchange.request);
    close(exchange.reply);
    return text;
}
