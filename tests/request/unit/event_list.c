/* Prints how each argument splits as the text of -e: "GROUP NAME MODIFIERS", between bars. */
#include "lib/event/event_list.h"
#include "tests/unit/unit.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO(event_list_free) struct event_list list = { 0 };

		CHECK_OK(event_list_parse(argv[i], &list));
		for (const struct listed_event *e = list.items; e < list.items + list.count; e++) {
			printf("%s", e == list.items ? "" : " | ");
			if (e->group)
				printf("%zu ", e->group);
			printf("%s%s%s", e->name, e->modifiers ? " " : "", e->modifiers ?: "");
		}
		printf("\n");
	}
	return 0;
}
