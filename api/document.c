#include "api/document.h"

#include <stdio.h>

#include "api/json.h"
#include "core/base/parallel.h"
#include "core/base/pipeline.h"

/* A batch's values stay in a core's own cache until they are freed. */
enum { BATCH_BYTES = 32 << 10, BATCH_ITEMS = 128 };

/* A stand-in is [{STAND_IN: [first batch, end]}]. A client that writes one can only name batches of its own text. */
#define STAND_IN "scanfit:batches"

/* ---- Finding the lists. Where the text is not JSON they are found wrongly, and jansson then says what is amiss. ----
 */

/* The next of the `marks`, which include the quote, that is not in a string; or the zero. */
static const char *find_mark(const char *text, const char *marks) {
    while (*(text += strcspn(text, marks)) == '"') {
        while (*(text += 1 + strcspn(text + 1, "\"\\")) == '\\' && text[1]) text++;
        text += *text != '\0';
    }
    return text;
}

/* Cuts the list at `*text` into batches, and moves to its closing bracket. */
static sf_status cut_list(api_document *self, const char **text) {
    const char *start = *text + 1, *c = start;
    sf_status status = SF_OK;
    for (size_t depth = 1; *(c = find_mark(c, depth == 1 ? "\"[]{}," : "\"[]{}")) && status == SF_OK; c++) {
        depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
        if (depth == 0) break;
        if (*c != ',' || c - start < BATCH_BYTES) continue;
        status = SF_PUSH(&self->batches, (api_batch){start, c});
        start = c + 1;
    }
    *text = c;
    return status == SF_OK ? SF_PUSH(&self->batches, (api_batch){start, c}) : status;
}

/* Copies the text, with a stand-in for each list of several batches. That is shorter than the list. */
static sf_status write_outline(api_document *self, char *outline, size_t *size) {
    const char *copied = self->text;
    char *out = outline;
    for (const char *c = self->text; *(c = find_mark(c, "\"["));) {
        const char *items = c + 1;
        size_t first = self->batches.count;
        if (cut_list(self, &c) != SF_OK) return SF_NO_MEMORY;
        if (self->batches.count == first + 1) {
            self->batches.count = first;
            continue;
        }
        out = mempcpy(out, copied, (size_t)(items - copied));
        out += snprintf(out, BATCH_BYTES, "{\"" STAND_IN "\":[%zu,%zu]}", first, self->batches.count);
        copied = c;
    }
    *size = (size_t)((char *)mempcpy(out, copied, (size_t)(self->text + self->size - copied)) - outline);
    return SF_OK;
}

/* Only the whole text gives the line and the column of a fault. If it has none, the part lacked memory. */
static bool fail_in_whole(const api_document *self, api_problem *problem) {
    json_t *whole = api_parse(self->text, self->size, self->name, problem);
    json_decref(whole);
    return whole && api_fail_memory(problem);
}

bool api_document_parse(sf_task *task, const char *text, size_t size, const char *name, api_document *document,
                        api_problem *problem) {
    *document = (api_document){.task = task, .text = text, .name = name, .size = size};
    if (strlen(text) < size) /* jansson overlooks one that follows a number */
        return api_fail(problem, API_MALFORMED, "%s is not valid JSON: byte %zu is zero", name, strlen(text) + 1);
    char *outline = malloc(size + 1); /* only the pages that are used take memory */
    size_t outline_size = 0;
    if (outline && write_outline(document, outline, &outline_size) == SF_OK)
        document->root = api_parse(outline, outline_size, name, problem);
    free(outline);
    return document->root || fail_in_whole(document, problem);
}

void api_document_release(api_document *document) {
    json_decref(document->root);
    free(document->batches.items);
}

/* ---- Reading a list ---- */

typedef struct {
    api_batch batch;
    json_t *items;
} lane;

typedef struct {
    const api_batch *next, *end;
    lane *lanes;
    api_item_visitor *visit;
    void *context;
    size_t visited;
    bool refused; /* by the visitor, which then has the problem */
} list_reading;

static bool visit_items(list_reading *self, json_t *items) {
    for (size_t i = 0; i < json_array_size(items) && !self->refused; i++)
        self->refused = !self->visit(self->context, json_array_get(items, i), self->visited++);
    return !self->refused;
}

static sf_status take_batch(void *context, int thread, bool *more) {
    list_reading *self = context;
    self->lanes[thread].batch = *self->next++;
    *more = self->next < self->end;
    return SF_OK;
}

/* An empty batch follows a stray comma. */
static sf_status parse_batch(void *context, int thread) {
    lane *own = &((list_reading *)context)->lanes[thread];
    char *list = NULL;
    int size = asprintf(&list, "[%.*s]", (int)(own->batch.end - own->batch.start), own->batch.start);
    if (size < 0) return SF_NO_MEMORY;
    json_decref(own->items);
    own->items = api_parse(list, (size_t)size, "", &(api_problem){0});
    free(list);
    return json_array_size(own->items) > 0 ? SF_OK : SF_BAD_INPUT;
}

static sf_status visit_batch(void *context, int thread) {
    list_reading *self = context;
    return visit_items(self, self->lanes[thread].items) ? SF_OK : SF_BAD_INPUT;
}

bool api_document_each(const api_document *document, json_t *list, api_item_visitor *visit, void *context,
                       api_problem *problem) {
    static const sf_pipeline STEPS = {take_batch, parse_batch, visit_batch};
    list_reading self = {.visit = visit, .context = context};
    json_int_t first = 0, end = 0;
    if (json_unpack(list, "[{s[II]}]", STAND_IN, &first, &end) != 0 || first < 0 || first >= end ||
        (size_t)end > document->batches.count)
        return visit_items(&self, list);
    int threads = sf_parallel_threads(document->task);
    self.next = document->batches.items + first, self.end = document->batches.items + end;
    self.lanes = calloc((size_t)threads, sizeof *self.lanes);
    if (!self.lanes) return api_fail_memory(problem);
    sf_status status = sf_pipeline_run(document->task, &STEPS, &self);
    for (int i = 0; i < threads; i++) json_decref(self.lanes[i].items);
    free(self.lanes);
    if (status == SF_OK || self.refused) return !self.refused;
    return status == SF_BAD_INPUT ? fail_in_whole(document, problem) : api_fail_task(problem, document->task, status);
}

/* ---- Printing lists ---- */

typedef struct {
    const sf_model *model;
    const api_list *list;
    char **texts; /* of each batch, as a list of its own */
} list_printing;

static sf_status print_batch(void *context, size_t batch, int thread) {
    (void)thread;
    const list_printing *self = context;
    json_t *items = json_array();
    for (size_t i = batch * BATCH_ITEMS; i < sf_chunk_end(batch, self->list->count, BATCH_ITEMS); i++)
        items = api_append(items, self->list->item(self->model, i));
    return (self->texts[batch] = api_dump(items)) ? SF_OK : SF_NO_MEMORY;
}

static sf_status print_items(sf_task *task, const sf_model *model, const api_list *list, FILE *out) {
    size_t batches = sf_chunk_count(list->count, BATCH_ITEMS);
    list_printing self = {model, list, calloc(batches + 1, sizeof(char *))};
    if (!self.texts) return SF_NO_MEMORY;
    sf_status status = sf_parallel_for(task, batches, print_batch, &self);
    for (size_t i = 0; i < batches; i++) {
        if (status == SF_OK &&
            fprintf(out, "%s%.*s", i ? "," : "", (int)strlen(self.texts[i]) - 2, self.texts[i] + 1) < 0)
            status = SF_NO_MEMORY;
        free(self.texts[i]);
    }
    free(self.texts);
    return status;
}

char *api_dump_lists(sf_task *task, const sf_model *model, const api_list *lists, size_t count, api_problem *problem) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    sf_status status = out ? SF_OK : SF_NO_MEMORY;
    for (size_t i = 0; i < count && status == SF_OK; i++)
        status = fprintf(out, "%s\"%s\":[", i ? "]," : "{", lists[i].name) > 0
                     ? print_items(task, model, &lists[i], out)
                     : SF_NO_MEMORY;
    if (status == SF_OK && fputs("]}", out) < 0) status = SF_NO_MEMORY;
    if (out && (fclose(out) != 0 || !text) && status == SF_OK) status = SF_NO_MEMORY;
    if (status == SF_OK) return text;
    free(text);
    api_fail_task(problem, task, status);
    return NULL;
}
