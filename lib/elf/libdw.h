/* libdw is optional: `make WITHOUT=libdw` builds a program that refuses whatever needs it. */
#pragma once

#include "lib/base/error.h"

/* Null if this build has libdw, and otherwise the refusal of @feature. */
struct error *libdw_require(const char *feature);
