/* Files that have a row, as jobs need them. A file that is not ready gives a problem: its own, if it failed. */
#ifndef SERVER_JOBS_STORED_FILE_H
#define SERVER_JOBS_STORED_FILE_H

#include "server/base/text.h"
#include "server/jobs/file_kind.h"

/* Unlike the others, this lets one pass that is still processing. */
bool stored_file_has_not_failed(service *shared, const file_kind *kind, const char *owner, const char *id,
                                api_problem *problem);
/* The document with its content, as JSON. The caller frees the text, even after a failure. */
bool stored_file_text(service *shared, const file_kind *kind, const char *owner, const char *id, text *json,
                      api_problem *problem);
/* For reading it again. Close the source afterwards, even if this fails. */
bool stored_file_open(service *shared, const file_kind *kind, const char *owner, const char *id, file_source *source,
                      api_problem *problem);
void stored_file_close(file_source *source);

#endif
