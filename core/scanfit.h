/* libscanfit turns point clouds into measured geometry.
 *
 *   file -> sf_cloud_import -> cache -> sf_cloud_load -> sf_cloud -> a fit -> sf_model
 *
 * Every length is a double in the cloud's own frame and units. The library has no global state. A function that can
 * fail returns an sf_status, leaves the cause in its task, and hands out nothing that needs freeing. Every *_free
 * accepts NULL. */
#ifndef SCANFIT_H
#define SCANFIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SF_VERSION "0.1.0"

/* ---- Status ---- */

#define SF_STATUS_MAP(X)                                  \
    X(SF_OK, "success")                                   \
    X(SF_BAD_INPUT, "the input is not usable")            \
    X(SF_TOO_LARGE, "the input is past a limit")          \
    X(SF_NO_FIT, "no shape explains the points")          \
    X(SF_CANCELED, "canceled")                            \
    X(SF_NO_MEMORY, "out of memory")                      \
    X(SF_NO_SPACE, "the disk is full")                    \
    X(SF_IO_ERROR, "a file could not be read or written") \
    X(SF_STALE_CACHE, "the cache is damaged or of another version")

#define SF_STATUS_ENUMERATOR(name, text) name,
typedef enum { SF_STATUS_MAP(SF_STATUS_ENUMERATOR) } sf_status;

/* ---- Threads and tasks ---- */

/* Threads that any number of tasks share. Results do not depend on how many there are. */
typedef struct sf_pool sf_pool;

/* `threads` counts the caller of a fit, which works too. Returns NULL if memory or threads run out. */
sf_pool *sf_pool_new(int threads);
/* No task may still be using the pool. */
void sf_pool_free(sf_pool *pool);

/* One piece of work, run by one thread: its progress, timings, cancellation and error message. */
typedef struct sf_task sf_task;

typedef struct {
    double fraction;   /* 0 to 1; never falls */
    const char *stage; /* a static string */
} sf_progress;

typedef struct {
    const char *stage; /* a static string */
    double seconds;
} sf_timing;

/* With a NULL pool all work runs on the calling thread. Returns NULL if memory runs out. */
sf_task *sf_task_new(sf_pool *pool);
void sf_task_free(sf_task *task);
/* Makes the call in progress, and any later one, return SF_CANCELED. Safe from any thread. */
void sf_task_cancel(sf_task *task);
/* Asks a reconstruction to finish soon, with its best model so far. Other calls ignore it. Safe from any thread. */
void sf_task_stop(sf_task *task);
/* Safe from any thread. */
sf_progress sf_task_progress(const sf_task *task);
/* Why a call returned `status`, in words for the user. Owned by the task. It may quote a file, in printable ASCII. */
const char *sf_task_message(const sf_task *task, sf_status status);
/* The stages finished so far, in order. Owned by the task. */
const sf_timing *sf_task_timings(const sf_task *task, size_t *count);

/* ---- Geometry and units ---- */

typedef struct {
    double x, y, z;
} sf_vec3;

/* A rotation, given by its columns: the unit axes of a right-handed frame. */
typedef struct {
    sf_vec3 axis[3];
} sf_frame;

/* A rigid motion: the rotation, then the translation. */
typedef struct {
    sf_frame rotation;
    sf_vec3 translation;
} sf_motion;

typedef enum { SF_UNIT_UNKNOWN, SF_UNIT_M, SF_UNIT_CM, SF_UNIT_MM, SF_UNIT_IN, SF_UNIT_FT, SF_UNIT_US_FT } sf_unit;

/* "m", "cm", "mm", "in", "ft" or "us_ft"; NULL for SF_UNIT_UNKNOWN and for values past the last. */
const char *sf_unit_name(sf_unit unit);
/* SF_UNIT_UNKNOWN if `name` is none of those. */
sf_unit sf_unit_named(const char *name);
/* The unit's length in metres; an unknown unit counts as a metre. */
double sf_unit_metres(sf_unit unit);

/* Things that the user should know about an answer that is still usable. */
enum { SF_MAX_WARNINGS = 8, SF_MESSAGE_SIZE = 400 };
typedef struct {
    size_t count;
    char text[SF_MAX_WARNINGS][SF_MESSAGE_SIZE];
} sf_warnings;

/* ---- Clouds ---- */

/* An oriented box to keep to. */
typedef struct {
    sf_vec3 center;
    double size[3];
    sf_frame rotation;
} sf_region;

/* A depth camera's pinhole model, in pixels. */
typedef struct {
    double fx, fy, cx, cy;
    double depth_scale; /* cloud units for each step of a pixel's value; 0 is a millimetre */
} sf_intrinsics;

typedef struct {
    sf_unit units;            /* overrides the file's own unless SF_UNIT_UNKNOWN */
    sf_intrinsics intrinsics; /* for depth images; all zero if not given */
} sf_import_options;

enum { SF_CRS_SIZE = 256 };

typedef struct {
    const char *format; /* a static string, such as "ply" */
    sf_unit units;
    uint64_t points;  /* usable records */
    uint64_t dropped; /* the others */
    sf_vec3 min, max;
    char crs[SF_CRS_SIZE]; /* the coordinate system that the file names, in printable ASCII; empty if none */
    sf_warnings warnings;
} sf_cloud_info;

/* Points in memory, ready to fit. Fits only read it, so several may share one. */
typedef struct sf_cloud sf_cloud;

/* Parses the regular file `source`, in whatever format its content shows, into the empty regular file `cache`, which
 * is open for reading and writing. Neither descriptor is closed or synced. Fails with SF_BAD_INPUT or SF_TOO_LARGE
 * where the file is the cause. */
sf_status sf_cloud_import(sf_task *task, int source, const sf_import_options *options, int cache, sf_cloud_info *info);

/* Zero is the default of each field. */
typedef struct {
    const sf_region *region; /* the points outside it are left out, and stay unlabelled */
    double spacing;          /* thins the cloud to this, unless that would keep more than about half of it */
    uint64_t memory;         /* bytes. A cloud whose fit would take more is thinned until it fits; 0 is no limit */
    uint64_t point_bytes;    /* what that fit takes for each point, the cloud included; see docs/operations.md */
} sf_load_options;

/* Loads caches as one cloud, whose records follow one another, in the unit of the first that has one. `options` may be
 * NULL. A thinned cloud never holds all of its points: a fit reads the caches again to label them, so they must outlast
 * it. So must any cloud's region. After SF_STALE_CACHE, import the sources again. The caller frees the cloud. */
sf_status sf_cloud_load(sf_task *task, const int *caches, size_t count, const sf_load_options *options,
                        sf_cloud **cloud);
/* Copies points into a cloud, which the caller frees. Those that are not finite are dropped. */
sf_status sf_cloud_from_points(sf_task *task, const sf_vec3 *points, size_t count, sf_cloud **cloud);
void sf_cloud_free(sf_cloud *cloud);

/* ---- Shapes ---- */

typedef enum { SF_PLANE, SF_CYLINDER, SF_SPHERE, SF_CONE, SF_TORUS, SF_CUBOID, SF_SHAPE_TYPES } sf_shape_type;

typedef enum {
    SF_EDGE_MEASURED,   /* between two seen faces */
    SF_EDGE_INFERRED,   /* from where faces end */
    SF_EDGE_LOWER_BOUND /* the box may be longer */
} sf_edge_status;

typedef struct {
    sf_vec3 center;
    double size[3];
    sf_frame rotation;
    double volume;
    double size_sigma[3]; /* standard errors */
    sf_edge_status size_status[3];
    uint64_t face_points[6]; /* +x, +y, +z, -x, -y, -z */
} sf_cuboid;

/* A closed loop; the last vertex does not repeat the first. */
typedef struct {
    sf_vec3 *vertices;
    size_t count;
} sf_polygon;

typedef struct {
    sf_polygon *items;
    size_t count;
} sf_polygons;

typedef struct {
    sf_vec3 center, normal;
    sf_polygon boundary; /* counter-clockwise about the normal */
    sf_polygons holes;   /* clockwise */
} sf_plane;

/* A standard pipe size. */
typedef struct {
    int dn;          /* 0 where no size fits */
    const char *nps; /* a static string, such as "1-1/2" */
    double outer_radius;
} sf_nominal;

typedef struct {
    sf_vec3 start, end;
    double radius;
    double radius_sigma; /* standard error */
    double coverage_deg; /* how far round the axis its points reach */
    sf_nominal nominal;
} sf_cylinder;

typedef struct {
    sf_vec3 center;
    double radius;
} sf_sphere;

typedef struct {
    sf_vec3 start, end;
    double start_radius, end_radius;
} sf_cone;

typedef struct {
    sf_vec3 center, axis;
    double major_radius, minor_radius;
    sf_vec3 start_direction;
    double sweep_deg; /* counter-clockwise about the axis */
} sf_torus;

typedef struct {
    sf_shape_type type;
    char *id;
    size_t element; /* an index into its model's elements, if that has any */
    char *prior_id; /* of the element of a prior that it matches, or NULL */
    uint64_t points;
    double rms, p85; /* of its points' distances; p85 is the 85th percentile */
    union {
        sf_plane plane;
        sf_cylinder cylinder;
        sf_sphere sphere;
        sf_cone cone;
        sf_torus torus;
        sf_cuboid cuboid;
    };
} sf_shape;

/* What a parameter holds, so that code which writes or moves shapes needs no case for each type. */
typedef enum {
    SF_FIELD_POINT,       /* sf_vec3 */
    SF_FIELD_DIRECTION,   /* sf_vec3 of length 1 */
    SF_FIELD_ROTATION,    /* sf_frame */
    SF_FIELD_LENGTH,      /* double */
    SF_FIELD_LENGTHS,     /* double[3] */
    SF_FIELD_VOLUME,      /* double */
    SF_FIELD_DEGREES,     /* double */
    SF_FIELD_EDGE_STATUS, /* sf_edge_status[3] */
    SF_FIELD_FACE_COUNTS, /* uint64_t[6] */
    SF_FIELD_POLYGON,     /* sf_polygon */
    SF_FIELD_POLYGONS,    /* sf_polygons */
    SF_FIELD_NOMINAL      /* sf_nominal */
} sf_field_kind;

typedef struct {
    const char *name;
    sf_field_kind kind;
    size_t offset; /* bytes from the start of the sf_shape */
} sf_field;

const char *sf_shape_name(sf_shape_type type);
/* A type's parameters, ending with one whose name is NULL. */
const sf_field *sf_shape_fields(sf_shape_type type);
/* From a point to the shape's surface, taken without its bounds unless it is a cuboid. Never negative. */
double sf_shape_distance(const sf_shape *shape, sf_vec3 point);

/* ---- Models ---- */

/* One thing in a design: a pipe, a valve, a beam, a wall. Its texts are UTF-8. */
typedef struct {
    const char *id;                /* the file's own; no two elements of a model share one */
    const char *name, *class_name; /* NULL where the file has none */
    bool pipework;                 /* its shapes are pipes, bends and reducers; if not, it moves as one rigid body */
} sf_element;

/* An element that gave no shape. */
typedef struct {
    sf_element element;
    const char *reason;
    bool physical; /* it has a surface, which could not be read; false for spaces, openings and the like */
} sf_skipped;

typedef enum { SF_TANGENT, SF_TEE, SF_CONTACT, SF_CONNECTION_KINDS } sf_connection_kind;

typedef struct {
    size_t a, b; /* indices into shapes. At a tee, `a` is the branch, which ends on `b` */
    sf_connection_kind kind;
} sf_connection;

/* Indices into a model's shapes. */
typedef struct {
    size_t *items;
    size_t count;
} sf_shape_list;

/* Pipes and fittings that follow one another. */
typedef struct {
    const char *id;
    sf_shape_list shapes; /* in order */
    double length;        /* of the centre line */
} sf_run;

typedef enum { SF_AS_DESIGNED, SF_MOVED, SF_RESIZED, SF_NOT_FOUND, SF_NOT_CHECKED, SF_VERDICTS } sf_verdict;

/* What became of one element of a prior. */
typedef struct {
    sf_element element;
    sf_verdict status;
    const char *reason;   /* such as "occluded", or NULL */
    sf_shape_list shapes; /* those that match it. The figures below mean nothing if there are none */
    double coverage;      /* the share of its surface that has points, 0 to 1 */
    double offset;        /* the furthest that it lies from the design */
    double angle_deg;
    double radius_change; /* as built, less as designed */
} sf_report_row;

/* What a reconstruction minimises; `total` is the sum of the others. */
typedef struct {
    double data, prior, topology, total;
} sf_energy;

/* A fit's result, a prior, or both. It owns all that it points to. */
typedef struct {
    sf_unit units;
    bool needs_units;      /* there is no unit, and the points are too far apart for it to be the metre */
    char crs[SF_CRS_SIZE]; /* the cloud's */
    double noise;          /* standard deviation, as given or as estimated */
    double spacing;        /* of the thinned copy that was fitted; 0 if all points were */
    uint64_t points;       /* in the whole cloud */
    uint64_t labelled;     /* of those, on a shape */
    sf_shape *shapes;
    size_t shape_count;
    int32_t *labels; /* for each record, dropped ones included: an index into shapes, or -1. NULL if in a file */
    size_t label_count;
    sf_warnings warnings;
    sf_connection *connections;
    size_t connection_count;

    /* Of a prior. Each of its shapes belongs to an element, and each element has a shape. */
    sf_element *elements;
    size_t element_count;
    sf_skipped *skipped;
    size_t skipped_count;

    /* Of a reconstruction. */
    bool reconstructed;
    bool partial; /* it was stopped early */
    sf_energy energy;
    sf_run *runs;
    size_t run_count;
    sf_report_row *report; /* none without a prior; nor do the next two then mean anything */
    size_t report_count;
    sf_motion transform;  /* from the prior to the cloud, as given or as found */
    sf_vec3 common_shift; /* what best explains all matched elements together, after the transform */
} sf_model;

/* An empty model, or NULL if memory runs out. */
sf_model *sf_model_new(sf_unit units);
void sf_model_free(sf_model *model);

/* These add to the end of a list that started empty. They copy every text, and fail only with SF_NO_MEMORY. */
sf_status sf_model_add_element(sf_model *model, sf_element element);
sf_status sf_model_add_skipped(sf_model *model, sf_skipped skipped);
sf_status sf_model_add_connection(sf_model *model, sf_connection connection);
/* Copies the polygons too. A shape with no id is named after its type and place, as in "cylinder-7". */
sf_status sf_model_add_shape(sf_model *model, const sf_shape *shape);
/* These two copy the list of shapes too. */
sf_status sf_model_add_run(sf_model *model, sf_run run);
sf_status sf_model_add_report_row(sf_model *model, sf_report_row row);

/* "tangent", "tee" or "contact". */
const char *sf_connection_name(sf_connection_kind kind);
/* "as_designed", "moved", "resized", "not_found" or "not_checked". */
const char *sf_verdict_name(sf_verdict verdict);

/* ---- The network ---- */

/* SCT-Net's weights. Fits only read them, so several may share one. Running them needs OpenBLAS, which is loaded on
 * first use; so that it starts no threads, the library sets OPENBLAS_NUM_THREADS before main. */
typedef struct sf_network sf_network;

/* Reads a file that sf_train wrote; a NULL path gives the shipped weights. The caller frees the network. */
sf_status sf_network_load(sf_task *task, const char *path, sf_network **network);
void sf_network_free(sf_network *network);

/* Percentages for the network's own groups, on clouds that it is not trained on. NaN where no cloud can tell. */
typedef struct {
    double iou;                  /* the mean over each cloud's faces, then over the clouds */
    double exact_iou, noisy_iou; /* the same for the generated clouds without noise, and for all others */
    double types;                /* points whose type of surface it names rightly */
} sf_validation;

typedef struct {
    uint64_t step;
    double loss;           /* the mean since the last report; NaN in a run's first */
    bool validated, saved; /* `scores` are set; and they are the best so far, so the output was written */
    sf_validation scores;
} sf_train_report;

typedef struct {
    const char *output;      /* the best weights go here; OUTPUT.checkpoint holds the run until it is complete */
    const char *folder;      /* of labelled clouds; NULL generates them */
    const sf_network *start; /* NULL starts from random weights */
    bool cartesian;          /* random weights get Cartesian coordinates in place of the spherical transform */
    uint64_t steps, seed;
    /* Called after each checkpoint. Returning false ends the call with SF_CANCELED. */
    bool (*report)(void *context, const sf_train_report *report);
    void *context;
} sf_train_options;

/* Trains a network, from the checkpoint if there is one. The outcome depends neither on the number of threads nor on
 * where the run was interrupted. Refuses to replace an output that is not this run's. */
sf_status sf_train(sf_task *task, const sf_train_options *options);

/* ---- Priors ---- */

/* Reads a design from the regular file `source`, which is not closed: STEP, IFC, PCF, STL, OBJ or GLB, as its content
 * shows, gzipped or not. `units` overrides the file's own unless it is SF_UNIT_UNKNOWN. `*format` becomes a static
 * string, such as "step". Elements that give no shape are listed as skipped. Fails with SF_BAD_INPUT or SF_TOO_LARGE
 * where the file is the cause, which includes its having no shape at all. The caller frees the model. */
sf_status sf_prior_import(sf_task *task, int source, sf_unit units, sf_model **model, const char **format);

/* ---- Fits ---- */

/* What every fit takes. Zero is the default of each field. */
typedef struct {
    double noise; /* standard deviation; 0 estimates it */
    uint64_t seed;
    const sf_vec3 *stations; /* scanner positions, in place of the cloud's own; borrowed */
    size_t station_count;
    const sf_network *network; /* for the methods that use one; borrowed. NULL is the shipped one */
    const int *labels_file;    /* an empty regular file to take the labels in place of the model; or NULL */
} sf_fit_options;

/* These read a fit's `labels_file`, and fail with SF_IO_ERROR if it is damaged or holds too few. */
sf_status sf_labels_count(int file, size_t *count);
sf_status sf_labels_read(int file, size_t first_record, size_t count, int32_t *labels);

typedef struct {
    sf_fit_options fit;
    double size[3]; /* known edge lengths, in any order; all 0 if unknown */
} sf_cuboid_options;

/* Fits one box to a cloud that is mostly that box. Fails with SF_NO_FIT where no box explains it. The caller frees the
 * model. */
sf_status sf_fit_cuboid(sf_task *task, const sf_cloud *cloud, const sf_cuboid_options *options, sf_model **model);

typedef struct {
    sf_fit_options fit;
    double min_size, max_size; /* every edge of a reported box lies between these; 0 sets no limit */
} sf_cuboids_options;

/* Finds every box in a scene, those with most points first, and then the planes that they rest on. The model may have
 * no shape. The caller frees it. */
sf_status sf_find_cuboids(sf_task *task, const sf_cloud *cloud, const sf_cuboids_options *options, sf_model **model);

typedef enum {
    SF_METHOD_AUTO, /* the geometric method, which is much the faster; the network if `unrefined` */
    SF_METHOD_GEOMETRIC,
    SF_METHOD_SCT_NET
} sf_method;

typedef struct {
    sf_fit_options fit;
    sf_method method;
    bool unrefined;    /* reports the network's groups as they are; not with SF_METHOD_GEOMETRIC */
    unsigned types;    /* the types to report, each as 1 << its sf_shape_type; 0 is all but SF_CUBOID */
    size_t min_points; /* the smallest shape to report; 0 leaves it to the evidence */
} sf_segment_options;

/* Splits a cloud into planes, cylinders, spheres, cones and tori, largest first. Clutter stays unlabelled, so the model
 * may have no shape. The caller frees it. */
sf_status sf_segment(sf_task *task, const sf_cloud *cloud, const sf_segment_options *options, sf_model **model);

/* ---- Exports ---- */

typedef struct {
    const char *name; /* also the file's extension */
    const char *media_type;
    bool needs_points; /* it reads the source's caches and labels, and not its model */
    bool needs_runs;   /* which only a reconstruction has */
} sf_export_format;

/* STEP, IFC, PCF, GLB, PLY and CSV in turn, then NULL. */
const sf_export_format *sf_export_format_at(size_t index);
/* Evenly thinned points for viewers, laid out as openapi.yaml says. If the source has a model, each point has its label
 * and its distance from that shape; if not, its labels are not read. */
const sf_export_format *sf_preview_format(void);

/* All of it is borrowed until the export is freed. */
typedef struct {
    const sf_model *model; /* a fit's result; its labels are not read */
    const char *id;        /* unique to the result: ids that the file needs and the model lacks derive from it */
    const char *name;      /* UTF-8 */
    int64_t time;          /* of the result, in seconds since 1970 */
    const int *caches;     /* these three as they were for sf_cloud_load */
    size_t cache_count;
    const sf_region *region;
    int labels;            /* the fit's `labels_file` */
    size_t preview_points; /* how many a preview holds, if there are that many; at least 1 */
} sf_export_source;

/* A file that is made as it is read. The same source gives the same bytes. */
typedef struct sf_export sf_export;

/* Fails with SF_BAD_INPUT where the format makes no sense for the model, with SF_TOO_LARGE where it cannot hold it, and
 * with SF_STALE_CACHE. The task is not used afterwards. The caller frees the export. */
sf_status sf_export_open(sf_task *task, const sf_export_format *format, const sf_export_source *source,
                         sf_export **made);
/* Gives the next bytes, at most `capacity` of them, and none at the end of the file. */
sf_status sf_export_read(sf_export *self, void *bytes, size_t capacity, size_t *size);
void sf_export_free(sf_export *self);

typedef struct {
    sf_fit_options fit;
    const sf_model *prior; /* borrowed, or NULL. With no unit of its own it is in the cloud's */
    double tolerance;      /* an element further than this from its design has moved; 0 is 25 mm */
    double max_shift;      /* how far to look for one; 0 is 0.5 m */
    double max_angle_deg;  /* likewise; 0 is 10 */
    sf_motion transform;   /* from the prior, in the cloud's units, to the cloud; all zero for none */
    bool align;            /* finds the transform, or refines the one given */
    bool only_prior;       /* leaves out what the prior lacks */
    double time_limit_s;   /* acts like sf_task_stop after this long; 0 for none */
} sf_reconstruct_options;

/* Builds a connected model of what is there, and reports on each element of the prior. Fails with SF_NO_FIT where the
 * prior matches nothing, and SF_BAD_INPUT where the cloud needs a unit. The caller frees the model. */
sf_status sf_reconstruct(sf_task *task, const sf_cloud *cloud, const sf_reconstruct_options *options, sf_model **model);

#ifdef __cplusplus
}
#endif

#endif
