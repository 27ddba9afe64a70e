#include "frontend/prediction.h"

#include <math.h>

/* Rounding can make a pure tone look perfectly predictable. */
#define GREATEST_REFLECTION 0.9999

/* Levinson and Durbin's recursion. Fills predictors[1..order], and returns the power left unpredicted. */
static double solve(const float *lags, int order, double *predictors) {
    double error = lags[0];
    for (int step = 1; step <= order; step++) {
        double residue = lags[step];
        for (int lag = 1; lag < step; lag++) residue -= predictors[lag] * lags[step - lag];
        double reflection = fmax(-GREATEST_REFLECTION, fmin(residue / error, GREATEST_REFLECTION));
        for (int low = 1, high = step - 1; low <= high; low++, high--) {
            double at_low = predictors[low], at_high = predictors[high];
            predictors[low] = at_low - reflection * at_high;
            predictors[high] = at_high - reflection * at_low;
        }
        predictors[step] = reflection;
        error *= 1 - reflection * reflection;
    }
    return error;
}

void hs_predicted_cepstra(const hs_frontend_tables *tables, const float *lags, float *cepstra) {
    int order = tables->settings.prediction_order, count = tables->settings.cepstrum_count;
    double predictors[HS_HIGHEST_ORDER + 1];
    cepstra[0] = (float)log(solve(lags, order, predictors));
    for (int index = 1; index < count; index++) {
        double sum = 0;
        for (int lag = 1; lag < index && lag <= order; lag++)
            sum += (index - lag) * cepstra[index - lag] * predictors[lag];
        cepstra[index] = (float)(sum / index + (index <= order ? predictors[index] : 0));
    }
    for (int index = 0; index < count; index++) cepstra[index] *= tables->prediction_lifter[index];
}
