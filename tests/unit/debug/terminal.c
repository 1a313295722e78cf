// The prompt, through a real pseudo-terminal.
#include "tests/unit/debug/session.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Only a hang takes this long.
enum { PATIENCE_MILLISECONDS = 120 * 1000 };

struct terminal {
    int master;
    pid_t child;
    char screen[1 << 16];
    size_t size, seen;
};

// Returns all that was shown since the last call, up to the end of the text.
static const char *await(struct terminal *terminal, const char *text) {
    const char *start = terminal->screen + terminal->seen, *found;
    while (!(found = strstr(start, text))) {
        struct pollfd ready = {terminal->master, POLLIN, 0};
        ssize_t got = poll(&ready, 1, PATIENCE_MILLISECONDS) == 1
                          ? read(terminal->master, terminal->screen + terminal->size,
                                 sizeof terminal->screen - 1 - terminal->size)
                          : 0;
        if (got <= 0)
            kill(terminal->child, SIGKILL);
        cr_assert_gt(got, 0, "no \"%s\" in:\n%s", text, start);
        terminal->size += (size_t)got;
    }
    terminal->seen = (size_t)(found - terminal->screen) + strlen(text);
    return text_of("%.*s", (int)(terminal->screen + terminal->seen - start), start);
}

static void type(const struct terminal *terminal, const char *keys) {
    cr_assert_eq(write(terminal->master, keys, strlen(keys)), (ssize_t)strlen(keys));
}

static bool is_waiting_for_a_key(const struct terminal *terminal) {
    struct termios mode;
    char *status = epu_read_file(text_of("/proc/%d/stat", terminal->child), 4096, NULL, NULL);
    bool is_asleep = status && strstr(status, ") S ");
    free(status);
    return is_asleep && tcgetattr(terminal->master, &mode) == 0 && !(mode.c_lflag & ICANON);
}

// libedit shows its prompt before it takes over the terminal. Until it reads, control keys are
// lost.
static void await_reading(const struct terminal *terminal) {
    for (int waited = 0; !is_waiting_for_a_key(terminal); waited++) {
        cr_assert_lt(waited, PATIENCE_MILLISECONDS, "the prompt does not read");
        usleep(1000);
    }
}

// Types the keys, and waits for the answer and the next prompt.
static const char *ask(struct terminal *terminal, const char *keys, const char *answer) {
    type(terminal, keys);
    const char *shown = await(terminal, answer);
    shown = text_of("%s%s", shown, await(terminal, "(epu) "));
    await_reading(terminal);
    return shown;
}

static void start(struct terminal *terminal, const char *environment, const char *arguments) {
    copy_kernels();
    const char *line = text_of("epu=$PWD/" EPU_BUILD_DIR
                               "/bin/epu; cd '%s' && HOME=. TERM=xterm %s exec \"$epu\" debug %s",
                               scratch_path("."), environment, arguments);
    terminal->child = forkpty(&terminal->master, NULL, NULL, &(struct winsize){24, 100, 0, 0});
    cr_assert_geq(terminal->child, 0);
    if (terminal->child == 0) {
        execlp("sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    await(terminal, "(epu) ");
    await_reading(terminal);
}

static int finish(struct terminal *terminal, const char *keys) {
    int status;
    type(terminal, keys);
    cr_assert_eq(waitpid(terminal->child, &status, 0), terminal->child);
    close(terminal->master);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static struct terminal terminal;

Test(terminal, edits_repeats_and_remembers_lines) {
    start(&terminal, "NO_COLOR=1", SAMPLE);
    ask(&terminal, "n\r", "sample.s:42");
    ask(&terminal, "\r", "sample.s:43");
    ask(&terminal,
        "print bytes + 2\x7f"
        "1\r",
        "bytes + 1 = 65");
    ask(&terminal, "rint 7\x01p\r", "7 = 7");
    ask(&terminal, "\033[A\033[A\r", "bytes + 1 = 65");
    ask(&terminal, "nonesuch\r", "there is no command");
    cr_expect_eq(finish(&terminal, "\x04"), 0);
}

Test(terminal, completes_commands_and_names) {
    start(&terminal, "NO_COLOR=1", SAMPLE);
    ask(&terminal, "tb\tmidd\t\r", "Temporary breakpoint 1 in middle");
    ask(&terminal, "inf\tbu\t\r", "outbox           OCM");
    ask(&terminal, "p 1+ga\t\r", "1+gain = 98305");
    type(&terminal, "rev\tn\t");
    await(&terminal, "ext");
    ask(&terminal, "\t", "reverse-next  reverse-nexti");
    cr_expect_eq(finish(&terminal, "\x15quit\r"), 0);
}

Test(terminal, ctrl_c_stops_a_run_and_keeps_the_prompt) {
    scratch_write("spin.s", ".kernel spin\n.sreg turns\nmov turns, 0\nprint \"spinning\"\n"
                            "again: add turns, turns, 1\nbr again\n.endkernel\n");
    start(&terminal, "NO_COLOR=1", "spin.s");
    type(&terminal, "continue\r");
    await(&terminal, "spinning");
    ask(&terminal, "\x03", "Interrupted.");
    ask(&terminal, "reverse-stepi 2\r", "spin.s:");
    type(&terminal, "half a line");
    await(&terminal, "half a line");
    await_reading(&terminal);
    ask(&terminal, "\x03", "^C");
    ask(&terminal, "print turns > 0\r", "turns > 0 = 1");
    ask(&terminal, "reverse-continue\r", "At the start of the launch.");
    cr_expect_eq(finish(&terminal, "quit\r"), 0);
}

Test(terminal, colours_a_heat_map) {
    start(&terminal, "NO_COLOR=", SAMPLE);
    expect_contains(ask(&terminal, "heatmap %pe\r", " 63"), "\033[48;5;221;");
    ask(&terminal, "set heat on\r", "\n");
    expect_contains(ask(&terminal, "print %pe\r", " 63"), "\033[48;5;17;38;5;231m  0");
    cr_expect_eq(finish(&terminal, "q\r"), 0);
}
