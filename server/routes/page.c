#include "server/routes/page.h"

enum {
    DEFAULT_LIMIT = 50,
    MAX_LIMIT = 1000,
    FULL_PAGE_BYTES = 2 << 20, /* ends a page early, as one job's metadata may be a megabyte */
};

bool page_begin(request *self, page *list) {
    const char *limit = request_query(self, "limit"), *cursor = request_query(self, "cursor");
    long long count = DEFAULT_LIMIT, before = INT64_MAX;
    if (limit && (!text_to_whole(limit, &count) || count < 1 || count > MAX_LIMIT))
        return api_fail(&self->problem, API_INVALID, "limit must be from 1 to %d, not \"%.40s\"", MAX_LIMIT, limit);
    if (cursor && !text_to_whole(cursor, &before))
        return api_fail(&self->problem, API_INVALID, "cursor must be a list's next, not \"%.40s\"", cursor);
    *list = (page){.before = before, .to_fetch = (int)count + 1};
    text_add(&list->body, "{\"items\":[");
    return true;
}

text *page_item(page *list, int64_t position) {
    list->has_more = list->has_more || ++list->seen == list->to_fetch || list->body.size > FULL_PAGE_BYTES;
    if (list->has_more) return NULL;
    if (list->seen > 1) text_add(&list->body, ",");
    list->before = position;
    return &list->body;
}

bool page_reply(request *self, page *list, store_status search) {
    text_add_format(&list->body, list->has_more ? "],\"next\":\"%lld\"}" : "],\"next\":null}", (long long)list->before);
    return reply_text(self, MHD_HTTP_OK, JSON_TYPE, &list->body) && store_succeeded(search, &self->problem);
}
