// The `epu` command itself, and `epu isa`.
#include "isa/forms.h"
#include "tests/support/support.h"

static void write_inputs(void) {
    scratch_write("part.inc", "halt\n");
    scratch_write("k.s", ";! status 0\n.kernel k\n.in x, u8[2]\n.out y, u8[2]\n"
                         ".include \"part.inc\"\n.endkernel\n");
    scratch_write("script", "continue\n");
    shell_ok("epu as k.s && epu as -c k.s && epu run k.s x=ramp:2 y=x.npy && mkdir sub && "
             "cp k.s sub && ln -s k.epu soft && ln x.npy hard.npy && ln -s new.npy dangling.npy");
}

static void expect_nothing_changes(const char *const *commands, const char *message) {
    const char *listing = "ls -A | grep -v ^std; cat k.* part.inc script x.npy | cksum";
    const char *before = shell_ok("%s", listing).out;
    for (; *commands; commands++) {
        struct command_result result = shell("%s", *commands);
        cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT, "%s: %s", *commands, result.err);
        expect_contains(result.err, message);
        cr_assert_str_eq(shell_ok("%s", listing).out, before, "%s", *commands);
    }
}

Test(commands, no_output_replaces_an_input, .init = write_inputs) {
    expect_nothing_changes(
        (const char *[]){
            "epu dis k.epu -o k.epu", "epu dis k.epu -o soft", "epu dis soft -o sub/../k.epu",
            "epu dis - -o k.epu <k.epu", "epu as k.s --map part.inc", "epu as - -o k.s <k.s",
            "epu as k.s -MF k.s", "epu ld k.o -o k.o", "epu run k.s x=x.npy y=x.npy",
            "epu run k.s x=x.npy y=hard.npy", "epu run k.s x=x.npy --stats x.npy",
            "epu run k.s x=ramp:2 --report k.s", "epu run k.s x=ramp:2 --trace part.inc",
            "epu run k.epu x=ramp:2 --stats soft",
            "epu debug k.s x=ramp:2 -x script --stats script",
            "epu debug k.s x=x.npy --batch -ex 'save x hard.npy'", "epu test k.s --junit k.s",
            NULL},
        "would overwrite an input");
}

Test(commands, test_results_replace_only_earlier_results, .init = write_inputs) {
    expect_nothing_changes(
        (const char *[]){"epu test k.s --junit x.npy", "epu test k.s --junit part.inc", NULL},
        "is not XML");
    shell_ok("printf '.kernel k\\nhalt\\n.endkernel\\n;! status 0\\n' >ok.s && echo old >r.xml && "
             "for name in r.xml results results; do epu test ok.s --junit $name || exit; done && "
             "grep -q testsuites r.xml && grep -q testsuites results");
}

Test(commands, no_output_replaces_another, .init = write_inputs) {
    expect_nothing_changes(
        (const char *[]){"epu as k.s -o new --listing ./new", "epu as -c k.s sub/k.s -I.",
                         "epu run k.s x=ramp:2 y=new.npy --stats dangling.npy",
                         "epu run k.s x=ramp:2 --report new --trace sub/../new", NULL},
        "two outputs");
    shell_ok("epu run k.s x=ramp:2 y=/dev/null --stats /dev/null --report - --trace - >both");
}

Test(commands, two_dashes_end_the_options, .init = write_inputs) {
    shell_ok("cp k.s ./-k.s && epu as -o ./-k.epu -- -k.s && epu dis -- -k.epu && "
             "epu run -q -- -k.s x=ramp:2");
    cr_expect_eq(shell("epu as k.s --list k.lst").status, EPU_EXIT_USAGE);
}

Test(commands, no_command_is_wrong_usage) {
    cr_expect_eq(shell("epu").status, EPU_EXIT_USAGE);
}

Test(commands, a_full_disk_is_an_error) {
    struct command_result result = shell("epu isa add >/dev/full");
    cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT);
    expect_contains(result.err, "standard output");
}

Test(isa, the_reference_page_is_current) {
    struct command_result result =
        shell("epu isa --markdown | diff \"$ROOT/docs/reference/instructions.md\" -");
    cr_expect_eq(result.status, 0, "docs/reference/instructions.md is stale; run `make docs`:\n%s",
                 result.out);
}

// The page shows the first relation's opcode, and says to add the others' numbers to it.
Test(isa, the_reference_has_every_opcode) {
    const char *text = shell_ok("epu isa").out;
    for (int opcode = 0; opcode < ISA_OPCODES; opcode++)
        cr_expect_eq(isa_forms[opcode].name != NULL,
                     strstr(text, text_of("opcode %03x\n", opcode)) ||
                         (strstr(text, text_of("opcode %03x+", opcode & ~15)) && opcode % 16 < 10),
                     "opcode %03x", opcode);
}

Test(isa, a_mnemonic_is_found_with_or_without_suffixes) {
    const char *gather = shell_ok("epu isa GATHER.u8").out;
    expect_contains(gather, "gather.TYPE vd, ocm[vreg + ssrc]");
    expect_contains(gather, "2N");
    expect_lacks(gather, "scatter");
    expect_contains(shell_ok("epu isa cmp.ltu").out, "true where a < b, unsigned");
    expect_contains(shell_ok("epu isa dma").out, "dma.wait.out");

    struct command_result unknown = shell("epu isa popcnt");
    cr_expect_eq(unknown.status, EPU_EXIT_BAD_INPUT);
    expect_contains(unknown.err, "popcount");
}
