/* Who may use the service. With tokens, whoever shows one or a link signed for one. Without, anyone on this machine,
 * where the threat is a web page in the user's own browser. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include "server/http/request.h"

/* Fills in the request's caller, or its problem. A public route's caller owns nothing. */
bool access_admit(request *self, const char *method, const char *path, bool is_public);
/* STORE_OK if a caller that was admitted may go on: its token holds, or there is still no need for one. */
store_status access_continues(const caller *who);
/* Whether these Host and Origin headers, either of which may be NULL, rule out another site's page. */
bool access_is_local(const char *host, const char *origin, api_problem *problem);

#endif
