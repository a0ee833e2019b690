#ifndef SF_FORMATS_GUNZIP_H
#define SF_FORMATS_GUNZIP_H

#include "core/formats/source.h"

/* Replaces a gzip file of one member or several, as from bgzip or from joining files, by a copy of its content. */
sf_status sf_gunzip(sf_task *task, const sf_copies *copies, sf_source *source);

#endif
