#include "core/formats/import.h"

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/base/pipeline.h"
#include "core/base/vec.h"

/* An item's batches are numbered in the low bits of their order. These hold SF_MAX_RECORDS in full batches. */
enum { BATCH_BITS = 20 };

/* Only when there is work for them: fresh memory costs a small file more than reading it. */
static sf_status hire_workers(sf_import *import, int count) {
    for (; import->worker_count < count; import->worker_count++) {
        sf_worker *worker = sf_arena_alloc(&import->memory, 1, sizeof *worker);
        if (!worker) return SF_NO_MEMORY;
        worker->import = import;
        worker->failed_item = SIZE_MAX;
        worker->task = sf_task_new(NULL);
        if (!worker->task) return SF_NO_MEMORY;
        import->workers[import->worker_count] = worker;
    }
    return SF_OK;
}

sf_status sf_import_init(sf_import *import, sf_task *task, int source, const sf_import_options *options, int cache) {
    *import = (sf_import){.task = task, .options = options, .source = {.file = source}};
    sf_cache_init(&import->cache, cache);
    import->workers = sf_arena_alloc(&import->memory, sf_parallel_threads(task), sizeof(sf_worker *));
    sf_status status = import->workers ? sf_file_size(source, &import->source.size) : SF_NO_MEMORY;
    import->copies = (sf_copies){cache, &import->cache.end, import->source.size, SF_MAX_FILE_BYTES};
    return status == SF_OK ? hire_workers(import, 1) : status;
}

void sf_import_release(sf_import *import) {
    for (int i = 0; i < import->worker_count; i++) sf_task_free(import->workers[i]->task);
    sf_arena_release(&import->memory);
    sf_cache_release(&import->cache);
}

static sf_status refuse_records(sf_task *task) {
    return sf_fail(task, SF_TOO_LARGE, "the file declares or holds more records than the limit of %u", SF_MAX_RECORDS);
}

sf_status sf_import_expect(sf_import *import, uint64_t records) {
    return records <= SF_MAX_RECORDS - import->records ? SF_OK : refuse_records(import->task);
}

sf_status sf_refuse_scans(sf_task *task) {
    return sf_fail(task, SF_TOO_LARGE, "the file holds more scans than the limit of %d", SF_MAX_SCANS);
}

sf_status sf_import_begin_scan(sf_import *import, sf_scan scan, uint64_t records) {
    if (++import->scan_count > SF_MAX_SCANS) return sf_refuse_scans(import->task);
    import->scan = scan;
    return sf_import_expect(import, records);
}

void sf_import_set_units(sf_import *import, sf_unit across, sf_unit height) {
    sf_cache_facts *facts = &import->cache.facts;
    facts->units = across;
    bool overridden = import->options->units != SF_UNIT_UNKNOWN && import->options->units != across;
    if (overridden || across == SF_UNIT_UNKNOWN || height == SF_UNIT_UNKNOWN || height == across) return;
    facts->height_scale = sf_unit_metres(height) / sf_unit_metres(across);
    sf_warn(&facts->warnings, "the file's heights are in %s: jobs convert them to %s, the unit of x and y",
            sf_unit_name(height), sf_unit_name(across));
}

static void drop_zeros(sf_batch *batch) {
    double *x = batch->column[SF_X];
    const double *y = batch->column[SF_Y], *z = batch->column[SF_Z];
#pragma omp simd
    for (size_t i = 0; i < batch->count; i++) x[i] = (x[i] == 0) & (y[i] == 0) & (z[i] == 0) ? NAN : x[i];
}

static void move_points(sf_batch *batch, sf_frame rotation, sf_vec3 shift) {
    for (size_t i = 0; i < batch->count; i++)
        sf_batch_set(batch, i, sf_add(sf_out_of_frame(&rotation, sf_batch_point(batch, i)), shift));
}

sf_status sf_worker_flush(sf_worker *worker) {
    sf_import *import = worker->import;
    const sf_scan *scan = &import->scan;
    sf_batch *batch = &worker->batch;
    if (batch->count == 0) return SF_OK;
    if (sf_task_canceled(import->task)) return SF_CANCELED;
    if (atomic_fetch_add(&import->records, batch->count) + batch->count > SF_MAX_RECORDS)
        return refuse_records(worker->task);
    if (scan->zero_is_missing) drop_zeros(batch);
    if (scan->posed) move_points(batch, scan->rotation, scan->station);
    sf_vec3 station = scan->posed ? scan->station : (sf_vec3){NAN, NAN, NAN};
    sf_status status = sf_cache_add(&import->cache, batch, worker->order++, station);
    batch->count = 0;
    return status;
}

typedef struct {
    sf_import *import;
    sf_import_body body;
    void *context;
    sf_import_fetch fetch;
    size_t fetched;
} item_loop;

static sf_status run_item(void *context, size_t item, int thread) {
    const item_loop *loop = context;
    sf_worker *worker = loop->import->workers[thread];
    worker->order = (loop->import->items + item) << BATCH_BITS;
    worker->batch.count = 0;
    sf_status status = loop->body(loop->context, item, worker);
    if (status == SF_OK) status = sf_worker_flush(worker);
    if (status != SF_OK) worker->failed_item = item;
    return status;
}

/* The cause is that of the earliest item to fail, if a worker's did. */
static sf_status end_items(sf_import *import, size_t count, sf_status status) {
    import->items += count;
    const sf_worker *first = import->workers[0];
    for (int i = 1; i < import->worker_count; i++)
        if (import->workers[i]->failed_item < first->failed_item) first = import->workers[i];
    if (status == SF_OK || first->failed_item == SIZE_MAX) return status;
    return sf_fail(import->task, status, "%s", sf_task_message(first->task, status));
}

sf_status sf_import_each(sf_import *import, size_t count, sf_import_body body, void *context) {
    item_loop loop = {.import = import, .body = body, .context = context};
    sf_status status = count > 1 ? hire_workers(import, sf_parallel_threads(import->task)) : SF_OK;
    if (status == SF_OK) status = sf_parallel_for(import->task, count, run_item, &loop);
    return end_items(import, count, status);
}

static sf_status fetch_item(void *context, int thread, bool *more) {
    item_loop *loop = context;
    sf_worker *worker = loop->import->workers[thread];
    worker->item = loop->fetched++;
    return loop->fetch(loop->context, worker->item, worker, more);
}

static sf_status run_fetched(void *context, int thread) {
    return run_item(context, ((item_loop *)context)->import->workers[thread]->item, thread);
}

sf_status sf_import_stream(sf_import *import, sf_import_fetch fetch, sf_import_body body, void *context) {
    static const sf_pipeline STEPS = {fetch_item, run_fetched, NULL};
    item_loop loop = {import, body, context, fetch, 0};
    sf_status status = hire_workers(import, sf_parallel_threads(import->task));
    if (status == SF_OK) status = sf_pipeline_run(import->task, &STEPS, &loop);
    return end_items(import, loop.fetched, status);
}
