#ifndef SF_INDEX_MEMBERS_H
#define SF_INDEX_MEMBERS_H

#include "core/scanfit.h"

/* Lists the positions of `count` labels in `members`, grouped by label and rising within each group. Negative labels
 * are left out. Label k's group runs from starts[k] to starts[k + 1]. */
sf_status sf_list_members(sf_task *task, const int32_t *labels, size_t count, size_t label_count, uint32_t *starts,
                          uint32_t *members);

#endif
