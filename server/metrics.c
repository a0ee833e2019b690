#include "server/metrics.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    bool is_histogram;
    const char *help;
} FAMILIES[METRIC_COUNT] = {
    [METRIC_REQUESTS] = {"scanfit_http_requests_total", false, "Requests that have ended."},
    [METRIC_REQUEST_SECONDS] = {"scanfit_http_request_duration_seconds", true,
                                "From a request's first line to the end of its reply."},
    [METRIC_RECEIVED_BYTES] = {"scanfit_http_received_bytes_total", false, "Bytes of requests' bodies."},
    [METRIC_SENT_BYTES] = {"scanfit_http_sent_bytes_total", false, "Bytes of replies."},
    [METRIC_REFUSALS] = {"scanfit_http_refusals_total", false, "Requests that were answered with a problem."},
    [METRIC_JOBS_ENDED] = {"scanfit_jobs_ended_total", false, "Jobs that this node has ended."},
    [METRIC_JOB_SECONDS] = {"scanfit_job_duration_seconds", true, "From a job's last start to its end."},
    [METRIC_QUEUE_SECONDS] = {"scanfit_job_wait_seconds", true, "From a job's creation to its last start."},
};

/* Seconds, from a small request to a night's queue. */
static const double BOUNDS[] = {0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600, 3600, 21600};
enum { BUCKETS = sizeof BOUNDS / sizeof *BOUNDS };

typedef struct series {
    struct series *next;
    char labels[METRIC_LABELS_SIZE];
    double sum, count, within[BUCKETS];
} series;

struct metrics {
    pthread_mutex_t lock;
    series *first[METRIC_COUNT];
};

metrics *metrics_new(void) {
    metrics *self = calloc(1, sizeof *self);
    if (self) pthread_mutex_init(&self->lock, NULL);
    return self;
}

void metrics_free(metrics *self) {
    if (!self) return;
    for (metric which = 0; which < METRIC_COUNT; which++)
        for (series *one = self->first[which], *next; one; one = next) {
            next = one->next;
            free(one);
        }
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* NULL if memory runs out. */
static series *find_or_make(series **place, const char *labels) {
    while (*place && strcmp((*place)->labels, labels) != 0) place = &(*place)->next;
    if (!*place && (*place = calloc(1, sizeof **place))) snprintf((*place)->labels, METRIC_LABELS_SIZE, "%s", labels);
    return *place;
}

void metrics_add(metrics *self, metric which, const char *labels, double value) {
    pthread_mutex_lock(&self->lock);
    series *one = find_or_make(&self->first[which], labels);
    if (one) {
        one->sum += value;
        one->count++;
        for (size_t i = 0; i < BUCKETS; i++) one->within[i] += value <= BOUNDS[i];
    }
    pthread_mutex_unlock(&self->lock);
}

void metrics_print_heading(text *out, const char *name, const char *type, const char *help) {
    text_add_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_print_value(text *out, const char *name, const char *labels, double value) {
    text_add_format(out, *labels ? "%s{%s} %.15g\n" : "%s%s %.15g\n", name, labels, value);
}

static void print_histogram(text *out, const char *name, const series *one) {
    for (size_t i = 0; i < BUCKETS; i++)
        text_add_format(out, "%s_bucket{%s,le=\"%g\"} %.0f\n", name, one->labels, BOUNDS[i], one->within[i]);
    text_add_format(out, "%s_bucket{%s,le=\"+Inf\"} %.0f\n", name, one->labels, one->count);
    text_add_format(out, "%s_sum{%s} %.15g\n", name, one->labels, one->sum);
    text_add_format(out, "%s_count{%s} %.0f\n", name, one->labels, one->count);
}

void metrics_print(metrics *self, text *out) {
    pthread_mutex_lock(&self->lock);
    for (metric which = 0; which < METRIC_COUNT; which++) {
        const char *name = FAMILIES[which].name;
        metrics_print_heading(out, name, FAMILIES[which].is_histogram ? "histogram" : "counter", FAMILIES[which].help);
        for (const series *one = self->first[which]; one; one = one->next)
            if (FAMILIES[which].is_histogram)
                print_histogram(out, name, one);
            else
                metrics_print_value(out, name, one->labels, one->sum);
    }
    pthread_mutex_unlock(&self->lock);
}
