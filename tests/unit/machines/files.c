// Machine files and options: what they describe, what is refused, and who is told.
#include "isa/support/error.h"
#include "tests/support/support.h"

#include <stdlib.h>

static const char example[] =
    "{\"base\": \"nano\", \"side\": 16, \"macs\": 8, \"lrm_size\": \"8K\", \"ocm_size\": \"2M\",\n"
    " \"cores\": 2, \"clock\": \"1.2GHz\", \"dma_port\": 32, \"ddr_bandwidth\": \"64GB/s\",\n"
    " \"costs\": {\"divide\": 16, \"ocm_latency\": 12}}\n";
static const char example_text[] =
    "nano with side 16, lrm_size 8K, ocm_size 2M, clock 1.2GHz, "
    "dma_port 32, ddr_bandwidth 64GB/s, costs.divide 16, costs.ocm_latency 12";
static const char divides[] =
    ".kernel k\n.sreg q\ndiv q, %lrm_size, %pes\nprint q\nhalt\n.endkernel\n";

Test(files, a_host_reads_changes_and_opens_one) {
    epu_machine *machine = epu_machine_from_json(example, NULL, NULL);
    char text[EPU_MACHINE_TEXT_BYTES];
    cr_expect_str_eq(epu_machine_text(machine, text, sizeof text), example_text);
    cr_expect_str_eq(epu_machine_text(machine, text, 16), "nano with si...");
    cr_expect_eq(epu_machine_get(machine, "clock"), 1200000000);
    cr_expect_eq(epu_machine_get(machine, "costs.vote"), 4);
    cr_expect(epu_machine_set_text(machine, "lrm_size", "1.5K", NULL));
    cr_expect_not(epu_machine_set(machine, "side", 12, NULL));
    epu_device *device = epu_open_machine(machine, NULL, NULL);
    epu_machine_free(machine);
    cr_expect_eq(epu_machine_get(epu_device_machine(device), "lrm_size"), 1536);
    cr_expect_eq(epu_device_config(device)->n, 16);
    cr_expect_eq(launch_ok(load_source(device, divides))->cycles, 17);
    epu_close(device);
}

Test(files, a_host_program_keeps_options_of_its_own) {
    char *argv[] = {"mine",
                    "--side",
                    "left",
                    "--machine=lathe",
                    "--cores=3",
                    "--machine",
                    (char *)scratch_write("m.json", example),
                    "--cost",
                    NULL};
    int argc = ISA_COUNT(argv) - 1;
    epu_host *host = epu_host_new("mine", &argc, argv, NULL);
    cr_assert_not_null(host);
    cr_expect_eq(argc, 5);
    cr_expect_str_eq(text_of("%s %s %s %s", argv[1], argv[2], argv[3], argv[4]),
                     "--side left --machine=lathe --cost");
    const epu_config *config = epu_device_config(epu_host_open(host, NULL));
    cr_expect(config->n == 16 && config->cores == 3);
    epu_host_free(host);
}

Test(files, what_is_printed_reads_back_the_same) {
    scratch_write("m.json", example);
    const char *whole = shell_ok("epu machine m.json | tee whole.json").out;
    expect_contains(whole, "\"lrm_size\": 8192,");
    expect_contains(whole, "\"barrier_latency\": 115");
    cr_expect_str_eq(shell_ok("epu machine --machine whole.json").out, whole);
    cr_expect_str_eq(shell_ok("epu machine nano --side 16 --lrm-size 8K --ocm-size 2M --cores 2 "
                              "--clock 1.2GHz --dma-port 32 --ddr-bandwidth 64GB/s "
                              "--cost divide=16 --cost ocm_latency=12")
                         .out,
                     whole);
    static const char *const savings[] = {"sed 's/$/\\r/; 1s/^/\\xef\\xbb\\xbf/'",
                                          "iconv -t UTF-16",
                                          "sed 's/: 16/: 1.6e1/; s/8K/8 kib/; s/: 32/: \"32\"/'"};
    for (size_t i = 0; i < ISA_COUNT(savings); i++)
        cr_expect_str_eq(
            shell_ok("%s < m.json > 'a b.json' && epu machine 'a b.json'", savings[i]).out, whole);
}

Test(files, options_go_on_top_in_any_order) {
    scratch_write("m.json", "{\"base\": \"ultra\", \"side\": 4, \"cores\": 2}");
    const char *text = shell_ok("epu machine --cores 3 --machine m.json").out;
    expect_contains(text, "\"side\": 4,\n  \"macs\": 32,");
    expect_contains(text, "\"cores\": 3,");
    expect_contains(shell_ok("epu machine perform --machine m.json").out,
                    "\"side\": 4,\n  \"macs\": 16,");
}

Test(files, faults_are_named) {
    static const char *const cases[][2] = {
        {"{\"sied\": 8}", "m.json: unknown key `sied`; the nearest is `side`"},
        {"{\"lrm\": 8192}", "the nearest is `lrm_size`"},
        {"{\"divide\": 8}", "the nearest is `costs.divide`"},
        {"{\"cost\": {}}", "the nearest is `costs`"},
        {"{\"target\": \"nano\"}", "the nearest is `base`"},
        {"{\"costs\": {\"devide\": 8}}", "the nearest is `costs.divide`"},
        {"{\"side\": 12}", "side takes a power of two from 4 to 64, not `12`"},
        {"{\"side\": 8.5}", "not `8.5`"},
        {"{\"side\": null}", "not `null`"},
        {"{\"cores\": -1}", "cores takes a whole number from 1 to 64, not `-1`"},
        {"{\"lrm_size\": \"128K\"}", "a multiple of 256 from 1K to 64K"},
        {"{\"clock\": 1200}", "from 1MHz to 100GHz"},
        {"{\"base\": \"mega\"}", "base takes nano, perform or ultra"},
        {"{\"costs\": 3}", "costs takes an object"},
        {"[]", "expected an object"},
        {"{\"side\": 8, \"side\": 16}", "duplicate"},
        {"{\n\"side\": 8,\n}",
         "m.json:3:1: string or '}' expected near '}'; JSON has no comma after"},
        {"{\xe2\x80\x9cside\xe2\x80\x9d: 8}", "curly quote"},
        {"{\"side\":\xc2\xa0 8}", "no-break space"},
        {"// mine\n{}", "no comments"},
        {"", "m.json:1:0:"},
    };
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        epu_error error;
        cr_assert_null(epu_machine_from_json(cases[i][0], "m.json", &error), "%s", cases[i][0]);
        expect_contains(error.message, cases[i][1]);
    }
}

Test(files, every_command_takes_one_and_keeps_it) {
    scratch_write("k.s", divides);
    scratch_write("m.json", example);
    scratch_write("bad.json", "{\"sied\": 8}");
    static const char *const commands[] = {"epu run k.s",
                                           "epu debug k.s --batch",
                                           "epu as k.s",
                                           "epu cc k.s",
                                           "epu compile k.onnx -o k",
                                           "epu test .",
                                           "epu sweep k.s --vary cores=1",
                                           "epu-doom render -o k.png",
                                           "epu-llm bench k"};
    for (size_t i = 0; i < ISA_COUNT(commands); i++) {
        struct command_result result = shell("%s --machine bad.json", commands[i]);
        cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT, "%s", commands[i]);
        expect_contains(result.err, "the nearest is `side`");
    }
    cr_expect_neq(shell("epu run k.s --machine m.json --stats m.json").status, 0);
    cr_expect_neq(shell("epu as k.s --machine m.json -o m.json").status, 0);
    cr_expect_str_eq(scratch_read("m.json", NULL), example);
}

Test(files, a_run_says_whether_its_machine_is_a_preset) {
    scratch_write("k.s", divides);
    scratch_write("m.json", example);
    struct command_result result = shell_ok("epu run k.s --machine m.json --stats s.json");
    cr_expect_str_eq(result.out, "32\n32\n");
    expect_contains(result.err, text_of("on 2 cores of a custom machine: %s\n", example_text));
    expect_contains(scratch_read("s.json", NULL), "\"preset\": false");
    expect_contains(scratch_read("s.json", NULL), "\"divide\": 16,");
    result = shell_ok(
        "epu machine perform > p.json && epu run k.s --machine p.json --cores 4 --stats s.json");
    expect_contains(result.err, "on 4 perform cores\n");
    expect_contains(scratch_read("s.json", NULL), "\"preset\": true");
}

Test(files, golden_tests_run_on_them) {
    scratch_write("t/k.s", divides);
    scratch_write("t/sub/m.json",
                  "{\"side\": 16, \"lrm_size\": \"16K\", \"costs\": {\"divide\": 5}}");
    scratch_write("t/k.test", "targets nano sub/m.json\nprints 64\ncycles\n");
    scratch_write("t/options.test", "program k.s\noptions --machine p.json\nprints 16\n");
    scratch_write("t/p.json", "{\"base\": \"perform\"}");
    shell_ok("epu test t --update && epu test t");
    expect_contains(scratch_read("t/k.test", NULL), "cycles nano=33 sub/m.json=6\n");
    shell_ok("epu test t/k.test --machine t/sub/m.json");
    cr_expect_eq(shell("epu test t/k.test --machine t/p.json").status, EPU_EXIT_BAD_INPUT);
}
