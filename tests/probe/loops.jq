# jq -s --slurpfile expected expected.json -f loops.jq LINES
# Compares the samples of a program from loops.py with its calls. A function without samples was
# refused. One with only the call through its pointer has vanished from its caller, DWARF and all.
(map(select(.sample) | {name: (.event | match("counted[0-9]+x").string), got: [.sample.raw | .x, .y]})
 | group_by(.name) | map(.[0] + {got: map(.got), passed: $expected[0][.[0].name]})) as $seen
| [$seen[] | select((.got | length) == (.passed | length)) | .name as $name
   | [.got, .passed | flatten] | transpose[] | {$name, got: .[0], passed: .[1]}] as $values
| {refused_percent: (100 - 100 * ($seen | length) / ($expected[0] | length) | round),
   null_percent: (100 * ($values | map(select(.got == null)) | length) / ([($values | length), 1] | max) | round),
   vanished: [$seen[] | select(.got | length == 1).name],
   miscounted: [$seen[] | select((.got | length) | . > 1) | select((.got | length) != (.passed | length)) | "\(.name): \(.got | length) of \(.passed | length)"],
   wrong: ($values | map(select(.got != null and .got != .passed).name) | unique)}
