/* A sample's addresses for people, by name where that is known. */
#pragma once

#include "lib/output/text/textw.h"
#include "lib/record/record.h"

/* The fields that text_write_ip() and text_write_stack() print. */
#define TEXT_FRAME_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | SAMPLE_SYMBOL | SAMPLE_FRAMES)

/* " ip=main+0x10 dso=/bin/ls", or nothing if the sample shows no ip. */
void text_write_ip(struct textw *tw, const struct record *rec);

/* " callchain=inner < outer < main", or nothing if the sample shows no stack. */
void text_write_stack(struct textw *tw, const struct record *rec);
