/* Binary records of a fixed size, as in PLY, PCD, LAS and NPY. */
#ifndef SF_FORMATS_RECORDS_H
#define SF_FORMATS_RECORDS_H

#include "core/formats/import.h"

enum { SF_MAX_RECORD_BYTES = 65535 };

/* How a number is stored. */
typedef struct {
    char kind;    /* 'i', 'u' or 'f', as in NumPy; 0 for no number */
    uint8_t size; /* bytes */
    bool big_endian;
} sf_scalar;

typedef struct {
    sf_scalar type;
    uint64_t offset; /* of the first record's value, from the start of the records */
} sf_column;

typedef struct {
    uint64_t start, count;
    uint64_t size; /* of a record */
    bool planar;   /* each column lies by itself, and its values follow one another */
    sf_column columns[SF_COLUMNS];
    bool scaled; /* a coordinate is its value times `scale`, plus `shift` */
    double scale[3], shift[3];
    uint8_t flag_offset, invalid_flags; /* a record is dropped if it has any of these bits in that byte; not planar */
} sf_records;

bool sf_scalar_is_known(sf_scalar type);
double sf_scalar_value(sf_scalar type, const unsigned char *bytes);
/* Converts `count` values that lie `stride` bytes apart. */
void sf_gather(sf_scalar type, const unsigned char *bytes, size_t stride, size_t count, double *values);
/* A little-endian unsigned integer of up to 8 bytes. */
uint64_t sf_little_endian(const unsigned char *bytes, size_t size);

/* Fails unless there are columns for x, y and z, and tells the import if they are float32. */
sf_status sf_records_check_columns(sf_import *import, const sf_records *records);
sf_status sf_records_read(sf_import *import, const sf_records *records);

#endif
