// C with assembly, and C compiled in parts.
#include "tests/unit/cc/source.h"

Test(linking, c_calls_assembly) {
    scratch_write("scale.s", ".global scale\n.func scale\n"
                             "    .vreg product[20]\n    .sreg many[40]\n"
                             "    .irp r, product, many\n    mov r, -1\n    .endr\n"
                             "    mul va0, va0, sa0\n    ret\n.endfunc\n");
    write_source("k.c", "int scale(int x, int by) EPU_ASSEMBLY(scale, \"v:vs\");\n"
                        "EPU_KERNEL void k(int n) {\n"
                        "    int me = pe_index() * n, got = scale(me + 1, n);\n"
                        "    printf(\"%d\\n\", pe_pick(got + me + n, 4));\n"
                        "}\n");
    shell_ok("epu cc k.c scale.s -o k.epu");
    cr_expect_str_eq(shell_ok("epu run k.epu n=3").out, "54\n");
}

Test(linking, assembly_calls_c_with_no_set_up) {
    write_source("f.c", "int depth(int n, int base) EPU_ASSEMBLY(depth, \"v:vs\");\n"
                        "int depth(int n, int base) {\n"
                        "    volatile int own = n;\n"
                        "    return n ? depth(n - 1, base) + own : base;\n"
                        "}\n"
                        "int twice(int x) { return 2 * x; }\n");
    scratch_write("k.s", ".kernel k\n    .vreg kept\n    .sreg got\n"
                         "    mov kept, 1000\n    and va0, %pe, 7\n    mov pa0, 1\n    call twice\n"
                         "    add va0, va0, kept\n    pick got, va0, 3\n    print got\n"
                         "    mov va0, 4\n    mov sa0, 100\n    call depth\n"
                         "    add va0, va0, kept\n    pick got, va0, 3\n    print got\n"
                         "    halt\n.endkernel\n");
    shell_ok("epu cc k.s f.c -o k.epu");
    cr_expect_str_eq(shell_ok("epu run k.epu --check").out, "1006\n1110\n");
}

Test(linking, objects_and_archives_work_under_divergence) {
    scratch_write("counter.h", "inline int &counter() { static int n; return n; }\n"
                               "void note(int *place, int value);\n");
    write_source("note.cpp", "#include \"counter.h\"\n"
                             "void note(int *place, int value) { *place = value; counter()++; }\n");
    write_source("k.cpp",
                 "#include \"counter.h\"\n"
                 "int shared;\n"
                 "EPU_KERNEL void k() {\n"
                 "    int own = 1;\n"
                 "    counter() = 10;\n"
                 "    if (pe_index() < 2) note(pe_index() ? &own : &shared, 5 + pe_index());\n"
                 "    pe_sync();\n"
                 "    printf(\"%d %d %d\\n\", shared, pe_sum(own), counter());\n"
                 "}\n");
    shell_ok("epu cc -c k.cpp note.cpp && ar rc notes.a note.o && epu cc k.o notes.a -o k.epu");
    cr_expect_str_eq(shell_ok("epu run k.epu").out, "5 69 11\n");
}

Test(linking, a_program_may_use_the_names_of_registers_and_of_the_library) {
    write_source("k.c", "int s1 = 1, sp = 2, v0 = 3, lrm = 4, add = 5, epu_exp = 6;\n"
                        "int abs(int x) { return x + 100; }\n"
                        "int main(void) {\n"
                        "    volatile int pa0 = s1 + sp + v0 + lrm + add + epu_exp;\n"
                        "    printf(\"%d\\n\", abs(pa0));\n"
                        "}\n");
    expect_output("k.c", "121\n");
}

Test(linking, the_assembly_runs_as_the_source_does_and_is_the_same_anywhere) {
    const char *image = "image=random:9x70x3";
    shell_ok("mkdir a b && cp $ROOT/kernels/dda/*.[ch] a && cp a/* b && "
             "(cd a && epu cc -w dda.c) && (cd b && epu cc -w dda.c) && cmp a/dda.epu b/dda.epu");
    write_source("k.c",
                 "EPU_KERNEL void k(int H, int W, EPU_IN(uint8_t, image, [H][W][3]),\n"
                 "                  EPU_OUT(uint8_t, red, [H][W])) {\n"
                 "    for (int y = 0; y < H; y++)\n"
                 "        pe_for(x, W) { int shade = image[y][x][0] / 2; red[y][x] = shade; }\n"
                 "}\n");
    shell_ok(
        "epu cc -S k.c && epu run k.s %s red=s.npy && epu run k.c %s red=c.npy && cmp s.npy c.npy",
        image, image);
    const char *text = scratch_read("k.s", NULL);
    expect_contains(text, ".alias  y,");
    expect_contains(text, "; for (int y = 0; y < H; y++)");
}
