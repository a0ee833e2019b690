#include "core/priors/design.h"

#include <string.h>

sf_status sf_design_refuse_count(sf_design *design) {
    design->work.stopped = true;
    design->work.status = SF_TOO_LARGE;
    return sf_fail(
        design->task, SF_TOO_LARGE,
        "with every copy placed, the file has more elements, parts or shapes than the limit of %zu for its size",
        design->most_shapes);
}

uint32_t sf_design_add_entry(sf_design *design, sf_entry entry) {
    size_t index = design->entries.count;
    if (index == design->most_shapes) sf_design_refuse_count(design);
    if (!design->work.stopped) SF_APPEND(&design->work, &design->entries, entry);
    return design->entries.count > index ? (uint32_t)index : SF_NONE;
}

void sf_design_add_instance(sf_design *design, sf_instance instance) {
    if (design->instances.count == design->most_shapes) sf_design_refuse_count(design);
    if (!design->work.stopped) SF_APPEND(&design->work, &design->instances, instance);
}

sf_status sf_design_end_entry(sf_design *design, uint32_t entry, size_t first_instance) {
    sf_work *work = &design->work;
    char problem[SF_PROBLEM_SIZE];
    if (entry == SF_NONE) return sf_design_settle(design);
    memcpy(problem, work->problem, sizeof problem);
    if (work->stopped || work->misread) design->instances.count = first_instance;
    sf_status status = sf_work_renew(work);
    if (!design->entries.items[entry].problem)
        design->entries.items[entry].problem = sf_text(work, problem, strlen(problem));
    return status;
}

sf_status sf_design_settle(sf_design *design) {
    sf_work *work = &design->work;
    if ((work->stopped || work->misread) && work->status == SF_OK && !sf_task_canceled(design->task))
        return sf_fail(design->task, SF_BAD_INPUT, "the file's structure cannot be followed: %s", work->problem);
    return sf_work_renew(work);
}

sf_status sf_design_fail_at(const sf_design *design, const char *byte, const char *message) {
    size_t line = 1;
    for (const char *c = design->bytes; c < byte; c++) line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return sf_fail(design->task, SF_BAD_INPUT, "line %zu: %s", line, message);
}

sf_status sf_design_check_text(const sf_design *design) {
    const char *zero = design->bytes + strlen(design->bytes), *end = design->bytes + design->size;
    while (end > zero && end[-1] == '\0') end--;
    return end == zero ? SF_OK : sf_design_fail_at(design, zero, "the text is damaged by a zero byte");
}

double sf_design_adopt_units(sf_design *design, double metres) {
    static const double SAME = 5e-7; /* the two feet differ by 2e-6 */
    design->units = SF_UNIT_M;
    for (sf_unit unit = SF_UNIT_M; sf_unit_name(unit); unit++)
        if (fabs(sf_unit_metres(unit) - metres) <= SAME * metres) design->units = unit;
    return sf_unit_metres(design->units);
}
