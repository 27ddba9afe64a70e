/* hsearch: a generalized hierarchical search decoder.
 *
 * Scores are natural logs, higher is better. Matrices are row-major float, one row a frame.
 * A blob is a block of read-only tables made by the Python package. It must be aligned to 64 bytes and
 * outlive every object made from it, and any number of threads may share it. Every other object belongs to
 * one thread at a time. A call that fails returns a status other than HS_OK and explains itself in `error`,
 * which may be NULL. Every destroy function accepts NULL.
 */
#ifndef HSEARCH_H
#define HSEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum {
    HS_OK,
    HS_ERROR_MEMORY,   /* an allocation failed */
    HS_ERROR_TABLES,   /* a blob is damaged or of another version */
    HS_ERROR_ARGUMENT, /* the call makes no sense as made */
    HS_ERROR_INPUT,    /* samples or scores hold NaN or +infinity */
    HS_ERROR_SCORER,   /* the scorer reported a failure */
    HS_ERROR_LIMIT,    /* the search outgrew a stated limit */
    HS_ERROR_FILE,     /* a file cannot be read */
    HS_INTERRUPTED     /* an hs_interrupt asked for it */
} hs_status;

typedef struct {
    char message[256];
} hs_error;

/* A long call asks this, on its own thread, after every millisecond or so of work and after each call of the
 * scorer, so it must be quick. True ends the call with HS_INTERRUPTED. It must not use the object that asks.
 */
typedef bool (*hs_interrupt)(void *payload);

/* ---- Instruction sets ---- */

typedef enum { HS_SIMD_BEST, HS_SIMD_PORTABLE, HS_SIMD_AVX2, HS_SIMD_AVX512 } hs_simd;

/* Whether this build can use the instruction set on this processor. The portable one is NEON on ARM. */
bool hs_simd_available(hs_simd simd);

/* ---- Scorers ---- */

typedef struct {
    size_t size; /* sizeof(hs_scorer), so that the struct can grow */
    void *payload;
    int32_t feature_count;
    int32_t output_count;
    /* Fills scores[frame_count][output_count] from features[frame_count][feature_count]. Returns 0, or
     * anything else to stop the decoding with HS_ERROR_SCORER. */
    int (*score)(void *payload, const float *features, int32_t frame_count, float *scores);
    /* Frees the payload; called by whoever made the scorer. May be NULL. */
    void (*release)(void *payload);
    /* A scorer of whole segments has these in place of `score`, and then a symbol of the lowest level takes a
     * segment. It fills scores[count][output_count], where row d is for the frames from `start` to start + d,
     * and -infinity rules a segment out. `features` is the whole utterance, whose first call has start 0. */
    int32_t longest_segment;
    int (*score_segments)(void *payload, const float *features, int32_t frame_count, int32_t start,
                          int32_t count, float *scores);
    /* If above 0, the first feature is loudness, and lies this far below 0 in a pause. A decoder that is not
     * exact then has only some of a pause's frames scored. With 0, the scorer gets every frame. */
    float pause_depth;
} hs_scorer;

/* Fills in `scorer` for the Gaussian mixtures in a blob. Free it with scorer->release(scorer->payload).
 * A frame's scores do not depend on the frames scored with it; multiples of 16 frames are fastest.
 * Unless `exact`, most densities are evaluated in 16-bit integers, to within a few hundredths of a nat. */
hs_status hs_gmm_scorer_init(const void *blob, size_t size, bool exact, hs_simd simd, hs_scorer *scorer,
                             hs_error *error);

/* The same for the SVM or RVM in a blob; multiples of 32 frames are fastest. Unless `exact`, dot products are
 * taken in 16-bit integers if the blob says that this leaves the scores as they are. */
hs_status hs_kernel_scorer_init(const void *blob, size_t size, bool exact, hs_simd simd, hs_scorer *scorer,
                                hs_error *error);

enum { HS_MAX_KERNEL_SEGMENT = 1000, HS_MAX_SEGMENT_CONTEXT = 100 }; /* in frames */

/* The same for an SVM or RVM that scores segments by their composite vectors. It scores 64 starts at once and
 * keeps the latest 512, so starts are fastest in ascending order. */
hs_status hs_kernel_segment_scorer_init(const void *blob, size_t size, hs_simd simd, hs_scorer *scorer,
                                        hs_error *error);

/* Writes a row of `vectors` for each segment, whose end is exclusive: the means of three parts in proportion
 * 3-4-3; unless `context` is 0, the means of that many frames before and after; and ln(duration). */
hs_status hs_composite_vectors(const float *features, int32_t frame_count, int32_t feature_count,
                               const int32_t *starts, const int32_t *ends, size_t segment_count,
                               int32_t context, float *vectors, hs_error *error);

/* The same for a network's logits or log probabilities, which it normalizes. The blob has an offset to add to
 * each output, such as minus its log prior. */
hs_status hs_posterior_scorer_init(const void *blob, size_t size, hs_simd simd, hs_scorer *scorer,
                                   hs_error *error);

/* ---- Front end ---- */

/* Turns samples into features: feed, read what is ready, and at the end finish and read the rest. The
 * features do not depend on how the samples or the reads are divided. */
typedef struct hs_frontend hs_frontend;

/* Which mean is taken from the cepstra. */
typedef enum {
    HS_NORMALIZE_NONE,
    HS_NORMALIZE_UTTERANCE, /* that of the whole utterance, so no frame is ready before the finish */
    HS_NORMALIZE_RUNNING    /* that of the last few seconds */
} hs_normalization;

hs_status hs_frontend_create(const void *blob, size_t size, hs_normalization normalization, hs_simd simd,
                             hs_frontend **frontend, hs_error *error);
void hs_frontend_destroy(hs_frontend *frontend);
int32_t hs_frontend_feature_count(const hs_frontend *frontend);

/* Takes mono samples at the model's rate, with a full scale of 1. After a failure it has taken none. */
hs_status hs_frontend_feed(hs_frontend *frontend, const float *samples, size_t count, hs_error *error);

/* Ends the utterance, which makes all its frames ready. Only a reset allows more samples. */
hs_status hs_frontend_finish(hs_frontend *frontend, hs_error *error);

/* The number of frames that can be read now. */
size_t hs_frontend_ready(const hs_frontend *frontend);

/* Moves up to `capacity` ready frames to features[capacity][feature_count], and returns their number. */
size_t hs_frontend_read(hs_frontend *frontend, float *features, size_t capacity);

/* Forgets everything that was fed. */
void hs_frontend_reset(hs_frontend *frontend);

/* ---- Search ---- */

/* A compiled grammar with its model's levels. It is read-only, so threads may share it. */
typedef struct hs_network hs_network;

hs_status hs_network_create(const void *blob, size_t size, hs_network **network, hs_error *error);
void hs_network_destroy(hs_network *network);

/* The last two take whole utterances, on tables compiled for them, and scorers of frames or of segments. */
typedef enum {
    HS_SEARCH_VITERBI,   /* frame by frame, through HMMs */
    HS_SEARCH_SEGMENTAL, /* segment by segment, in the order of time */
    HS_SEARCH_STACK      /* segment by segment, best first */
} hs_search_kind;

typedef struct {
    hs_search_kind search;
    float beam;           /* how far below the frame's best an instance may fall; wider is slower and safer */
    int32_t min_active;   /* with fewer instances the beam opens, up to twice its width */
    int32_t max_active;   /* the most instances kept from one frame to the next */
    float lookahead;      /* how much the next frames count in pruning; more is faster, and 0 is safest */
    float token_beam;     /* with CTC, how far below a frame's best a token may be; wider is slower */
    bool exact;           /* no pruning or approximation of any kind */
    float reject;         /* a match of lower confidence is HS_NO_MATCH; 0 rejects nothing */
    int32_t max_depth;    /* of centre embedding */
    size_t cache_bytes;   /* the expansion cache is flushed when it has grown by this much */
    int32_t block_frames; /* frames in one call of the scorer */
    hs_simd simd;
} hs_options;

/* The network's own settings. Results never depend on cache_bytes or block_frames. */
hs_options hs_network_options(const hs_network *network);

typedef struct hs_decoder hs_decoder;

/* The network must outlive the decoder. */
hs_status hs_decoder_create(const hs_network *network, const hs_options *options, hs_decoder **decoder,
                            hs_error *error);
void hs_decoder_destroy(hs_decoder *decoder);

/* For the decoder's calls and its stream's; NULL, as at first, for none. An interruption abandons the
 * utterance in hand, and the decoder is ready for the next. */
void hs_decoder_set_interrupt(hs_decoder *decoder, hs_interrupt interrupt, void *payload);

/* Puts the graph in `blob` behind one of the network's lists or n-grams. Abandons the utterance in hand. */
hs_status hs_decoder_set_part(hs_decoder *decoder, int32_t part, const void *blob, size_t size,
                              hs_error *error);

/* Gives bonuses to the words and phrases in `blob`, or to none if that is NULL. Abandons the utterance. */
hs_status hs_decoder_set_hotwords(hs_decoder *decoder, const void *blob, size_t size, hs_error *error);

/* Switches a symbol of the top level on or off. Abandons the utterance in hand. */
hs_status hs_decoder_allow_intent(hs_decoder *decoder, const char *intent, bool allowed, hs_error *error);

/* ---- Results ---- */

typedef struct {
    const char *level, *symbol;
    int32_t parent;                 /* an index into the nodes; -1 at the top */
    int32_t start_frame, end_frame; /* the end is exclusive */
    bool filler;
    float confidence; /* of a word, from 0 to 1; -1 for fillers and at other levels */
    double score;     /* of its frames, of the choices within it, and its own penalty and context weight */
} hs_node;

typedef enum { HS_SLOT_TEXT, HS_SLOT_INTEGER, HS_SLOT_REAL, HS_SLOT_BOOLEAN, HS_SLOT_OBJECT } hs_slot_type;

typedef struct {
    const char *name;
    const char *text; /* the value as text, whatever its type; empty for an object */
    double number;    /* of an integer, a real or a boolean */
    hs_slot_type type;
    int32_t parent;   /* the object that holds it, which comes later among the slots; -1 at the top */
    bool repeats;     /* it is one item of a list of that name */
    float confidence; /* the lowest among its words */
} hs_slot;

typedef enum { HS_MATCH, HS_NO_MATCH, HS_NO_INPUT } hs_outcome;

/* Owned by the decoder, and valid until the next call on it. Text is UTF-8. */
typedef struct {
    hs_outcome outcome;
    float confidence; /* from 0 to 1. A rejected match keeps this and nothing else. */
    double score;
    double acoustic_score; /* the part of it from below the text's level */
    double language_score; /* the ln p, not scaled, of the choices down to that level, fillers aside */
    const char *text;
    const char *intent;   /* NULL if there is none */
    const hs_node *nodes; /* each node before its children, and those in the order of time */
    int32_t node_count;
    const hs_slot *slots;
    int32_t slot_count;
    const char *spellings; /* holds the symbols of the nodes that are words outside the vocabulary */
    int32_t spellings_size;
} hs_result;

/* Decodes a whole utterance. `frames` holds the scorer's features or, with no scorer, the scores themselves.
 * If pruning loses every path to the end of the grammar, it tries once more with far less pruning. */
hs_status hs_decoder_decode(hs_decoder *decoder, const hs_scorer *scorer, const float *frames,
                            int32_t frame_count, hs_result *result, hs_error *error);

/* The same piece by piece, with no second try: feed any number of times, then finish. A failure abandons
 * the utterance. */
hs_status hs_decoder_feed(hs_decoder *decoder, const hs_scorer *scorer, const float *frames,
                          int32_t frame_count, hs_error *error);
hs_status hs_decoder_finish(hs_decoder *decoder, hs_result *result, hs_error *error);

/* What confidences are made from, for those who calibrate a model. docs/architecture.md explains each. */
typedef enum {
    HS_CUE_BIAS,
    HS_CUE_MISMATCH,
    HS_CUE_FRAME_MISMATCH,
    HS_CUE_SHORTFALL,
    HS_CUE_HASTE,
    HS_CUE_BREVITY,
    HS_CUE_BRIEF_MISMATCH,
    HS_CUE_QUIET,
    HS_CUE_UNEXPLAINED,
    HS_CUE_SURPRISE,
    HS_CUE_SURPRISE_AROUND,
    HS_CUE_DOUBT,
    HS_CUE_DOUBT_AROUND,
    HS_CUE_UTTERANCE,
    HS_CUE_HESITATION,
    HS_CUE_COUNT
} hs_cue;

/* Those of the latest match, as [row_count][HS_CUE_COUNT]: the utterance's, and then each word's. They are
 * owned by the decoder, and valid until the next call on it. */
const float *hs_decoder_cues(const hs_decoder *decoder, int32_t *row_count);

/* ---- N-best lists and lattices ---- */

/* From the next utterance on, keeps the paths within `beam` of the best; 0, as at first, keeps only the best.
 * At most `max_markers` of the paths that meet with one history in one frame are kept. */
hs_status hs_decoder_keep_rivals(hs_decoder *decoder, float beam, int32_t max_markers, hs_error *error);

/* After a match with rivals kept, gives each text among them, best first, and then HS_NO_MATCH. The first is
 * the match itself, unless a large n-gram's true scores favour another. */
hs_status hs_decoder_next_best(hs_decoder *decoder, hs_result *result, hs_error *error);

typedef struct {
    const char *text; /* empty on an arc that only carries scores, which counts as a filler */
    bool filler;
} hs_lattice_symbol;

/* Its score is acoustic_score + scale * language_score, plus the penalty unless its symbol is a filler. */
typedef struct {
    double acoustic_score;
    double language_score; /* the ln p of the choices among the level's symbols and those above */
    int32_t source, target;
    int32_t symbol;
} hs_lattice_arc;

/* Node 0 is the start and the last node is the end. Arcs are sorted by source, and lead to later nodes. */
typedef struct {
    const char *level;
    double scale, penalty;
    const int32_t *frames; /* for each node, how many lie before it */
    int32_t node_count;
    const hs_lattice_arc *arcs;
    int32_t arc_count;
    const hs_lattice_symbol *symbols;
    int32_t symbol_count;
} hs_lattice;

/* After a match with rivals kept, gives the lattice of a level, or of the text's if that is NULL. It is owned
 * by the decoder, and valid until the next call on it. hs_decoder_next_best then begins again. */
hs_status hs_decoder_lattice(hs_decoder *decoder, const char *level, hs_lattice *lattice, hs_error *error);

/* Gives each arc the share of all paths that pass through it, where a path counts as e to the sum of its
 * arcs' `scores`. Only the arcs' ends and the two counts are read. */
hs_status hs_lattice_posteriors(const hs_lattice *lattice, const double *scores, double *posteriors,
                                hs_error *error);

/* ---- Streams ---- */

/* Finds and decodes the utterances of an endless input: feed it, then call hs_stream_next until that gives
 * HS_NOT_ENDED. Results depend neither on how the input is divided nor on calls of hs_stream_partial. */
typedef struct hs_stream hs_stream;

/* Times are in seconds. INFINITY turns one of the first three timeouts off. */
typedef struct {
    double no_input;   /* this long with no utterance gives HS_NO_INPUT */
    double complete;   /* a pause this long ends a whole sentence of the grammar */
    double incomplete; /* a pause this long ends anything */
    double maximum;    /* no utterance is longer, which bounds memory; at most an hour */
    double overlap;    /* after the maximum, this much is heard again; at most half of it */
    double frame_rate;
    hs_normalization normalization; /* the model's; unless it is none, the stream keeps a mean of its own */
    int32_t hop;                    /* samples a frame, for a stream with no decoder */
} hs_stream_options;

/* For a model of 100 frames a second that normalizes. */
hs_stream_options hs_stream_defaults(void);

/* With a front end's blob, the stream takes samples. With NULL, it takes the scorer's features or, with no
 * scorer, scores. With no decoder, it takes samples and only finds the utterances' spans, by loudness.
 * All must outlive the stream. Between calls the decoder may be changed or decode whole utterances: the
 * stream then searches the utterance in hand again. It cannot serve two streams at once. */
hs_status hs_stream_create(hs_decoder *decoder, const hs_scorer *scorer, const void *frontend_blob,
                           size_t size, const hs_stream_options *options, hs_stream **stream,
                           hs_error *error);
void hs_stream_destroy(hs_stream *stream);

/* Goes on with another decoder for the same model. */
void hs_stream_set_decoder(hs_stream *stream, hs_decoder *decoder);

/* These only queue their input, and after a failure have taken none. Samples are mono, at the model's rate,
 * and floats have a full scale of 1. */
hs_status hs_stream_feed(hs_stream *stream, const float *samples, size_t count, hs_error *error);
hs_status hs_stream_feed_int16(hs_stream *stream, const int16_t *samples, size_t count, hs_error *error);
hs_status hs_stream_feed_frames(hs_stream *stream, const float *frames, size_t frame_count, hs_error *error);

/* Ends the input, so that hs_stream_next gives the last utterance too. */
void hs_stream_finish(hs_stream *stream);

typedef enum {
    HS_NOT_ENDED,
    HS_ENDED_BY_NO_INPUT,
    HS_ENDED_BY_COMPLETE,
    HS_ENDED_BY_INCOMPLETE,
    HS_ENDED_BY_MAXIMUM,
    HS_ENDED_BY_FINISH
} hs_ending;

typedef struct {
    hs_ending ended_by;
    int64_t start_frame, end_frame; /* on the stream's clock; the result's frames count from this start */
    hs_result result;               /* valid until the next call on the stream or its decoder */
} hs_utterance;

/* Works through the queue until an utterance ends or the queue is empty. A failure drops the utterance. */
hs_status hs_stream_next(hs_stream *stream, hs_utterance *utterance, hs_error *error);

/* With no decoder, right after HS_ENDED_BY_COMPLETE: that was no whole sentence, so the utterance goes on. */
void hs_stream_resume(hs_stream *stream);

typedef struct {
    const char *text;    /* the words begun so far on the best path; valid as a result is */
    int32_t stable_size; /* the bytes of it that all live paths share */
    bool in_utterance;
    int64_t start_frame; /* of the utterance in hand; else the earliest at which the next can start */
    int64_t end_frame;   /* how far the stream has got */
} hs_partial;

hs_status hs_stream_partial(hs_stream *stream, hs_partial *partial, hs_error *error);

/* ---- Compiled files ---- */

/* What `hsearch compile` writes: a network with its lists and n-grams, and maybe a scorer and a front end. It
 * is read-only, so threads may share it, and it must outlive all that is made from it. */
typedef struct hs_compiled hs_compiled;

enum { HS_COMPILED_VERSION = 1 };

/* Maps the file into memory, and checks its version, its checksum and every index in it. */
hs_status hs_compiled_open(const char *path, hs_compiled **compiled, hs_error *error);
/* The same for a file's content, which is aligned and kept like a blob. */
hs_status hs_compiled_create(const void *bytes, size_t size, hs_compiled **compiled, hs_error *error);
void hs_compiled_destroy(hs_compiled *compiled);

typedef struct {
    hs_options options;       /* the network's own */
    hs_stream_options stream; /* the defaults, with the model's frame rate and normalization */
    const void *frontend;     /* its blob; NULL if the model takes no audio */
    size_t frontend_size;
    int32_t rate; /* of the samples that the front end takes */
    int32_t output_count;
} hs_compiled_info;

hs_compiled_info hs_compiled_describe(const hs_compiled *compiled);
/* The name of a scorer's output, or NULL if there is no such output. */
const char *hs_compiled_label(const hs_compiled *compiled, int32_t output);

/* A decoder with the file's lists and n-grams in place. `options` may be NULL. */
hs_status hs_compiled_decoder(const hs_compiled *compiled, const hs_options *options, hs_decoder **decoder,
                              hs_error *error);
/* Fills in the file's scorer, as hs_gmm_scorer_init does. Each decoder needs its own. */
hs_status hs_compiled_scorer(const hs_compiled *compiled, bool exact, hs_simd simd, hs_scorer *scorer,
                             hs_error *error);

/* The one in a compiled file's header. */
uint64_t hs_checksum(const void *bytes, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
