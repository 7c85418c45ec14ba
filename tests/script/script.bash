# What the suites of scripts share.
# shellcheck disable=SC2034

FAULTS='"config": "page-faults", "exclude_kernel": true'
LSEEK='"config": "syscalls:sys_enter_lseek"'
DUMMY='"config": "dummy", "exclude_kernel": true'
WORD='"type": "breakpoint", "bp_type": "w", "bp_addr": "0x230000000000", "bp_len": 8, "exclude_kernel": true'

# script KEYS STEP...: writes script.json. A STEP is a name, then its keys as JSON: 'read "size": 4'.
script() {
	local step steps=
	for step in "${@:2}"; do
		[[ $step == *" "* ]] && step="${step%% *}\", ${step#* }" || step+='"'
		steps+="${steps:+, }{\"do\": \"$step}"
	done
	printf '{%s, "steps": [%s]}\n' "$1" "$steps" >script.json
}

# play STATUS KEYS STEP...: the same, and runs it.
play() {
	script "${@:2}"
	trace_exits "$1" -f script.json
}

# steps FILTER EXPECTED: `results` on the records of the STEP lines.
steps() {
	results "meta(\"STEP\") | $1" "$2"
}

# refused ERRNO CAUSE FIX KEYS STEP...: the last step fails, and says why.
refused() {
	play 3 "${@:4}"
	equal "$(tail -n 1 out | jq -r '.record | "\(.step) \(.ret) \(.errno)"')" "$(($# - 5)) -1 $1"
	contains "$(tail -n 1 out)" "$2" "$3"
	contains "$(<err)" "at /steps/$(($# - 5)): " "$2"
}
