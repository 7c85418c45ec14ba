/*
 * Event names against a made-up sysfs, for PMUs that this machine lacks. The first argument is the
 * directory of the PMUs, and each other is NAME, or NAME@CPUS for what --cpu does to it.
 */
#include "lib/event/event_pmu.h"
#include "tests/unit/unit.h"

static void print_event(const struct event *event)
{
	printf("type %u config %llx config1 %llx period %llu flags %llx", event->attr.type,
	       event->attr.config, event->attr.config1, event->attr.sample_period,
	       event->attr.flags);
	if (event->unit)
		printf(" unit %s scale %g", event->unit, event->scale);
	for (const struct event_pmu *pmu = event->pmus; pmu < event->pmus + event->pmu_count;
	     pmu++) {
		AUTO_FREE char *cpus = numbers_format(&pmu->cpus);
		struct attr attr = event->attr;

		event_pmu_apply(event, pmu, &attr);
		printf(" | %s %u:%llx on %s", pmu->name, attr.type, attr.config, cpus);
	}
	printf("\n");
}

int main(int argc, char **argv)
{
	AUTO_TRACEFS struct tracefs *tracefs = tracefs_new(".");
	struct name_sources sources = { tracefs, argv[1] };

	for (int i = 2; i < argc; i++) {
		AUTO_EVENTS struct events events = { 0 };
		AUTO_NUMBERS struct numbers cpus = { 0 };
		char *list = argv[i], *name = strsep(&list, "@");
		AUTO_ERROR struct error *err = event_name_resolve(name, &sources, &events);

		if (err) {
			printf("%s\n", err->message);
			continue;
		}
		event_pmu_find(events.items[0], argv[1], true);
		if (list) {
			CHECK_OK(numbers_parse(list, &cpus));
			event_pmu_narrow(events.items[0], argv[1], &cpus);
		}
		print_event(events.items[0]);
	}
	return 0;
}
