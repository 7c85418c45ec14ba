# jq -s --slurpfile expected expected.json -f signatures.jq LINES
# Compares the samples of a program from signatures.py with the values that it passed and returned.
map(select(.sample)) as $lines
| [$expected[0] | to_entries[] | .key as $name | .value as $calls
   | ($name | capture("(?<kind>[^:]*:).*(?<function>probed.*)")) as $probe
   | [$lines[] | select(.event | startswith($probe.kind) and contains($probe.function)).sample.raw] as $hits
   | if ($hits | length) != ($calls | length) then {$name, path: "hits", got: ($hits | length), passed: ($calls | length)}
     else range($calls | length) as $call | ($calls[$call] | to_entries) as $leaves | range($leaves | length) as $i
       | {$name, path: $leaves[$i].key, got: $hits[$call]["v\($i)"], passed: $leaves[$i].value}
     end]
| {values: length,
   null_percent: (100 * (map(select(.got == null)) | length) / length | round),
   wrong: map(select(.got != null and .got != .passed))}
