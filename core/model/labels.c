#include "core/model/labels.h"

#include <string.h>

#include "core/base/file.h"
#include "core/base/parallel.h"

enum { WINDOW = 1 << 14 }; /* records */

sf_status sf_labels_put(sf_label_sink sink, size_t first_record, const int32_t *labels, size_t count) {
    if (sink.file) return sf_file_write(*sink.file, first_record * sizeof *labels, labels, count * sizeof *labels);
    if (sink.array) memcpy(sink.array + first_record, labels, count * sizeof *labels);
    return SF_OK;
}

sf_status sf_labels_put_cloud(sf_label_sink sink, const sf_cloud *cloud, const int32_t *labels) {
    if (!cloud->record) return sf_labels_put(sink, 0, labels, cloud->count);
    sf_status status = SF_OK;
    int32_t window[WINDOW];
    for (size_t first = 0, point = 0; first < cloud->records && status == SF_OK; first += WINDOW) {
        size_t end = sf_chunk_end(first / WINDOW, cloud->records, WINDOW);
        memset(window, -1, (end - first) * sizeof *window);
        for (; point < cloud->count && cloud->record[point] < end; point++)
            window[cloud->record[point] - first] = labels[point];
        status = sf_labels_put(sink, first, window, end - first);
    }
    return status;
}
