/* S3's replies, in which only the elements that hold text matter. */
#ifndef SERVER_STORE_S3_XML_H
#define SERVER_STORE_S3_XML_H

#include "server/base/text.h"

typedef void xml_visitor(void *context, const char *name, const char *value);

/* Visits each element as it closes, with the text since the last tag. False unless the document is whole. */
bool xml_each(const text *document, xml_visitor *visit, void *context);
/* Copies the text of the last element of this name. False, and empty, if there is none or it does not fit. */
bool xml_find(const text *document, const char *name, char *value, size_t size);

#endif
