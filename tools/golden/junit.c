// The results as JUnit XML: a test suite for each file, and a test case for each run.
#include "tools/base/files/contents.h"
#include "tools/base/files/target.h"
#include "tools/base/markup.h"
#include "tools/golden/suite.h"

#include <string.h>

static void append_attribute(struct isa_buffer *xml, const char *name, const char *value) {
    isa_buffer_printf(xml, " %s=\"", name);
    markup_append(xml, value);
    isa_buffer_printf(xml, "\"");
}

static void append_totals(struct isa_buffer *xml, const struct suite *suites, size_t count) {
    size_t tests = 0, failures = 0;
    double seconds = 0;
    for (const struct suite *suite = suites; suite < suites + count; suite++)
        for (size_t i = 0; i < suite->result_count; i++) {
            tests++;
            failures += result_failed(&suite->results[i]);
            seconds += suite->results[i].seconds;
        }
    isa_buffer_printf(xml, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" time=\"%.3f\">\n", tests,
                      failures, seconds);
}

static void append_case(struct isa_buffer *xml, const struct suite *suite,
                        const struct result *result) {
    isa_buffer_printf(xml, "    <testcase");
    append_attribute(xml, "classname", suite->path);
    append_attribute(xml, "name", result->name);
    isa_buffer_printf(xml, " time=\"%.3f\"%s>\n", result->seconds,
                      result_failed(result) ? "" : "/");
    if (!result_failed(result))
        return;
    const char *report = result->report.data ? result->report.data : "";
    const char *first = report + strspn(report, " ");
    isa_buffer_printf(xml, "      <failure");
    append_attribute(xml, "message", path_of("%.*s", (int)strcspn(first, "\n"), first).text);
    isa_buffer_printf(xml, ">");
    markup_append(xml, report);
    isa_buffer_printf(xml, "</failure>\n    </testcase>\n");
}

bool junit_may_replace(const char *path, epu_error *error) {
    struct target target;
    if (!path || path_has_format(path, ".xml") || target_find(path, &target) != 0 ||
        !target_is_file(&target))
        return true;
    FILE *file = fopen(path, "rb");
    if (!file)
        return true;
    int first = fgetc(file);
    fclose(file);
    return first == EOF || first == '<' ||
           epu_fail(error, "--junit would overwrite %s, which is not XML; choose another name",
                    path);
}

bool junit_write(const char *path, const struct suite *suites, size_t count, epu_error *error) {
    struct isa_buffer xml = {0};
    isa_buffer_printf(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    append_totals(&xml, suites, count);
    for (const struct suite *suite = suites; suite < suites + count; suite++) {
        if (!suite->result_count)
            continue;
        isa_buffer_printf(&xml, "  <testsuite");
        append_attribute(&xml, "name", suite->path);
        append_totals(&xml, suite, 1);
        for (size_t i = 0; i < suite->result_count; i++)
            append_case(&xml, suite, &suite->results[i]);
        isa_buffer_printf(&xml, "  </testsuite>\n");
    }
    isa_buffer_printf(&xml, "</testsuites>\n");
    bool written = contents_write(path, &xml, error);
    isa_buffer_free(&xml);
    return written;
}
