#!/usr/bin/env bats
# describe, and the --text views.

load ../helpers

# A saved tracefs with the events demo:shapes (id 7) and demo:tail (id 8).
make_tracefs() {
	local field='\tfield:%s;\toffset:%s;\tsize:%s;\tsigned:%s;\n'
	mkdir -p saved/events/demo/{shapes,tail}
	# shellcheck disable=SC2059
	{
		printf 'name: shapes\nID: 7\nformat:\n'
		printf "$field" 'short mode' 0 2 1 '__data_loc char[] path' 4 4 0 \
			'unsigned long site' 8 8 0 'u8 key[34]' 16 34 0
		printf '\nprint fmt: "%%pS", (void *)REC->site\n'
	} >saved/events/demo/shapes/format
	# shellcheck disable=SC2059
	{
		printf 'name: tail\nID: 8\nformat:\n'
		printf "$field" 'bool on' 0 1 0 'char buf[]' 1 0 0
	} >saved/events/demo/tail/format
}

@test "describe prints the file's facts and each field's JSON" {
	make_tracefs
	perf2json describe --tracefs saved demo:shapes >out.json
	query out.json '.[0] | del(.fields)' \
		'{"event":"demo:shapes","id":7,"print_fmt":"\"%pS\", (void *)REC->site"}'
	query out.json '.[0].fields[0]' \
		'{"name":"mode","type":"short","offset":0,"size":2,"signed":true,"json":"number"}'
	query out.json '.[0].fields[1:] | map([.type, .json])' \
		'[["__data_loc char[]","text"],["unsigned long","address"],["u8[34]","bytes"]]'
}

@test "describe takes names, paths, globs and ids" {
	make_tracefs
	perf2json describe --tracefs saved demo/tail 7 'demo:*' 'ta*' >out.json
	query out.json 'map(.id)' '[8,7,7,8,8]'
}

@test "describe prints nothing when a name is wrong" {
	make_tracefs
	run -2 --separate-stderr perf2json describe --tracefs saved demo:tail demo:shape
	equal "$output" ""
	# shellcheck disable=SC2154
	contains "$stderr" '"demo:shape"' demo:shapes
	run -2 perf2json describe --tracefs saved 99
	contains "$output" "no tracepoint has the id 99"
	run -2 perf2json describe
	contains "$output" "describe needs a tracepoint"
}

@test "a damaged format does not hide the others" {
	make_tracefs
	: >saved/events/demo/shapes/format
	run -1 --separate-stderr perf2json describe --tracefs saved 'demo:*'
	equal "$(jq -r .event <<<"$output")" demo:tail
	contains "$stderr" "demo:shapes: damaged format file"
}

@test "describe --text draws fields, holes and dynamic data" {
	make_tracefs
	perf2json describe --text --tracefs saved 'demo:*' >out.txt
	diff - out.txt <<-'EOF'
		demo:shapes  id 7, fixed size 50
		  offset  size  0 1 2 3 4 5 6 7  field  type               json
		       0     2  # # . . . . . .  mode   short              number (s16)
		       2     2  . . x x . . . .  (hole)
		       4     4  . . . . @ @ @ @  path   __data_loc char[]  text
		       8     8  # # # # # # # #  site   unsigned long      address, named
		      16    34  # # # # # # # #  key    u8[34]             bytes
		                : 3 more rows
		                # # . . . . . .
		     50+   any  ~ ~ ~ ~ ~ ~ ~ ~  <- path: u16 offset at 4, u16 length at 6

		demo:tail  id 8, fixed size 1
		  offset  size  0 1 2 3 4 5 6 7  field  type    json
		       0     1  # . . . . . . .  on     bool    boolean
		       1  rest  . ~ ~ ~ ~ ~ ~ ~  buf    char[]  text
	EOF
}

@test "describe --text says where the offsets of an array of strings are" {
	mkdir -p saved/events/demo/texts
	printf 'name: texts\nID: 9\nformat:\n\tfield:__data_loc char[][2] argv;\toffset:8;\tsize:8;\tsigned:0;\n\nprint fmt: ""\n' \
		>saved/events/demo/texts/format
	trace describe --text --tracefs saved demo:texts
	contains "$(<out)" "argv: a u16 offset and a u16 length for each, from 8 on"
}

@test "describe lists a field's names with their values" {
	need_root
	trace describe 'syscalls:sys_*_openat' sock:inet_sock_set_state
	results 'map(.fields | map({(.name): .names}) | add) | [.[0].flags.O_CREAT, .[1].ret.ENOENT, .[2].newstate.TCP_LISTEN]' \
		'[64,-2,10]'
	trace describe --text sock:inet_sock_set_state
	contains "$(<out)" "newstate: TCP_ESTABLISHED=1 TCP_SYN_SENT=2"
}

@test "describe shows a kernel function's parameters and their types" {
	[[ -r /sys/kernel/btf/vmlinux ]] || skip "needs the kernel's BTF"
	trace describe kprobe:vfs_read
	results '.[0] | [.event, .id, (.fields[5:] | map("\(.type) \(.name)"))]' \
		'["kprobe:vfs_read",null,["struct file * file","char * buf","size_t count","loff_t * pos"]]'
	trace describe --text kprobe:vfs_read
	grep -Eq ' count +size_t +number \(u64\)$' out
	trace_exits 2 describe kprobe:vfs_raed
	contains "$(<err)" 'did you mean "vfs_read"?'
}

@test "describe shows the arguments that a probe names" {
	# shellcheck disable=SC2016
	trace describe 'uprobe:perf2json-workload:workload_function n=$arg1:s32 text=$arg2:string'
	results '.[0].fields[4:] | map([.name, .json])' \
		'[["__probe_ip","address"],["n","number"],["text","text"],["__probe_whole","boolean"]]'
	trace_exits 2 describe mem:0x1000
}

@test "describe covers this kernel" {
	need_root
	perf2json describe '*:*' >out.json
	query out.json 'any(.event == "sched:sched_switch")' true
	query out.json '[length, (map(.fields[]) | length)]' "$(unit formats | jq -c '[.events, .fields]')"
}

@test "--text prints one aligned line per record" {
	need_root
	perf2json --text --names -e 'syscalls:sys_*_lseek' -o out.txt -- perf2json-workload calls 3
	equal "$(sed -E 's/^ *[0-9]+\.[0-9]{6} \[[0-9]{3}\] +[0-9]+  //' out.txt | tail -n 2)" \
		"syscalls:sys_enter_lseek  fd=4294967295 offset=2 whence=SEEK_SET
syscalls:sys_exit_lseek   ret=EBADF"
	equal "$(awk '{ print index($0, "syscalls:") }' out.txt | uniq -c | awk '{ print $1 }')" 6
}

@test "--text --raw both puts each field beside its bytes" {
	need_root
	perf2json --text --raw both -e syscalls:sys_enter_lseek -o out.txt -- perf2json-workload calls 3
	grep -E '^ +24  02 00 00 00 00 00 00 00  offset +2$' out.txt
	grep -E '^ +12  (.. ){4} +\(unused\)$' out.txt
}

@test "--text lets no control byte of the traced process through" {
	perf2json --text --symbols -e dummy -e page-faults -o out.txt -- \
		perf2json-workload name $'\e[2J\a\n\xc2\x9b\x9b' touch 1
	contains "$(<out.txt)" 'comm="\x1b[2J\x07\n\xc2\x9b'
	run -1 env LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f\x9b]' out.txt
	run -1 grep -a 'page-faults .*comm_hex' out.txt
}

@test "--text has colour only on a terminal, and not under NO_COLOR" {
	need_program script
	make_tracefs
	for command in "perf2json describe --text --tracefs saved demo:tail" \
		"perf2json -q --text -e page-faults -n 1 -- true"; do
		contains "$(env -u NO_COLOR TERM=xterm script -qec "$command" /dev/null)" $'\e[1m'
		plain=$(NO_COLOR=1 TERM=xterm script -qec "$command" /dev/null)
		[[ $plain && $plain != *$'\e['[0-9]m* ]]
		plain=$($command)
		[[ $plain && $plain != *$'\e'* ]]
	done
}
