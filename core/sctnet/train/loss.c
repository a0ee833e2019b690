/* The paper's three losses, on relations, confidence and fit, and one on the type of surface. */
#include "core/sctnet/train/loss.h"

#include <string.h>

/* Against the relation loss. */
static const float CONFIDENCE_WEIGHT = 0.3F, FIT_WEIGHT = 0.01F, TYPE_WEIGHT = 0.04F;
/* Of each alignment round, against the last round. */
static const float ALIGNMENT_WEIGHT = 0.3F;
/* A small face counts as much in the score as a large one, so its points weigh more: 1 at this size, within limits. */
static const float USUAL_FACE = 300, LEAST_WEIGHT = 0.5F, MOST_WEIGHT = 2.5F;
/* Points. Smaller faces are beyond finding, and get no more weight. */
enum { SLIVER = 10 };

typedef struct {
    const sf_net_block *block;
    const sf_example *example;
    const sf_round_state *state;
    float scale;
} judging;

static sf_truth truth_of(const judging *judge, size_t point) {
    return judge->example->truths[judge->block->source[point]];
}

static float weight_of(const judging *judge, sf_truth truth) {
    float size = truth.face < 0 ? 0 : (float)judge->example->sizes[truth.face];
    return size < SLIVER || truth.on_edge ? LEAST_WEIGHT
                                          : sf_minf(sf_maxf(sqrtf(USUAL_FACE / size), LEAST_WEIGHT), MOST_WEIGHT);
}

/* The relation loss is the paper's hinge on the margin, smoothed to the logistic loss so that relations are chances.
 * The fit loss charges each relation for the partner's distance from the point's surface, which is held still. Also
 * gives the IoU of the row with the true one. */
static double row_loss(const judging *judge, size_t point, float *slopes, float *iou) {
    const sf_truth own = truth_of(judge, point);
    const float own_weight = weight_of(judge, own);
    double loss = 0;
    int both = own.face >= 0, either = 1;
    for (int k = 0; k < SF_PARTNERS; k++) {
        size_t partner = judge->block->partners[point][k];
        if (partner == point) continue;
        sf_truth other = truth_of(judge, partner);
        bool same = own.face >= 0 && own.face == other.face;
        float weight = judge->scale * (own_weight + weight_of(judge, other)) / (2 * SF_PARTNERS);
        float logit = judge->state->relations[point][k], small = expf(-fabsf(logit));
        float chance = (logit > 0 ? 1 : small) / (1 + small);
        int steps = judge->state->pair_inputs[point][k / SF_NEIGHBOURS][SF_INPUT_MISFIT][k % SF_NEIGHBOURS];
        float misfit = FIT_WEIGHT * SF_INPUT_STEP * (float)steps;
        loss += weight * (logf(1 + small) + sf_maxf(same ? -logit : logit, 0) + chance * misfit);
        slopes[k] = weight * (chance - (float)same + chance * (1 - chance) * misfit);
        both += same && logit > 0, either += same || logit > 0;
    }
    *iou = (float)both / (float)either;
    return loss;
}

static double confidence_loss(float logit, float iou, float weight, float *slope) {
    float chance = sf_sigmoid(logit);
    *slope = weight * 2 * (chance - iou) * chance * (1 - chance);
    return weight * (chance - iou) * (chance - iou);
}

static double type_loss(const float *logits, int type, float weight, float *slopes) {
    float most = logits[0], sum = 0;
    for (int t = 1; t < SF_NAMED_TYPES; t++) most = sf_maxf(most, logits[t]);
    for (int t = 0; t < SF_NAMED_TYPES; t++) sum += slopes[t] = expf(logits[t] - most);
    for (int t = 0; t < SF_NAMED_TYPES; t++) slopes[t] = weight * (slopes[t] / sum - (float)(t == type));
    return weight * (logf(sum) + most - logits[type]);
}

double sf_loss(const sf_pass *pass, const sf_example *example, sf_slopes *slopes) {
    size_t count = pass->block->count;
    double loss = 0;
    for (int round = 0; round < SF_ROUNDS; round++) {
        judging judge = {pass->block, example, &pass->rounds[round],
                         (round == SF_ROUNDS - 1 ? 1 : ALIGNMENT_WEIGHT) / (float)count};
        memset(slopes->heads[round], 0, count * sizeof(sf_heads));
        memset(slopes->relations[round], 0, count * sizeof(float[SF_PARTNERS]));
        for (size_t i = 0; i < count; i++) {
            const sf_heads *heads = &judge.state->heads[i];
            sf_heads *slope = &slopes->heads[round][i];
            sf_truth truth = truth_of(&judge, i);
            float iou = 0, weight = judge.scale * weight_of(&judge, truth);
            if (pass->block->partners[i][0] == i) continue; /* filling, or cut off from its nearest neighbour */
            loss += row_loss(&judge, i, slopes->relations[round][i], &iou);
            loss += confidence_loss(heads->confidence, iou, CONFIDENCE_WEIGHT * judge.scale, &slope->confidence);
            if (truth.type != SF_UNTYPED)
                loss += type_loss(heads->types, truth.type, TYPE_WEIGHT * weight, slope->types);
        }
    }
    return loss;
}
