#ifndef SERVER_ROUTES_FILES_H
#define SERVER_ROUTES_FILES_H

#include "server/http/request.h"

/* Removes the file that the path names, and replies. */
bool file_delete(request *self, const char *kind);

#endif
