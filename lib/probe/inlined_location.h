/*
 * Where an inlined call's argument is. A first statement that assigns to the parameter often takes
 * no instruction, so the address alone does not tell the argument from the new value. Only gcc says
 * which is which, by its views (struct call_mark). Only a build with libdw may include this header.
 */
#pragma once

#include "lib/probe/debug_location.h"

/* Finds the expression for @parameter as the call begins. False if none is certain. */
bool inlined_location_find(const struct debug_place *place, Dwarf_Die *parameter, Dwarf_Op **ops,
			   size_t *count);
