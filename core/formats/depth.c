/* Depth images: 16-bit grey PNG, where a pixel is the distance along the camera's axis and 0 is no return. The points
 * are in the camera's frame: x right, y down, z ahead. */
#include <png.h>

#include "core/base/parallel.h"
#include "core/base/vec.h"
#include "core/formats/import.h"

enum {
    MAX_SIDE = 32768,          /* pixels */
    MAX_INTERLACED = 16 << 20, /* pixels: such an image has to be held whole */
    /* These are inflated while other threads turn earlier ones into points. */
    BAND_PIXELS = SF_BATCHES_AT_ONCE * SF_BATCH_RECORDS,
};

/* Metres. Depth cameras count millimetres. */
static const double USUAL_STEP = 0.001;
/* Units. No camera's step is so long, but Open3D and others give the inverse, such as 1000, under the same name. */
static const double LEAST_INVERSE_SCALE = 100;

typedef struct {
    sf_import *import;
    sf_intrinsics camera;
    png_structp png;
    png_infop info;
    uint64_t offset;
    sf_status status;
    size_t width, height, band_rows;
    unsigned char *whole; /* of an interlaced image */
} depth_image;

static void stop_on_error(png_structp png, png_const_charp message) {
    depth_image *image = png_get_error_ptr(png);
    if (image->status == SF_OK)
        image->status = sf_fail(image->import->task, SF_BAD_INPUT, "the PNG cannot be read: %s", message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void supply_bytes(png_structp png, png_bytep bytes, size_t size) {
    depth_image *image = png_get_io_ptr(png);
    image->status = sf_source_read(image->import->task, &image->import->source, image->offset, bytes, size);
    image->offset += size;
    if (image->status != SF_OK) png_longjmp(png, 1);
}

static sf_status add_row(const depth_image *image, const unsigned char *pixels, size_t row, sf_worker *worker) {
    const sf_intrinsics *camera = &image->camera;
    sf_batch *batch = &worker->batch;
    double down = ((double)row - camera->cy) / camera->fy;
    for (size_t column = 0; column < image->width; column++) {
        double depth = (pixels[2 * column] << 8 | pixels[2 * column + 1]) * camera->depth_scale;
        double right = ((double)column - camera->cx) / camera->fx;
        sf_batch_set(batch, batch->count, (sf_vec3){right * depth, down * depth, depth});
        sf_status status = sf_worker_next(worker);
        if (status != SF_OK) return status;
    }
    return SF_OK;
}

static sf_status add_band(void *context, size_t band, sf_worker *worker) {
    const depth_image *image = context;
    size_t first = band * image->band_rows, end = sf_chunk_end(band, image->height, image->band_rows);
    const unsigned char *pixels = image->whole ? image->whole + 2 * image->width * first : worker->bytes;
    sf_status status = SF_OK;
    for (size_t row = first; row < end && status == SF_OK; row++, pixels += 2 * image->width)
        status = add_row(image, pixels, row, worker);
    return status;
}

/* libpng reports errors by longjmp. */
static sf_status read_rows(depth_image *image, unsigned char *pixels, size_t count, bool last) {
    if (setjmp(png_jmpbuf(image->png))) return image->status;
    for (size_t row = 0; row < count; row++) png_read_row(image->png, pixels + 2 * image->width * row, NULL);
    if (last) png_read_end(image->png, NULL);
    return SF_OK;
}

static sf_status fetch_band(void *context, size_t band, sf_worker *worker, bool *more) {
    depth_image *image = context;
    size_t end = sf_chunk_end(band, image->height, image->band_rows);
    *more = end < image->height;
    return image->whole ? SF_OK : read_rows(image, worker->bytes, end - band * image->band_rows, !*more);
}

static sf_status check_header(depth_image *image, png_structp png, png_infop info) {
    sf_task *task = image->import->task;
    uint64_t pixels = (uint64_t)png_get_image_width(png, info) * png_get_image_height(png, info);
    if (png_get_color_type(png, info) != PNG_COLOR_TYPE_GRAY || png_get_bit_depth(png, info) != 16)
        return sf_fail(task, SF_BAD_INPUT, "the PNG is not a depth image, which has one grey channel of 16 bits");
    if (!(image->camera.fx > 0 && image->camera.fy > 0))
        return sf_fail(task, SF_BAD_INPUT, "a depth image needs its camera's intrinsics: give fx, fy, cx and cy");
    if (png_get_interlace_type(png, info) != PNG_INTERLACE_NONE && pixels > MAX_INTERLACED)
        return sf_fail(task, SF_TOO_LARGE, "an interlaced PNG may have at most %d pixels", MAX_INTERLACED);
    return sf_check_expansion(task, &image->import->copies, pixels * SF_PLAIN_POINT_BYTES);
}

static sf_status read_header(depth_image *image) {
    if (setjmp(png_jmpbuf(image->png))) return image->status;
    png_set_read_fn(image->png, image, supply_bytes);
    png_set_user_limits(image->png, MAX_SIDE, MAX_SIDE);
    png_set_keep_unknown_chunks(image->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* all that a picture would need */
    png_read_info(image->png, image->info);
    image->width = png_get_image_width(image->png, image->info);
    image->height = png_get_image_height(image->png, image->info);
    image->band_rows = BAND_PIXELS / image->width;
    return check_header(image, image->png, image->info);
}

static sf_status read_pixels(depth_image *image) {
    int passes = png_set_interlace_handling(image->png);
    sf_status status = SF_OK;
    if (passes > 1) {
        image->whole = sf_arena_zeroed(&image->import->memory, image->height, 2 * image->width);
        if (!image->whole) return SF_NO_MEMORY;
        for (int pass = 1; pass <= passes && status == SF_OK; pass++)
            status = read_rows(image, image->whole, image->height, pass == passes);
    }
    return status == SF_OK ? sf_import_stream(image->import, fetch_band, add_band, image) : status;
}

static sf_status read_image(sf_import *import, sf_intrinsics camera) {
    depth_image image = {.import = import, .camera = camera, .status = SF_OK};
    image.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &image, stop_on_error, ignore_warning);
    image.info = image.png ? png_create_info_struct(image.png) : NULL;
    sf_status status = image.info ? read_header(&image) : SF_NO_MEMORY;
    if (status == SF_OK) status = read_pixels(&image);
    png_destroy_read_struct(&image.png, &image.info, NULL);
    return status;
}

static sf_status read_depth(sf_import *import) {
    sf_intrinsics camera = import->options->intrinsics;
    if (camera.depth_scale >= LEAST_INVERSE_SCALE)
        return sf_fail(import->task, SF_BAD_INPUT,
                       "depth_scale is the length of one step of a pixel: for %g steps to the unit, give %g",
                       camera.depth_scale, 1 / camera.depth_scale);
    if (camera.depth_scale == 0) {
        camera.depth_scale = USUAL_STEP / sf_unit_metres(import->options->units);
        import->cache.facts.units = SF_UNIT_M;
    }
    import->scan = (sf_scan){.zero_is_missing = true, .posed = true, .rotation = SF_NO_MOTION.rotation};
    import->origin_is_station = true;
    return read_image(import, camera);
}

static bool is_png(const char *head) {
    return png_sig_cmp((png_const_bytep)head, 0, 8) == 0;
}

const sf_format sf_depth_format = {"png", is_png, read_depth};
