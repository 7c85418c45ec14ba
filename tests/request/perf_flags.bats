#!/usr/bin/env bats
# What a perf user types: flags, subcommands, lists, groups, terms and names.

load ../helpers

LSEEK=syscalls:sys_enter_lseek
TABLE=$BATS_TEST_DIRNAME/perf_lines.txt

# explains FILTER EXPECTED ARG...: about the events of explain ARG..., whether or not they open.
explains() {
	perf2json explain "${@:3}" >out 2>err </dev/null || (($? == 3)) || fail "$(<err)" || return
	results "def bits: .sample_type // [] | map(.[12:]) | join(\"|\"); .[0].events | $1" "$2"
}

# Both sides print "TYPE CONFIG MEMBER EXCLUDE_USER EXCLUDE_KERNEL PERIOD FREQ" for each event.
# perf prints an attr again when it retries, and adds dummy events of its own. It mounts tracefs.
perf_opens() {
	local quiet=()
	[[ $1 != record ]] || quiet=(-o "$BASHPID.data" --no-bpf-event --no-buildid --synth=no)
	set -- "${@/%100ms/100}"
	unshare --mount perf "$1" -vv "${quiet[@]}" "${@:2}" -- true 2>&1 </dev/null | awk '
		function flush() {
			if (open && (!failed || failed == -2) && !(f["type"] == 1 && f["config"] == "0x9"))
				print f["type"] + 0, f["config"] ? f["config"] : "0x0", member + 0, f["exclude_user"] + 0,
					f["exclude_kernel"] + 0, f["period"] + 0, f["freq"] + 0
			open = failed = member = 0
			split("", f)
		}
		/^perf_event_attr:/ { flush(); open = 1 }
		/^  / { f[$1] = $2 }
		/^  [{] sample_period/ { f["period"] = $NF }
		/^sys_perf_event_open: / && !/group_fd -1/ { member = 1 }
		/^sys_perf_event_open failed/ { failed = $NF }
		END { flush() }'
}

# The same from the answers of explain, with an empty line after each. $1 is the msr PMU's type.
perf2json_opens() {
	jq -r --arg msr "$1" 'def bit: if . then 1 else 0 end;
		def hex: (if . > 15 then . / 16 | floor | hex else "0x" end) + "0123456789abcdef"[. % 16:][:1];
		def type: . as $name | "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT" / " "
			| index($name[10:]) // {$msr}[$name];
		(foreach .events[] as $e ([]; . + [$e.group]; [($e.attr.type | type), ($e.attr.config | hex),
			($e.group and (.[:-1] | index($e.group)) | bit), ($e.attr.exclude_user | bit),
			($e.attr.exclude_kernel | bit), $e.attr.sample_period // $e.attr.sample_freq // 0,
			($e.attr.freq | bit)] | join(" "))), ""'
}

# The defaults for the period differ, so it is compared only where the command line gives one.
label_by_line() {
	awk 'NR == FNR { line[NR] = $0; next }
		!NF { n++; next }
		line[n + 1] !~ /^stat| -[Fc] |freq=|period=/ { $6 = $7 = "" }
		{ print line[n + 1] ": " $0 }' "$TABLE" -
}

@test "40 of perf's command lines open the events that perf opens" {
	need_root
	need_program perf
	[[ -d /sys/bus/event_source/devices/msr ]] || skip "needs the msr PMU"
	[[ ! -d /sys/bus/event_source/devices/cpu_atom ]] || skip "needs cores of one kind"
	# perf spends most of its time waiting for the kernel, so the lines run side by side.
	pids=()
	while read -ra words; do
		{ perf_opens "${words[@]}" && echo; } >"perf.$((100 + ${#pids[@]}))" 3>&- &
		pids+=($!)
		perf2json explain "${words[@]}" -- true >>explained 2>>err </dev/null || (($? == 3)) || fail "$(<err)"
	done <"$TABLE"
	wait "${pids[@]}"
	cat perf.1?? | label_by_line >theirs
	perf2json_opens "$(</sys/bus/event_source/devices/msr/type)" <explained | label_by_line >ours
	diff theirs ours
	equal "$(sed 's/: [^:]*$//' ours | uniq | wc -l)" 40
}

@test "a period samples every Nth hit, and a term wins over a flag and loses to the attr" {
	need_root
	trace -e "$LSEEK,$LSEEK/period=50,name=rare/" -c 10 --filter 'fd < 0x7fffffff || fd > 0' \
		perf2json-workload calls 1000
	# Each CPU's fd counts toward its own period.
	results 'group_by(.event) | map([.[0].event, length]) | .[0][0] == "rare" and
		(.[0][1] | . > 17 and . <= 20) and (.[1][1] | . > 97 and . <= 100)' true
	echo '[{"event": "cs/period=5/", "attr": {"sample_period": 7}}, "cs/period=5/", "cs", {"config": "cs"}]' >r.json
	explains 'map(.attr.sample_period)' '[7,5,3,null]' r.json -c 3 true
	explains 'map(.attr | [.sample_freq, bits])' '[[9,"IP|TID|TIME|ADDR|CPU|PERIOD"]]' -F 9 -e faults true
}

@test "the flags are request keys too, and the command line wins" {
	echo '{"event": "cpu-clock", "period": 100000, "call_graph": "fp,9"}' >r.json
	explains 'map(.attr | [.sample_period, .sample_max_stack, bits])' \
		'[[100000,9,"IP|TID|TIME|CALLCHAIN|CPU|PERIOD"]]' r.json true
	explains 'map(.attr.sample_freq)' '[50]' r.json -F 50 true
	explains 'map(.attr.sample_freq)' "[$(</proc/sys/kernel/perf_event_max_sample_rate)]" -F max -e cpu-clock true
}

@test "-g gives named frames, and a term can turn it off or on" {
	trace record -g -e page-faults:u,minor-faults/call-graph=no/u perf2json-workload touch 5
	results 'group_by(.event) | map(any(.[].sample.frames[]?; .name == "main"))' '[false,true]'
	trace -e page-faults/call-graph=fp/u perf2json-workload touch 5
	results 'any(.[].sample.frames[]; .name == "main")' true
}

@test "--filter applies to every event of the -e before it, and to no other" {
	need_root
	trace stat -e $LSEEK/name=a/,$LSEEK/name=b/ --filter 'offset < 30' --filter 'offset >= 10' \
		-e $LSEEK/name=c/ perf2json-workload calls 100
	results 'map([.event, .record.value])' '[["a",20],["b",20],["c",100]]'
}

@test "with :S the leader samples, and reads the others" {
	need_root
	trace -e "{$LSEEK,syscalls:sys_exit_lseek}:S" -- taskset -c 0 perf2json-workload calls 3
	results 'samples | map(.read.values | map(.value))' '[[1,0],[2,1],[3,2]]'
}

@test "commas and braces split only what was never one event" {
	run -0 unit event_list 'a, b:u ,{c,d}:S,{e}' 'cpu/event=1,umask=2/u,sched/x,sched/y,mem:0x10/8:w,mem:0x20/4' \
		'uprobe:./a,{b}/c:f(int, long),uprobe:x:g<a,b>::operator<<,uprobe:x:operator,(A),s:[a,b]*' \
		'{uprobe:x:f::{lambda(int)#1},kprobe:g at=p->q:u8}' "cs/name='a,b'/,{mem:0x8/8:w/period=2/}"
	equal "$output" "a | b:u | 1 c S | 1 d S | 2 e
cpu/event=1,umask=2/u | sched/x | sched/y | mem:0x10/8:w | mem:0x20/4
uprobe:./a,{b}/c:f(int, long) | uprobe:x:g<a,b>::operator<< | uprobe:x:operator,(A) | s:[a,b]*
1 uprobe:x:f::{lambda(int)#1} | 1 kprobe:g at=p->q:u8
cs/name='a,b'/ | 1 mem:0x8/8:w/period=2/"
	trace_exits 2 -- true <<<'{"event": "cs,faults"}'
	contains "$(<err)" "more than one event"
}

@test "each event is named as it was typed, unless a term names it" {
	need_root
	explains 'map(.name)' \
		"[\"tracepoint:$LSEEK\",\"$LSEEK/period=2/u\",\"a,b\",\"mem:0x1000/8:w/period=2/\",\"faults\"]" \
		-e "tracepoint:$LSEEK,${LSEEK%k}?/period=2/u,cs/name='a,b'/,mem:0x1000/8:w/period=2/,{faults}:u" true
	results '.[0].events | map(.attr.sample_period)' '[1,2,1,2,1]'
	explains 'map(.attr | [.inherit, .write_backward, .sample_max_stack, bits])' \
		'[[false,true,4,"IP|TID|CPU"]]' -e cs/no-inherit,overwrite,max-stack=4,time=0/ true
}

@test "a command needs no -- once the events are known, and a .json word is the request" {
	echo '{"event": "page-faults:u", "command": ["false"]}' >r.json
	for events in r.json '-f r.json' '-e task-clock:u' stat; do
		read -ra args <<<"$events"
		trace "${args[@]}" -q sh -c 'echo "$*" >>args' sh x -n -- y
	done
	equal "$(uniq -c args | xargs)" "4 x -n -- y"
	trace -n 1 r.json -q -- true
	results length 1
}

@test "record and stat never read stdin, and have perf's defaults" {
	trace stat -q -o counts cat <<<kept
	equal "$(<out)" kept
	query counts 'map(.event)[:4]' '["task-clock","context-switches","cpu-migrations","page-faults"]'
	query counts 'all(.type == "PERF_RECORD_READ") and .[3].record.value > 10' true
	trace stat -e faults/period=2,call-graph=fp/u true
	results 'map(.type)' '["PERF_RECORD_READ"]'
	trace explain record true </dev/null
	if has_counters; then
		results '.[0].events | map(.name)' '["cycles"]'
	else
		results '.[0].events | map(.name)' '["cpu-clock"]'
		[[ $(<err) != *@(cycles|counters)* ]] || fail "$(<err)"
		query counts length 4
	fi
}

@test "an ordinary user hears once that stat's defaults leave the kernel out" {
	need_paranoid_2
	AS=as_user trace stat true
	equal "$(grep -c 'exclude_kernel is set' err)" 1
	results 'map(select(.event == "page-faults").record.value > 10)' '[true]'
}

@test "stat --text is a table of counts, and of their rises with -I" {
	need_root
	trace stat --text -e task-clock,$LSEEK perf2json-workload calls 12345
	contains "$(<out)" "Counts for 'perf2json-workload calls 12345':"
	grep -Eq '^ +[0-9]+\.[0-9]{2} msec task-clock +# +[0-9.]+ CPUs utilized$' out
	grep -Eq "^ +12,345 +$LSEEK +# +[0-9.]+ [KM]/sec$" out
	grep -Eq '^ +[0-9]+\.[0-9]{9} seconds time elapsed$' out
	awk '/seconds (user|sys)$/ { rows++; sum += $1 } END { exit !(rows == 2 && sum > 0) }' out
	trace stat --text -I 20ms -e $LSEEK sh -c 'perf2json-workload calls 300; sleep 0.1; perf2json-workload calls 400'
	equal "$(awk "/$LSEEK/"' { rows++; sum += $2 } END { print (rows > 2), sum }' out)" "1 700"
}

@test "a name's inherit gives way only where the run would be refused" {
	need_root
	trace --exact -e $LSEEK perf2json-workload calls 7
	results length 7
	contains "$(<err)" "inherit is left out" --cpu
	trace -- perf2json-workload calls 7 <<<'[{"event": "'$LSEEK'", "group": "g"}, {"attr": {"config": "cs"}, "group": "g"}]'
	results 'samples | length' 7
	contains "$(<err)" "inherit is left out" "context-switches lacks it"
	explains 'map(.attr.inherit)' '[true]' --exact -C 0 -e cs true
	explains 'map(.attr.inherit)' '[true]' stat --exact -e cs true
	trace_exits 3 --exact -- true <<<'{"event": "cs", "attr": {"inherit": true}}'
}

@test "explain warns that it has no text view, and stat has a use for --interval" {
	trace explain --text -e dummy:u true
	contains "$(<err)" "explain has no text view"
	trace stat -I 1s -e cs:u,task-clock:u true
	[[ $(<err) != *interval* ]]
}

@test "what perf takes and perf2json does not is refused with what to type" {
	while IFS='|' read -r words expected; do
		read -ra args <<<"$words"
		trace_exits 2 "${args[@]}" </dev/null
		contains "$(<err)" "$expected"
	done <<-'END'
		record -F 9 -c 9 true|--freq and --period cannot be combined
		stat -I 1000 true|write 1000ms
		record --delay 5 true|write 5ms
		stat -d true|-e L1-dcache-loads,
		stat -r 3 true|--append
		stat -A true|--per cpu
		stat -g true|perf2json record
		record -b true|cycles/branch_type=any/
		record --call-graph sframe true|fp[,DEPTH]
		record --call-graph dwarf,70000 true|1 to 65528
		--filter fd==1 -e cs true|no -e comes before it
		-e cs list|a command of that name after --
		-e cs, true|name is empty
		-e {cs,faults true|lacks its }
		-e {cs,{faults}} true|cannot hold another
		-e cs:R true|WEIGHT_STRUCT
		-m lots -e cs true|a size such as 512K
		-A -e cs true|--per cpu
		top|--by symbol.name
		-e cs/perod=1/ true|did you mean "period"?
		-e cs/nr=1/ true|-n N
		stat -e duration_time true|time elapsed
		script|perf2json decode
	END
}

@test "every flag of perf record and perf stat is taken, or refused with advice of its own" {
	need_program perf
	for command in record stat; do
		read -ra flags < <(perf $command --list-opts | xargs)
		((${#flags[@]} > 40))
		for flag in "${flags[@]}"; do
			run perf2json $command --help "$flag"
			case $status:$output in
			2:*'did you mean'* | 2:*'lists the options'*) fail "$command $flag: $output" ;;
			0:[Uu]sage* | 2:perf2json:*"$flag"*) ;;
			*) fail "$command $flag: status $status: $output" ;;
			esac
		done
	done
}

@test "the rest of perf's grammar: numbers, quotes, weak groups, branch types and sizes" {
	explains 'map([.name, .attr.config, .attr.sample_period, .attr.exclude_kernel])' \
		$'[["1:0x2:u",2,1,true],["1:5/period=4/u",5,4,true],["\'faults\':u",2,1,true]]' \
		-e "1:0x2:u,1:5/period=4/u,'faults':u" true
	explains 'map(.group != null)' '[true,true]' -e '{faults,minor-faults}:uW' true
	explains 'map(.attr | [.bp_type, .exclude_kernel])' '[[["HW_BREAKPOINT_W"],true]]' -e mem:0x1000:wu true
	explains 'map(.attr.branch_sample_type)' '[["PERF_SAMPLE_BRANCH_USER","PERF_SAMPLE_BRANCH_ANY_RETURN"]]' \
		-e cycles/branch_type=any_ret,branch_type=u/ true
	trace explain -m 100K -e faults:u true
	results '.[0].pages' $((131072 / $(getconf PAGESIZE)))
}

@test "a period that replaces a frequency is not cancelled by PERIOD" {
	echo '{"event": "faults:u", "attr": {"sample_period": 10}}' >r.json
	explains 'map(.attr | [.sample_period, bits]) | unique' '[[10,"IP|TID|TIME|ADDR|CPU"]]' \
		r.json -F 9 -e faults/freq=9,period=10/u true
}

# Those that watch whole CPUs are only explained.
# shellcheck disable=SC2016
@test "the manual's commands in place of perf's work" {
	need_root
	sed -n '/^| With perf/,/^$/s/^| .* | `perf2json \(.*\)` |$/\1/p' "$ROOT/docs/perf.md" >commands
	equal "$(wc -l <commands)" 13
	while read -r line; do
		[[ $line != *@( -a |--pair=runq)* ]] || line="explain $line"
		sh -c "perf2json $line" >out 2>err </dev/null || fail "$line" "$(<err)"
		[[ -s out || -s err || $line == *" -o "* ]] || fail "$line printed nothing"
	done <commands
}

@test "a system call's bare name suggests its entry and its exit" {
	need_root
	trace_exits 2 -e openat true
	contains "$(<err)" '"syscalls:sys_enter_openat", or "syscalls:sys_exit_openat"'
}

@test "the shells complete lists, groups, subcommands, choices, fields and a command without --" {
	need_program zsh
	[[ $VARIANT == release ]] || skip "sanitizers can hang at their exit under an interactive shell"
	mkdir -p share/{bash-completion/completions,zsh/site-functions}
	cp "$ROOT/packaging/bash/perf2json" share/bash-completion/completions
	cp "$ROOT/packaging/zsh/_perf2json" share/zsh/site-functions
	touch unique.json
	mapfile -t cases <<-'END'
		perf2json reco => perf2json record
		perf2json help deco => perf2json help decode
		perf2json decode --inp => perf2json decode --input
		perf2json uniq => perf2json unique.json
		perf2json explain sta => perf2json explain stat
		perf2json stat -e cs,page-f => perf2json stat -e cs,page-faults
		perf2json record --call-graph dw => perf2json record --call-graph dwarf
		perf2json explain record -F 9 perf2json-wo => perf2json explain record -F 9 perf2json-workload
		perf2json -e cs cat uniq => perf2json -e cs cat unique.json
		perf2json unique.json perf2json-wo => perf2json unique.json perf2json-workload
		perf2json --min-d => perf2json --min-duration
		perf2json --format perf => perf2json --format perf.data
		perf2json stat --per th => perf2json stat --per thread
		perf2json --pair=off => perf2json --pair=offcpu
		perf2json decode --fields time,cgroup_p => perf2json decode --fields time,cgroup_path
		perf2json decode --weight dur => perf2json decode --weight duration
	END
	((EUID)) || cases+=("perf2json -e cs,$LSEEK --by pid,raw.wh => perf2json -e cs,$LSEEK --by pid,raw.whence")
	for shell in bash zsh; do
		timeout 60 zsh -f "$ROOT/tests/packaging/complete.zsh" $shell "$PWD/share" "${cases[@]%% => *}" >completed
		printf '%s\n' "${cases[@]##* => }" | diff - <(sed 's/=$//' completed)
	done
}
