/* Sends files by tus, going on from where a cut or a restart left them. */
#ifndef SERVER_CLIENT_RESUMABLE_H
#define SERVER_CLIENT_RESUMABLE_H

#include "server/client/connection.h"

typedef struct {
    const char *path, *kind;
    json_t *about;           /* {units, intrinsics}, or NULL */
    char id[REMOTE_ID_SIZE]; /* empty until the service has made the upload */
} resumable_file;

/* The file goes from the service with the last job that uses it. */
bool resumable_send(connection *service, resumable_file *file, api_problem *problem);
/* Removes what there is of a file that no job will use. If that fails, it expires. */
bool resumable_withdraw(connection *service, const resumable_file *file);

#endif
