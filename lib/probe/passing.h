/*
 * Where a calling convention puts each parameter and the result, worked out from their types. These
 * are the rules of the System V ABI for x86-64, of AAPCS64, and of Go's ABIInternal. A type whose
 * rules are not certain gets an empty location, and so does every parameter after it.
 */
#pragma once

#include "lib/probe/convention.h"

/* @parameters has a zeroed location for each parameter of @prototype. @result is zeroed too. */
void passing_predict(const struct convention *convention, const struct prototype *prototype,
		     struct location *parameters, struct location *result);
