#!/usr/bin/env bats
# perf2json decode on other people's recordings, from $PERF2JSON_CORPUS.

load ../helpers

SAMPLES='map(select(.type == "PERF_RECORD_SAMPLE"))'
IN_ORDER='map(.sample.time | select(. > 0)) | some | . == sort'

@test "every file has its recorded counts, in order, with nothing undecodable" {
	need_corpus
	cd "$PERF2JSON_CORPUS/perfdata"
	local out=$BATS_TEST_TMPDIR/out file
	local own='ATTR|EVENT_.*|TRACING_DATA|BUILD_ID|FINISHED_.*|ID_INDEX|AUXTRACE.*|.*_MAP|TIME_CONV|FEATURE'
	(($(wc -l <counts.tsv) > 100))
	for file in $(tail -n +2 counts.tsv | cut -f1 | uniq); do
		echo "$file"
		perf2json decode -q --meta "$file" | jq -c '{type, error, sample: {time: .sample.time},
			faults: (.record.late + .record.undecodable)}' >"$out"
		diff <(awk -v file="$file" -v own="^($own)\$" '$1 == file && $2 !~ own { print $2, $3 }' counts.tsv | sort) \
			<(grep -o 'PERF_RECORD_[A-Z0-9_]*' "$out" | cut -c13- | sort | uniq -c | awk '{ print $2, $1 }' | sort)
		query "$out" "[($IN_ORDER), map(.error // empty), last.faults]" '[true,[],0]'
	done
}

@test "tracepoint values agree with the decoding by LinuxTracepoints" {
	need_corpus
	local file=$PERF2JSON_CORPUS/perfdata/linuxtracepoints.perf.data
	perf2json decode --meta --int64 string "$file" >out
	grep -a '"n":"sched:sched_switch"' "$file.expected.json" | sed 's/ *[],]\r*$//' |
		command jq -c -L "$ROOT/samples" 'include "perf2json";
			del(.n) | (.prev_pid, .next_pid) |= hex_to_number
			| (.meta.pid, .meta.tid) |= if . == 4294967295 then -1 else . end
			| .meta.time |= (.[:19] + "Z" | fromdate | tostring) + .[20:29]' | sort >theirs
	command jq -nc -L "$ROOT/samples" 'include "perf2json";
		input.record.clock as $start | inputs | samples("sched:sched_switch") | .sample
		| ((.time | minus($start.time)) + ($start.realtime[-9:] | tonumber)) as $ns
		| (.raw | with_entries(select(.key | startswith("common_") | not)) | .prev_state |= tonumber)
		+ {meta: {time: ("\(($start.realtime[:-9] | tonumber) + ($ns / 1e9 | floor))"
			+ "\($ns % 1e9 + 1e9)"[1:]), cpu, pid, tid}}' out | sort >ours
	equal "$(wc -l <ours)" 285
	diff theirs ours

	# The rest are user_events, whose format covers only the header of their payloads.
	query out "$SAMPLES | map(select(.sample.raw.eventheader_flags)) | length" 254
}

@test "the AUX lines of an Intel PT recording have the bytes of its two AUXTRACE records" {
	need_corpus
	local file=$PERF2JSON_CORPUS/perfdata/perf.data.intel_pt-4.14 place cpu start size
	perf2json decode --raw bytes --strict "$file" >out 2>err
	equal "$(<err)" ""
	for place in "0 0x29f0 0x2fd0" "3 0x77b8 0x21a00"; do
		read -r cpu start size <<<"$place"
		cmp <(jq -j "select(.sample.cpu == $cpu).record.data // empty" out) \
			<(od -An -v -tx1 -j "$start" -N "$size" "$file" | tr -d ' \n')
	done
}
