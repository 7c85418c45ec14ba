# shellcheck shell=bash disable=SC2034
# Names for code that the kernel generates during a run.
GUESTS="6.12"
PROGRAMS="tests/symbols/bpf_turns.c"

test_each_BPF_program_has_its_own_name() {
	trace --symbols -e cpu-clock:k -F 250 --fields comm,symbol -- bpf_turns first second third
	query 'map(select(.symbol.dso == "[bpf]") | [.comm, (.symbol.name | sub("bpf_prog_[0-9a-f]+_"; ""))]) |
		unique' '[["first","first"],["second","second"],["third","third"]]'
	equal "$(grep -c '"name":null' out)" 0
}
