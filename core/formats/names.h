/* What people and programs call the columns of a cloud. */
#ifndef SF_FORMATS_NAMES_H
#define SF_FORMATS_NAMES_H

#include "core/cloud/batch.h"

/* The column of a field in a binary format, or SF_COLUMNS: its name is x, y or z, in either case. */
int sf_field_column(const char *name);

/* The rank of a heading that only holds a name, as "x_utm" does, and so could be that of something else. */
enum { SF_NAME_AMONG_WORDS = 4 };

/* A heading over a column of text, such as "Easting (ft)". */
typedef struct {
    int column; /* SF_COLUMNS if it is none of ours */
    int rank;   /* where several headings claim a column, the lowest has it */
    sf_unit unit;
    bool in_degrees;
} sf_heading;

sf_heading sf_parse_heading(const char *text, const char *end);

#endif
