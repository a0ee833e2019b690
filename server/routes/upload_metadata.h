/* tus's Upload-Metadata: pairs with commas between, each a key, a space and a value in base64. */
#ifndef SERVER_ROUTES_UPLOAD_METADATA_H
#define SERVER_ROUTES_UPLOAD_METADATA_H

#include "server/jobs/file_kind.h"

typedef struct {
    const file_kind *kind;
    json_t *request; /* checked; the caller releases it, even after a failure */
    bool temporary;
} upload_metadata;

bool upload_metadata_read(const char *header, upload_metadata *metadata, api_problem *problem);

#endif
