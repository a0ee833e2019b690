#include "server/store/job_store.h"

#include <stdio.h>
#include <string.h>

#include "server/base/text.h"

void file_add_json(void *context, const file_row *file) {
    text_add_bytes(context, file->document, strlen(file->document) - (file->content != NULL));
    if (file->content) text_add(context, ",");
    if (file->content) text_add(context, file->content + 1);
}

void job_request_type(const char *request, char type[JOB_TYPE_SIZE]) {
    type[0] = '\0';
    sscanf(request, "{\"type\":\"%31[a-z0-9_]", type);
}

static const char *const STATUS_NAMES[JOB_STATUSES] = {"queued", "running", "succeeded", "failed", "canceled"};

const char *job_status_name(job_status status) {
    return STATUS_NAMES[status];
}

job_status job_status_named(const char *name) {
    job_status status = JOB_QUEUED;
    while (status < JOB_STATUSES && strcmp(name, STATUS_NAMES[status]) != 0) status++;
    return status;
}
