#include "server/store/s3/xml.h"

#include <expat.h>
#include <string.h>

typedef struct {
    xml_visitor *visit;
    void *context;
    text value;
} walk;

static void on_start(void *context, const char *name, const char **attributes) {
    (void)name, (void)attributes;
    ((walk *)context)->value.size = 0;
}

static void on_text(void *context, const char *bytes, int size) {
    text_add_bytes(&((walk *)context)->value, bytes, (size_t)size);
}

static void on_end(void *context, const char *name) {
    walk *self = context;
    if (!self->value.failed) self->visit(self->context, name, self->value.size ? self->value.bytes : "");
    self->value.size = 0;
}

bool xml_each(const text *document, xml_visitor *visit, void *context) {
    XML_Parser parser = document->size ? XML_ParserCreate(NULL) : NULL;
    if (!parser) return false;
    walk self = {.visit = visit, .context = context};
    XML_SetUserData(parser, &self);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    /* S3 sends spaces first, to keep the connection alive while it joins an upload's parts. */
    const char *start = document->bytes + strspn(document->bytes, " \r\n");
    bool whole = XML_Parse(parser, start, (int)strlen(start), true) == XML_STATUS_OK && !self.value.failed;
    XML_ParserFree(parser);
    free(self.value.bytes);
    return whole;
}

typedef struct {
    const char *name;
    char *value;
    size_t size;
} search;

static void keep_match(void *context, const char *name, const char *value) {
    const search *self = context;
    if (strcmp(name, self->name) == 0 && strlen(value) < self->size) memcpy(self->value, value, strlen(value) + 1);
}

bool xml_find(const text *document, const char *name, char *value, size_t size) {
    value[0] = '\0';
    if (!xml_each(document, keep_match, &(search){name, value, size})) value[0] = '\0';
    return value[0] != '\0';
}
