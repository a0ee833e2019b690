/* What operators' tools ask: whether the service lives, whether it can take work, and its metrics. */
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#include "server/base/log_writer.h"
#include "server/routes/routes.h"
#include "server/store/disk.h"

bool get_health(request *self) {
    return reply_json(self, MHD_HTTP_OK, JSON_TYPE, json_pack("{ss ss}", "status", "ok", "version", SF_VERSION));
}

static bool database_answers(const storage *stores) {
    return stores->jobs->latest_revision(stores->jobs, "", &(int64_t){0}) == STORE_OK;
}

/* No blob has this key, and a store that works can say so. */
static bool blobs_answer(const storage *stores) {
    int file = -1;
    store_status status = stores->blobs->open(stores->blobs, "readiness", &file);
    if (status == STORE_OK) close(file);
    return status == STORE_OK || status == STORE_MISSING;
}

static bool disk_takes_files(const storage *stores) {
    spool *trial = NULL;
    bool taken = spool_new(stores->scratch, &trial) == STORE_OK && spool_write(trial, "", 1) == STORE_OK;
    spool_free(trial);
    return taken;
}

static const char *why_not_ready(const service *shared) {
    const storage *stores = &shared->storage;
    if (shared->draining) return "the service is finishing its jobs, and will then stop";
    if (!disk_has_room(stores->scratch, 0)) return "the disk is full; delete clouds or jobs, or give it more room";
    if (!disk_takes_files(stores)) return "the data folder cannot be written; the log has the cause";
    if (!database_answers(stores)) return "the database does not answer; the log has the cause";
    return blobs_answer(stores) ? NULL : "the blob store does not answer; the log has the cause";
}

bool get_readiness(request *self) {
    const char *why = why_not_ready(self->shared);
    return why ? api_fail(&self->problem, API_NOT_READY, "%s", why) : get_health(self);
}

/* Without the store the series are left out: zeros would tell an autoscaler that there is nothing to do. */
static void print_jobs(text *out, job_store *jobs) {
    int64_t queued = 0, running = 0;
    if (jobs->count_unfinished(jobs, &queued, &running) != STORE_OK) return;
    metrics_print_heading(out, "scanfit_jobs", "gauge", "Unfinished jobs of all nodes and owners.");
    metrics_print_value(out, "scanfit_jobs", "status=\"queued\"", (double)queued);
    metrics_print_value(out, "scanfit_jobs", "status=\"running\"", (double)running);
}

static void print_one(text *out, const char *name, const char *type, uint64_t value, const char *help) {
    metrics_print_heading(out, name, type, help);
    metrics_print_value(out, name, "", (double)value);
}

static void print_limits(text *out, const service *shared) {
    const struct {
        const char *labels;
        const quota *shared_out;
    } rows[] = {{"limit=\"requests\"", &shared->limits.requests},
                {"limit=\"files\"", &shared->limits.files},
                {"limit=\"parsing_bytes\"", &shared->limits.parsing},
                {"limit=\"reply_bytes\"", &shared->limits.replies}};
    metrics_print_heading(out, "scanfit_limit_used", "gauge", "How much of a limit is in use.");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        metrics_print_value(out, "scanfit_limit_used", rows[i].labels, (double)rows[i].shared_out->used);
    metrics_print_heading(out, "scanfit_limit", "gauge", "How much of it there is.");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        metrics_print_value(out, "scanfit_limit", rows[i].labels, (double)rows[i].shared_out->total);
    print_one(out, "scanfit_disk_free_bytes", "gauge", disk_space_of(shared->storage.scratch).free,
              "Room on the data folder's disk.");
}

static void count_entry(void *count, const char *name) {
    (void)name;
    ++*(uint64_t *)count;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Under the names that Prometheus's own libraries use. */
static void print_process(text *out) {
    size_t resident = 0;
    if (uv_resident_set_memory(&resident) == 0)
        print_one(out, "process_resident_memory_bytes", "gauge", resident, "Resident memory.");
    struct mallinfo2 heap = mallinfo2();
    print_one(out, "scanfit_heap_bytes", "gauge", heap.uordblks + heap.hblkhd,
              "Memory that is allocated and not freed.");
    uint64_t open_count = 0;
    int descriptors = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptors >= 0 && folder_each(descriptors, count_entry, &open_count))
        print_one(out, "process_open_fds", "gauge", open_count, "Open descriptors.");
    if (descriptors >= 0) close(descriptors);
    print_one(out, "process_max_fds", "gauge", (uint64_t)sysconf(_SC_OPEN_MAX), "The most that it may open.");
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    metrics_print_heading(out, "process_cpu_seconds_total", "counter", "Processor time.");
    metrics_print_value(out, "process_cpu_seconds_total", "", seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
    print_one(out, "scanfit_log_lines_lost_total", "counter", log_lines_lost(), "Lines that standard error refused.");
}

bool get_metrics(request *self) {
    text body = {0};
    metrics_print(self->shared->metrics, &body);
    print_jobs(&body, self->shared->storage.jobs);
    print_limits(&body, self->shared);
    print_process(&body);
    return reply_text(self, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &body);
}
