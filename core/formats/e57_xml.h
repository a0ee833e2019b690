/* The XML section of an E57 file, which describes its scans. */
#ifndef SF_FORMATS_E57_XML_H
#define SF_FORMATS_E57_XML_H

#include "core/formats/e57_pages.h"

/* The fields that matter. Each system's three coordinates are followed by its mark of invalid records. */
enum {
    SF_E57_CARTESIAN = 0, /* x, y, z */
    SF_E57_SPHERICAL = 4, /* range, azimuth, elevation */
    SF_E57_FIELDS = 8,
    SF_E57_INVALID = 3, /* added to a system */
};

typedef struct {
    bool present, is_float;
    int bits;      /* of each value; 0 for a constant */
    size_t stream; /* its place among the prototype's leaves */
    int64_t minimum;
    double scale, shift;
} sf_e57_field;

typedef struct {
    uint64_t section; /* physical offset */
    uint64_t records;
    size_t streams;
    sf_e57_field fields[SF_E57_FIELDS];
    bool has_pose;
    double rotation[4]; /* a quaternion: w, x, y, z */
    double translation[3];
} sf_e57_scan;

typedef struct {
    sf_e57_scan *scans; /* from malloc; the caller frees them, even after a failure */
    size_t scan_count;
    char crs[SF_MAX_LINE]; /* well-known text */
} sf_e57_contents;

/* `contents` starts cleared. */
sf_status sf_e57_parse_xml(const sf_e57_reader *reader, uint64_t offset, uint64_t size, sf_e57_contents *contents);

#endif
