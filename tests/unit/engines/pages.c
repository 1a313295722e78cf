// How the translator treats the host's memory.
#include "emu/fast/fast.h"
#include "emu/machine/device.h"
#include "tests/support/support.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static const char hot_loop[] = ".kernel k\nmov v0, 0\nloop 1000\nadd v0, v0, %pe\nendloop\n"
                               "pick s0, v0, 5\nprint s0\nhalt\n.endkernel\n";

// Whether the loop ran as host code.
static bool run_hot_loop(void) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    cr_expect_eq(launch_ok(load_source(device, hot_loop))->cycles, 1 + 1 + 1000 + 4 + 1);
    cr_expect_str_eq(printed_text(), "5000\n");
    bool translated = emu_fast_translation(device->cores) == EMU_TRANSLATING;
    epu_close(device);
    return translated;
}

// Makes the host refuse pages that have all of these permissions, as hardened systems do. The
// filter lasts as long as this test's own process.
static void refuse_pages(unsigned permissions) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, permissions),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, permissions, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        cr_skip_test("this host has no seccomp");
    cr_assert_eq(mmap(NULL, 4096, permissions, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MAP_FAILED);
}

// A translator that asked for such a page even for a moment would be refused, and give up.
Test(pages, none_is_ever_writable_and_executable) {
#ifdef EMU_HAS_TRANSLATOR
    if (__builtin_cpu_supports("avx2")) {
        refuse_pages(PROT_WRITE | PROT_EXEC);
        cr_expect(run_hot_loop());
        return;
    }
#endif
    cr_skip_test("this host has no translator");
}

Test(pages, the_interpreter_runs_where_the_host_refuses_them) {
    refuse_pages(PROT_EXEC);
    cr_expect_not(run_hot_loop());
}
