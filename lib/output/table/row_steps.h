/* The rows of --fields in JSON or CSV, by steps that are compiled once for each event. */
#pragma once

#include "lib/output/table/table.h"
#include "lib/select/selection.h"

struct row_steps;

/* @table has a column for each field of @selection. Both must outlive the result. */
struct row_steps *row_steps_new(struct selection *selection, struct table *table);
void row_steps_free(struct row_steps *rows);

/* Writes what table_write() would for the selected fields of a sound sample, but faster. */
void row_steps_write(struct row_steps *rows, const struct record *rec);
