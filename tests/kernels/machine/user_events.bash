# shellcheck shell=bash disable=SC2034
# Events that a program defines and writes. No kernel of Debian's has them; try one with -k.
GUESTS="6.12"
PROGRAMS="tests/kernels/user_events.c"

TRACEFS=/sys/kernel/tracing

# declare_event 'NAME FIELDS': an event must exist before perf2json can open it.
declare_event() {
	mount -t tracefs tracefs $TRACEFS
	[[ -e $TRACEFS/user_events_data ]] || skip "needs USER_EVENTS"
	echo "u:$1" >>$TRACEFS/dynamic_events
}

# decodes 'NAME FIELDS' HEX WANTED [OPTION]...
decodes() {
	declare_event "$1"
	trace --strict -e "user_events:${1%% *}" "${@:4}" -- user_events "$1" "$2"
	query "$SAMPLES"' | map(.raw | with_entries(select(.key | startswith("common_") | not)))' "$3"
}

test_a_user_event_has_integers_of_each_type_with_no_padding() {
	decodes "numbers s8 a;u8 b;s16 c;u16 d;s32 e;u32 f;s64 g;u64 h;char i;unsigned char j;short k;unsigned short l;int m;unsigned int n" \
		"$(printf 'fe%s' '' '' ff ff ffffff ffffff ffffffffffffff ffffffffffffff '' '' ff ff ffffff ffffff)" \
		'[{"a":-2,"b":254,"c":-2,"d":65534,"e":-2,"f":4294967294,"g":"-2","h":"18446744073709551614","i":-2,"j":254,"k":-2,"l":65534,"m":-2,"n":4294967294}]' \
		--int64 string
}

test_a_user_event_has_arrays_and_structures() {
	decodes "arrays char[4] text;char[2] full;unsigned char[3] bytes;struct point place 3;struct pair both 4" \
		"6869000078790100ff0102ff010203ff" \
		'[{"text":"hi","full":"xy","bytes":"0100ff","place":"0102ff","both":"010203ff"}]'
}

# A location is an offset and a size, of 16 bits each. That of __data_loc counts the 8 common bytes.
test_a_user_event_has_strings_after_its_fields() {
	decodes "strings __rel_loc char[] first;__data_loc char[] second;__rel_loc unsigned char[] third;u8 last" \
		"09000300180004000800030007""616200""63646500""01ff00" \
		'[{"first":"ab","second":"cde","third":"01ff00","last":7}]'
}

test_a_user_event_takes_a_filter_and_goes_through_a_recording() {
	local definition="request u32 id;__rel_loc char[] path"
	declare_event "$definition"
	trace -e user_events:request --filter 'path ~ "/b*"' --format perf.data -o perf.data -- \
		user_events "$definition" 01000000000003002f6100 02000000000003002f6200
	trace decode --fields raw.id,raw.path --format csv perf.data
	equal "$(tail -n +2 out)" 2,/b
}
