/* The config of a cache event, which has a byte each for the cache, the operation and the result.
 */
#pragma once

#include "lib/base/types.h"

/*
 * Reads PERF_COUNT_HW_CACHE_* constants joined with "|", each bare or shifted as C has it:
 * "(PERF_COUNT_HW_CACHE_OP_READ << 8)". False if @text is anything else, or fills a byte twice.
 */
bool cache_config_parse(const char *text, u64 *config);
