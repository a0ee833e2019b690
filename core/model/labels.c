/* A file of labels starts with "SFL" and a byte that gives their width: the least of 1, 2 and 4 bytes that holds them.
 * Each follows as a signed little-endian number. Most models have few shapes, and then little is stored and synced. */
#include "core/model/labels.h"

#include <string.h>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/base/simd.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "labels are written as they lie in memory");

enum { WINDOW = 1 << 14 }; /* records */

typedef struct {
    char magic[3];
    uint8_t width;
} header;

static const header BLANK_HEADER = {{'S', 'F', 'L'}, 0};

typedef union {
    int8_t of_one[WINDOW];
    int16_t of_two[WINDOW];
} narrow_window;

SF_KERNEL static void narrow(const int32_t *restrict labels, size_t count, size_t width, narrow_window *restrict to) {
    if (width == 1) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) to->of_one[i] = (int8_t)labels[i];
    }
    if (width == 2) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) to->of_two[i] = (int16_t)labels[i];
    }
}

SF_KERNEL static void widen(const narrow_window *restrict from, size_t count, size_t width, int32_t *restrict labels) {
    if (width == 1) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) labels[i] = (int32_t)from->of_one[i];
    }
    if (width == 2) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) labels[i] = from->of_two[i];
    }
}

static uint64_t offset_of(size_t record, size_t width) {
    return sizeof(header) + record * width;
}

/* ---- Writing ---- */

sf_status sf_labels_begin_file(int file, size_t shape_count, sf_label_sink *sink) {
    header head = BLANK_HEADER;
    head.width = shape_count <= INT8_MAX + 1 ? 1 : shape_count <= INT16_MAX + 1 ? 2 : 4;
    *sink = (sf_label_sink){.file = file, .width = head.width};
    return sf_file_write(file, 0, &head, sizeof head);
}

static sf_status write_labels(int file, size_t width, size_t first_record, const int32_t *labels, size_t count) {
    if (width == sizeof *labels) return sf_file_write(file, offset_of(first_record, width), labels, count * width);
    sf_status status = SF_OK;
    narrow_window window;
    for (size_t first = 0; first < count && status == SF_OK; first += WINDOW) {
        size_t held = sf_chunk_end(first / WINDOW, count, WINDOW) - first;
        narrow(labels + first, held, width, &window);
        status = sf_file_write(file, offset_of(first_record + first, width), &window, held * width);
    }
    return status;
}

sf_status sf_labels_put(sf_label_sink sink, size_t first_record, const int32_t *labels, size_t count) {
    if (sink.width) return write_labels(sink.file, sink.width, first_record, labels, count);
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

/* ---- Reading ---- */

static sf_status read_width(int file, size_t *width) {
    header head = {0};
    sf_status status = sf_file_read(file, 0, &head, sizeof head);
    *width = head.width;
    bool known = memcmp(head.magic, BLANK_HEADER.magic, sizeof head.magic) == 0 &&
                 (head.width == 1 || head.width == 2 || head.width == 4);
    return status == SF_OK && known ? SF_OK : SF_IO_ERROR;
}

sf_status sf_labels_count(int file, size_t *count) {
    size_t width = 0;
    uint64_t size = 0;
    sf_status status = read_width(file, &width);
    if (status == SF_OK) status = sf_file_size(file, &size);
    if (status == SF_OK) *count = (size - sizeof(header)) / width;
    return status;
}

sf_status sf_labels_read(int file, size_t first_record, size_t count, int32_t *labels) {
    size_t width = 0;
    sf_status status = read_width(file, &width);
    if (status == SF_OK && width == sizeof *labels)
        return sf_file_read(file, offset_of(first_record, width), labels, count * width);
    narrow_window window;
    for (size_t first = 0; first < count && status == SF_OK; first += WINDOW) {
        size_t held = sf_chunk_end(first / WINDOW, count, WINDOW) - first;
        status = sf_file_read(file, offset_of(first_record + first, width), &window, held * width);
        if (status == SF_OK) widen(&window, held, width, labels + first);
    }
    return status;
}
