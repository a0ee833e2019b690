#include "core/sctnet/layers.h"

#include <string.h>

#include "core/sctnet/blas.h"

SF_KERNEL void sf_dense_forward(const float *weights, sf_matrix w, size_t rows, const float *x, float keep, float *y) {
    const float *bias = weights + w.offset + w.in * w.out;
    sf_product((int)rows, w.out, w.in, sf_plain(x, w.in), sf_plain(weights + w.offset, w.out), keep, y);
    for (size_t i = 0; i < rows && w.biased; i++)
#pragma omp simd
        for (int c = 0; c < w.out; c++) y[i * w.out + c] += bias[c];
}

SF_KERNEL void sf_dense_backward(const float *weights, float *gradients, sf_matrix w, size_t rows, const float *x,
                                 const float *dy, float *dx) {
    float *d_bias = gradients + w.offset + w.in * w.out;
    sf_product(w.in, w.out, (int)rows, sf_transposed(x, w.in), sf_plain(dy, w.out), 1, gradients + w.offset);
    if (dx) sf_product((int)rows, w.in, w.out, sf_plain(dy, w.out), sf_transposed(weights + w.offset, w.out), 1, dx);
    for (size_t i = 0; i < rows && w.biased; i++)
#pragma omp simd
        for (int c = 0; c < w.out; c++) d_bias[c] += dy[i * w.out + c];
}

SF_KERNEL void sf_relu_forward(size_t count, float *x) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) x[i] = sf_maxf(x[i], 0);
}

SF_KERNEL void sf_relu_backward(size_t count, const float *y, float *dy) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) dy[i] = y[i] > 0 ? dy[i] : 0;
}

SF_INLINE void store_halves(float low, float high, bool keep, float *y) {
    y[0] = keep ? low + y[0] : low;
    y[SF_PAIR_WIDTH / 2] = keep ? high + y[SF_PAIR_WIDTH / 2] : high;
}

/* c[rows][SF_PAIR_WIDTH] = a b, plus c if `keep`, where a's entry (row, k) is at row * row_step + k * depth_step. The
 * pair layers' products are so narrow that a BLAS spends much of its time on packing them. */
SF_INLINE void narrow_product(int rows, int depth, const float *a, int row_step, int depth_step, const float *b,
                              bool keep, float *c) {
    enum { ROWS = 4, HALF = SF_PAIR_WIDTH / 2 };
    for (int row = 0; row < rows; row += ROWS) {
        const float *x = a + row * row_step;
        float *y = c + row * SF_PAIR_WIDTH;
        /* Eight plain sums stay in registers at any vector width. A vector type wider than the processor's would not.
         */
#pragma omp simd
        for (int j = 0; j < HALF; j++) {
            float low0 = 0, low1 = 0, low2 = 0, low3 = 0, high0 = 0, high1 = 0, high2 = 0, high3 = 0;
            for (int k = 0; k < depth; k++) {
                float low = b[k * SF_PAIR_WIDTH + j], high = b[k * SF_PAIR_WIDTH + HALF + j];
                float x0 = x[k * depth_step], x1 = x[row_step + k * depth_step];
                float x2 = x[2 * row_step + k * depth_step], x3 = x[3 * row_step + k * depth_step];
                low0 += x0 * low, low1 += x1 * low, low2 += x2 * low, low3 += x3 * low;
                high0 += x0 * high, high1 += x1 * high, high2 += x2 * high, high3 += x3 * high;
            }
            store_halves(low0, high0, keep, y + j);
            store_halves(low1, high1, keep, y + SF_PAIR_WIDTH + j);
            store_halves(low2, high2, keep, y + 2 * SF_PAIR_WIDTH + j);
            store_halves(low3, high3, keep, y + 3 * SF_PAIR_WIDTH + j);
        }
    }
}

SF_INLINE size_t partner_of(const sf_pairs *pairs, int i, int k) {
    return pairs->block->partners[pairs->first + i][pairs->ring * SF_NEIGHBOURS + k];
}

SF_INLINE void unpack_inputs(const sf_pairs *pairs, int i, float *inputs) {
    const int16_t *steps = (const int16_t *)pairs->inputs[pairs->first + i][pairs->ring];
#pragma omp simd
    for (int n = 0; n < SF_PAIR_INPUTS * SF_NEIGHBOURS; n++) inputs[n] = (float)steps[n] * SF_INPUT_STEP;
}

/* A block outgrows the cache, so this asks for a point's data while the one before it is multiplied. */
SF_INLINE void prefetch_point(const sf_pairs *pairs, int i) {
    enum { LINE = 64 }; /* bytes */
    if (pairs->first + i >= pairs->block->count) return;
    for (size_t at = 0; at < sizeof(sf_pair_inputs); at += LINE)
        __builtin_prefetch((const char *)pairs->inputs[pairs->first + i][pairs->ring] + at);
    for (int k = 0; k < SF_NEIGHBOURS; k++)
        for (size_t c = SF_PAIR_WIDTH; c < SF_ENDS; c += LINE / sizeof(float))
            __builtin_prefetch(pairs->ends + partner_of(pairs, i, k) * SF_ENDS + c);
}

SF_KERNEL void sf_pair_forward(const float *weights, sf_matrix w, const sf_pairs *pairs, sf_pair_features y) {
    _Alignas(64) float inputs[SF_PAIR_INPUTS * SF_NEIGHBOURS], matrix[SF_PAIR_INPUTS * SF_PAIR_WIDTH];
    memcpy(matrix, weights + w.offset, sizeof matrix); /* aligned, so that no load spans two cache lines */
    for (int i = 0; i < SF_TILE; i++) {
        prefetch_point(pairs, i + 1);
        unpack_inputs(pairs, i, inputs);
        narrow_product(SF_NEIGHBOURS, SF_PAIR_INPUTS, inputs, 1, SF_NEIGHBOURS, matrix, false, (float *)y[i]);
        const float *own = pairs->ends + (pairs->first + i) * SF_ENDS;
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            const float *other = pairs->ends + partner_of(pairs, i, k) * SF_ENDS + SF_PAIR_WIDTH;
#pragma omp simd
            for (int c = 0; c < SF_PAIR_WIDTH; c++) y[i][k][c] = sf_maxf(y[i][k][c] + own[c] + other[c], 0);
        }
    }
}

SF_KERNEL void sf_pair_backward(float *gradients, sf_matrix w, const sf_pairs *pairs, sf_pair_features y,
                                sf_pair_features dy, float *d_ends) {
    _Alignas(64) float inputs[SF_PAIR_INPUTS * SF_NEIGHBOURS];
    for (int i = 0; i < SF_TILE; i++) {
        float *own = d_ends + (pairs->first + i) * SF_ENDS;
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            float *other = d_ends + partner_of(pairs, i, k) * SF_ENDS + SF_PAIR_WIDTH;
#pragma omp simd
            for (int c = 0; c < SF_PAIR_WIDTH; c++) {
                float slope = dy[i][k][c], d = y[i][k][c] > 0 ? slope : 0;
                dy[i][k][c] = d, own[c] += d, other[c] += d;
            }
        }
        unpack_inputs(pairs, i, inputs);
        narrow_product(SF_PAIR_INPUTS, SF_NEIGHBOURS, inputs, SF_NEIGHBOURS, 1, (float *)dy[i], true,
                       gradients + w.offset);
    }
}

/* The pool's matrix is stored [out][in], so that a winner's gradient is one row. */
SF_KERNEL void sf_pool_forward(const float *weights, sf_matrix w, sf_pair_features x, float *y, uint8_t *winners) {
    _Alignas(64) sf_pair_features mixed;
    _Alignas(64) float turned[SF_PAIR_WIDTH][SF_PAIR_WIDTH];
    for (int a = 0; a < SF_PAIR_WIDTH; a++)
        for (int b = 0; b < SF_PAIR_WIDTH; b++) turned[a][b] = weights[w.offset + b * SF_PAIR_WIDTH + a];
    narrow_product(SF_TILE * SF_NEIGHBOURS, SF_PAIR_WIDTH, (float *)x, SF_PAIR_WIDTH, 1, (float *)turned, false,
                   (float *)mixed);
    for (int i = 0; i < SF_TILE; i++) {
        int winner[SF_PAIR_WIDTH];
#pragma omp simd
        for (int c = 0; c < SF_PAIR_WIDTH; c++) {
            float most = mixed[i][0][c], sum = x[i][0][c];
            int best = 0;
#pragma GCC unroll 16
            for (int k = 1; k < SF_NEIGHBOURS; k++) {
                best = mixed[i][k][c] > most ? k : best;
                most = sf_maxf(mixed[i][k][c], most);
                sum += x[i][k][c];
            }
            y[i * SF_POOLED + c] = most;
            y[i * SF_POOLED + SF_PAIR_WIDTH + c] = sum / SF_NEIGHBOURS;
            winner[c] = best;
        }
#pragma omp simd
        for (int c = 0; c < SF_PAIR_WIDTH; c++) winners[i * SF_PAIR_WIDTH + c] = (uint8_t)winner[c];
    }
}

SF_KERNEL void sf_pool_backward(const float *weights, float *gradients, sf_matrix w, sf_pair_features x,
                                const uint8_t *winners, const float *dy, sf_pair_features dx) {
    for (int i = 0; i < SF_TILE; i++)
        for (int k = 0; k < SF_NEIGHBOURS; k++)
#pragma omp simd
            for (int c = 0; c < SF_PAIR_WIDTH; c++) dx[i][k][c] = dy[i * SF_POOLED + SF_PAIR_WIDTH + c] / SF_NEIGHBOURS;
    for (int out = 0; out < SF_PAIR_WIDTH; out++) {
        const float *row = weights + w.offset + out * SF_PAIR_WIDTH;
        float *d_row = gradients + w.offset + out * SF_PAIR_WIDTH, sum[SF_PAIR_WIDTH] = {0};
        for (int i = 0; i < SF_TILE; i++) {
            int k = winners[i * SF_PAIR_WIDTH + out];
            float d = dy[i * SF_POOLED + out];
#pragma omp simd
            for (int c = 0; c < SF_PAIR_WIDTH; c++) dx[i][k][c] += d * row[c], sum[c] += d * x[i][k][c];
        }
#pragma omp simd
        for (int c = 0; c < SF_PAIR_WIDTH; c++) d_row[c] += sum[c];
    }
}

/* Rounded at zero, where a plain distance has no gradient. */
SF_INLINE float embedding_distance(const sf_heads *a, const sf_heads *b) {
    float squares[SF_EMBEDDING];
    for (int c = 0; c < SF_EMBEDDING; c++)
        squares[c] = (a->embedding[c] - b->embedding[c]) * (a->embedding[c] - b->embedding[c]);
    for (int c = 0; c < SF_EMBEDDING / 2; c++) squares[c] += squares[c + SF_EMBEDDING / 2];
    return sqrtf(0.01F + (squares[0] + squares[2]) + (squares[1] + squares[3]));
}

SF_KERNEL void sf_relate_forward(const float *weights, sf_matrix w, const sf_pairs *pairs, sf_pair_features x,
                                 const sf_heads *heads, float (*relations)[SF_PARTNERS]) {
    const float *row = weights + w.offset, bias = row[SF_PAIR_WIDTH];
    for (int i = 0; i < SF_TILE; i++)
        for (int k = 0; k < SF_NEIGHBOURS; k++)
            relations[pairs->first + i][pairs->ring * SF_NEIGHBOURS + k] =
                sf_dot32(row, x[i][k]) + bias -
                embedding_distance(&heads[pairs->first + i], &heads[partner_of(pairs, i, k)]);
}

SF_KERNEL void sf_relate_backward(const float *weights, float *gradients, sf_matrix w, const sf_pairs *pairs,
                                  sf_pair_features x, const sf_heads *heads, float (*d_relations)[SF_PARTNERS],
                                  sf_pair_features dx, sf_heads *d_heads) {
    const float *row = weights + w.offset;
    float sum[SF_PAIR_WIDTH] = {0}, d_bias = 0;
    for (int i = 0; i < SF_TILE; i++)
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            size_t own = pairs->first + i, other = partner_of(pairs, i, k);
            float d = d_relations[own][pairs->ring * SF_NEIGHBOURS + k], pulls[SF_EMBEDDING];
            float pull = d / embedding_distance(&heads[own], &heads[other]);
            d_bias += d;
#pragma omp simd
            for (int c = 0; c < SF_PAIR_WIDTH; c++) dx[i][k][c] = d * row[c], sum[c] += d * x[i][k][c];
            for (int c = 0; c < SF_EMBEDDING; c++)
                pulls[c] = pull * (heads[own].embedding[c] - heads[other].embedding[c]);
            for (int c = 0; c < SF_EMBEDDING; c++) d_heads[own].embedding[c] -= pulls[c];
            for (int c = 0; c < SF_EMBEDDING; c++) d_heads[other].embedding[c] += pulls[c];
        }
    for (int c = 0; c < SF_PAIR_WIDTH; c++) gradients[w.offset + c] += sum[c];
    gradients[w.offset + SF_PAIR_WIDTH] += d_bias;
}
