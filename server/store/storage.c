#include "server/store/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/store/blobs.h"
#include "server/store/sql_stores.h"
#include "server/store/upload_store.h"

/* An empty file, which shows that scratch/ is ours in a data folder that has no database. */
#define NODE_MARKER "scanfit.node"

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
    log_error("another scanfit is using the data folder %s; stop it, or give another --data-dir", path);
    return false;
}

static void note_entry(void *any, const char *name) {
    (void)name;
    *(bool *)any = true;
}

static bool has(int folder, const char *name) {
    return faccessat(folder, name, F_OK, 0) == 0;
}

/* Starting up clears out some folders, which must never happen to one that holds someone else's files. */
static bool is_empty(int folder, const char *path, const char *name) {
    bool any = false;
    int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (inner < 0) return true;
    folder_each(inner, note_entry, &any);
    close(inner);
    return !any || log_error("%s/%s holds files, but there is no " DATABASE_NAME " beside it; give another --data-dir",
                             path, name);
}

static bool make_private_file(int folder, const char *path, const char *name) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) close(file);
    return file >= 0 || errno == EEXIST || log_errno("cannot make %s/%s", path, name);
}

static bool owns_scratch(int folder, const char *path) {
    return has(folder, DATABASE_NAME) || has(folder, NODE_MARKER) || is_empty(folder, path, "scratch");
}

/* The file holds every result and the key that signs links, and a folder made beforehand may be open to other users.
 * SQLite would let them read a file that it made, but keeps this one's mode and gives it to its log. */
static database *open_sqlite(int folder, const char *path) {
    bool ours = owns_scratch(folder, path) && (has(folder, DATABASE_NAME) || is_empty(folder, path, "blobs"));
    return ours && make_private_file(folder, path, DATABASE_NAME) ? database_open_sqlite(path) : NULL;
}

static database *open_postgres(int folder, const storage_settings *given) {
    if (!given->blobs) {
        log_error("--database needs --blobs s3://BUCKET, since other nodes cannot read this one's data folder");
        return NULL;
    }
    bool ours = owns_scratch(folder, given->data_dir) && make_private_file(folder, given->data_dir, NODE_MARKER);
    return ours ? database_open_postgres(given->database, true) : NULL;
}

static bool open_tokens(storage *self, database *rows) {
    self->rows = rows;
    self->tokens = rows ? sql_tokens_open(rows) : NULL;
    return self->tokens;
}

bool storage_open_tokens(storage *self, const storage_settings *given, bool may_create) {
    const char *path = given->data_dir;
    *self = (storage){.scratch = -1, .folder = -1};
    if (given->database) return open_tokens(self, database_open_postgres(given->database, may_create));
    self->folder = may_create ? folder_open(AT_FDCWD, path) : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->folder >= 0 && has(self->folder, NODE_MARKER) && !has(self->folder, DATABASE_NAME))
        return log_error("%s is the folder of a node whose tokens are in PostgreSQL; give its --database", path);
    if (!may_create && (self->folder < 0 || !has(self->folder, DATABASE_NAME)))
        return log_errno("cannot open %s/" DATABASE_NAME " (give the service's --data-dir or --database)", path);
    return self->folder >= 0 && open_tokens(self, open_sqlite(self->folder, path));
}

/* One process at a time has an SQLite database. So whoever held a lease is dead, and a blob in the data folder that has
 * no row will never get one. */
static bool tidy_after_last_run(storage *self, const storage_settings *given) {
    return sql_leases_void(self->rows) == STORE_OK && uploads_void(self->rows) == STORE_OK &&
           (given->blobs || self->blobs->each(self->blobs, storage_discard, self) == STORE_OK);
}

bool storage_open(storage *self, const storage_settings *given) {
    *self = (storage){.scratch = -1, .folder = folder_open(AT_FDCWD, given->data_dir)};
    if (self->folder < 0 || !lock(self->folder, given->data_dir) ||
        !open_tokens(self,
                     given->database ? open_postgres(self->folder, given) : open_sqlite(self->folder, given->data_dir)))
        return false;
    self->scratch = folder_open(self->folder, "scratch");
    /* Scratch files are never synced, so any may be torn. */
    if (self->scratch < 0 || !folder_empty(self->scratch)) return false;
    self->jobs = sql_jobs_open(self->rows, given->lease_seconds * 1000);
    self->blobs = blobs_open(self->rows, given->blobs, self->folder, self->scratch);
    return self->jobs && self->blobs && (given->database || tidy_after_last_run(self, given));
}

void storage_close(storage *self) {
    if (self->jobs) self->jobs->close(self->jobs);
    if (self->blobs) self->blobs->close(self->blobs);
    if (self->tokens) self->tokens->close(self->tokens);
    database_close(self->rows);
    if (self->scratch >= 0) close(self->scratch);
    if (self->folder >= 0) close(self->folder);
}
