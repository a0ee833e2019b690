#include "server/uploads/expiry.h"

#include "api/file.h"
#include "api/json.h"
#include "server/store/upload_store.h"

static void note_upload(void *list, const upload_row *upload) {
    json_array_append_new(list, json_pack("[sssoI]", upload->id, upload->owner, upload->kind,
                                          json_loads(upload->request, 0, NULL), (json_int_t)upload->created_at));
}

static void fail_file(storage *stores, const char *owner, const char *id, const json_t *request, int64_t created_at) {
    api_problem problem;
    api_fail(&problem, API_EXPIRED, "the upload %s got no bytes for %d hours, and has expired; send the file again", id,
             UPLOAD_LIFE_MS / 3600000);
    char *document = api_dump(api_unread_file_json(id, request, created_at, &problem));
    if (document) upload_abandon(stores->rows, owner, id, document);
    free(document);
}

static void clear(storage *stores, json_t *noted) {
    const char *id = NULL, *owner = NULL, *kind = NULL;
    json_t *request = NULL;
    json_int_t created_at = 0;
    if (json_unpack(noted, "[sssoI]", &id, &owner, &kind, &request, &created_at) != 0) return;
    if (stores->jobs->remove_file(stores->jobs, owner, kind, id) == STORE_CONFLICT)
        fail_file(stores, owner, id, request, created_at);
    storage_discard(stores, id);
}

void uploads_expire(service *shared) {
    storage *stores = &shared->storage;
    json_t *expired = json_array();
    if (uploads_each_expired(stores->rows, note_upload, expired) == STORE_OK)
        for (size_t i = 0; i < json_array_size(expired); i++) clear(stores, json_array_get(expired, i));
    json_decref(expired);
    uploads_each_unneeded(stores->rows, storage_discard, stores);
}
