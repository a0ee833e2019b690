#include "server/jobs/record.h"

#include <math.h>

#include "api/json.h"
#include "server/base/log.h"
#include "server/metrics.h"

enum { LEAST_FAULT_STATUS = 500 }; /* below it, the input is the cause */

/* The database's clock may have been set back. */
static double seconds_between(int64_t earlier_ms, int64_t later_ms) {
    return fmax((double)(later_ms - earlier_ms) / 1000, 0);
}

static log_level level_of(const job_ending *job) {
    if (job->status != JOB_FAILED) return LOG_INFO;
    return api_problem_status(&job->error) >= LEAST_FAULT_STATUS ? LOG_ERROR : LOG_WARNING;
}

void job_record_end(void *context, const job_ending *job) {
    int64_t started_at = job->started_at ? job->started_at : job->finished_at;
    double waited = seconds_between(job->created_at, started_at), ran = seconds_between(started_at, job->finished_at);
    char labels[METRIC_LABELS_SIZE];
    int length = snprintf(labels, sizeof labels, "type=\"%s\"", job->type);
    if (job->started_at) {
        metrics_add(context, METRIC_QUEUE_SECONDS, labels, waited);
        metrics_add(context, METRIC_JOB_SECONDS, labels, ran);
    }
    snprintf(labels + length, sizeof labels - length, ",status=\"%s\"", job_status_name(job->status));
    metrics_add(context, METRIC_JOBS_ENDED, labels, 1);
    bool failed = job->status == JOB_FAILED;
    log_event(level_of(job), "job",
              json_pack("{ss ss ss ss sf sf si ss* so*}", "id", job->id, "owner", job->owner, "type", job->type,
                        "status", job_status_name(job->status), "waited", waited, "seconds", ran, "attempts",
                        job->attempts, "problem", failed ? api_problem_name(&job->error) : NULL, "detail",
                        failed ? api_text_json(job->error.detail) : NULL));
}
