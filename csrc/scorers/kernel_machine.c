#include "scorers/kernel_machine.h"

#include <stdlib.h>

enum { MOST_DIMENSIONS = 1 << 16, MOST_DEGREE = 32 };

static bool sound_settings(const hs_kernel_settings *settings) {
    int64_t class_count = settings->class_count;
    int64_t decision_count =
        settings->link >= HS_LINK_VOTES ? class_count * (class_count - 1) / 2 : class_count;
    return settings->dimension_count > 0 && settings->dimension_count <= MOST_DIMENSIONS &&
           settings->group_count >= 0 && class_count > 0 && decision_count > 0 &&
           settings->decision_count == decision_count && settings->degree >= HS_KERNEL_RBF &&
           settings->degree <= MOST_DEGREE && settings->link >= 0 && settings->link <= HS_LINK_COUPLED;
}

static bool sound_rows(const hs_kernel_machine *machine, size_t row_count) {
    const int32_t *first_rows = machine->first_rows;
    for (int32_t group = 0; group < machine->settings.group_count; group++)
        if (first_rows[group] > first_rows[group + 1]) return false;
    for (const hs_kernel_row *row = machine->rows; row < machine->rows + row_count; row++)
        if (!hs_is_index(row->decision, machine->settings.decision_count)) return false;
    return first_rows[0] == 0 && (size_t)first_rows[machine->settings.group_count] == row_count;
}

bool hs_kernel_machine_read(hs_kernel_machine *machine, hs_blob *blob) {
    const hs_kernel_settings *settings = hs_blob_sized_array(blob, "kernel", sizeof *settings, 1);
    if (!hs_blob_require(blob, settings && sound_settings(settings), "kernel settings")) return false;

    size_t group_count = settings->group_count, row_count;
    machine->settings = *settings;
    machine->shifts = hs_blob_sized_array(blob, "shifts", sizeof(float), settings->dimension_count);
    machine->scales = hs_blob_sized_array(blob, "scales", sizeof(float), settings->dimension_count);
    machine->vectors = hs_blob_sized_array(blob, "vectors", sizeof(float[HS_KERNEL_GROUP]),
                                           group_count * settings->dimension_count);
    machine->bases = hs_blob_sized_array(blob, "bases", sizeof(float[HS_KERNEL_GROUP]), group_count);
    machine->first_rows = hs_blob_sized_array(blob, "first_rows", sizeof(int32_t), group_count + 1);
    machine->rows = hs_blob_array(blob, "rows", sizeof(hs_kernel_row), &row_count);
    machine->biases = hs_blob_sized_array(blob, "biases", sizeof(float), settings->decision_count);
    return blob->status == HS_OK && hs_blob_require(blob, sound_rows(machine, row_count), "rows");
}

bool hs_kernel_machine_allocate(hs_kernel_machine *machine) {
    size_t class_count = machine->settings.class_count;
    machine->linked = hs_allocate_lanes(class_count);
    machine->coupling =
        hs_allocate_lanes(machine->settings.link == HS_LINK_COUPLED ? (class_count + 1) * class_count : 0);
    return machine->linked && machine->coupling;
}

void hs_kernel_machine_free(hs_kernel_machine *machine) {
    free(machine->linked);
    free(machine->coupling);
}
