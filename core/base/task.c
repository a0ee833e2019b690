#include "core/base/task.h"

#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_STAGES = 24 };

struct sf_task {
    sf_pool *pool;
    atomic_bool canceled, stopped;
    double deadline; /* seconds; 0 for none */
    _Atomic double fraction;
    _Atomic(const char *) stage; /* the latest, still shown once it has ended */
    bool in_stage;
    double stage_from, stage_until; /* fractions of the task */
    double stage_began;             /* seconds */
    sf_timing timings[MAX_STAGES];
    size_t timing_count;
    sf_status failure; /* what `message` explains */
    char message[SF_MESSAGE_SIZE];
};

sf_task *sf_task_new(sf_pool *pool) {
    sf_task *task = calloc(1, sizeof *task);
    if (!task) return NULL;
    task->pool = pool;
    task->stage = "starting";
    return task;
}

void sf_task_free(sf_task *task) {
    free(task);
}

sf_pool *sf_task_pool(const sf_task *task) {
    return task->pool;
}

void sf_task_cancel(sf_task *task) {
    task->canceled = true;
}

bool sf_task_canceled(const sf_task *task) {
    return task->canceled;
}

/* Messages quote files, whose bytes may be anything. */
__attribute__((format(printf, 2, 0))) static void format_printable(char *text, const char *format, va_list arguments) {
    vsnprintf(text, SF_MESSAGE_SIZE, format, arguments);
    for (; *text; text++)
        if (*text < ' ' || *text > '~') *text = '?';
}

sf_status sf_fail(sf_task *task, sf_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_printable(task->message, format, arguments);
    va_end(arguments);
    task->failure = status;
    return status;
}

void sf_warn(sf_warnings *warnings, const char *format, ...) {
    if (warnings->count == SF_MAX_WARNINGS) return;
    char *text = warnings->text[warnings->count];
    va_list arguments;
    va_start(arguments, format);
    format_printable(text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < warnings->count; i++)
        if (strcmp(warnings->text[i], text) == 0) return;
    warnings->count++;
}

const char *sf_task_message(const sf_task *task, sf_status status) {
#define STATUS_TEXT(name, text) text,
    static const char *const GENERAL[] = {SF_STATUS_MAP(STATUS_TEXT)};
    return status != SF_OK && status == task->failure ? task->message : GENERAL[status];
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void sf_task_stop(sf_task *task) {
    task->stopped = true;
}

void sf_task_stop_after(sf_task *task, double seconds) {
    task->deadline = seconds_now() + seconds;
}

bool sf_task_must_stop(const sf_task *task) {
    return task->stopped || (task->deadline > 0 && seconds_now() > task->deadline);
}

/* A stage that runs several times gets the sum. */
static void add_timing(sf_task *task, const char *stage, double seconds) {
    size_t i = 0;
    while (i < task->timing_count && strcmp(task->timings[i].stage, stage) != 0) i++;
    if (i == MAX_STAGES) return;
    if (i == task->timing_count) task->timings[task->timing_count++].stage = stage;
    task->timings[i].seconds += seconds;
}

sf_status sf_task_stage(sf_task *task, const char *name, double until) {
    double now = seconds_now();
    if (task->in_stage) {
        add_timing(task, task->stage, now - task->stage_began);
        sf_task_advance(task, 1);
    }
    task->in_stage = name != NULL;
    task->stage_began = now;
    task->stage_from = task->fraction;
    task->stage_until = fmax(until, task->stage_from);
    if (name) task->stage = name;
    return task->canceled ? SF_CANCELED : SF_OK;
}

void sf_task_advance(sf_task *task, double share) {
    double reached = task->stage_from + fmin(share, 1) * (task->stage_until - task->stage_from);
    double shown = task->fraction;
    while (reached > shown && !atomic_compare_exchange_weak(&task->fraction, &shown, reached)) continue;
}

sf_progress sf_task_progress(const sf_task *task) {
    return (sf_progress){task->fraction, task->stage};
}

const sf_timing *sf_task_timings(const sf_task *task, size_t *count) {
    *count = task->timing_count;
    return task->timings;
}
