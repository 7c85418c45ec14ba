# shellcheck shell=bash
# The formats of a run on all CPUs, which hold the names and mappings of every task on the machine.

# on_all_cpus FORMAT: to the file of that name, five calls by a process that began before the run.
on_all_cpus() {
	rm -f ready go called
	perf2json-workload name earlier ready ready await go calls 5 ready called &
	until [[ -e ready ]]; do sleep 0.1; done
	trace -a -g -e "$LSEEK" --filter 'comm == "earlier"' --format "$1" -o "$1" -- \
		sh -c 'touch go; until [ -e called ]; do sleep 0.1; done'
	wait
}

test_a_recording_of_all_CPUs_has_the_name_and_mappings_of_an_earlier_process() {
	on_all_cpus perf.data
	trace decode --symbols --fields comm,symbol.name perf.data
	query '[length, unique]' '[5,[{"comm":"earlier","symbol.name":"syscall"}]]'
}

test_a_trace_of_all_CPUs_names_only_the_threads_that_it_shows() {
	on_all_cpus trace
	mv trace out
	query '.[0].traceEvents | map(.args.name // .args.offset)' '["earlier","earlier",0,1,2,3,4]'
}
