/* A file that comes in one request. */
#ifndef SERVER_JOBS_UPLOAD_H
#define SERVER_JOBS_UPLOAD_H

#include "server/jobs/file_kind.h"

typedef struct {
    char id[ID_SIZE];
    spool *content;
    json_t *request; /* what the client says about it */
    file_reading reading;
    file_row row; /* filled by upload_ingest */
    bool kept;    /* to be set once the job store has the row */
} file_upload;

/* Takes over `request`. Release the upload afterwards, even if this fails. */
bool upload_begin(service *shared, json_t *request, file_upload *upload, api_problem *problem);
/* Parses the content, stores it as a blob, and fills the row, which the caller gives to the job store. */
bool upload_ingest(service *shared, const file_kind *kind, const char *owner, file_upload *upload,
                   api_problem *problem);
void upload_release(service *shared, file_upload *upload);

#endif
