#!/usr/bin/env bats
# What decode says of a recording that is damaged, or lacks what an option needs.

load ../helpers

TID=2 TIME=4 READ=16 RAW=1024

# words NUMBER...: each as 8 little-endian bytes.
words() {
	local word byte
	for word; do
		for byte in {0..7}; do
			printf '%b' "\\x$(printf %02x $((word >> 8 * byte & 255)))"
		done
	done
}

# record TYPE WORD...
record() {
	words $(($1 | 8 * $# << 48)) "${@:2}"
}

# attr TYPE SAMPLE_TYPE: the 64 bytes of the first perf_event_attr, with the period 1.
attr() {
	echo $(($1 | 64 << 32)) 0 1 "$2" 0 0 0 0
}

# pipe_of TYPE SAMPLE_TYPE: the start of a recording in the pipe form, with one event.
pipe_of() {
	printf PERFILE2
	words 16
	# shellcheck disable=SC2046 # a list of words
	record 64 $(attr "$1" "$2") 7
}

# file_of DATA_SIZE FEATURES: the header of a recording in the file form, with one event.
file_of() {
	printf PERFILE2
	words 104 80 104 80 184 "$1" 0 0 "$2" 0 0 0
	# shellcheck disable=SC2046 # a list of words
	words $(attr 1 $TID) 0 0
}

# says STATUS TEXT [OPTION...]: decode of the file "in" exits with STATUS, and says TEXT.
says() {
	run "-$1" perf2json decode "${@:3}" in
	echo "$output"
	[[ $output == *"$2"* ]]
}

@test "damage in a pipe is reported with its place" {
	{ pipe_of 1 $TID && words $((9 | 4 << 48)); } >in
	says 1 "damaged at byte 96: no record has type 9 and size 4"
	{ pipe_of 1 $TID && record 64 1; } >in
	says 1 "the header record of type 64 at byte 96 is damaged"
	{ pipe_of 1 $TID && record 81 1 2; } >in
	says 1 "damaged at byte 96: zstd says"
	# The start of a zstd frame that asks for a window of 1 GiB.
	{ pipe_of 1 $TID && record 81 $((0xfd2fb528 | 0xa0 << 40)) 0; } >in
	says 1 "the zstd window at byte 96 is over the limit"
}

@test "a file that is unfinished, or has a damaged feature, says so" {
	{ file_of 0 0 && record 9 1; } >in
	says 1 "unfinished (its data size is 0); the whole records end at byte 200"
	{ file_of 16 8 && record 9 1 && words 216 8 1000; } >in
	says 1 "section at byte 216 is damaged"
}

@test "a file on stdin that cannot be copied names the directory" {
	{ file_of 16 0 && record 9 1; } >in
	TMPDIR=$PWD/absent run ! perf2json decode - < <(cat in)
	[[ $output == *"cannot keep a copy in $PWD/absent"* ]]
}

@test "a recording without formats or ids draws a warning" {
	{ pipe_of 2 $RAW && record 9 4; } >in
	says 0 "the recording has no format for"
	# shellcheck disable=SC2046 # a list of words
	{ pipe_of 1 $TID && record 64 $(attr 1 $TID) 8 && record 9 1; } >in
	says 0 "the records carry no event id"
}

@test "a copy that perf will not read draws a warning" {
	{ pipe_of 1 $READ && record 9 1; } >in
	says 0 "perf will not read this recording" --format perf.data -o copy.data
	{ pipe_of 2 $RAW && record 9 4; } >in
	says 0 "since the tracepoint's format is unknown" --format perf.data -o copy.data
}

@test "throttling draws a warning, and loss fails --strict" {
	{ pipe_of 1 $TID && record 5 1 7 7; } >in
	says 0 "the kernel throttled it"
	{ pipe_of 1 $TID && record 2 7 5; } >in
	run ! perf2json decode --strict in
	[[ $output == *"5 records were lost and 0 undecodable"* ]]
}

@test "waits are refused without the scheduler's events" {
	{ pipe_of 1 $((TID | TIME)) && record 9 1 1; } >in
	run ! perf2json decode --pair=offcpu in
	[[ $output == *"--pair=offcpu needs samples of sched:sched_switch"* ]]
}
