#ifndef SF_CLOUD_ASSEMBLE_H
#define SF_CLOUD_ASSEMBLE_H

#include "core/cloud/pieces.h"

/* Makes a cloud of all the pieces' points. Fails with SF_BAD_INPUT, and the message `if_empty`, where there is none.
 * The caller frees the cloud. */
sf_status sf_cloud_assemble(sf_task *task, sf_pieces *pieces, const char *if_empty, sf_cloud **cloud);

#endif
