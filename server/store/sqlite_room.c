#include "server/store/sqlite_room.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/disk.h"

/* Parts of the disk's reserve. On all but a very small disk the log is emptied at 4 MiB, as SQLite does by default. */
enum { LOG_PART = 2, BALLAST_PART = 4, CHECKPOINT_PART = 8, PAGE_BYTES = 4096 };

static void set_room_aside(sqlite_room *self) {
    off_t reserve = (off_t)disk_space_of(self->log).reserve;
    fallocate(self->log, FALLOC_FL_KEEP_SIZE, 0, reserve / LOG_PART);
    self->is_spent = !disk_has_room(self->log, 0);
    if (!self->is_spent) fallocate(self->ballast, 0, 0, reserve / BALLAST_PART);
}

/* On a full disk every commit gets a checkpoint, which is when the database gives back the room of deleted rows. */
static int after_commit(void *context, sqlite3 *writer, const char *name, int log_pages) {
    sqlite_room *self = context;
    disk_space space = disk_space_of(self->log);
    bool has_room = space.free >= space.reserve;
    if (has_room && self->is_spent) set_room_aside(self);
    if (has_room && (uint64_t)log_pages * PAGE_BYTES < space.reserve / CHECKPOINT_PART) return SQLITE_OK;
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
