#ifndef SF_FORMATS_UNWRAP_H
#define SF_FORMATS_UNWRAP_H

#include "core/formats/source.h"

/* Takes off what may wrap any format: gzip, then UTF-16 or a byte-order mark. Leaves the source at the content. */
sf_status sf_unwrap(sf_task *task, const sf_copies *copies, sf_source *source);

#endif
