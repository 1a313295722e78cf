// Seeded loops over arrays, which the compiler counts, strength-reduces, unrolls and pipelines.
// Each runs on the device and, compiled by the host's compiler with pe_for as a plain loop, on the
// host.
#include "tests/unit/cc/source.h"

#include <stdlib.h>

enum { LOOPS = 48 };

static const char *pick(struct random *random, const char *const *choices) {
    size_t count = 0;
    while (choices[count])
        count++;
    return choices[random_word(random) % count];
}

#define PICK(...) pick(random, (const char *const[]){__VA_ARGS__, NULL})

static const char *random_load(struct random *random) {
    const char *index = PICK("i", "i + 1", "2 * i + 3", "600 - i", "i * m", "n + i", "m",
                             "bytes[i]", "(i * i) & 255");
    return text_of("%s[%s]", PICK("words", "halves", "bytes"), index);
}

// A long one takes the loop past the size that is unrolled in full.
static const char *random_value(struct random *random) {
    const char *value = text_of("(unsigned)%s", random_load(random));
    for (int terms = (int)(random_word(random) % 3 ? random_between(random, 0, 3)
                                                   : random_between(random, 10, 30));
         terms--;)
        value = text_of("(%s %s) %s %s", value, PICK("* 5", ">> 1", "/ 7", "% 1000003", "+ i"),
                        PICK("+", "^", "-"), random_word(random) % 4 ? "m" : random_load(random));
    return value;
}

static const char *random_loop(struct random *random) {
    const char *head = PICK(
        "pe_for(i, n)", "pe_for(i, n)", "pe_for(i, 130)", "for (int i = 0; i < n; i++)",
        "for (int i = m; i <= n; i += 3)", "for (int i = n; i > m; i--)",
        "for (int i = n; i >= 0; i -= 2)", "for (unsigned i = 0; i != n; i++)",
        "for (unsigned i = 1; i < n; i += m)", "for (int i = pe_index(); i < n; i += pe_count())");
    const char *value = random_value(random);
    const char *target = PICK("out[i] =", "out[i] +=", "out[2 * i] ^=", "out[700 - i] -=");
    // Each turn of a uniform loop may depend on the last.
    if (!strstr(head, "pe_") && random_word(random) % 2)
        return text_of("%s { last = %s + out[i + m]; out[i + 1] = last; }", head, value);
    return text_of("%s %s %s %s;", head, PICK("", "", "if (bytes[i] & 1)"), target, value);
}

static const char HEAD[] =
    "#include <stdio.h>\n"
    "#ifdef __EPU__\n#include <epu/kernel.h>\n#else\n"
    "#define pe_for(i, n) for (int i = 0; i < (n); i++)\n"
    "#define pe_index() 0\n#define pe_count() 1\n#define pe_sync()\n#define pe_sum(x) (x)\n#endif\n"
    "unsigned out[1024], words[1024]; short halves[1024]; unsigned char bytes[1024];\n"
    "static void report(unsigned last) {\n"
    "    unsigned sum = 0;\n"
    "    pe_sync();\n"
    "    pe_for(i, 1024) sum += out[i] * (2 * i + 1);\n"
    "    printf(\"%x %x\\n\", pe_sum(sum), last);\n"
    "}\n";

static const char TAIL[] =
    "int main(void) {\n"
    "    static const volatile int counts[] = {0, 1, 2, 7, 8, 9, 64, 65, 129, 299};\n"
    "    pe_for(i, 1024) words[i] = i * 2654435761u, halves[i] = i * 40503u, bytes[i] = i * i + i "
    "/ 3;\n"
    "    pe_sync();\n"
    "    for (int k = 0; k < 10; k++)\n"
    "        run_all(counts[k], k % 3 + 1);\n"
    "}\n";

Test(loops, agree_with_the_host) {
    const char *seed = getenv("EPU_SEED");
    struct random random = {seed ? strtoull(seed, NULL, 10) : 1};
    const char *functions = "", *calls = "";
    for (int i = 0; i < LOOPS; i++) {
        functions = text_of("%s__attribute__((noinline)) unsigned f%d(int n, int m) {\n"
                            "    unsigned last = 0;\n    %s\n    return last;\n}\n",
                            functions, i, random_loop(&random));
        calls = text_of("%s    report(f%d(n, m));\n", calls, i);
    }
    scratch_write(
        "k.c", text_of("%s%svoid run_all(int n, int m) {\n%s}\n%s", HEAD, functions, calls, TAIL));
    shell_ok("cc -w k.c -o host && ./host >expected && test -s expected && epu cc -w k.c");
    for (size_t target = 0; target < 2; target++)
        shell_ok("epu run k.epu --target %s | diff - expected", test_targets[target]);
}
