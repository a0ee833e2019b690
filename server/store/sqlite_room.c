#include "server/store/sqlite_room.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/disk.h"

enum { CHECKPOINT_PAGES = 1000 }; /* SQLite's own default: 4 MB of log */

static void set_room_aside(sqlite_room *self) {
    off_t reserve = (off_t)disk_space_of(self->log).reserve;
    fallocate(self->log, FALLOC_FL_KEEP_SIZE, 0, reserve / 2);
    self->is_spent = !disk_has_room(self->log, 0);
    if (!self->is_spent) fallocate(self->ballast, 0, 0, reserve / 4);
}

/* On a full disk every commit gets a checkpoint, which is when the database gives back the room of deleted rows. */
static int after_commit(void *context, sqlite3 *writer, const char *name, int log_pages) {
    sqlite_room *self = context;
    bool has_room = disk_has_room(self->log, 0);
    if (has_room && self->is_spent) set_room_aside(self);
    if (has_room && log_pages < CHECKPOINT_PAGES) return SQLITE_OK;
    int code = sqlite3_wal_checkpoint(writer, name);
    if (code != SQLITE_OK && code != SQLITE_BUSY && !self->is_spent) {
        self->is_spent = ftruncate(self->ballast, 0) == 0;
        sqlite3_wal_checkpoint(writer, name);
    }
    return SQLITE_OK; /* the commit stands, whatever became of the checkpoint */
}

void sqlite_room_open(sqlite_room *self, sqlite3 *writer, int log, const char *folder) {
    *self = (sqlite_room){.log = log, .ballast = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)};
    set_room_aside(self);
    sqlite3_wal_hook(writer, after_commit, self);
}

/* SQLite would delete the log, and the next start might find no room for one. */
void sqlite_room_close(sqlite_room *self, sqlite3 *writer) {
    sqlite3_file_control(writer, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){!disk_has_room(self->log, 0)});
    if (self->ballast >= 0) close(self->ballast);
}
