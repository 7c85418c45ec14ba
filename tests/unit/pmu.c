/* Event names against a made-up sysfs, in the directory given, for PMUs that this machine lacks. */
#include "lib/event/event_name.h"
#include "tests/unit/unit.h"

int main(int argc, char **argv)
{
	AUTO_TRACEFS struct tracefs *tracefs = tracefs_new(".");
	struct name_sources sources = { tracefs, argv[1] };

	for (int i = 2; i < argc; i++) {
		AUTO_EVENTS struct events events = { 0 };
		AUTO_ERROR struct error *err = event_name_resolve(argv[i], &sources, &events);

		if (err)
			printf("%s\n", err->message);
		else
			printf("type %u config %llx config1 %llx period %llu flags %llx\n",
			       events.items[0]->attr.type, events.items[0]->attr.config,
			       events.items[0]->attr.config1, events.items[0]->attr.sample_period,
			       events.items[0]->attr.flags);
	}
	return 0;
}
