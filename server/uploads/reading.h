/* One node's attempt at reading the file of a whole upload. */
#ifndef SERVER_UPLOADS_READING_H
#define SERVER_UPLOADS_READING_H

#include <stdatomic.h>

#include "server/jobs/file_kind.h"
#include "server/store/upload_store.h"

typedef struct {
    service *shared;
    sf_task *task;
    atomic_bool abandoned;
    upload_lease lease;
    const file_kind *kind;
    json_t *request;
    int64_t created_at;
    int deaths;
} upload_reading;

/* False if no upload is waiting. Release the reading afterwards either way. */
bool reading_claim(upload_reading *self, service *shared, bool even_suspects);
/* Makes the file ready or failed, or leaves it to be tried again if the service was at fault. */
void reading_run(upload_reading *self);
/* Makes the run end soon. Safe from any thread. */
void reading_abandon(upload_reading *self);
void reading_release(upload_reading *self);

#endif
