/* One page of a list: {items, next}, newest first. */
#ifndef SERVER_ROUTES_PAGE_H
#define SERVER_ROUTES_PAGE_H

#include "server/http/request.h"

typedef struct {
    int64_t before; /* the position to list below */
    int to_fetch;   /* one more than the limit, which tells whether there is a next page */
    int seen;
    text body;
    bool has_more;
} page;

/* Reads `limit` and `cursor`. */
bool page_begin(request *self, page *list);
/* Where to write the next item's JSON, or NULL if the page is full. */
text *page_item(page *list, int64_t position);
/* Replies, or fails if the search did, and releases the page. */
bool page_reply(request *self, page *list, store_status search);

#endif
