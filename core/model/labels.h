/* Where the records' labels go: to a file if there is one, so that they take no memory, or else to an array, or
 * with neither nowhere. */
#ifndef SF_MODEL_LABELS_H
#define SF_MODEL_LABELS_H

#include "core/cloud/cloud.h"

typedef struct {
    int file;
    size_t width; /* bytes for each label in the file; 0 without one */
    int32_t *array;
} sf_label_sink;

/* Starts an empty file for labels of that many shapes. */
sf_status sf_labels_begin_file(int file, size_t shape_count, sf_label_sink *sink);
/* Safe from any thread, for records of its own. */
sf_status sf_labels_put(sf_label_sink sink, size_t first_record, const int32_t *labels, size_t count);
/* Puts each point's label at its record, and -1 at the other records. */
sf_status sf_labels_put_cloud(sf_label_sink sink, const sf_cloud *cloud, const int32_t *labels);

#endif
