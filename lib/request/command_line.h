/* The events that come from the command line: those of -e, and what record and stat default to. */
#pragma once

#include "lib/request/builder.h"

struct error *command_line_add_events(struct builder *b);
