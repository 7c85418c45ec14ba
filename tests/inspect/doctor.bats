#!/usr/bin/env bats
# perf2json doctor: what this user can do here, and how to get the rest.

load ../helpers

@test "doctor says what root can do" {
	need_root
	trace doctor
	results '.[0] | [.paranoid, .capabilities.CAP_SYS_ADMIN, .tracefs.ok, .attr_size >= 112, .locked_memory.unlimited]' \
		"[$(</proc/sys/kernel/perf_event_paranoid),true,true,true,true]"
	results '.[0].pmus | map(.name)' "$(cd /sys/bus/event_source/devices && jq -nc '$ARGS.positional | sort' --args -- *)"
	results '.[0].can | map(select(.ok).name) | contains(["own_tasks", "cpu_wide", "tracepoints"])' true
}

@test "doctor tells an ordinary user how to get what is missing" {
	need_paranoid_2
	(ulimit -l 64 && AS=as_user trace doctor)
	results '.[0].locked_memory.budget_kb' $(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) + 64))
	results '.[0].can | map({(.name): (.fix // .ok)}) | add | [.own_tasks, .kernel_mode, .cpu_wide]' \
		'[true,"sudo sysctl kernel.perf_event_paranoid=1","sudo sysctl kernel.perf_event_paranoid=0"]'
	results '.[0].can | all(.ok != has("fix"))' true
	AS=as_user trace doctor --text
	contains "$(<out)" "yes  own_tasks" "no   cpu_wide" "EACCES: sudo sysctl"
}
