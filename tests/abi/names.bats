#!/usr/bin/env bats
# Every name in perf_event.h can be written, or is printed.

load ../helpers

# attr_of ATTR FILTER EXPECTED: about the attr as it is planned, whether or not it opens here.
attr_of() {
	perf2json explain -- true <<<"$1" >out 2>err || true
	query out ".[0].events[0].attr | $2" "$3"
}

@test "the newest header has no name that is missing here, and none with another value" {
	local include=$ROOT/build/sysroots/new-headers header name
	[[ -d $include ]] || skip "needs the newest headers, from make sysroots"
	header=$(cpp -fpreprocessed -dD -P "$include/linux/perf_event.h" 2>/dev/null)
	unit attr --print-claims >claims
	cc -o compare "$ROOT/tests/programs/compare.c" -I. -I"$include" -DCLAIMS='"claims"'
	./compare

	# Limits, shifts, masks and macros stand for no value that is written or printed. The arm64 and
	# CoreSight names are second names, which only that hardware gives a meaning.
	local no_value='_(MAX|SHIFT|MASK)$|^PERF_(MAX_|MEM_S?$)|_WEIGHT_TYPE$|_ARM64_|_CORESIGHT_'
	{
		perf2json schema request
		perf2json schema output
		cat claims
		grep -rhoE 'PERF_(RECORD_MISC|EVENT_IOC|IOC|FLAG)_\w+' "$ROOT/lib"
		echo PERF_MEM_REMOTE_REMOTE # printed as "mem_remote": true
	} >known
	grep -oE '\bPERF_\w+' <<<"$header" | grep -vE "$no_value" | sort -u | while read -r name; do
		grep -qw "$name" known || echo "$name"
	done >missing
	sed -n '/^struct perf_event_attr {/,/^};/p' <<<"$header" | grep -oP '\w+(?=\s*(:\s*\d+\s*[,;]|;))' |
		grep -v '^[0-9]' >fields
	(($(wc -l <fields) > 70))
	while read -r name; do grep -q "\"$name\"" known || echo "$name"; done <fields >>missing
	equal "$(xargs <missing)" ""
}

@test "size grows past 144 only for an attr that writes a later field" {
	attr_of '{"config": "cpu-clock"}' .size 144
	attr_of '{"config": "cpu-clock", "sample_simd_vec_reg_user": 3}' '[.size, .sample_simd_vec_reg_user]' '[176,"0x3"]'
	attr_of '{"config": "cpu-clock", "sample_simd_regs_enabled": 1, "size": "PERF_ATTR_SIZE_VER5"}' .size 112
}

@test "the cache constants make a config, bare or shifted, and PLM_ALL is three bits" {
	local c=PERF_COUNT_HW_CACHE
	attr_of "{\"config\": \"${c}_RESULT_MISS|${c}_LL|${c}_OP_WRITE\"}" '[.type, .config]' '["PERF_TYPE_HW_CACHE",65794]'
	attr_of "{\"config\": \"${c}_LL | (${c}_OP_WRITE << 8) | (${c}_RESULT_MISS << 16)\"}" .config 65794
	attr_of '{"config": "cycles", "branch_sample_type": "PERF_SAMPLE_BRANCH_PLM_ALL"}' '.branch_sample_type | length' 3
	for config in "${c}_LL|${c}_L1D" "${c}_LL|${c}_OP_WRITE << 16"; do
		trace_exits 2 explain -- true <<<"{\"config\": \"$config\"}"
		contains "$(<err)" "is not one cache, one operation and one result"
	done
}

@test "SIMD registers, transactions and the flags of other records are printed by name" {
	need_program python3
	python3 "$BATS_TEST_DIRNAME/records.py" >other.data
	trace decode --names other.data
	results 'samples[0].regs_user.simd | [.vectors, .predicates] | map(map(map(.[-1:])))' '[[["a","b"],["c","d"]],[["e"]]]'
	results 'samples[0] | [.data_src.mem_hops_name, .data_src.mem_region_name, .transaction_flags[]]' \
		'["HOPS_1","MMIO","PERF_TXN_TRANSACTION","PERF_TXN_CONFLICT"]'
	results 'samples[1].regs_user | [has("simd"), .abi]' '[false,"PERF_SAMPLE_REGS_ABI_64"]'
	results '.[2] | has("error")' true
	results '.[3:] | map(.record.names[])' \
		'["PERF_AUX_FLAG_TRUNCATED|PERF_AUX_FLAG_PARTIAL|0x100","PERF_RECORD_KSYMBOL_TYPE_OOL","PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER","PERF_BPF_EVENT_PROG_LOAD"]'
	trace decode other.data
	results 'map(.record.names // empty)' '[]'
}
