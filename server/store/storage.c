#include "server/store/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/store/local.h"
#include "server/store/sql_stores.h"
#include "server/store/upload_store.h"

void storage_discard(void *self, const char *key) {
    const storage *stores = self;
    upload_forget(stores->rows, key, storage_discard, self);
    if (stores->jobs->names_blob(stores->jobs, key) != STORE_MISSING) return;
    stores->blobs->remove(stores->blobs, key);
    unlinkat(stores->scratch, key, 0);
}

static bool lock(int folder, const char *path) {
    if (flock(folder, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) return log_errno("cannot lock %s", path);
    log_line("another scanfit is using the data folder %s; stop it, or give another --data-dir", path);
    return false;
}

static void note_entry(void *any, const char *name) {
    (void)name;
    *(bool *)any = true;
}

/* Starting up clears out these folders, which must never happen to ones that hold someone else's files. */
static bool is_ours(int folder, const char *path) {
    static const char *const CLEARED[] = {"scratch", "blobs"};
    if (faccessat(folder, DATABASE_NAME, F_OK, 0) == 0) return true;
    for (size_t i = 0; i < sizeof CLEARED / sizeof *CLEARED; i++) {
        bool any = false;
        int inner = openat(folder, CLEARED[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (inner < 0) continue;
        folder_each(inner, note_entry, &any);
        close(inner);
        if (!any) continue;
        log_line("%s/%s holds files, but there is no " DATABASE_NAME " beside it; give another --data-dir", path,
                 CLEARED[i]);
        return false;
    }
    return true;
}

/* It holds every result and the key that signs links, and a folder made beforehand may be open to other users. SQLite
 * would let them read a file that it made, but keeps this one's mode and gives it to its log. */
static bool make_private_database(int folder, const char *path) {
    int file = openat(folder, DATABASE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) close(file);
    return file >= 0 || errno == EEXIST || log_errno("cannot make %s/" DATABASE_NAME, path);
}

static bool open_tokens(storage *self, const char *data_dir) {
    bool ready = is_ours(self->folder, data_dir) && make_private_database(self->folder, data_dir);
    self->rows = ready ? database_open_sqlite(data_dir) : NULL;
    self->tokens = self->rows ? sql_tokens_open(self->rows) : NULL;
    return self->tokens;
}

bool storage_open_tokens(storage *self, const char *data_dir, bool may_create) {
    int folder = may_create ? folder_open(AT_FDCWD, data_dir) : open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *self = (storage){.scratch = -1, .folder = folder};
    if (!may_create && (folder < 0 || faccessat(folder, DATABASE_NAME, F_OK, 0) != 0))
        return log_errno("cannot open %s/" DATABASE_NAME " (give the service's --data-dir)", data_dir);
    return folder >= 0 && open_tokens(self, data_dir);
}

bool storage_open(storage *self, const char *data_dir) {
    *self = (storage){.scratch = -1, .folder = folder_open(AT_FDCWD, data_dir)};
    if (self->folder < 0 || !lock(self->folder, data_dir) || !open_tokens(self, data_dir)) return false;
    /* One process at a time has the data folder, so whoever held a lease is dead: there is no need to wait it out. */
    if (sql_leases_void(self->rows) != STORE_OK || uploads_void(self->rows) != STORE_OK) return false;
    self->jobs = sql_jobs_open(self->rows);
    self->blobs = local_blobs_open(self->rows, self->folder);
    self->scratch = folder_open(self->folder, "scratch");
    /* Scratch files are never synced, so any may be torn. A crash can also leave a blob that never got its row. */
    return self->jobs && self->blobs && self->scratch >= 0 && folder_empty(self->scratch) &&
           self->blobs->each(self->blobs, storage_discard, self) == STORE_OK;
}

void storage_close(storage *self) {
    if (self->jobs) self->jobs->close(self->jobs);
    if (self->blobs) self->blobs->close(self->blobs);
    if (self->tokens) self->tokens->close(self->tokens);
    database_close(self->rows);
    if (self->scratch >= 0) close(self->scratch);
    if (self->folder >= 0) close(self->folder);
}
