#ifndef HS_FRONTEND_PREDICTION_H
#define HS_FRONTEND_PREDICTION_H

#include "frontend/tables.h"

/* The cepstra of the all-pole model of one frame's autocorrelation. The first is the log of its gain. */
void hs_predicted_cepstra(const hs_frontend_tables *tables, const float *lags, float *cepstra);

#endif
