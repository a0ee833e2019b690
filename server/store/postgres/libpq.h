/* libpq, loaded when it is first needed. Linked in, it and its libraries would slow every start of the program. */
#ifndef SERVER_STORE_POSTGRES_LIBPQ_H
#define SERVER_STORE_POSTGRES_LIBPQ_H

#include <libpq-fe.h>
#include <stdbool.h>

/* clang-format off */
#define LIBPQ_FUNCTIONS(X)                                                                                         \
    X(conninfoParse) X(conninfoFree) X(connectdbParams) X(pingParams) X(finish) X(status) X(errorMessage)          \
    X(setNoticeProcessor) X(setnonblocking) X(socket) X(flush) X(consumeInput) X(isBusy) X(notifies) X(freemem)    \
    X(sendQuery) X(sendPrepare) X(sendQueryPrepared) X(getResult) X(resultStatus) X(resultErrorField) X(cmdTuples) \
    X(ntuples) X(getisnull) X(getvalue) X(unescapeBytea) X(clear)
/* clang-format on */

#define LIBPQ_MEMBER(name) __typeof__(PQ##name) *(name);
typedef struct {
    LIBPQ_FUNCTIONS(LIBPQ_MEMBER)
} libpq;

/* The library stays loaded until the process ends. Logs a failure. */
bool libpq_load(libpq *self);

#endif
