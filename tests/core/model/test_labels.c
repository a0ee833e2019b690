#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/rng.h"
#include "core/model/labels.h"
#include "tests/support/suite.h"

enum { RECORDS = 40001, SPLIT = 777, HEADER_BYTES = 4 };
static int32_t labels[RECORDS], found[RECORDS];

static const struct {
    size_t shapes, width;
} WIDTHS[] = {{0, 1}, {1, 1}, {128, 1}, {129, 2}, {32768, 2}, {32769, 4}, {5000000, 4}};

static FILE *file_of_labels(size_t shapes) {
    sf_rng rng = sf_rng_stream(shapes, 0);
    for (size_t i = 0; i < RECORDS; i++) labels[i] = (int32_t)sf_rng_below(&rng, shapes + 1) - 1;
    labels[0] = -1;
    labels[RECORDS - 1] = (int32_t)shapes - 1;
    FILE *file = tmpfile();
    sf_label_sink sink;
    ck_assert_int_eq(sf_labels_begin_file(fileno(file), shapes, &sink), SF_OK);
    ck_assert_int_eq(sf_labels_put(sink, SPLIT, labels + SPLIT, RECORDS - SPLIT), SF_OK);
    ck_assert_int_eq(sf_labels_put(sink, 0, labels, SPLIT), SF_OK);
    return file;
}

START_TEST(labels_come_back_whole_from_the_least_width_that_holds_them) {
    FILE *file = file_of_labels(WIDTHS[_i].shapes);
    size_t count = 0;
    ck_assert_int_eq(lseek(fileno(file), 0, SEEK_END), HEADER_BYTES + RECORDS * WIDTHS[_i].width);
    ck_assert(sf_labels_count(fileno(file), &count) == SF_OK && count == RECORDS);
    ck_assert_int_eq(sf_labels_read(fileno(file), 0, 5, found), SF_OK);
    ck_assert_int_eq(sf_labels_read(fileno(file), 5, RECORDS - 5, found + 5), SF_OK);
    ck_assert_mem_eq(found, labels, sizeof labels);
    ck_assert_int_eq(sf_labels_read(fileno(file), 1, RECORDS, found), SF_IO_ERROR);
    fclose(file);
}
END_TEST

START_TEST(a_file_with_a_damaged_header_is_refused) {
    FILE *file = file_of_labels(3);
    size_t count = 0;
    ck_assert_int_eq(sf_file_write(fileno(file), (uint64_t)_i, "\3", 1), SF_OK);
    ck_assert_int_eq(sf_labels_count(fileno(file), &count), SF_IO_ERROR);
    ck_assert_int_eq(sf_labels_read(fileno(file), 0, 1, found), SF_IO_ERROR);
    fclose(file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, labels_come_back_whole_from_the_least_width_that_holds_them, 0,
                        sizeof WIDTHS / sizeof *WIDTHS);
    tcase_add_loop_test(tests, a_file_with_a_damaged_header_is_refused, 0, HEADER_BYTES);
}
