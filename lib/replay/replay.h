/*
 * A replay reads one recording for decode, and feeds its records to
 * the pipeline, until the recording ends or a signal asks it to stop.
 */
#pragma once

#include "lib/pipeline/pipeline.h"

struct replay;

/*
 * With @shows_progress, it draws a status line on stderr. It turns on --pair in @options if the
 * recording's events show that the named fields need it.
 */
struct replay *replay_new(struct options *options, struct pipeline *pipeline, bool shows_progress);

/* Reads the header of @path, which is a file, a directory, or "-". It prints nothing. */
struct error *replay_open(struct replay *replay, const char *path);

/* If it fails, it has still printed every whole record that it could reach. */
struct error *replay_run(struct replay *replay);

/* Call after pipeline_close(), since the pipeline refers to the recording's formats. */
void replay_free(struct replay *replay);
