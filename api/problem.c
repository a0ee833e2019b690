#include "api/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "api/json.h"

#define TYPE_PREFIX "urn:scanfit:problem:"
#define KIND_ROW(name, slug, status, title) {TYPE_PREFIX slug, status, title},
static const struct {
    const char *type;
    int status;
    const char *title;
} KINDS[] = {API_PROBLEM_MAP(KIND_ROW)};

bool api_fail(api_problem *problem, api_problem_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->detail, sizeof problem->detail, format, arguments);
    va_end(arguments);
    problem->kind = kind;
    return false;
}

bool api_fail_memory(api_problem *problem) {
    return api_fail(problem, API_NO_MEMORY, "scanfit ran out of memory; try again, or with fewer points");
}

bool api_fail_task(api_problem *problem, const sf_task *task, sf_status status) {
    api_problem_kind kind = API_INTERNAL;
    switch (status) {
    case SF_BAD_INPUT: kind = API_BAD_INPUT; break;
    case SF_TOO_LARGE: kind = API_PAST_LIMIT; break;
    case SF_NO_FIT: kind = API_NO_FIT; break;
    case SF_NO_SPACE: kind = API_NO_SPACE; break;
    case SF_NO_MEMORY: return api_fail_memory(problem);
    default: break;
    }
    return api_fail(problem, kind, "%s", sf_task_message(task, status));
}

unsigned api_problem_status(const api_problem *problem) {
    return KINDS[problem->kind].status;
}

const char *api_problem_name(const api_problem *problem) {
    return KINDS[problem->kind].type + strlen(TYPE_PREFIX);
}

json_t *api_problem_json(const api_problem *problem) {
    return json_pack("{ss ss si so}", "type", KINDS[problem->kind].type, "title", KINDS[problem->kind].title, "status",
                     KINDS[problem->kind].status, "detail", api_text_json(problem->detail));
}

bool api_read_problem(json_t *object, api_problem *problem) {
    const char *type = NULL, *detail = NULL;
    if (json_unpack(object, "{ss ss}", "type", &type, "detail", &detail) != 0) return false;
    for (size_t kind = 0; kind < sizeof KINDS / sizeof *KINDS; kind++)
        if (strcmp(KINDS[kind].type, type) == 0) return !api_fail(problem, (api_problem_kind)kind, "%s", detail);
    return false;
}
