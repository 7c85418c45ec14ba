# shellcheck shell=bash
# --unwind and --lines against perf script, on a profile of python3, which keeps no frame pointers.
# The CPU figures include start-up. perf's leave out the addr2line processes that it starts.
RUNS=${RUNS:-3}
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

perf record -q -N --no-bpf-event -m 4M "${PROFILE[@]}" -o perf.data -- "${BUSY[@]}" 1.25
perf record -q -N --no-bpf-event -m 4M "${PROFILE[@]}" -o large.data -- "${BUSY[@]}" 12.5
samples=$(perf2json decode -q --fields tid large.data | grep -c '^{"tid"')

compare_cpu "\`--unwind\`: CPU for $((samples / 1000))k samples" "\`perf script\`" 10 \
	perf2json decode -q --unwind large.data --against perf script -i large.data
RUNS=1 compare_cpu "\`--unwind --lines\`: CPU for the same" "\`perf script -F +srcline --inline\`" 10 \
	perf2json decode -q --unwind --lines large.data \
	--against perf script -F +srcline --inline -i large.data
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
