/* The trainers' inner loops. Only the Python package calls them, so this header is not installed. */
#ifndef HS_TRAIN_TRAINING_H
#define HS_TRAIN_TRAINING_H

#include "scorers/statistics.h"

/* Every path of one transcript, as HMM states. Weights are probabilities. State 0 is the start: it takes no
 * frame, and no transition leads to it. */
typedef struct {
    double stay, end;
    int32_t output;
    int32_t first_transition, transition_count;
} hs_state;

typedef struct {
    double weight;
    int32_t target;
} hs_state_transition;

typedef struct {
    const hs_state *states;
    const hs_state_transition *transitions;
    int32_t state_count, transition_count;
} hs_state_graph;

typedef struct {
    double score; /* -infinity if no path within the beam fits the frames */
    const hs_occupancy *occupancies;
    int32_t occupancy_count;
} hs_alignment;

typedef struct {
    float beam;           /* at most 600 counts, which is as far as a double reaches */
    float acoustic_scale; /* of the frames' scores; below 1, it spreads the occupancies */
    bool viterbi;         /* the best path alone, in place of the sum over all paths */
} hs_trainer_options;

/* Scratch memory. It owns what the calls below return, until the next call. */
typedef struct hs_trainer hs_trainer;

hs_status hs_trainer_create(hs_trainer **trainer, hs_error *error);
void hs_trainer_destroy(hs_trainer *trainer);
void hs_trainer_set_interrupt(hs_trainer *trainer, hs_interrupt interrupt, void *payload);

/* Lists all states of a network whose only part is the list in `blob`. */
hs_status hs_trainer_unfold(hs_trainer *trainer, const hs_network *network, const void *blob, size_t size,
                            hs_state_graph *graph, hs_error *error);

/* Forward-backward or Viterbi over a graph from hs_trainer_unfold. frames[frame_count][width] holds the
 * features of the mixtures or, with no mixtures, the scores themselves. */
hs_status hs_trainer_align(hs_trainer *trainer, const hs_state_graph *graph, hs_mixtures *mixtures,
                           const float *frames, int32_t frame_count, int32_t width,
                           const hs_trainer_options *options, hs_alignment *alignment, hs_error *error);

/* The log likelihood of each cell's frame under its output. Cells in the order of their frames are fastest.
 */
hs_status hs_trainer_score(hs_trainer *trainer, hs_mixtures *mixtures, const float *features,
                           int32_t frame_count, const hs_occupancy *cells, int32_t cell_count, float *scores,
                           hs_error *error);

/* A path's accuracy is the sum of its arcs'. Given the posteriors from hs_lattice_posteriors, gives the
 * expected accuracy of a path, and its derivative by each arc's score. */
hs_status hs_lattice_expected_accuracy(const hs_lattice *lattice, const double *posteriors,
                                       const double *accuracies, double *expected, double *derivatives,
                                       hs_error *error);

/* Raises the marginal likelihood of a sparse Bayesian regression, each time by the best change to one prior
 * variance, until none gains `tolerance`. With F the functions, t the targets and C the targets' covariance
 * under the model, sparsities[count][count] is F' inv(C) F and qualities[count] is F' inv(C) t. Updates all
 * three arrays, and returns the number of changes. Function 0 is the bias: it keeps its variance and is not
 * counted. */
int32_t hs_relevance_improve(double *sparsities, double *qualities, double *variances, int32_t count,
                             int32_t max_changes, int32_t max_used, double max_variance, double tolerance);

#endif
