/* Keeps SQLite working on a full disk, where even deleting a row has to write. Room for the write-ahead log is set
 * aside in advance, and a ballast file holds the room that emptying the log into the database may need. */
#ifndef SERVER_STORE_SQLITE_ROOM_H
#define SERVER_STORE_SQLITE_ROOM_H

#include <sqlite3.h>
#include <stdbool.h>

typedef struct {
    int log;     /* borrowed */
    int ballast; /* a file with no name, or -1 */
    bool is_spent;
} sqlite_room;

/* Takes over the writer's checkpoints. On a file system that cannot set room aside, it does without. */
void sqlite_room_open(sqlite_room *self, sqlite3 *writer, int log, const char *folder);
/* Before the writer closes. */
void sqlite_room_close(sqlite_room *self, sqlite3 *writer);

#endif
