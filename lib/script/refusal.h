/* Why a step failed: the cause and the fix, as lib/diagnose gives them for an open. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/script/runner.h"

/* Explains the failure in @entry, whose payload is at @payload. It may make trial opens. */
struct error *refusal_explain(const struct runner_setup *setup, const struct plan *plan,
			      const struct log_entry *entry, const void *payload);
