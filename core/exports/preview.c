/* An excerpt of the points for viewers, as columns that a graphics card takes unchanged. openapi.yaml has the layout.
 */
#include "core/base/parallel.h"
#include "core/base/vec.h"
#include "core/cloud/excerpt.h"
#include "core/exports/export.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they lie in memory");

enum { CHUNK = 1 << 14, LABELS_AT_ONCE = 1 << 13 };

typedef struct {
    char magic[4];
    uint32_t count, total, labelled;
    sf_vec3 origin;
} header;

typedef struct {
    const sf_export_source *source;
    const sf_cloud *cloud;
    float *positions;
    int32_t *labels; /* these two only with a model */
    float *distances;
} columns;

static sf_status measure(const columns *out, size_t first, size_t end) {
    const sf_cloud *cloud = out->cloud;
    const sf_model *model = out->source->model;
    int32_t window[LABELS_AT_ONCE];
    size_t window_first = 0, window_end = 0;
    for (size_t i = first; i < end; i++) {
        size_t record = cloud->record[i];
        if (record >= window_end) {
            window_first = record;
            window_end = record + LABELS_AT_ONCE < cloud->records ? record + LABELS_AT_ONCE : cloud->records;
            sf_status status = sf_labels_read(out->source->labels, record, window_end - record, window);
            if (status != SF_OK) return status;
        }
        int32_t label = out->labels[i] = window[record - window_first];
        sf_vec3 point = sf_add(cloud->origin, sf_cloud_point(cloud, i));
        bool on_shape = label >= 0 && (size_t)label < model->shape_count;
        out->distances[i] = on_shape ? (float)sf_shape_distance(&model->shapes[label], point) : NAN;
    }
    return SF_OK;
}

static sf_status fill_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const columns *out = context;
    size_t first = chunk * CHUNK, end = sf_chunk_end(chunk, out->cloud->count, CHUNK);
    for (size_t i = first; i < end; i++) {
        out->positions[3 * i] = out->cloud->x[i];
        out->positions[3 * i + 1] = out->cloud->y[i];
        out->positions[3 * i + 2] = out->cloud->z[i];
    }
    return out->labels ? measure(out, first, end) : SF_OK;
}

static sf_status put_cloud(sf_task *task, sf_export *export, const sf_cloud *cloud, size_t total) {
    bool labelled = export->source.model;
    header head = {{'S', 'F', 'P', '1'}, (uint32_t)cloud->count, (uint32_t)total, labelled, cloud->origin};
    sf_put_bytes(&export->out, &head, sizeof head);
    columns out = {.source = &export->source, .cloud = cloud};
    out.positions = (float *)sf_buffer_extend(&export->out, cloud->count * (labelled ? 5 : 3) * sizeof(float));
    if (!out.positions) return SF_NO_MEMORY;
    if (labelled) {
        out.labels = (int32_t *)(out.positions + 3 * cloud->count);
        out.distances = out.positions + 4 * cloud->count;
    }
    return sf_parallel_for(task, sf_chunk_count(cloud->count, CHUNK), fill_chunk, &out);
}

/* All of it is the head, as only that can use the task's threads. */
static sf_status begin(sf_task *task, sf_export *export) {
    const sf_export_source *source = &export->source;
    sf_site site;
    sf_cloud *cloud = NULL;
    size_t total = 0;
    sf_status status = sf_site_open(task, source->caches, source->cache_count, source->region, &site);
    if (status == SF_OK) status = sf_site_excerpt(task, &site, source->preview_points, &cloud, &total);
    if (status == SF_OK) status = put_cloud(task, export, cloud, total);
    sf_cloud_free(cloud);
    sf_site_release(&site);
    return status;
}

const sf_export_format *sf_preview_format(void) {
    static const sf_export_ops OPS = {.format = {"preview", "application/octet-stream", .needs_points = true},
                                      .begin = begin};
    return &OPS.format;
}
