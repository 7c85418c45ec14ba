#include "lib/probe/points.h"

struct probe_point *points_add(struct probe_points *points, u64 address, u64 function,
			       enum point_role role, unsigned int methods)
{
	struct probe_point *point = MEM_PUSH(points->items, points->count);

	*point = (struct probe_point){ address, 0, function, role, methods };
	points->has_marks |=
		methods & METHOD_SAMPLES && (role == POINT_LOOP_JUMP || role == POINT_TAIL_CALL);
	return point;
}

void points_merge(struct probe_points *to, struct probe_points *from)
{
	for (size_t i = 0; i < from->count; i++)
		*MEM_PUSH(to->items, to->count) = from->items[i];
	from->count = 0;
	to->has_marks |= from->has_marks;
	to->kernel_adds_caller |= from->kernel_adds_caller;
	to->no_samples = to->no_samples ?: TAKE(from->no_samples);
	to->no_count = to->no_count ?: TAKE(from->no_count);
	to->harm = to->harm ?: TAKE(from->harm);
	points_free(from);
}

void points_free(struct probe_points *points)
{
	for (size_t i = 0; i < points->count; i++)
		free(points->items[i].fetches);
	free(points->items);
	free(points->no_samples);
	free(points->no_count);
	free(points->harm);
	*points = (struct probe_points){ 0 };
}
