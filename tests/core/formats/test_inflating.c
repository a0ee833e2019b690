/* Files that are inflated a block at a time, while other threads go on with the earlier blocks. */
#include <png.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/base/rng.h"
#include "tests/support/import.h"
#include "tests/support/suite.h"

enum { ROWS = 100000, THREADS = 3 };

static void put_member(FILE *out, char *text, size_t size, size_t extra_size) {
    static unsigned char extra[UINT16_MAX];
    size_t room = size + sizeof extra + 1000;
    unsigned char *member = malloc(room);
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = (uInt)size, .next_out = member, .avail_out = (uInt)room};
    gz_header header = {.extra = extra, .extra_len = (uInt)extra_size, .name = (Bytef *)"scan.xyz", .hcrc = 1};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    deflateSetHeader(&stream, &header);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    fwrite(member, 1, stream.total_out, out);
    deflateEnd(&stream);
    free(member);
}

/* Members of any size, empty ones too, so that their headers fall across every kind of boundary. */
static byte_string rows_in_members(void) {
    byte_string text = {0}, packed = {0};
    FILE *out = open_memstream(&text.data, &text.size);
    for (int i = 0; i < ROWS; i++) fprintf(out, "%d.5 %d.25 1.5\n", i, -i);
    fclose(out);
    out = open_memstream(&packed.data, &packed.size);
    sf_rng rng = sf_rng_stream(1, 0);
    for (size_t at = 0, size = 0; at < text.size; at += size) {
        size = (size_t)fmin(pow(sf_rng_uniform(&rng), 20) * 600000, (double)(text.size - at));
        put_member(out, text.data + at, size, sf_rng_below(&rng, UINT16_MAX));
    }
    fclose(out);
    free(text.data);
    return packed;
}

START_TEST(gzip_members_with_long_headers_give_their_rows_in_order) {
    byte_string packed = rows_in_members();
    imported file = import_with(packed.data, packed.size, (sf_import_options){0}, THREADS);
    assert_imported(&file, ROWS, 0);
    int right = 0;
    for (int i = 0; i < ROWS; i++) right += file.records[i].x == i + 0.5;
    ck_assert_int_eq(right, ROWS);
    imported_free(&file);
    assert_refused(import_with(packed.data, packed.size - 1, (sf_import_options){0}, THREADS), SF_BAD_INPUT,
                   "cut short");
    packed.data[packed.size - 8] ^= 1;
    assert_refused(import_with(packed.data, packed.size, (sf_import_options){0}, THREADS), SF_BAD_INPUT, "checksum");
    free(packed.data);
}
END_TEST

START_TEST(a_depth_image_of_several_bands_keeps_its_order) {
    enum { WIDTH = 601, HEIGHT = 400 };
    static uint16_t pixels[HEIGHT][WIDTH];
    png_bytep rows[HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) pixels[i / WIDTH][i % WIDTH] = (uint16_t)(1 + i % 60000);
    for (int row = 0; row < HEIGHT; row++) rows[row] = (png_bytep)pixels[row];
    byte_string image = {0};
    FILE *out = open_memstream(&image.data, &image.size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, out);
    png_set_IHDR(png, info, WIDTH, HEIGHT, 16, PNG_COLOR_TYPE_GRAY, _i ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0,
                 0);
    png_set_rows(png, info, rows);
    png_write_png(png, info, PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(out);

    sf_import_options options = {.intrinsics = {1, 1, 0, 0, 1}};
    imported file = import_with(image.data, image.size, options, THREADS);
    assert_imported(&file, (uint64_t)WIDTH * HEIGHT, 0);
    int right = 0;
    for (int i = 0, row = 0; i < WIDTH * HEIGHT; i++, row = i / WIDTH)
        right += file.records[i].z == 1 + i % 60000 && file.records[i].y == row * file.records[i].z;
    ck_assert_int_eq(right, (intmax_t)WIDTH * HEIGHT);
    imported_free(&file);
    assert_refused(import_with(image.data, image.size * 3 / 4, options, THREADS), SF_BAD_INPUT, "cut short");
    free(image.data);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, gzip_members_with_long_headers_give_their_rows_in_order);
    tcase_add_loop_test(tests, a_depth_image_of_several_bands_keeps_its_order, 0, 2);
}
