/* Counters and histograms of this process, and Prometheus's text format. Labels are written as that has them, such as
 * type="cuboid". Their values come from the program's tables and never from a client, so the series stay few. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "server/base/text.h"

typedef enum {
    METRIC_REQUESTS,
    METRIC_REQUEST_SECONDS,
    METRIC_RECEIVED_BYTES,
    METRIC_SENT_BYTES,
    METRIC_REFUSALS,
    METRIC_JOBS_ENDED,
    METRIC_JOB_SECONDS,
    METRIC_QUEUE_SECONDS,
    METRIC_COUNT
} metric;

enum { METRIC_LABELS_SIZE = 128 };

typedef struct metrics metrics;

metrics *metrics_new(void);
void metrics_free(metrics *self);
/* Adds to a counter, or gives a histogram one observation. */
void metrics_add(metrics *self, metric which, const char *labels, double value);
void metrics_print(metrics *self, text *out);

/* For values that are read at the time of asking: the heading, and then each series. */
void metrics_print_heading(text *out, const char *name, const char *type, const char *help);
void metrics_print_value(text *out, const char *name, const char *labels, double value);

#endif
