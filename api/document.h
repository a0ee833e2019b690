/* JSON that may hold long lists of objects. As jansson values those take ten times the room of their text, and one
 * thread a long time, so they are parsed and printed in batches, on all of a task's threads. */
#ifndef API_DOCUMENT_H
#define API_DOCUMENT_H

#include "api/problem.h"
#include "core/base/list.h"

/* Some items of a list, as text, without the commas around them. */
typedef struct {
    const char *start, *end;
} api_batch;

typedef struct {
    json_t *root; /* in which each long list is a stand-in for api_document_each */
    sf_task *task;
    const char *text, *name;
    size_t size;
    SF_LIST(api_batch) batches;
} api_document;

/* Like api_parse, for a text that is followed by a zero, and which it borrows. Release it even after a failure. */
bool api_document_parse(sf_task *task, const char *text, size_t size, const char *name, api_document *document,
                        api_problem *problem);
void api_document_release(api_document *document);

/* Calls `visit` on each item of a list in the document, one at a time and in order, until that fails. */
typedef bool api_item_visitor(void *context, json_t *item, size_t index);
bool api_document_each(const api_document *document, json_t *list, api_item_visitor *visit, void *context,
                       api_problem *problem);

typedef struct {
    const char *name;
    size_t count;
    json_t *(*item)(const sf_model *model, size_t index);
} api_list;

/* The text of an object of these lists, which the caller frees. NULL with a problem. */
char *api_dump_lists(sf_task *task, const sf_model *model, const api_list *lists, size_t count, api_problem *problem);

#endif
