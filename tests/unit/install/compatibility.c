// What release 0.1.0 made must keep working: the files of tests/golden/compatibility/, and programs
// compiled against its epu.h. A failure here is mended in the product, never in the test.
#include "tests/support/support.h"

static void copy_old_files(void) {
    shell_ok("cp -R \"$ROOT\"/tests/golden/compatibility/* .");
}

Test(compatibility, an_old_object_links_with_an_old_archive_and_todays_libc) {
    copy_old_files();
    cr_expect_str_eq(shell_ok("epu ld main.o shapes.a -o main.epu && epu run main.epu").out,
                     "49 12\n2.50\n");
}

Test(compatibility, old_and_new_objects_mix) {
    copy_old_files();
    cr_expect_str_eq(shell_ok("epu as sources/main.s shapes.a -o a.epu && epu run a.epu && "
                              "epu as main.o sources/square.s -o b.epu && epu run b.epu")
                         .out,
                     "49 12\n2.50\n49 12\n2.50\n");
}

Test(compatibility, old_sources_give_the_same_results) {
    copy_old_files();
    shell_ok("epu as sources/kernels.s -o kernels.epu && epu test kernels.test");
}

Test(compatibility, old_sources_and_objects_take_the_same_cycles_with_todays_libc) {
    copy_old_files();
    shell_ok("epu as sources/library.s -o library.epu && epu test library.test && "
             "epu ld library.o -o library.epu && epu test library.test");
}

// The old headers with today's shared libraries test the ABI, and today's headers the source.
Test(compatibility, an_old_host_program_prints_the_same) {
    copy_old_files();
    const char *const headers[] = {"-Iinclude",
                                   "-I\"$ROOT/emu/include\" -I\"$ROOT/tools/host/include\""};
    for (size_t i = 0; i < 2; i++)
        shell_ok("%s %s sources/host.c -L\"$BUILD/lib\" -lepu-host -lepu -o host && "
                 "LD_LIBRARY_PATH=\"$BUILD/lib\" ./host --target perform --cores 2 >printed && "
                 "diff host.out printed >&2",
                 EPU_LINK_COMMAND, headers[i]);
}

Test(compatibility, every_form_keeps_its_encoding) {
    copy_old_files();
    shell_ok("epu as -w sources/forms.s -o new.epu && readelf -x .text forms.epu >old && "
             "test $(wc -l <old) -gt 100 && readelf -x .text new.epu | diff old -");
}

Test(compatibility, old_debug_tables_name_lines_macros_and_registers) {
    copy_old_files();
    const char *session = shell("epu debug kernels.epu --kernel dozens eggs=1000 --batch "
                                "-ex continue -ex backtrace -ex up -ex 'print eggs'")
                              .out;
    expect_contains(session, "#0  macro require_small at kernels.s:52\n"
                             "#1  dozens at kernels.s:58\n");
    expect_contains(session, "eggs = 1000\n");
}

// Callers allocate these, so their sizes are fixed. The library's own may grow at their ends.
Test(compatibility, the_api_keeps_its_layout) {
    cr_expect_eq(sizeof(epu_error), 1028);
    cr_expect_eq(sizeof(epu_config), 120);
    cr_expect_eq(sizeof(epu_layout), 44);
    cr_expect_eq(sizeof(epu_comparison), 24);
    cr_expect_eq(offsetof(epu_config, threads), 52);
    cr_expect_eq(offsetof(epu_argument, has_default), 120);
    cr_expect_eq(offsetof(epu_trap, detail), 44);
    cr_expect_eq(offsetof(epu_stats, ocm_write), 576);
    cr_expect_eq(offsetof(epu_region, stats), 24);
    cr_expect_eq(EPU_WRONG_USAGE, 7);
    cr_expect_eq(EPU_ENGINE_PORTABLE, 3);
    cr_expect_eq(EPU_FX, 8);
    cr_expect_eq(EPU_DIMENSION, 4);
    cr_expect_eq(EPU_TRAP_DMA_OVERFLOW, 12);
}
