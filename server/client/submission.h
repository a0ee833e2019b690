/* Gets a job and its files to a service: small files in one form, and large ones by resumable uploads. */
#ifndef SERVER_CLIENT_SUBMISSION_H
#define SERVER_CLIENT_SUBMISSION_H

#include "server/client/connection.h"
#include "server/client/order.h"

/* Gives the job's id. However often it has to try, there is one job. */
bool submission_send(connection *service, const order *given, cloud_group clouds, const char *name,
                     char id[REMOTE_ID_SIZE], api_problem *problem);

#endif
