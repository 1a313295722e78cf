// The script that installs packages, against stand-ins for the system's programs.
#include "tests/support/support.h"

// The system lacks the packages in $LACKS and offers all but those in $UNKNOWN.
static void write_system(void) {
    scratch_write("bin/id", "#!/bin/sh\necho 0\n");
    scratch_write("bin/dpkg-query", "#!/bin/sh\ncase \" $LACKS \" in *\" $4 \"*) exit 1;; esac\n"
                                    "echo install ok installed\n");
    scratch_write("bin/apt-cache", "#!/bin/sh\n[ \"$2\" = \"$UNKNOWN\" ] || echo Candidate: 4.0\n");
    scratch_write("bin/apt-get",
                  "#!/bin/sh\nfor last; do [ \"$last\" != \"$UNKNOWN\" ] || exit 100; done\n"
                  "echo \"$1 $last\"\n");
    shell_ok("chmod +x bin/*");
}

TestSuite(setup, .init = write_system);

static struct command_result set_up(const char *lacks, const char *unknown) {
    return shell("PATH=\"$PWD/bin:$PATH\" EPU_SKIP_SETUP= LACKS='%s' UNKNOWN='%s' "
                 "\"$ROOT/tools/setup/install-packages.sh\" build",
                 lacks, unknown);
}

Test(setup, only_what_is_missing_is_installed) {
    cr_expect_str_empty(set_up("freedoom", "").out);
    cr_expect_str_eq(set_up("flex libzydis-dev", "").out,
                     "update -qq\ninstall flex\ninstall libzydis-dev\n");
}

Test(setup, a_system_without_zydis_goes_on) {
    struct command_result result = set_up("flex libzydis-dev", "libzydis-dev");
    cr_expect_eq(result.status, 0);
    cr_expect_str_eq(result.out, "update -qq\ninstall flex\n");
    expect_contains(result.err, "without the optional package libzydis-dev");
}

Test(setup, a_system_without_a_needed_package_fails) {
    cr_expect_neq(set_up("flex", "flex").status, 0);
}
