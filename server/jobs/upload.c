#include "server/jobs/upload.h"

#include "api/json.h"
#include "server/base/clock.h"
#include "server/store/local.h"

bool upload_begin(service *shared, json_t *request, file_upload *upload, api_problem *problem) {
    *upload = (file_upload){.request = request};
    id_new(upload->id);
    if (!request) return api_fail_memory(problem);
    return store_succeeded(spool_new(shared->storage.scratch, &upload->content), problem);
}

bool upload_ingest(service *shared, const file_kind *kind, const char *owner, file_upload *upload,
                   api_problem *problem) {
    sf_task *task = sf_task_new(shared->pool);
    if (!task) return api_fail_memory(problem);
    /* The disk can work while the file is read. A smaller one goes into the database. */
    if (upload->content->size > LOCAL_SMALL_BLOB) spool_flush(upload->content);
    file_source source = {upload->id, upload->request, upload->content->fd, clock_wall_ms()};
    upload->row.id = upload->id;
    bool read = file_kind_read(kind, shared, owner, task, &source, &upload->reading, problem);
    sf_task_free(task);
    if (!read) return false;
    upload->row = (file_row){.id = upload->id,
                             .owner = owner,
                             .kind = kind->name,
                             .request = api_dump(json_incref(upload->request)),
                             .document = upload->reading.document,
                             .content = upload->reading.content,
                             .points = upload->reading.points};
    if (!upload->row.request) return api_fail_memory(problem);
    blob_store *blobs = shared->storage.blobs;
    return store_succeeded(blobs->put(blobs, upload->id, upload->content), problem);
}

void upload_release(service *shared, file_upload *upload) {
    if (upload->row.id && !upload->kept) storage_discard(&shared->storage, upload->id);
    spool_free(upload->content);
    json_decref(upload->request);
    free((char *)upload->row.request);
    free(upload->reading.document);
    free(upload->reading.content);
}
