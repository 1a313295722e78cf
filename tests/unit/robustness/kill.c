// A kill in mid-write leaves the old output whole, and no other file.
#include "tests/support/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void die(int signal_number) {
    (void)signal_number;
    raise(SIGKILL);
}

// Some file systems cannot hold a file that has no name, and keep the one that was being written.
static void expect_old_file_alone(const char *name) {
    cr_expect_str_eq(scratch_read(name, NULL), "old");
    int nameless = open(scratch_path("."), O_WRONLY | O_TMPFILE, 0600);
    cr_expect_str_eq(shell_ok("find . -name '.epu-*' | wc -l").out, nameless < 0 ? "1\n" : "0\n");
    close(nameless);
}

// The limit on a file's size brings the kill on at a known byte.
Test(kill, halfway_through_a_file) {
    static char bytes[8192];
    const char *path = scratch_write("out", "old");
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0) {
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof bytes / 2, sizeof bytes / 2});
        _exit(epu_write_file(path, bytes, sizeof bytes, NULL));
    }
    int status;
    waitpid(child, &status, 0);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    expect_old_file_alone("out");
}

// The second output is a pipe that fills up, which holds the command between its outputs.
Test(kill, between_two_outputs) {
    scratch_write("two.s", ".kernel k\n.out a, u8[4]\n.out b, u8[4000000]\nhalt\n.endkernel\n");
    struct command_result result =
        shell_ok("printf old >a.npy; mkfifo b.npy; epu run two.s a=a.npy b=b.npy & "
                 "exec 3<b.npy; head -c 1 <&3 >/dev/null; kill -9 $!; wait $!; echo $?");
    cr_expect_str_eq(result.out, "137\n");
    expect_old_file_alone("a.npy");
}
