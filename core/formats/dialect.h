/* Works out, from its first lines, how a delimited text is laid out. */
#ifndef SF_FORMATS_DIALECT_H
#define SF_FORMATS_DIALECT_H

#include "core/formats/rows.h"

typedef struct {
    sf_row_layout layout;
    uint64_t start; /* of the first row of data */
    bool counted;   /* a line above it holds the number of rows, as in PTS */
    uint64_t count;
} sf_dialect;

/* Tells the import what the headings say of units. Fails where the layout is in doubt. */
sf_status sf_dialect_find(sf_import *import, sf_dialect *dialect);

#endif
