/* A job sent as multipart/form-data: its fields become a JSON request, and its files uploads. */
#ifndef SERVER_ROUTES_FORM_H
#define SERVER_ROUTES_FORM_H

#include "server/http/multipart.h"
#include "server/http/request.h"
#include "server/jobs/clouds.h"
#include "server/jobs/priors.h"
#include "server/jobs/upload.h"

typedef struct {
    request *current;
    multipart *reader;
    json_t *job;         /* the request, as if it had come as JSON */
    json_t *about_files; /* fields that apply to every cloud */
    file_upload *clouds;
    size_t cloud_count;
    file_upload prior; /* has no request if there is none */
    json_t *checksums; /* each file's size and CRC-32; NULL if not wanted */
    /* The part being read. */
    const struct form_field *field;
    file_upload *file; /* NULL unless it is one */
    text value;
    size_t field_bytes; /* of all fields so far */
    unsigned long crc;
} job_form;

/* Release the form afterwards, even if this fails. */
bool form_begin(job_form *self, request *current, bool with_checksums);
/* Once the whole body has gone through self->reader. */
bool form_finish(job_form *self, api_problem *problem);
void form_release(job_form *self);

#endif
