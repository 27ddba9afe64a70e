#include "scorers/composite.h"

#include <math.h>

#include "base/error.h"

hs_status hs_composite_vectors(const float *features, int32_t frame_count, int32_t feature_count,
                               const int32_t *starts, const int32_t *ends, size_t segment_count,
                               int32_t context, float *vectors, hs_error *error) {
    if (context < 0 || context > HS_MAX_SEGMENT_CONTEXT)
        return hs_fail(error, HS_ERROR_ARGUMENT, "the context must be 0 to %d frames",
                       HS_MAX_SEGMENT_CONTEXT);
    for (size_t segment = 0; segment < segment_count; segment++) {
        int32_t start = starts[segment], end = ends[segment];
        if (start < 0 || end <= start || end > frame_count)
            return hs_fail(error, HS_ERROR_INPUT, "the segment [%d, %d) is empty or outside the %d frames",
                           start, end, frame_count);
        hs_composition composition = hs_compose(end - start, context);
        for (int part = 0; part < hs_part_count(context); part++) {
            hs_span span = composition.parts[part];
            for (int32_t feature = 0; feature < feature_count; feature++) {
                double sum = 0;
                for (int64_t offset = span.start; offset < span.end; offset++)
                    sum += features[hs_nearest_frame(start + offset, frame_count) * feature_count + feature];
                *vectors++ = (float)(sum / (span.end - span.start));
            }
        }
        *vectors++ = logf((float)(end - start));
    }
    return HS_OK;
}
