# shellcheck shell=bash
# --unwind and --lines against perf script and samply, on the deep stacks of python3 and the shallow
# ones of gzip. Neither keeps frame pointers.
# The CPU figures include start-up. perf's leave out the addr2line processes that it starts.
RUNS=${RUNS:-11}
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# busy.py SECONDS: uses that much CPU time in each of two processes.
cat >busy.py <<'END'
import json, os, sys, time
child = os.fork()
while time.process_time() < float(sys.argv[1]):
    for i in range(200):
        json.loads(json.dumps({str(i): [i, i / 3, "x" * 5000]}))
if child:
    os.wait()
END
BUSY=(/usr/bin/python3 busy.py)
PROFILE=(-e cpu-clock -F 4000 --call-graph dwarf)

SAMPLY=${SAMPLY:-$ROOT/build/conda/samply/bin/samply}
seq 6000000 >numbers

# record FILE EVENT HZ COMMAND...
record() {
	perf record -q -N --no-bpf-event -m 4M -o "$1" -e "$2" -F "$3" --call-graph dwarf -- \
		"${@:4}" >/dev/null
}

# floor_ratio FILE PEER...: as cpu_ratio, for the work that comes before any stack can be named: to
# pass over the records of FILE, and to read kallsyms if a sample is in the kernel.
floor_ratio() {
	local ours peer kallsyms=0
	read -r _ ours peer < <(cpu_ratio perf2json decode -q --fields tid "$1" --against "${@:2}")
	[[ $1 == shallow.data ]] || kallsyms=$(taskset -c 0 bench-measure cpu cat /proc/kallsyms)
	echo "$(calc "($ours + $kallsyms) / $peer" 4) $(calc "$ours" 3) $(calc "$kallsyms" 3)"
}

# show_floor FILE DIVISOR PEER...
show_floor() {
	local ratio file kallsyms
	read -r ratio file kallsyms < <(median floor_ratio "$1" "${@:3}")
	printf '| Its floor | %s s for the file, %s s for kallsyms | | %s%% of what the target allows | |\n' \
		"$file" "$kallsyms" "$(calc "100 * $ratio * $2")"
}

# compare_stacks FILE WHAT DIVISOR
compare_stacks() {
	local ours=(perf2json decode -q --unwind) samples
	samples=$(perf2json decode -q --fields tid "$1" | grep -c '^{"tid"')
	compare_cpu "\`--unwind\`: CPU for $samples samples of $2" "\`perf script --no-inline\`" "$3" \
		"${ours[@]}" "$1" --against perf script --no-inline -i "$1"
	show_floor "$1" "$3" perf script --no-inline -i "$1"
	compare_cpu "The same with \`--fields time,frames\`" "whole lines" 1 \
		"${ours[@]}" --fields time,frames "$1" --against "${ours[@]}" "$1"
}

record shallow.data cpu-clock:u 20000 gzip -9 -c numbers
compare_stacks shallow.data "gzip, in user mode" 12
record mixed.data cpu-clock 10000 gzip -c numbers
compare_stacks mixed.data "gzip, some in the kernel" 4
record deep.data cpu-clock 10000 "${BUSY[@]}" 2
compare_stacks deep.data "python3, some in the kernel" 10
compare_cpu "The same, folded" "\`samply import\` $("$SAMPLY" --version | cut -d ' ' -f 2)" 3 \
	perf2json decode -q --unwind --format folded deep.data \
	--against "$SAMPLY" import --save-only -o profile.json deep.data
show_floor deep.data 3 "$SAMPLY" import --save-only -o profile.json deep.data
RUNS=1 compare_cpu "The same with \`--lines\`" "\`perf script -F +srcline --inline\`" 10 \
	perf2json decode -q --unwind --lines deep.data \
	--against perf script -F +srcline --inline -i deep.data

record perf.data cpu-clock 10000 "${BUSY[@]}" 0.2
mv deep.data large.data
compare_memory "\`--unwind --lines\`" perf2json decode -q --unwind --lines

read -r samples lost < <(perf2json -q --meta --lines "${PROFILE[@]}" -- "${BUSY[@]}" 5 |
	tail -n 1 | jq -r '.record | "\(.samples) \(.lost)"')
row "\`--unwind --lines\`, live at 4,000 Hz on two CPUs" "$lost lost, of $samples" "" "none lost" \
	"$lost == 0 && $samples >= 30000"

# peak_with COUNT: one process after another, each with a few dozen samples.
peak_with() {
	peak_mib perf2json -q --lines --call-graph dwarf -e page-faults:u -c 2 -o /dev/null -- \
		sh -c "i=0; while [ \$((i += 1)) -le $1 ]; do /bin/true; done"
}

few=$(peak_with 1000)
many=$(peak_with 10000)
row "\`--unwind --lines\`: peak memory after 10,000 short-lived processes" "$many MiB" \
	"$few MiB, after 1,000" "level" "$many <= 1.2 * $few + 4"
