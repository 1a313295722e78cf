// Breakpoints, log points and watchpoints.
//
// A client sends all of one group at a time: those of a file, of functions, of instructions or of
// data. adapter->groups has a list of *wishes* for each. A wish keeps what was "asked", its "id",
// and the "number" of the debugger's point, or else a "message" that says why it has none. One that
// is asked for again keeps its point, and so its count of hits.
#include "tools/debug/console/console.h"
#include "tools/debug/dap/values.h"

#include <stdlib.h>
#include <string.h>

// A file's group is called FILE_MARK and its path.
static const char FUNCTIONS[] = "functions", INSTRUCTIONS[] = "instructions", DATA[] = "data";
enum { FILE_MARK = '@', MOST_WISHES = 4096 };

static struct point *point_of(const struct adapter *adapter, const json_t *wish) {
    struct point *point = adapter->debugger ? adapter->debugger->points : NULL;
    while (point && point->number != member_integer(wish, "number", 0))
        point = point->next;
    return point;
}

// ---- Log points

static void fill_in(const struct scope *scope, const char *start, size_t length,
                    struct isa_buffer *text) {
    struct isa_buffer expression = {0};
    epu_error error = {.message = "out of memory"};
    isa_buffer_append(&expression, start, length);
    if (expression.failed || !value_spell(scope, expression.data, text, &error))
        isa_buffer_printf(text, "<%s>", error.message);
    isa_buffer_free(&expression);
}

static bool write_log(struct debugger *debugger, const struct point *point,
                      const struct scope *scope) {
    struct adapter *adapter = console_of(debugger)->front_end_context;
    struct isa_buffer text = {0};
    for (const char *next = point->message; *next; next++) {
        const char *end = *next == '{' ? strchr(next, '}') : NULL;
        if (end)
            fill_in(scope, next + 1, (size_t)(end - next - 1), &text);
        else
            isa_buffer_append(&text, next, 1);
        next = end ? end : next;
    }
    adapter_say(adapter, "console", json_take_text(&text));
    return true;
}

// ---- Making points

static struct point *add_line(struct adapter *adapter, const char *path, const json_t *asked,
                              const char *condition) {
    struct statement line = {stack_find_file(adapter, path),
                             .line = member_count(asked, "line", INT32_MAX) + !adapter->first_line};
    if (line.file)
        return points_add_line_break(adapter->debugger, line, condition);
    isa_error_set(adapter->error, "the program has no code from this file");
    return NULL;
}

static struct point *add_instruction(struct adapter *adapter, const json_t *asked,
                                     const char *condition) {
    char location[32];
    uint64_t address = strtoull(member_text(asked, "instructionReference"), NULL, 0) +
                       (uint64_t)member_integer(asked, "offset", 0);
    snprintf(location, sizeof location, "*%#llx", (unsigned long long)address);
    return points_add_break(adapter->debugger, location, condition);
}

// `arguments` has the frame in which the place was named.
static bool add_watch_in_frame(struct adapter *adapter, const json_t *arguments, json_t *result) {
    const char *access = member_text(arguments, "accessType");
    const char *condition = member_text(arguments, "condition");
    unsigned kinds = strcmp(access, "read") == 0        ? ACCESS_READ
                     : strcmp(access, "readWrite") == 0 ? ACCESS_READ | ACCESS_WRITE
                                                        : ACCESS_WRITE;
    const struct point *point = points_add_watch(adapter->debugger, member_text(arguments, "place"),
                                                 kinds, *condition ? condition : NULL);
    if (point)
        member_set(result, "number", json_integer(point->number));
    return point;
}

// A dataId is FRAME:PLACE, or only a place.
static struct point *add_watch(struct adapter *adapter, const json_t *asked) {
    const char *id = member_text(asked, "dataId");
    char *colon;
    json_int_t frame = strtoll(id, &colon, 10);
    json_t *arguments = json_deep_copy(asked), *result = json_object();
    member_set(arguments, "frameId", json_integer(*colon == ':' ? frame : 0));
    member_set(arguments, "place", json_text(*colon == ':' ? colon + 1 : id));
    stack_look(adapter, add_watch_in_frame, arguments, result);
    struct point *point = point_of(adapter, result);
    json_decref(arguments);
    json_decref(result);
    return point;
}

static struct point *add_point(struct adapter *adapter, const char *group, const json_t *asked) {
    const char *condition = member_text(asked, "condition");
    condition = condition[strspn(condition, " \t")] ? condition : NULL;
    if (*group == FILE_MARK)
        return add_line(adapter, group + 1, asked, condition);
    if (strcmp(group, INSTRUCTIONS) == 0)
        return add_instruction(adapter, asked, condition);
    if (strcmp(group, DATA) == 0)
        return add_watch(adapter, asked);
    if (*member_text(asked, "name"))
        return points_add_break(adapter->debugger, member_text(asked, "name"), condition);
    isa_error_set(adapter->error, "name a label, function or macro");
    return NULL;
}

// N and >= N stop from the Nth hit on, and > N from the next.
static bool count_hits_to_pass(struct adapter *adapter, const char *text, uint64_t *count) {
    text += strspn(text, " ");
    bool is_after = text[0] == '>' && text[1] != '=';
    const char *digits = *text == '>' ? text + 1 + !is_after : text;
    digits += strspn(digits, " ");
    char *end;
    *count = strtoull(digits, &end, 10);
    *count -= *count && !is_after;
    return !*text || (*digits >= '0' && *digits <= '9' && !end[strspn(end, " ")]) ||
           adapter_fail(adapter, "a hit count is N, >= N or > N");
}

static void grant(struct adapter *adapter, const char *group, json_t *wish) {
    const json_t *asked = json_object_get(wish, "asked");
    const char *message = member_text(asked, "logMessage");
    struct point *point = NULL;
    uint64_t to_pass = 0;
    if (!adapter->debugger)
        isa_error_set(adapter->error, "the program is not running");
    else if (member_is_true(json_object_get(adapter->launch, "arguments"), "noDebug"))
        isa_error_set(adapter->error, "the program runs without debugging");
    else if (count_hits_to_pass(adapter, member_text(asked, "hitCondition"), &to_pass))
        point = add_point(adapter, group, asked);
    if (!point) {
        member_set(wish, "message", json_text(adapter->error->message));
        return;
    }
    point->to_ignore = to_pass;
    if (*message && !point->kinds && (point->message = strdup(message)))
        point->log = write_log;
    member_set(wish, "number", json_integer(point->number));
}

// ---- Groups

static json_t *describe(struct adapter *adapter, const json_t *wish) {
    const struct point *point = point_of(adapter, wish);
    json_t *json = json_pack("{sO sb}", "id", json_object_get(wish, "id"), "verified", !!point);
    if (!point) {
        member_set(json, "message", json_text(member_text(wish, "message")));
        member_set(json, "reason", json_string(adapter->has_begun ? "failed" : "pending"));
    } else if (!point->kinds) {
        const struct site *site = (const struct site *)point->sites.data;
        stack_set_place(adapter, json, "source",
                        map_statement(adapter->debugger->code, site->pc, site->expansion));
        member_set(json, "instructionReference", memory_reference_to_code(site->pc));
    }
    return json;
}

static json_t *take_or_make_wish(struct adapter *adapter, json_t *old, json_t *asked) {
    for (size_t i = 0; i < json_array_size(old); i++) {
        json_t *wish = json_array_get(old, i);
        if (json_equal(json_object_get(wish, "asked"), asked)) {
            json_incref(wish);
            json_array_remove(old, i);
            return wish;
        }
    }
    return json_pack("{sI sO}", "id", ++adapter->last_wish, "asked", asked);
}

static bool set_group(struct adapter *adapter, const char *group, const json_t *asked,
                      json_t *body) {
    if (json_array_size(asked) > MOST_WISHES)
        return adapter_fail(adapter, "that is more than the limit of %d breakpoints", MOST_WISHES);
    json_t *old = json_object_get(adapter->groups, group);
    json_t *wishes = json_array(), *answers = json_array();
    for (size_t i = 0; i < json_array_size(asked); i++) {
        json_t *wish = take_or_make_wish(adapter, old, json_array_get(asked, i));
        if (!point_of(adapter, wish))
            grant(adapter, group, wish);
        json_array_append_new(answers, describe(adapter, wish));
        json_array_append_new(wishes, wish);
    }
    for (size_t i = 0; i < json_array_size(old); i++) {
        struct point *point = point_of(adapter, json_array_get(old, i));
        if (point)
            points_delete(adapter->debugger, point);
    }
    member_set(adapter->groups, group, wishes);
    member_set(body, "breakpoints", answers);
    return true;
}

bool request_line_breakpoints(struct adapter *adapter, const json_t *arguments, json_t *body) {
    struct isa_buffer group = {0};
    const json_t *lines = json_object_get(arguments, "lines"); // the protocol's older form
    json_t *asked = json_incref(json_object_get(arguments, "breakpoints"));
    if (!asked) {
        asked = json_array();
        for (size_t i = 0; i < json_array_size(lines); i++)
            json_array_append_new(asked, json_pack("{sO}", "line", json_array_get(lines, i)));
    }
    isa_buffer_printf(&group, "%c%s", FILE_MARK,
                      member_text(json_object_get(arguments, "source"), "path"));
    bool is_sound = set_group(adapter, text_in(&group), asked, body);
    isa_buffer_free(&group);
    json_decref(asked);
    return is_sound;
}

bool request_function_breakpoints(struct adapter *adapter, const json_t *arguments, json_t *body) {
    return set_group(adapter, FUNCTIONS, json_object_get(arguments, "breakpoints"), body);
}

bool request_instruction_breakpoints(struct adapter *adapter, const json_t *arguments,
                                     json_t *body) {
    return set_group(adapter, INSTRUCTIONS, json_object_get(arguments, "breakpoints"), body);
}

bool request_data_breakpoints(struct adapter *adapter, const json_t *arguments, json_t *body) {
    return set_group(adapter, DATA, json_object_get(arguments, "breakpoints"), body);
}

void wishes_grant_all(struct adapter *adapter) {
    const char *group;
    json_t *wishes;
    json_object_foreach (adapter->groups, group, wishes) {
        for (size_t i = 0; i < json_array_size(wishes); i++) {
            json_t *wish = json_array_get(wishes, i);
            grant(adapter, group, wish);
            link_send_event(
                adapter->link, "breakpoint",
                json_pack("{ss so}", "reason", "changed", "breakpoint", describe(adapter, wish)));
        }
    }
}

json_t *wishes_hit(const struct adapter *adapter, const char **reason) {
    const char *group;
    json_t *wishes, *ids = json_array();
    json_object_foreach (adapter->groups, group, wishes) {
        for (size_t i = 0; i < json_array_size(wishes); i++) {
            const struct point *point = point_of(adapter, json_array_get(wishes, i));
            if (!point || !point->was_hit)
                continue;
            json_array_append(ids, json_object_get(json_array_get(wishes, i), "id"));
            if (strcmp(group, FUNCTIONS) == 0)
                *reason = "function breakpoint";
            else if (strcmp(group, INSTRUCTIONS) == 0)
                *reason = "instruction breakpoint";
        }
    }
    for (const struct point *point = adapter->debugger->points; point; point = point->next)
        if (point->was_hit && point->kinds)
            *reason = "data breakpoint";
    return ids;
}
