/* What a reader finds in a file: elements, each made of placed parts. A reader only lists them, and names each part by
 * a key. The parts are then built once each, in parallel, and copied to their places. */
#ifndef SF_PRIORS_DESIGN_H
#define SF_PRIORS_DESIGN_H

#include "core/priors/geometry/tidy.h"

#define SF_MAX_DESIGN_BYTES (UINT64_C(2) << 30) /* before and after decompression */

typedef struct {
    sf_element element; /* its id need not be unique yet, and `pipework` is set later */
    sf_element_kind kind;
    bool abstract;       /* it has no surface of its own, as a space has none */
    bool insulation;     /* it joins the pipe that it turns out to enclose, if any */
    const char *problem; /* why it lacks shapes, or some of them */
    sf_body body;
} sf_entry;

typedef struct {
    uint64_t key;
    uint32_t entry;
    bool cuts; /* the part is an opening in the element */
    sf_affine place;
} sf_instance;

/* Two elements that the file says are joined. */
typedef struct {
    uint32_t a, b;
} sf_link;

typedef struct sf_design sf_design;

struct sf_design {
    const char *bytes; /* followed by a zero */
    size_t size;
    sf_task *task;
    sf_allowance allowance;
    sf_work work;       /* the reader's; what it lists lies in this memory */
    size_t most_shapes; /* also the most elements and instances */
    sf_unit units;
    double radians; /* in the file's unit of angles, where it has just one */
    SF_WORK_LIST(sf_entry) entries;
    SF_WORK_LIST(sf_instance) instances;
    SF_WORK_LIST(sf_link) links;
    /* Called from any thread, with `reader` as the reader left it. */
    void (*build)(const sf_design *design, uint64_t key, sf_work *work, sf_body *body);
    void *reader;
    void (*release)(void *reader); /* may be NULL */
};

/* A row of the table of formats. */
typedef struct {
    const char *name;
    bool (*recognises)(const char *bytes, size_t size);
    sf_status (*read)(sf_design *design);
} sf_design_format;

/* Returns its index. Past a limit, these two give the work up. */
uint32_t sf_design_add_entry(sf_design *design, sf_entry entry);
void sf_design_add_instance(sf_design *design, sf_instance instance);
/* Ends the job of listing an element, which keeps the job's problem, and loses its instances from `first_instance` on
 * if the job was given up or misread. */
sf_status sf_design_end_entry(sf_design *design, uint32_t entry, size_t first_instance);
/* Ends a job that the file cannot do without. */
sf_status sf_design_settle(sf_design *design);
sf_status sf_design_refuse_count(sf_design *design);
/* Fails with "line N: " and the message, where N is the line that holds the byte. */
sf_status sf_design_fail_at(const sf_design *design, const char *byte, const char *message);
/* Fails where a zero byte would end a text before its end. Zeros that pad the file do no harm. */
sf_status sf_design_check_text(const sf_design *design);
/* Takes as the design's units the one that is so many metres long, or else metres, and returns its length. */
double sf_design_adopt_units(sf_design *design, double metres);

static inline sf_affine sf_scaling(double factor) {
    return (sf_affine){{{{factor, 0, 0}, {0, factor, 0}, {0, 0, factor}}}, {0, 0, 0}};
}

/* Builds the parts and gives each entry its body, which lasts until the `arenas`, one for each thread, are released. */
sf_status sf_design_assemble(sf_design *design, sf_arena *arenas);
/* Moves each entry of insulation into the pipe that it encloses. */
void sf_design_wrap(sf_design *design);
/* `first_shapes` has each entry's first shape in the model. */
sf_status sf_design_connect(sf_design *design, const size_t *first_shapes, sf_model *model);

#endif
