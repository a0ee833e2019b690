/* LZF (Lehmann): runs of literal bytes, and copies from the last 8 KiB. liblzf takes only whole buffers, which would
 * put the whole cloud in memory twice, so this decodes a block at a time. */
#include "core/formats/lzf.h"

#include <string.h>

enum {
    WINDOW = 8192,
    MAX_RUN = 32,   /* literal bytes after one control byte */
    MAX_COPY = 264, /* bytes from one reference */
    COPY_STEP = 8,  /* bytes moved at once, so a copy may write this far past its end */
    INPUT_BYTES = SF_BLOCK_BYTES / 4,
    OUTPUT_BYTES = SF_BLOCK_BYTES - INPUT_BYTES,
};

_Static_assert((int)OUTPUT_BYTES <= SF_COPY_BLOCK, "what is decoded at once fits a copy's block");

typedef struct {
    sf_import *import;
    uint64_t offset, end; /* of the input that is left */
    uint64_t owed;        /* bytes that are still to come of it */
    const unsigned char *in;
    const unsigned char *in_stop; /* no token starts here or later */
    unsigned char *window, *out;
} decoder;

static void copy_back(unsigned char *out, size_t distance, size_t length) {
    if (distance >= COPY_STEP)
        for (size_t i = 0; i < length; i += COPY_STEP) memcpy(out + i, out + i - distance, COPY_STEP);
    else
        for (size_t i = 0; i < length; i++) out[i] = (out - distance)[i];
}

/* Goes on until the input or the room runs out. Returns false for a reference to before the start. */
static bool decode(decoder *state) {
    const unsigned char *in = state->in, *in_stop = state->in_stop;
    unsigned char *out = state->out, *window = state->window;
    while (in < in_stop && out < window + OUTPUT_BYTES - MAX_COPY - COPY_STEP) {
        size_t control = *in++, length = control >> 5;
        if (length == 0) {
            memcpy(out, in, MAX_RUN);
            in += control + 1;
            out += control + 1;
            continue;
        }
        if (length == 7) length += *in++;
        size_t distance = ((control & 31) << 8 | *in++) + 1;
        if (distance > (size_t)(out - window)) return false;
        copy_back(out, distance, length + 2);
        out += length + 2;
    }
    state->in = in;
    state->out = out;
    return true;
}

static sf_status expand_block(void *context, unsigned char *block, size_t *size, bool *more) {
    decoder *state = context;
    unsigned char *input = state->window - INPUT_BYTES, *fresh = state->out;
    size_t held = sf_at_most(state->end - state->offset, INPUT_BYTES - MAX_RUN);
    sf_status status = sf_source_read(state->import->task, &state->import->source, state->offset, input, held);
    if (status != SF_OK) return status;
    state->in = input;
    state->in_stop = input + held - (state->offset + held < state->end ? MAX_RUN : 0);
    bool sound = decode(state);
    state->offset += (size_t)(state->in - input);
    *size = (size_t)(state->out - fresh);
    *more = state->offset < state->end;
    if (!sound || state->offset > state->end || (*more ? *size > state->owed : *size != state->owed))
        return sf_fail(state->import->task, SF_BAD_INPUT, "the compressed points are damaged");
    state->owed -= *size;
    memcpy(block, fresh, *size);
    size_t kept = sf_at_most((size_t)(state->out - state->window), WINDOW);
    state->out = (unsigned char *)memmove(state->window, state->out - kept, kept) + kept;
    return SF_OK;
}

sf_status sf_lzf_expand(sf_import *import, uint64_t offset, uint64_t size, uint64_t expanded_size) {
    unsigned char *window = import->workers[0]->bytes + INPUT_BYTES;
    decoder state = {import, offset, offset + size, expanded_size, .window = window, .out = window};
    sf_status status = sf_source_require(import->task, &import->source, offset, 1, size);
    return status == SF_OK ? sf_copy_make(import->task, &import->copies, expand_block, &state, &import->source)
                           : status;
}
