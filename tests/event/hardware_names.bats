#!/usr/bin/env bats
# Names for hardware events: PMUs as sysfs describes them on real machines, and vendors' names.

load ../helpers

PMUS=sys/bus/event_source/devices
LSEEK=syscalls:sys_enter_lseek

# pmu NAME TYPE FILE=TEXT...
pmu() {
	local file
	mkdir -p "$PMUS/$1"/{format,events}
	echo "$2" >"$PMUS/$1/type"
	for file in "${@:3}"; do
		echo "${file#*=}" >"$PMUS/$1/${file%%=*}"
	done
}

# resolves: lines of "NAME[@CPUS] => what tests/event/unit/pmu.c prints", where * stands for any text.
resolves() {
	local cases i
	mapfile -t cases
	run -0 unit pmu $PMUS "${cases[@]%% => *}"
	for i in "${!cases[@]}"; do
		# shellcheck disable=SC2053
		[[ ${lines[i]} == ${cases[i]#* => } ]] || fail "${cases[i]}" "but got: ${lines[i]}" || return
	done
}

INTEL=(format/event=config:0-7 format/umask=config:8-15 format/ldlat=config1:0-15)

# with_pmus COMMAND...: with the made-up PMUs in the place of the machine's.
with_pmus() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount --bind "$0" "/$0" && exec "$@"' $PMUS "$@"
}

@test "a core PMU takes perf's ways to name an event, and the user's terms win" {
	pmu cpu 4 "${INTEL[@]}" events/mem-loads=event=0xcd,umask=0x1,ldlat=3 events/cpu-cycles=event=0x3c
	resolves <<-'END'
		cpu/mem-loads/ => type 4 config 1cd config1 3 period 999 flags 400
		cpu/ldlat=30,mem-loads/ => type 4 config 1cd config1 1e *
		cpu/event=mem-loads/ => type 4 config 1cd config1 3 *
		cpu/MEM-LOADS/ => type 4 config 1cd config1 3 *
		mem-loads => type 4 config 1cd config1 3 period 999 flags 400
		mem-loads:upp => type 4 config 1cd config1 3 period 999 flags 10460
		mem-loads/ldlat=50,period=9/ => type 4 config 1cd config1 32 period 9 flags 0
		cpu/r1a8/ => type 4 config 1a8 *
		cpu/r0x1a8,name=x/ => type 4 config 1a8 *
		cpu/cpu-cycles/ => type 4 config 3c *
		cpu/cycles/ => type 0 config 0 config1 0 period 999 flags 400
		cpu/LLC-misses/ => type 3 config 10002 *
		cpu/event=nothing/ => PMU cpu has no event or term "nothing"
	END
}

@test "a field may be split over several ranges, and an event may require a term" {
	pmu cpu 4 format/event=config:0-7,32-35 format/umask=config:8-15
	pmu link 20 format/event=config:0-7 format/lane=config1:0-3,8-11 events/flits=event=5,lane=?
	pmu broken 21 format/event=config:60-70
	resolves <<-'END'
		cpu/event=0x28f,umask=3/ => type 4 config 20000038f *
		link/flits/ => event flits of PMU link needs the term "lane"
		link/lane=0x21,flits/ => type 20 config 5 config1 201 *
		flits/lane=0/ => type 20 config 5 config1 0 *
		broken/event=1/ => *sysfs has no usable format for "event"
		link/cycles/ => PMU link has no event or term "cycles"
	END
}

@test "on hybrid cores a name opens on each PMU that has it, on that PMU's CPUs" {
	pmu cpu_core 4 "${INTEL[@]}" cpus=0-3 events/slots=umask=4 events/mem-loads=event=0xcd,umask=1
	pmu cpu_atom 10 "${INTEL[@]}" cpus=4-7 events/mem-loads=event=0xd0,umask=5
	resolves <<-'END'
		cycles => type 0 config 0 * | cpu_atom 0:a00000000 on 4-7 | cpu_core 0:400000000 on 0-3
		LLC-misses => * | cpu_atom 3:a00010002 on 4-7 | cpu_core 3:400010002 on 0-3
		r3c => * | cpu_atom 10:3c on 4-7 | cpu_core 4:3c on 0-3
		mem-loads => * | cpu_atom 10:5d0 on 4-7 | cpu_core 4:1cd on 0-3
		slots => * flags 400 | cpu_core 4:400 on 0-3
		cpu_atom/instructions/ => * flags 400 | cpu_atom 0:a00000001 on 4-7
		default_core/event=0x3c/ => * | cpu_atom 10:3c on 4-7 | cpu_core 4:3c on 0-3
		cycles@2-4 => * | cpu_atom 0:a00000000 on 4 | cpu_core 0:400000000 on 2-3
		cycles@1 => * flags 400 | cpu_core 0:400000000 on 1
		page-faults => * flags 0
	END
}

@test "so it does on big.LITTLE" {
	pmu armv8_cortex_a53 8 format/event=config:0-15 cpus=0-3 events/inst_retired=event=0x0008
	pmu armv8_cortex_a72 9 format/event=config:0-15 cpus=4-5 events/inst_retired=event=0x0008
	resolves <<-'END'
		instructions => * | armv8_cortex_a53 0:800000001 on 0-3 | armv8_cortex_a72 0:900000001 on 4-5
		INST_RETIRED => * | armv8_cortex_a53 8:8 on 0-3 | armv8_cortex_a72 9:8 on 4-5
	END
}

@test "numbered instances match without the number, and open once in each package" {
	for cpu in 0 1 2 3; do
		mkdir -p sys/devices/system/cpu/cpu$cpu/topology
		echo $((cpu / 2)) >sys/devices/system/cpu/cpu$cpu/topology/physical_package_id
	done
	for n in 0 1; do
		pmu uncore_imc_$n 3$n "${INTEL[@]}" cpumask=0,2 events/clockticks=event=0 \
			events/cas_count_read{=event=4\,umask=3,.unit=MiB,.scale=6.103515625e-5}
	done
	pmu uncore_imc_free_running_0 40 "${INTEL[@]}" cpumask=0,2 events/clockticks=event=0xff
	pmu uncore_cha_0 42 "${INTEL[@]}" cpumask=0,2 alias=uncore_type_0_0
	pmu power 41 "${INTEL[@]}" cpumask=0,2 events/energy-pkg{=event=0x02,.unit=Joules,.scale=2.3283064365386962890625e-10}
	resolves <<-'END'
		uncore_imc/cas_count_read/ => * unit MiB scale 6.10352e-05 | uncore_imc_0 30:304 on 0,2 | uncore_imc_1 31:304 on 0,2
		imc/event=1/ => * | uncore_imc_0 30:1 on 0,2 | uncore_imc_1 31:1 on 0,2
		uncore_type_0/event=1/ => * | uncore_cha_0 42:1 on 0,2
		cas_count_read@2-3 => * | uncore_imc_0 30:304 on 2 | uncore_imc_1 31:304 on 2
		uncore_imc_1/cas_count_read/@1,3 => type 31 * scale 6.10352e-05 | uncore_imc_1 31:304 on 0,2
		power/energy-pkg/@1 => type 41 config 2 * unit Joules scale 2.32831e-10 | power 41:2 on 0
		clockticks => several kinds of PMU have an event "clockticks"
	END
}

# These PMUs have the type of tracepoints, so the kernel counts a known number of hits on each.
@test "a shared PMU counts once on each instance, in a group and with --cpu too" {
	need_root
	need_cpus 2
	id=$(perf2json list $LSEEK | jq .id)
	for n in 0 1; do
		pmu uncore_box_$n 2 cpumask=0 events/seeks{=config="$id",.unit=kiloseeks,.scale=0.001}
	done
	work=(--filter 'comm == "p2j-counters"' perf2json-workload name p2j-counters pin 0 calls 500 pin 1 calls 70)
	for options in '-a -e box/seeks/' '-a -C 0-1 -e seeks' "-a -e {$LSEEK/name=leader/,seeks}" '-e seeks'; do
		read -ra args <<<"$options"
		AS=with_pmus trace stat "${args[@]}" "${work[@]}"
		results '.[-1].record | [.value, .unit, .scale]' '[1000,"kiloseeks",0.001]'
	done
	contains "$(<err)" "counts the whole machine"
	AS=with_pmus trace stat --text -a -e seeks "${work[@]}"
	grep -Eq '^ +1\.00 kiloseeks seeks$' out
}

@test "an event on two kinds of core has one total, which follows its task" {
	need_root
	need_cpus 2
	pmu cpu_core 2 cpus=0 events/seeks=config="$(perf2json list $LSEEK | jq .id)"
	pmu cpu_atom 2 cpus=1 events/seeks=config="$(perf2json list syscalls:sys_exit_lseek | jq .id)"
	work=(perf2json-workload pin 0 calls 500 pin 1 calls 70)
	AS=with_pmus trace stat -e "seeks,{$LSEEK,seeks}" "${work[@]}"
	results 'map(.record.value)' '[570,570,570]'
	AS=with_pmus trace stat -C 0-1 -e cpu_core/seeks/,cpu_atom/seeks/ "${work[@]}"
	results 'map(.record.value)' '[500,70]'
	AS=with_pmus trace_exits 2 stat -C 0 -e cpu_atom/seeks/ true
	contains "$(<err)" "serves none of the CPUs 0"
}

# The codes are those of Intel's list for Skylake, and of AMD's reference for family 17h.
@test "vendors' names give their published codes" {
	need_x86
	LIBPFM_FORCE_PMU=skl resolves <<-'END'
		inst_retired.any_p => type 4 config c0 config1 0 period 999 flags 400
		pfm:INST_RETIRED:ANY_P => type 4 config c0 config1 0 period 999 flags 400
		br_misp_retired.all_branches:u => type 4 config c5 * flags 460
		mem_load_retired.l3_miss/period=1000/pp => type 4 config 20d1 * period 1000 flags 10000
		pfm:skl::UOPS_ISSUED:ANY:c=1:i:k => type 4 config 180010e * flags 450
		longest_lat_cache.miss => type 4 config 412e *
		cycles => type 0 config 0 *
		inst_retired.nothing => no event is named "inst_retired.nothing"
	END
	pmu cpu 4 "${INTEL[@]}" format/cmask=config:24-31
	LIBPFM_FORCE_PMU=skl resolves <<-'END'
		cpu/inst_retired.any_p/ => type 4 config c0 *
		cpu/uops_issued.any,cmask=2,period=1000/u => type 4 config 200010e * period 1000 flags 60
		uops_issued.any/cmask=2/ => type 4 config 200010e *
		pfm:INST_RETIRED:ANY_P:excl=1:mg=1 => type 4 config c0 * flags 80408
	END
	LIBPFM_FORCE_PMU=amd64_fam17h_zen2 resolves <<-'END'
		retired_instructions => type 4 config c0 *
		retired_branch_instructions_mispredicted => type 4 config c3 *
		pfm:RETIRED_FUSED_INSTRUCTIONS => type 4 config 1000000d0 *
	END
	LIBPFM_FORCE_PMU=skl trace_exits 2 -e inst_retried.any_p true
	contains "$(<err)" 'did you mean "inst_retired.any_p"?'
}

@test "list shows this CPU's vendor names with their descriptions, and each can be asked for" {
	need_x86
	export LIBPFM_FORCE_PMU=skl
	trace list 'br_inst_retired.*'
	results 'length > 5 and all(.kind == "vendor" and (.description | length > 10))' true
	mapfile -t names < <(jq -r .event out)
	resolves < <(printf '%s => type 4 config *c4 *\n' "${names[@]}")
}

@test "libpfm4 is loaded only for a name that nothing else knows" {
	need_x86
	echo "not a library" >libpfm.so.4
	export LD_LIBRARY_PATH=$PWD LIBPFM_FORCE_PMU=skl
	trace stat -e task-clock:u,page-faults/name=x/u true
	[[ ! -s err ]]
	for name in inst_retired.any_p pfm:INST_RETIRED; do
		trace_exits 3 -e $name true
		contains "$(<err)" "needs libpfm.so.4, which cannot be loaded" "install libpfm4"
	done
	trace_exits 2 -e page-fualts true
	contains "$(<err)" page-faults

	rm libpfm.so.4
	LD_DEBUG=files trace stat -e faults:u true
	[[ $(<err) == *libjansson* && $(<err) != *libpfm* ]]
}

@test "a build without libpfm4 refuses vendors' names by name, also where a full one came before" {
	[[ $VARIANT == release ]] || skip "is a test of the build"
	mkdir tree
	cp -a "$BUILD"/{*.o,settings,cmd,lib,workload} tree
	# install keeps the other settings of the copied objects, so that only a few are compiled again.
	env -u MAKEFLAGS make -s -j2 -C "$ROOT" BUILD="$PWD/tree" WITHOUT=libpfm4 install DESTDIR="$PWD/root"
	[[ $(strings tree/perf2json) != *libpfm.so* ]]
	PATH=$PWD/tree:$PATH
	for name in inst_retired.any_p pfm:INST_RETIRED; do
		LIBPFM_FORCE_PMU=skl trace_exits 2 -e $name true
		contains "$(<err)" "needs libpfm4, which this build leaves out"
	done
	trace stat -e faults:u true
	run -2 make -n -C "$ROOT" WITHOUT=libpfm
	contains "$output" 'not "libpfm"'
}

@test "an ordinary user's branch stack leaves out the hypervisor along with the kernel" {
	need_paranoid_2
	as_user perf2json explain -e cycles/branch_type=any/ true >out 2>err || (($? == 3))
	results '.[0].events[0].attr | [.exclude_kernel, .exclude_hv]' '[true,true]'
}
