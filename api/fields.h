/* Reads a client's JSON object into a struct, by a table of its members. */
#ifndef API_FIELDS_H
#define API_FIELDS_H

#include "api/problem.h"

/* Past this a coordinate is a mistake in any unit, and its cube would not fit a float. */
#define API_LARGEST 1e12

enum { API_PATH_BYTES = 200 }; /* of a value's name in messages */

/* Checks `value`, which messages call `name`, and stores it at `target`. */
typedef bool api_reader(json_t *value, const char *name, void *target, api_problem *problem);

/* A table ends with a row whose name is NULL. */
typedef struct {
    const char *name;
    api_reader *read;
    size_t offset; /* bytes from the start of the struct */
    bool required;
} api_field;

typedef struct {
    const api_field *fields;
    void *target;
} api_table;

/* Each member must be in one of the tables. `name` is the object's path in messages; NULL for the request itself. */
bool api_read_object(json_t *object, const char *name, const api_table *tables, size_t table_count,
                     api_problem *problem);
/* The same for an object in a file, which may hold other members, and nulls for those that it leaves out. */
bool api_read_record(json_t *object, const char *name, const api_field *fields, void *target, api_problem *problem);
/* Writes "`name`.`member`" for a message, or without a name the member alone. */
void api_name_member(char path[API_PATH_BYTES], const char *name, const char *member);
/* Finds a string among `words`, which end with NULL. */
bool api_read_word(json_t *value, const char *name, const char *const *words, int *index, api_problem *problem);
/* Fails with "`name` must be `wanted`, not `value`". */
bool api_expected(api_problem *problem, const char *name, const char *wanted, const json_t *value);
/* Adds a word to a comma-separated list for a message. */
void api_list_word(char list[SF_MESSAGE_SIZE], const char *word);

api_reader api_read_number;   /* double */
api_reader api_read_positive; /* double above 0 */
api_reader api_read_whole;    /* uint64_t */
api_reader api_read_point;    /* sf_vec3 */
api_reader api_read_lengths;  /* double[3], each above 0 */
api_reader api_read_rotation; /* sf_frame, from a matrix given as rows */
api_reader api_read_motion;   /* sf_motion, from a 4x4 matrix given as rows */
api_reader api_read_flag;     /* bool */
api_reader api_read_text;     /* const char *, borrowed from the value */
api_reader api_read_unit;     /* sf_unit */
api_reader api_read_name;     /* const char *, borrowed from the value */
api_reader api_borrow_object; /* json_t *, borrowed */

#endif
