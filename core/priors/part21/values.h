/* Instances and their values. Whatever is absent or of another kind reads as nothing, so that a caller can follow a
 * chain of references and check only its end. */
#ifndef SF_PRIORS_PART21_VALUES_H
#define SF_PRIORS_PART21_VALUES_H

#include "core/priors/part21/exchange.h"

/* Where a value starts in the text; NULL for none. */
typedef const char *sf_value;

typedef struct {
    const sf_exchange *file;
    sf_work *work;
    bool step;      /* STEP's geometry starts with a name, and IFC's does not */
    double radians; /* in the unit of angles */
} sf_reader;

typedef struct {
    sf_entity_type type; /* P21_ABSENT for none */
    uint32_t index;      /* of its record; SF_NONE for none */
    const char *text;    /* a keyword, or the parenthesis around the parts of a complex instance */
    sf_value first;      /* of its attributes; for a complex instance, of the part that gives its type */
} sf_entity;

sf_entity sf_entity_at(const sf_reader *reader, uint32_t index);
/* The record that a reference names, or SF_NONE. */
uint32_t sf_target(const sf_reader *reader, sf_value reference);
/* A reference that leads nowhere is a problem. */
sf_entity sf_follow(const sf_reader *reader, sf_value reference);
/* The same for points, curves, faces and the like, whose `first` is then after the name, if there is one. */
sf_entity sf_follow_geometry(const sf_reader *reader, sf_value reference);
sf_entity sf_as_geometry(const sf_reader *reader, sf_entity entity);
static inline bool sf_is_complex(sf_entity entity) {
    return entity.text && *entity.text == '(';
}
/* An instance as the given type: one part of a complex one, or a simple one itself. Else P21_ABSENT. */
sf_entity sf_part(const sf_reader *reader, sf_entity entity, sf_entity_type type);
/* Notes that this entity's type is not read in that role. */
void sf_unsupported(const sf_reader *reader, sf_entity entity, const char *role);

/* The first in a list, or in a typed value such as LENGTH_MEASURE(2.). */
sf_value sf_inside(sf_value list);
sf_value sf_next(sf_value value);
sf_value sf_attribute(sf_entity entity, int index);
#define SF_EACH(item, list) for (sf_value item = sf_inside(list); (item); (item) = sf_next(item))

static inline bool sf_is_set(sf_value value) {
    return value && *value != '$' && *value != '*';
}

/* A value that is set and no number is misread. */
double sf_number_or(const sf_reader *reader, sf_value value, double otherwise);
/* So is one that is not set. */
double sf_number(const sf_reader *reader, sf_value value);
/* A whole number from 0 to `most`; else a problem, and 0. */
size_t sf_count(const sf_reader *reader, sf_value value, size_t most);
/* A list of two or three numbers. */
sf_vec3 sf_coordinates(const sf_reader *reader, sf_value list);
/* Whether it is that enumerator or string, in any case. */
bool sf_value_is(sf_value value, const char *word);
/* A string, decoded as sf_text gives it; NULL if it is empty. */
const char *sf_string(const sf_reader *reader, sf_value value);

#endif
