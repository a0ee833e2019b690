/* The open connections, and a thread that closes those whose clients are too slow. libmicrohttpd's own timeout starts
 * again with every byte, so a client that drips would hold its connection for ever. */
#ifndef SERVER_HTTP_CONNECTIONS_H
#define SERVER_HTTP_CONNECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct connections connections;
typedef struct connection connection;

/* While more than `crowd` are open, those with no request in progress make way. Returns NULL on failure. */
connections *connections_new(int idle_seconds, size_t crowd);
void connections_free(connections *self);

/* Remove it before its socket is closed. Returns NULL if memory runs out. */
connection *connection_add(connections *all, int socket);
void connection_remove(connection *self);

/* ---- The course of a request ---- */

/* Its first line has come, so being too slow now gets a 408. The id is borrowed until the request ends. */
void connection_begin_request(connection *self, const char *id);
/* Stops the client's clock while the service works. False if the connection has been closed. */
bool connection_serve(connection *self);
/* Starts it again, for more of the body, with time added for the bytes that have just come. */
void connection_await_body(connection *self, size_t bytes);

typedef struct {
    bool too_slow;
    uint64_t bytes_sent;
} request_traffic;

request_traffic connection_end_request(connection *self);

#endif
