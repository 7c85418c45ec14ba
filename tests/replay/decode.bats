#!/usr/bin/env bats
# perf2json decode: recordings by the installed perf, and built ones.
# shellcheck disable=SC2154 # run sets $stderr and $stderr_lines

load ../helpers

LSEEK=syscalls:sys_enter_lseek
SAMPLES='map(select(.type == "PERF_RECORD_SAMPLE"))'

# perf sometimes stores a sample twice, so the workload's offsets are compared as a set.
OFFSETS="$SAMPLES | map(.sample.raw.offset) | unique | [length, min, max]"
IN_ORDER='map(.sample.time | select(. > 0)) | some | . == sort'

# perf mounts tracefs if it finds none, and keeps a cache in $HOME.
PERF=(env "HOME=$BATS_FILE_TMPDIR" unshare -m perf)
RECORD=("${PERF[@]}" record -q -N --no-bpf-event)

need_perf() {
	need_root
	need_program perf
}

# Most tests share one recording: two threads of 1000 calls each.
need_recording() {
	need_perf
	[[ -f $BATS_FILE_TMPDIR/calls.data ]] ||
		"${RECORD[@]}" -o "$BATS_FILE_TMPDIR/calls.data" -k monotonic -e $LSEEK \
			-e syscalls:sys_exit_lseek -- perf2json-workload threads 2 calls 1000
	cp "$BATS_FILE_TMPDIR/calls.data" perf.data
}

# decode_fixture NAME [OPTION...]: to the file "out".
decode_fixture() {
	unit perfdata_fixture "$1" >"$1.data"
	perf2json decode "${@:2}" "$1.data" >out
}

# number_at FILE OFFSET: a 64-bit one.
number_at() {
	echo $(($(od -An -t u8 -j "$2" -N 8 "$1")))
}

@test "tid, time, ip, period, callchain and payload agree with perf script" {
	need_perf
	"${RECORD[@]}" -g -e $LSEEK -e cpu-clock/freq=2000/ -e page-faults/period=1/ -- \
		perf2json-workload threads 2 calls 300 spin 30 touch 20

	# Its dump has the callchain as recorded; the usual view makes addresses relative.
	"${PERF[@]}" script -G --ns -F event,tid,time,ip,period -F trace:event,tid,time,ip,period,trace |
		tr -s ' ' | sed 's/^ //; s/ $//' | sort >theirs
	"${PERF[@]}" script -D | awk '
		/PERF_RECORD_SAMPLE/ { time = $2 }
		/^\.\.\.\.\. +[0-9]+: / && $3 !~ /^fffffffffffff/ { print time, $3 }' | sort -s -k1,1 >their-chains

	perf2json decode --int64 string perf.data >out
	command jq -r -L "$ROOT/samples" 'include "perf2json";
		def hex: [recurse(if . >= 16 then . / 16 | floor else empty end) % 16]
			| reverse | map("0123456789abcdef"[.:. + 1]) | add;
		def word: tonumber | if . < 0 then "ffffffff" else "0000000" + hex | .[-8:] end;
		samples | .event as $event | .sample
		| "\(.tid) \(.time[:-9]).\(.time[-9:]): \(.period // 1) \($event): "
		+ (.raw | if . then "fd: 0x\(.fd | if . > 4e9 then -1 else . end | word), "
			+ "offset: 0x\(.offset | word), whence: 0x\(.whence | word) " else "" end)
		+ (.ip | sub("^0x0*"; ""))' out | sort >ours
	jq -r '.sample | .time as $time | .callchain[]? | select(startswith("0x"))
		| "\($time) \(.[2:])"' out | sort -s -k1,1 >our-chains

	diff <(sed 's/fd: 0xffffffffffffffff/fd: 0xffffffff/' theirs) ours
	diff their-chains our-chains
	query out "$SAMPLES | map(.event) | unique | length" 3
	(($(wc -l <ours) >= 640 && $(wc -l <our-chains) >= 640))
}

@test "each kernel record is one line, in time order, under its event's name" {
	need_recording
	perf2json decode perf.data >out
	query out "$IN_ORDER" true
	query out "map(select(.event == \"$LSEEK\")) | $OFFSETS" '[1000,0,999]'
	query out "$SAMPLES | map(select(.sample.raw.ret) | [.event, .sample.raw.ret]) | unique" \
		'[["syscalls:sys_exit_lseek",-9]]'
	query out 'map(.error // empty)' '[]'
	"${PERF[@]}" report --stats | awk '/^Aggregated/ { on = 1; next } / stats:/ { on = 0 }
		on && $1 ~ /^(MMAP2?|COMM|EXIT|FORK|SAMPLE|LOST.*)$/ { print "PERF_RECORD_" $1, $3 }' | sort >theirs
	jq -r .type out | sort | uniq -c | awk '{ print $2, $1 }' | diff theirs -
}

@test "a file gives the same lines by name, on stdin and through a pipe" {
	need_recording
	perf2json decode perf.data >out
	query out "$SAMPLES | length >= 4000" true
	perf2json decode - <perf.data | cmp - out
	mkdir temporary
	dd if=perf.data bs=1000 status=none | TMPDIR=temporary perf2json decode - | cmp - out
	equal "$(ls -A temporary)" ""

	run -1 bash -c 'cat perf.data | TMPDIR=missing perf2json decode -'
	contains "$output" missing TMPDIR
}

@test "lines come out of a pipe while perf is still recording" {
	need_perf
	mkfifo pipe
	background perf2json decode -o out pipe
	local decoder=$!
	background "${RECORD[@]}" --no-buffering -e $LSEEK -o - -- \
		perf2json-workload calls 100 await finish >pipe
	wait_for grep -q '"offset":99,' out || { touch finish && false; }
	touch finish
	wait "$decoder"
	query out "$OFFSETS" '[100,0,99]'
	query out "$IN_ORDER" true
	query out 'last.type' '"PERF_RECORD_EXIT"'
}

@test "compressed recordings, as a file and as a pipe" {
	need_perf
	local load=(-z -m 16M -e "$LSEEK" -- perf2json-workload calls 30000)
	"${RECORD[@]}" "${load[@]}"
	(($(stat -c %s perf.data) < 30000 * 40))
	perf2json decode --strict perf.data >out
	query out "$OFFSETS" '[30000,0,29999]'
	"${RECORD[@]}" -o - "${load[@]}" | perf2json decode --strict - >out
	query out "$OFFSETS" '[30000,0,29999]'
}

@test "the directory that --threads writes" {
	need_perf
	"${RECORD[@]}" --threads -z -e $LSEEK -- perf2json-workload forks 2 calls 500
	perf2json decode perf.data >out
	query out "$SAMPLES | group_by(.sample.pid) | map($OFFSETS)" '[[500,0,499],[500,0,499]]'
	query out "$IN_ORDER" true
	perf2json decode perf.data/data | cmp - out
	run -1 perf2json decode - <perf.data/data
	contains "$output" "directory format" --threads
}

@test "a group's counts are named after its members" {
	need_perf
	"${RECORD[@]}" -i -e "{$LSEEK,page-faults}:S" -- perf2json-workload calls 10
	perf2json decode perf.data >out
	query out "$SAMPLES | last.sample.read.values | [map(.event), .[0].value]" \
		"[[\"$LSEEK\",\"page-faults\"],10]"
}

@test "a truncated file gives its whole records, then the offset" {
	need_recording
	local cut=$(($(number_at perf.data 40) + 100000))
	head -c $cut perf.data >cut.data
	run -1 --separate-stderr perf2json decode --unordered --raw bytes cut.data
	[[ $stderr =~ truncated.*byte\ ([0-9]+) ]]
	((BASH_REMATCH[1] <= cut && BASH_REMATCH[1] > cut - 200))
	contains "$stderr" "no format"
	((${#lines[@]} > 1000))
	diff <(jq -c 'del(.event)' <<<"$output") \
		<(perf2json decode --unordered --raw bytes perf.data | jq -c 'del(.event)' | head -n ${#lines[@]})

	run -1 --separate-stderr perf2json decode --meta cut.data
	query <(echo "$output") '.[-2:] | map(.type)' '["PERF2JSON_ERROR","PERF2JSON_SUMMARY"]'

	head -c -1 perf.data >cut.data
	run -1 --separate-stderr perf2json decode cut.data
	((${#lines[@]} >= 4000))
	equal "$output" "$(perf2json decode perf.data)"
	contains "$stderr" "truncated at byte $(stat -c %s cut.data)"
}

@test "what a killed perf record leaves" {
	need_perf
	background "${RECORD[@]}" --no-buffering -e $LSEEK -- perf2json-workload calls 100 await finish
	local recorder=$!
	all_there() {
		(($(perf2json decode -q perf.data | grep -c PERF_RECORD_SAMPLE) >= 100))
	}
	wait_for all_there || { touch finish && false; }
	kill -KILL $recorder
	wait $recorder || true
	touch finish
	equal "$(number_at perf.data 48)" 0

	run -1 --separate-stderr perf2json decode perf.data
	contains "$stderr" "byte $(stat -c %s perf.data)" killed

	# The formats were to come at the end, and this machine's are not used in their place.
	query <(echo "$output") "$SAMPLES | map(.sample | .raw // .data[24]) | unique == [range(100)]" true
}

@test "what is not a recording gets one sentence" {
	echo 'this is no recording' >text
	: >empty
	mkdir directory
	for name in text empty directory; do
		run -1 --separate-stderr perf2json decode $name
		equal "$output" ""
		equal "${#stderr_lines[@]}" 1
		contains "$stderr" $name "not a perf.data file"
	done
	run -1 perf2json decode missing
	contains "$output" missing "No such file"
	run -1 perf2json decode /dev/zero
	run -1 perf2json decode - <.
	contains "$output" "cannot read byte 0: Is a directory"
	run -1 perf2json decode
	contains "$output" "cannot open perf.data"
	run -2 perf2json decode text empty
}

@test "the other byte order and the first format are refused by name" {
	printf '2ELIFREP\0\0\0\0\0\0\0\150' >big
	run -1 perf2json decode big
	contains "$output" big-endian "byte order"
	printf 'PERFFILE\150\0\0\0\0\0\0\0' >old
	run -1 perf2json decode old
	contains "$output" PERFFILE
}

@test "the recording is never written over, and an output is not emptied for nothing" {
	decode_fixture arm
	cp arm.data before
	ln arm.data link
	run -2 perf2json decode -o link arm.data
	cmp arm.data before
	run -1 perf2json decode -o before out
	cmp arm.data before
}

@test "registers and the width of long follow the recording's machine" {
	local view='.[0].sample | [.raw.v, .regs_user.regs]'
	decode_fixture arm
	query out "$view" '[[1,2],{"r0":"0x000000000000000a","sp":"0x000000000000000b"}]'
	decode_fixture arm64
	query out "$view" '[[8589934593],{"x0":"0x000000000000000a","x13":"0x000000000000000b"}]'
	decode_fixture mips
	query out "$view | .[1] |= [.[]]" '[[1,2],["0x000000000000000a","0x000000000000000b"]]'
}

@test "a recording from a newer perf" {
	decode_fixture future 2>err
	query out 'map([.type, .event, .sample.time])' \
		'[["PERF_RECORD_SAMPLE","cpu_atom/cycles/",10],["PERF_RECORD_63","cpu_atom/cycles/",20],["PERF_RECORD_SAMPLE","second",30]]'
	contains "$(<err)" "type 120"
}

@test "events get their names from whatever a pipe offers" {
	decode_fixture old-pipe --meta
	query out '.[0].record.events | map(.name)' '["ticks","test:tick","page-faults"]'
	query out "$SAMPLES | map(.event)" '["ticks","test:tick","page-faults"]'
	decode_fixture new-pipe
	query out 'map([.event, .sample.time])' '[["first",1],["second",2]]'
}

@test "a pipe may deliver its bytes in any pieces" {
	for name in old-pipe new-pipe; do
		decode_fixture $name
		query out 'length >= 2' true
		dd if=$name.data bs=1 status=none | perf2json decode - | jq -c 'del(.event)' >dribbled
		jq -c 'del(.event)' out | cmp - dribbled
	done
}

@test "a file with no round markers is ordered, unless --unordered" {
	decode_fixture no-rounds
	query out 'map(.sample.time) == [range(1; 3001)]' true
	decode_fixture no-rounds --unordered
	query out 'map(.sample.time) | [length, .[0], .[1], .[1000], last]' '[3000,3,6,2,2998]'
}

# ordered_in_little_memory ARG...: decode gives the times of both rings, from 62 MiB of records.
ordered_in_little_memory() {
	/usr/bin/time -f %M -o peak perf2json decode "$@" | cut -d : -f 7 | cut -d , -f 1 >stamps
	seq 120000 | cmp - stamps
	# A sanitizer keeps freed memory aside.
	[[ $VARIANT != release ]] || (($(<peak) < 24 * 1024)) || fail "it took $(<peak) KiB"
}

@test "a pipe with no round markers waits in TMPDIR, or failing that in memory" {
	need_program /usr/bin/time
	for part in rings-pipe even-ring odd-ring; do unit perfdata_fixture $part; done >pipe.data
	mkdir temporary
	TMPDIR=temporary ordered_in_little_memory - < <(cat pipe.data)
	equal "$(ls -A temporary)" ""

	TMPDIR=missing perf2json decode -n 3 - < <(cat pipe.data) >out 2>err
	query out 'map(.sample.time)' '[1,2,3]'
	contains "$(<err)" "in memory" missing TMPDIR
}

@test "records that cannot be read back from TMPDIR fail the run" {
	need_program strace
	for part in rings-pipe even-ring odd-ring; do unit perfdata_fixture $part; done >pipe.data
	# The loader makes the first few of these calls.
	AS="failing_calls pread64 EIO:when=5+" TMPDIR=$PWD trace_exits 1 decode --by event - < <(cat pipe.data)
	contains "$(<err)" "cannot read back the records that were kept in $PWD"
}

@test "a directory's files are merged, and one's damage does not hide the others" {
	need_program /usr/bin/time
	mkdir rings
	unit perfdata_fixture rings-directory >rings/data
	unit perfdata_fixture even-ring >rings/data.0
	: >rings/data.1
	unit perfdata_fixture odd-ring >rings/data.2
	TMPDIR=missing ordered_in_little_memory rings

	truncate -s $((2 * 552 + 100)) rings/data.0
	truncate -s $((4 * 552)) rings/data.2
	trace_exits 1 decode rings
	query out 'map(.sample.time)' '[1,2,3,4,5,7]'
	contains "$(<err)" "rings/data.0: truncated" "byte 1104"
	trace_exits 1 decode --unordered rings
	query out 'map(.sample.time)' '[2,4,1,3,5,7]'
}

@test "a directory of more files than can be open names the limit that it needs" {
	[[ $VARIANT != valgrind ]] || skip "valgrind keeps descriptors of its own"
	mkdir rings
	unit perfdata_fixture rings-directory >rings/data
	unit perfdata_fixture even-ring | head -c $((552 * 2000)) >rings/data.0
	for i in {1..39}; do ln rings/data.0 "rings/data.$i"; done
	AS='prlimit --nofile=30' trace_exits 1 decode --by event rings
	contains "$(<err)" "Too many open files" "raise ulimit -n above 48, or pass --unordered"
	AS='prlimit --nofile=30' trace decode --by event --unordered rings
	query out 'map(.count)' '[80000]'
}

@test "too many events are over a limit, and not called damage" {
	decode_fixture most-events
	query out 'map(.sample.time)' '[1]'
	run -1 decode_fixture too-many-events
	contains "$output" "more events than the limit of 16384"
	[[ $output != *damaged* ]]
}

@test "under --raw bytes each AUX record has its bytes, or is said to lack them" {
	local order data='map(.record | select(.aux_size).data)'
	for order in --meta --unordered; do
		decode_fixture two-traces --raw bytes --meta $order 2>err
		query out "$data | sort" '[null,"414243444546474849","6162","63","6465"]'
		query out last.record.lost_uncounted true
		equal "$(<err)" "perf2json: warning: $(jq -r '.event // empty' out | uniq): an AUX record has no \"data\", since the recording lacks its bytes"
	done
	decode_fixture two-traces --strict 2>err
	query out "$data | unique" '[null]'
	contains "$(<err)" "32 bytes of trace data" "--raw bytes"
	decode_fixture two-traces --format perf.data 2>err
	contains "$(<err)" "32 bytes of trace data"
}

@test "data in the AUX area is said to be left out, and to be truncated" {
	decode_fixture truncated-aux --meta 2>err
	contains "$(<err)" "4096 bytes of trace data from the AUX area are left out" --itrace truncated
	query out 'last.record | [.records, .lost_uncounted]' '[1,true]'
	run -4 decode_fixture truncated-aux --strict

	decode_fixture new-pipe --strict 2>err
	contains "$(<err)" "24 bytes of trace data"
	run -1 grep truncated err
}

@test "an event's loss in the hardware is added to its loss in the ring" {
	decode_fixture both-losses --meta
	query out 'last.record | [.lost, (.events | map(.lost)), .lost_is_lower_bound]' '[9,[9,0],false]'
}

@test "a sample that is longer than its layout is flagged, and its neighbours are not" {
	decode_fixture long-sample --meta 2>err
	query out "$SAMPLES"' | map([.sample.time, (.error // "" | contains("longer"))])' '[[1,false],[2,true],[3,false]]'
	query out 'last.record.undecodable' 1
	contains "$(<err)" "1 records did not fit"
}

@test "a leader's sample has the branch counters that only a member asked for" {
	decode_fixture branch-counters --strict
	query out 'map(.sample | [.branch_stack[0].counters, .weight])' '[[17,20]]'
}

@test "--strict has one verdict on a recording, whatever is printed of it" {
	local shape shapes=("" "--raw bytes" "--raw both" --text "--fields time" "--fields time --format csv"
		"--by event" "--format folded" "--format trace" "--format perf.data")
	for verdict in arm64:0 short-payload:4 long-sample:4 both-losses:4 truncated-aux:4; do
		unit perfdata_fixture "${verdict%:*}" >perf.data
		for shape in "${shapes[@]}"; do
			# shellcheck disable=SC2086 # a shape is several words
			run perf2json decode --strict $shape -o out perf.data
			equal "${verdict%:*}:$status with $shape" "$verdict with $shape"
		done
	done
}

@test "--count gives the oldest samples, exactly" {
	decode_fixture no-rounds -n 4
	query out 'map(.sample.time)' '[1,2,3,4]'
}

@test "loss is the sum of both kinds of line, and --strict tests it" {
	local lines_of_loss='map(select(.type | startswith("PERF_RECORD_LOST")) | [.type[12:], .record.lost, .synthetic])'
	local summary='last.record | [.lost, .events[0].lost, .lost_is_lower_bound, .late]'

	decode_fixture loss --meta
	grep -v '"PERF_RECORD_SAMPLE"' out >rest
	query rest "$lines_of_loss" '[["LOST",5,null],["LOST_SAMPLES",1,null],["LOST",3,true]]'
	query rest "$summary" '[9,9,false,0]'
	run -4 perf2json decode --strict -o out loss.data

	decode_fixture old-loss --meta
	query <(tail -n 1 out) "$summary" '[6,6,true,0]'

	decode_fixture untimed-loss 2>err
	query out "$lines_of_loss" '[["LOST",5,null],["LOST_SAMPLES",5,null]]'
	contains "$(<err)" "counted twice"
	decode_fixture no-rounds --strict
}

@test "the samples and the loss of a real recording add up to the calls made" {
	need_perf
	"${RECORD[@]}" -m 1 -e $LSEEK -e syscalls:sys_exit_lseek -- perf2json-workload calls 20000
	"${PERF[@]}" evlist -v >attrs
	grep -q 'read_format: [A-Z_|]*LOST' attrs || skip "this perf does not read each event's loss"
	perf2json decode --meta perf.data >out
	query out '(.[:-1] | map(.record.lost) | add // 0) == last.record.lost' true
	query <(perf2json decode --meta -n 1 perf.data) 'last.record | .lost > 0 or (.lost_is_lower_bound | not)' true

	# A few other records are lost too, and perf sometimes stores part of a ring twice.
	query out 'last.record | [(.samples + .lost) / 2, (.events[] | .samples + .lost)]
		| map(. >= 20000 and . < 22000)' '[true,true,true]'
}

@test "START describes the recording's machine, not this one" {
	decode_fixture arm --meta
	query out '.[0] | [.type, .record.hostname, .record.kernel, .record.events[0].name]' \
		'["PERF2JSON_START","board","4.4.0-board","test:tick"]'
	query out '.[0].record.events[0].attr.sample_regs_user' '["r0","sp"]'
	query out 'last | [.type, .record.records, .record.events[0].samples]' '["PERF2JSON_SUMMARY",1,1]'
}

@test "--time relative counts from perf's reading of the clocks, or else from the first record" {
	decode_fixture arm --meta
	query out '[.[0].record.clock, .[1].sample.time]' '[{"time":900,"realtime":5000},1000]'
	decode_fixture arm --meta --time relative
	query out '[.[0].record.clock, .[1].sample.time]' '[{"time":0,"realtime":5000},100]'
	decode_fixture future --time relative
	query out 'map(.sample.time)' '[0,10,20]'
}

@test "explain takes the attrs that perf used" {
	need_recording
	perf2json decode --meta perf.data | head -n 1 |
		jq '.record | {events: [.events[] | {name, attr}]}' >request
	perf2json explain -f request -- true >out
	equal "$(jq -cS '[.events[] | {name, attr}]' out)" "$(jq -cS .events request)"
	query request '.[0].events[0] | [.name, .attr.sample_period]' "[\"$LSEEK\",1]"
}

@test "--raw, --names, --int64, --tag, --text and -o" {
	need_recording
	perf2json decode --raw both --names --int64 string --tag host=a -o out perf.data
	query out 'map(.tags) | unique' '[{"host":"a"}]'
	query out "$SAMPLES | map(.sample | select(.raw.offset == \"7\") | .data[24]) | unique" '[7]'
	query out "$SAMPLES | map(.sample.names.ret // empty) | unique" '["EBADF"]'

	perf2json decode --text perf.data >text
	equal "$(grep -c "$LSEEK .*offset=" text)" "$(grep -c '"offset":' out)"
}

@test "--symbols names the workload's functions, and the kernel's if the same build is running" {
	need_perf
	"${RECORD[@]}" -g -e cpu-clock -e page-faults/period=1/ -- perf2json-workload name spinner spin 100
	perf2json decode --symbols perf.data >out
	query out "$SAMPLES | map(.sample | select(.symbol.name == \"workload_inner\")
		| [.comm, .frames[1].name]) | any(. == [\"spinner\", \"workload_outer\"])" true
	local kernel="$SAMPLES | map(select(.misc == \"PERF_RECORD_MISC_KERNEL\") | .sample.symbol.name != null)"
	query out "$kernel | any" true

	# The same recording, with the kernel's mapping at another address.
	local name_at
	name_at=$(grep -abo '\[kernel.kallsyms\]_' perf.data | head -n 1 | cut -d: -f1)
	local pgoff_at=$((name_at - 8))
	(($(number_at perf.data $pgoff_at) < 0)) || pgoff_at=$((name_at - 40))
	printf '\1' | dd of=perf.data bs=1 seek=$pgoff_at conv=notrunc status=none
	perf2json decode --symbols perf.data >moved
	local symbols="$SAMPLES | map(select(.misc == \"PERF_RECORD_MISC_KERNEL\").sample.symbol)"
	equal "$(jq -n --slurpfile a out --slurpfile b moved "[\$a, \$b | $symbols] | transpose
		| map(select(.[0].name and .[0].offset > 0) | [.[0].name == .[1].name, .[0].offset - .[1].offset])
		| unique == [[true, 1]]")" true

	# And now from another build. The header has each id 24 bytes before its path.
	name_at=$(grep -aboP '\[kernel.kallsyms\]\x00' perf.data | tail -n 1 | cut -d: -f1)
	printf 'another build' | dd of=perf.data bs=1 seek=$((name_at - 24)) conv=notrunc status=none
	perf2json decode --symbols perf.data >out 2>err
	query out "$kernel | unique" '[false]'
	contains "$(<err)" "another kernel" hidden "as root"
}

@test "a signal ends a pipe in good order" {
	mkfifo pipe
	exec 4<>pipe
	unit perfdata_fixture old-pipe >&4
	background perf2json decode --meta -o out pipe 4>&-
	wait_for grep -q PERF2JSON_START out
	kill -TERM $!
	wait $!
	query out 'last | [.type, .record.samples, .record.lost_uncounted]' '["PERF2JSON_SUMMARY",3,true]'
}

@test "a signal leaves whole lines, and fails --strict, since the rest was not read" {
	unit perfdata_fixture rings-pipe >ring.data
	unit perfdata_fixture odd-ring >>ring.data
	mkfifo lines
	for signal in INT TERM HUP QUIT; do
		# A shell's background job starts with SIGINT and SIGQUIT ignored.
		background env --default-signal perf2json decode --strict --meta -o lines ring.data 2>err
		local decoder=$! status=0
		{ read -r && kill -$signal $decoder && cat; } <lines >out
		wait $decoder || status=$?
		equal "$signal $status" "$signal 4"
		contains "$(<err)" "interrupted at byte"
		equal "$(tail -n 1 out | jq -c '.record | [.samples, .samples < 60000, .lost_uncounted]')" \
			"[$(grep -c '"PERF_RECORD_SAMPLE".*}$' out),true,true]"
	done
}

@test "progress is shown on a terminal only" {
	need_program script
	unit perfdata_fixture old-pipe >pipe.data
	local command='(cat pipe.data; until grep -q MiB log; do sleep 0.05; done) | perf2json decode -o out -'
	TERM=xterm timeout 30 script -qefc "$command" log </dev/null
	contains "$(<log)" records
	run -0 bash -c '(cat pipe.data; sleep 0.7) | perf2json decode -o out -'
	equal "$output" ""
}

@test "the recording is never its own output, even for an ERROR line" {
	cp "$ROOT/tests/fuzz/perfdata/new-pipe" perf.data
	run -2 perf2json decode --meta --format json -o perf.data ./perf.data
	contains "$output" "the output is the recording itself"
	run -2 sh -c 'perf2json decode --meta - <perf.data >>perf.data'
	cmp perf.data "$ROOT/tests/fuzz/perfdata/new-pipe"
}
