/* The layers, forward and backward. A backward function adds to the gradients that it is given. */
#ifndef SF_SCTNET_LAYERS_H
#define SF_SCTNET_LAYERS_H

#include <math.h>

#include "core/sctnet/describe.h"

enum {
    SF_PAIR_WIDTH = 32,
    SF_ENDS = 2 * SF_PAIR_WIDTH,   /* what a point adds to its own pairs, then to those that it is the partner in */
    SF_POOLED = 2 * SF_PAIR_WIDTH, /* the maxima over a ring, then the means */
    SF_EMBEDDING = 8,
    SF_NAMED_TYPES = SF_TORUS + 1, /* those that it was trained on; a later type leaves the weights valid */
};

/* What the network says of each point. */
typedef struct {
    float embedding[SF_EMBEDDING];
    float confidence;            /* a logit: how well the point's row matches its face */
    float types[SF_NAMED_TYPES]; /* logits of the types of surface */
} sf_heads;

enum { SF_HEADS = sizeof(sf_heads) / sizeof(float) };

/* Where a matrix [in][out] lies among the weights, and among their gradients. A last row, if `biased`, is added. */
typedef struct {
    size_t offset;
    int in, out;
    bool biased;
} sf_matrix;

/* y[rows][out] = x[rows][in] w + keep y */
void sf_dense_forward(const float *weights, sf_matrix w, size_t rows, const float *x, float keep, float *y);
/* dx may be NULL. */
void sf_dense_backward(const float *weights, float *gradients, sf_matrix w, size_t rows, const float *x,
                       const float *dy, float *dx);

void sf_relu_forward(size_t count, float *x);
/* In place: dy becomes dx. */
void sf_relu_backward(size_t count, const float *y, float *dy);

/* One ring of the tile that starts at the point `first`. */
typedef struct {
    const sf_net_block *block;
    size_t first;
    int ring;
    sf_pair_inputs (*inputs)[SF_RINGS]; /* of the whole block */
    const float *ends;                  /* [points][SF_ENDS], likewise */
} sf_pairs;

typedef float sf_pair_features[SF_TILE][SF_NEIGHBOURS][SF_PAIR_WIDTH];

/* y = relu(inputs w + the point's end + the partner's end) */
void sf_pair_forward(const float *weights, sf_matrix w, const sf_pairs *pairs, sf_pair_features y);
/* Overwrites dy. */
void sf_pair_backward(float *gradients, sf_matrix w, const sf_pairs *pairs, sf_pair_features y, sf_pair_features dy,
                      float *d_ends);

/* y[SF_TILE][SF_POOLED] = the maximum over the ring of x w, and the mean of x. winners: [SF_TILE][SF_PAIR_WIDTH]. */
void sf_pool_forward(const float *weights, sf_matrix w, sf_pair_features x, float *y, uint8_t *winners);
/* Sets dx. */
void sf_pool_backward(const float *weights, float *gradients, sf_matrix w, sf_pair_features x, const uint8_t *winners,
                      const float *dy, sf_pair_features dx);

/* The relation of a pair is a logit: a margin, x w, less the distance between the two embeddings. `heads` and
 * `relations` are those of the whole block. */
void sf_relate_forward(const float *weights, sf_matrix w, const sf_pairs *pairs, sf_pair_features x,
                       const sf_heads *heads, float (*relations)[SF_PARTNERS]);
/* Sets dx. */
void sf_relate_backward(const float *weights, float *gradients, sf_matrix w, const sf_pairs *pairs, sf_pair_features x,
                        const sf_heads *heads, float (*d_relations)[SF_PARTNERS], sf_pair_features dx,
                        sf_heads *d_heads);

static inline float sf_sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

#endif
