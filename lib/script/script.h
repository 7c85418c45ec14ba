/*
 * The engine for a request that has steps. A child process, the runner (runner.h), opens the events
 * and makes the calls. The main thread starts the runner, queues its log, looks after the command,
 * and stops the runner. The print thread turns the log into lines (transcript.h).
 */
#pragma once

#include "lib/live/engine.h"

/* @session must outlive the engine. */
MEM_RESULT struct engine *script_new(struct session *session);
