// `make install` and `make uninstall`, from the build that is there into a scratch folder.
#include "isa/forms.h"
#include "tests/support/support.h"

// With -o nothing is rebuilt, and with -j1 this make keeps out of the outer one's jobs.
#define MAKE "make -s -j1 -C \"$ROOT\" -o all BUILD=" EPU_BUILD_DIR " "

static void install(void) {
    shell_ok(MAKE "install PREFIX=\"$PWD/prefix\"");
}

Test(install, serves_a_kernel_a_frame_and_host_programs) {
    shell_ok(MAKE "install PREFIX=\"$PWD/prefix\" LIBDIR=\"$PWD/prefix/lib/triplet\"");
    shell_ok("CC='%s' LIBDIR=\"$PWD/prefix/lib/triplet\" "
             "\"$ROOT/tests/unit/install/use-installation.sh\" \"$PWD/prefix\"",
             EPU_LINK_COMMAND);
}

Test(install, honours_destdir_and_uninstalls_only_its_own) {
    scratch_write("the root/opt/epu/share/epu/mine.s", "");
    shell_ok(MAKE "install PREFIX=/opt/epu DESTDIR=\"$PWD/the root\"");
    expect_contains(scratch_read("the root/opt/epu/lib/pkgconfig/epu.pc", NULL),
                    "prefix=/opt/epu\n");
    cr_expect_str_eq(shell_ok("find 'the root/opt/epu' -mindepth 1 ! -type l ! -perm -o=r").out,
                     "");
    shell_ok(MAKE "uninstall PREFIX=/opt/epu DESTDIR=\"$PWD/the root\"");
    cr_expect_str_eq(shell_ok("find 'the root' ! -type d").out,
                     "the root/opt/epu/share/epu/mine.s\n");
    expect_contains(shell(MAKE "uninstall PREFIX=\"$PWD\"").err, "Nothing is installed");
    expect_contains(shell(MAKE "install PREFIX=here").err, "absolute");
    expect_contains(shell(MAKE "install PREFIX=\"$PWD/a\" LIBDIR=\"$PWD/b\"").err, "below PREFIX");
}

// The exports are exactly the functions that the headers declare.
static void expect_exports(const char *listing, const char *headers) {
    shell_ok("cd prefix && %s | awk 'NF == 3 { print $3 }' | sort >../exported && cd include && "
             "sed -n '/^static/d; s/^[a-z].*[ *]\\(epu_[a-z_]*\\)(.*/\\1/p' %s | grep -v _handler "
             "| sort | "
             "diff - ../../exported",
             listing, headers);
}

static void expect_libraries(void) {
    expect_exports("nm -D --defined-only lib/libepu.so", "epu.h");
    expect_exports("nm -g --defined-only lib/libepu.a", "epu.h");
    expect_exports("nm -D --defined-only lib/libepu-host.so", "epu.h epu_host.h epu_cli.h");
    expect_contains(shell_ok("readelf -d prefix/lib/libepu.so").out, "soname: [libepu.so.1]");
    expect_contains(shell_ok("readelf -d prefix/lib/libepu-host.so").out,
                    "soname: [libepu-host.so.1]");
    shell_ok("cc -std=c99 -pedantic -Wall -Werror -fsyntax-only -Iprefix/include "
             "-include epu_cli.h -x c /dev/null");
}

static void expect_manuals(void) {
    const char *page = scratch_read("prefix/share/man/man1/epu-run.1", NULL);
    expect_contains(page, ".SH NAME\nepu-run \\- run, check or profile a kernel\n");
    expect_contains(page, ".TP\n.B \\&\\-\\-cores N\n\\&1 to 64\n");
    cr_expect_str_eq(shell("cd prefix/share/man/man1 && grep -L '^\\\\&epu' *").out, "");
    const char *broken =
        shell_ok("grep -ro --include '*.md' ']([^)#]*' prefix/share/doc/epu | "
                 "while IFS=: read -r page link; do link=${link#??}; case $link in '' | http*) ;; "
                 "*) test -e \"$(dirname $page)/$link\" || echo $page $link ;; esac; done")
            .out;
    cr_expect_str_eq(broken, "");
}

static void expect_every_mnemonic_for_vim(void) {
    const char *syntax = scratch_read("prefix/share/vim/vimfiles/syntax/epu.vim", NULL);
    char mnemonic[ISA_MNEMONIC_BYTES];
    for (const struct isa_form *form = isa_forms; form < isa_forms + ISA_OPCODES; form++)
        for (unsigned i = 0; form->name && i < isa_suffix_sets[form->suffixes].count; i++)
            cr_expect(strstr(syntax, text_of(" %s\n", isa_mnemonic(form, i, mnemonic))),
                      "no keyword for %s", mnemonic);
    expect_contains(syntax, " %log_pes");
}

// The last word is the one being typed.
static const char *complete(const char *line) {
    scratch_write("complete.bash", "source prefix/share/bash-completion/completions/$1\n"
                                   "COMP_WORDS=(\"$@\") COMP_CWORD=$(($# - 1))\n"
                                   "_epu \"$1\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                                   "printf %s \"${COMPREPLY[*]}\"\n");
    return shell_ok("bash complete.bash %s", line).out;
}

static void expect_completion(void) {
    cr_expect_str_eq(complete("epu d"), "dap debug dis");
    cr_expect_str_eq(complete("epu run k.s --c"),
                     "--check --check-overflow --clock --compare --cores --cost");
    cr_expect_str_eq(complete("epu run --target ''"), "nano perform ultra");
    cr_expect_str_eq(complete("epu test --engine r"), "reference");
    cr_expect_str_eq(complete("epu run --engine f"), "fast fast-avx2");
    cr_expect_str_eq(complete("epu run --stats ''"), "");
    cr_expect_str_eq(complete("epu isa gat"), "gather");
    cr_expect_str_eq(complete("epu-doom r"), "render");
    cr_expect_str_eq(complete("epu-llm generate --pro"), "--profile --profile-json --prompt");
    cr_expect_str_eq(complete("epu-llm bench --weights ''"), "int4 int8");
}

Test(install, has_libraries_manuals_and_support_for_bash_and_vim) {
    install();
    expect_libraries();
    expect_manuals();
    expect_every_mnemonic_for_vim();
    expect_completion();
    shell_ok("! command -v zip || cmp \"$BUILD/share/epu/epu.vsix\" prefix/share/epu/epu.vsix");
}
