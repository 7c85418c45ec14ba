# Functions for the output of perf2json, for jq 1.6 and later, and gojq:
#
#     jq -n -r -L DIR 'include "perf2json"; histogram(syscalls(inputs) | .duration)'
#
# Those that take a stream, such as inputs, hold only a summary of it in memory.
# All accept the output of --int64 string. Names that start with _ are private.

# Selecting

def samples: select(.type == "PERF_RECORD_SAMPLE");

# The samples of one event. A * in its name matches any text.
def samples($event):
  def matches($parts):
    if ($parts | length) == 1 then endswith($parts[0])
    elif $parts[0] == "" then matches($parts[1:])
    else split($parts[0]) | length > 1 and (.[1:] | join($parts[0]) | matches($parts[1:]))
    end;
  samples | select(.event == $event or (
    ($event | split("*")) as $parts
    | ($parts | length) > 1 and (.event // "" | startswith($parts[0])
      and (.[$parts[0] | length:] | matches($parts[1:])))));

# Numbers

# A hex string, with or without 0x. The result is exact up to 2^53.
def hex_to_number:
  . as $text
  | def refuse: error("not a hex number: \($text | tojson)");
    if type != "string" then refuse else . end
  | (if startswith("0x") or startswith("0X") then .[2:] else . end)
  | if . == "" then refuse else . end
  | reduce explode[] as $c (0; . * 16 + (
      if $c >= 48 and $c <= 57 then $c - 48
      elif $c >= 97 and $c <= 102 then $c - 87
      elif $c >= 65 and $c <= 70 then $c - 55
      else refuse end));

# A number, a decimal string or a 0x string.
def as_number:
  if type == "string" and startswith("0x") then hex_to_number else tonumber end;

# The input less $base, both as for as_number. Two strings of one kind are
# subtracted in halves, so the result is exact even where they are above 2^53.
def minus($base):
  def halves($digits; parse): ("0" * ($digits + 1) + .) | [(.[:-$digits], .[-$digits:]) | parse];
  def subtract($scale): (.[0][0] - .[1][0]) * $scale + (.[0][1] - .[1][1]);
  [., $base]
  | map(if type != "string" or startswith("-") then null else startswith("0x") end) as $is_hex
  | if $is_hex == [true, true] then map(.[2:] | halves(8; hex_to_number)) | subtract(4294967296)
    elif $is_hex == [false, false] then map(halves(9; tonumber)) | subtract(1000000000)
    else map(as_number) | .[0] - .[1]
    end;

# System calls

def _fields:
  delpaths([["common_type"], ["common_flags"], ["common_preempt_count"], ["common_pid"],
            ["common_preempt_lazy_count"], ["common_migrate_disable"], ["__syscall_nr"]]);

# {line, tid, family, nr, is_exit} for a syscall's sample, and null for any other
# line. The payload tells, so the events may have any name.
def _syscall_side:
  . as $line | .sample.raw as $raw
  | if $raw.__syscall_nr != null then "syscalls"
    elif $raw.id == null or ($raw.args == null and $raw.ret == null) then null
    elif ($raw | _fields | length) == 2 then "raw_syscalls"
    else null
    end
  | if . then
      {line: $line, tid: ($line.sample.tid // $raw.common_pid // 0), family: .,
       nr: ($raw.__syscall_nr // $raw.id), is_exit: ($raw.ret != null)}
    else null
    end;

# [entry, exit] for each call that is complete and for each line of --pair, and
# [line] for every other line.
#
# The state is [what to emit, 64 lists of open calls by tid]. An object would not
# do: in jq 1.6, one whose keys come and go grows without end.
def _pairs(stream):
  def slot($tid): $tid % 64 | fabs + 1;
  def close($slot; gone; stay):
    (.[$slot] // []) as $open
    | setpath([$slot]; [$open[] | select(gone | not)] + stay)
    | setpath([0]; [$open[] | select(gone)]);
  def alone: [.line];
  def is_settled: .sample.entry != null or .sample.unpaired;
  def halves: if .sample.entry and (.sample.unfinished | not) then [{type, sample: .sample.entry}, .] else [.] end;
  foreach ((stream | values), null) as $line ([];
    ($line | if is_settled then null else _syscall_side end) as $side
    | if $side then
        close(slot($side.tid); .tid == $side.tid and .family == $side.family;
              if $side.is_exit then [] else [$side] end)
      # After loss, the next exit may belong to an entry that was never seen.
      elif $line == null or $line.type == "PERF_RECORD_LOST" then [[.[1:][][]?]]
      elif $line.type == "PERF_RECORD_EXIT" then
        close(slot($line.record.tid); .tid == $line.record.tid; [])
      else setpath([0]; [])
      end
    | setpath([0]; .[0] |
        if $side == null then map(alone) + [$line | values | halves]
        elif $side.is_exit | not then map(alone)
        elif .[0].nr == $side.nr then [[.[0].line, $line]]
        else map(alone) + [[$line]]
        end);
    .[0][]);

def _is_call:
  length == 2 and (map(_syscall_side) | all and map(.is_exit) == [false, true] and .[0].nr == .[1].nr);

def _duration:
  .[0].sample as $in | .[1].sample
  | if .duration then .duration | as_number else .time | minus($in.time) end;

def _call:
  .[0].sample as $in | .[1].sample as $out
  | ($in.raw.__syscall_nr // $in.raw.id | tonumber) as $nr
  | if $out.duration == null and ($in.time == null or $out.time == null) then
      error("a syscall has no time; add TIME to sample_type")
    else . end
  | {
      name: (if $in.raw.__syscall_nr == null then $in.names.id
             elif .[0].event then .[0].event | split("sys_enter_")[1]
             else .[1].event // "" | split("sys_exit_")[1] end // "syscall_\($nr)"),
      nr: $nr,
      pid: $in.pid,
      tid: ($in.tid // $in.raw.common_pid),
      comm: $in.comm,
      time: $in.time,
      duration: _duration,
      args: ($in.raw | if .__syscall_nr == null then {args} else _fields end),
      ret: $out.raw.ret,
      error: $out.names.ret
    };

# One object for each system call whose entry and exit are both in the stream.
def syscalls(stream): _pairs(stream) | select(_is_call) | _call;

# Histograms

def _repeat($text; $count): if $count >= 1 then $text * $count else "" end;
def _pad($width): _repeat(" "; $width - length) + .;

# Bucket numbers to lines. "edge" gives the lowest value of a bucket, as text.
def _histogram(buckets; edge):
  reduce (buckets | tostring) as $bucket ({}; setpath([$bucket]; .[$bucket] + 1))
  | . as $counts
  | (keys | map(tonumber) | sort) as $used
  | ([.[]] | max) as $most
  | [range($used | length) as $i | $used[$i] as $bucket
     | ($bucket - ($used[$i - 1] | if $i == 0 then $bucket - 1 else . end)) as $gap
     | if $gap > 8 then null, $bucket else range($bucket - $gap + 1; $bucket + 1) end
     | if . then {range: "[\(edge), \(. + 1 | edge))", count: ($counts[tostring] // 0)}
       else . end]
  | (map(.range | length) | max) as $width
  | .[]
  | if . == null then "..." | _pad($width)
    else (.range | _pad($width)) + "  " + (.count | tostring | _pad($most | tostring | length))
      + if .count > 0 then " " + _repeat("#"; .count * 40 / $most | ceil) else "" end
    end;

# Lines of text that count a stream of numbers by powers of two. Nulls are skipped, and all
# negative values share one bucket. Eight or more empty buckets in a row are shown as "...".
def histogram(stream):
  def edge:
    if . < 0 then "-inf" elif . == 0 then "0"
    else (. - 1) as $bit | "\(pow(2; $bit % 10))" + ["", "K", "M", "G", "T", "P", "E"][$bit / 10 | floor]
    end;
  _histogram(stream | values | as_number | if . < 0 then -1 elif . < 1 then 0 else frexp[1] end;
             edge);

# The same in buckets of one width.
def histogram(stream; $step):
  # 0.3 / 0.1 falls just short of 3, and 3 * 0.1 just past 0.3.
  def tidy: if $step == ($step | floor) or $step < 1e-6 then . else . * 1e9 | round / 1e9 end;
  if $step > 0 then _histogram(stream | values | as_number / $step | tidy | floor + 0; . * $step | tidy)
  else error("the step of a histogram must be above 0")
  end;

# Flame graphs

def _frame_name:
  .name // "[\(.dso // "unknown" | split("/")[-1] | if startswith("[") then .[1:-1] else . end)]";

# The frames of a sample, outermost first: names with --symbols, else addresses.
def _stack:
  if (.frames | length) > 0 then .frames | map(_frame_name)
  elif .symbol then [.symbol | _frame_name]
  elif (.callchain | length) > 0 then
    .callchain | [range(length) as $i
      | select($i == 0 or .[$i - 1] != "PERF_CONTEXT_USER_DEFERRED") | .[$i] | select(startswith("0x"))]
  else [.ip | values]
  end
  | reverse;

# [event, thread, frames] of a sample's line. A pair has the stack of its entry, and the thread with
# it, unless only its exit has a stack. The entry of a wait for a CPU is the waker's.
def _stack_of_line:
  .event as $event | .sample
  | if .entry == null or .unpaired then .
    elif (.entry | _stack | length) > 0 then .entry
    elif (_stack | length) > 0 or $event == "runq" then .
    else .entry
    end
  | [$event // "[unknown]", .comm,
     [select(.frames_cut) | "[cut]"] + (_stack | if length > 0 then . else ["[unknown]"] end)];

# Lines of "thread;outer;inner total", in which each sample adds its weight. Before the thread go
# the variant of a matrix and, if the samples are of several events, the event.
def folded(stream; weight):
  # Controls, and the characters that break a line or turn its direction.
  def steers: . < 32 or (. >= 127 and . < 160) or (. >= 8232 and . <= 8238) or (. >= 8294 and . <= 8297);
  def clean: explode | map(if . == 59 then 58 elif steers then 95 else . end) | implode;
  def word: values | clean | split(" ") | join("_") | select(. != "");
  # flamegraph.pl would take a number after a space for a second count.
  def frame:
    clean | split(" ")
    | if length > 1 and (.[-1] | explode | length > 0 and all(. == 46 or (. >= 48 and . <= 57)))
      then .[:-2] + [.[-2:] | join("_")] else . end
    | join(" ");
  def line($has_events):
    [(.[0] | values | tojson | word), (.[1] | select($has_events) | word), (.[2] | word), (.[3][] | frame)]
    | join(";");
  def totals(pairs): reduce pairs as [$key, $amount] ({}; setpath([$key]; .[$key] + $amount));
  def amount: . // error("a sample has no weight; add its field, such as PERIOD, to sample_type") | as_number;
  totals(stream | samples | [([.variant] + _stack_of_line | tojson), (weight | amount)])
  | to_entries | map(.key |= fromjson)
  | (map(.key[:2]) | unique | group_by(.[0]) | any(length > 1)) as $has_events
  | totals(.[] | [(.key | line($has_events)), .value])
  | keys[] as $stack | "\($stack) \(.[$stack])";

def folded(stream): folded(stream; 1);

# Chrome's trace format

def _microseconds: as_number / 1000;

def _sample_args:
  ({ip, addr, cpu, period, symbol: .symbol.name} | del(.[] | nulls)) + (.raw // {} | _fields) + (.names // {});

def _place: (.tid // .raw.common_pid // 0) as $tid | {pid: (.pid // $tid), tid: $tid};

def _counter_name:
  [.event, (.record | {cpu, thread, cgroup} | to_entries[] | select(.value != null) | "\(.key) \(.value)")]
  | join(" ");

# The slice for a line that is stamped at its beginning, and has no exit.
def _unfinished_slice:
  (.sample | if .entry.time == .time then .entry else . end) as $in
  | {ph: "X", ts: ($in.time | _microseconds), dur: (.sample.duration | _microseconds)}
    + (.sample | _place)
    + if {sample: $in} | _syscall_side.is_exit == false then
        [{event, sample: $in}, {sample: {duration: 0}}] | _call | {cat: "syscall", name, args}
      else {cat: "pair", name: (.event // "pair"), args: {entry: ($in | _sample_args)}}
      end
  | .args.unfinished = true;

def _trace_event:
  if .[0].sample.unfinished then .[0] | _unfinished_slice
  elif _is_call then
    _call | select(.time != null)
    | {ph: "X", cat: "syscall", name, pid: (.pid // .tid), tid,
       ts: (.time | _microseconds), dur: (.duration / 1000),
       args: (.args + {ret} + if .error then {error} else {} end)}
  elif length == 2 then
    select(.[0].sample.time != null)
    | {ph: "X", cat: "pair", name: (.[1].event // "pair")} + (.[1].sample | _place) +
      {ts: (.[0].sample.time | _microseconds), dur: (_duration / 1000),
       args: {entry: (.[0].sample | _sample_args), exit: (.[1].sample | _sample_args)}}
  else
    .[0] | select(.sample.time != null)
    | (.sample | _place) + {ts: (.sample.time | _microseconds)} +
      if .type == "PERF_RECORD_SAMPLE" then
        {ph: "i", s: "t", cat: "sample", name: (.event // "sample"), args: (.sample | _sample_args)}
      elif .type | startswith("PERF_RECORD_LOST") then
        {ph: "i", s: "g", cat: "loss", name: "lost", args: {lost: (.record.lost | as_number)}}
      elif .type == "PERF_RECORD_READ" and .record.value != null then
        {ph: "C", name: _counter_name, args: {value: (.record.value | as_number)}}
      else empty
      end
  end;

# The objects of a trace: a slice for each system call or pair, an instant for each
# other sample and for loss, a counter for each READ, and the names of threads.
def trace_events(stream):
  foreach _pairs(stream) as $lines ({names: {}, time: 0};
    setpath(["time"]; $lines[-1].sample.time // .time)
    | ($lines[-1] | if .type == "PERF_RECORD_COMM" then .record else .sample end) as $task
    | if $task.comm == null or $task.tid == null or .names["\($task.tid)"] == $task.comm then
        setpath(["renamed"]; null)
      else setpath(["renamed"]; $task) | setpath(["names", "\($task.tid)"]; $task.comm)
      end;
    (.renamed | values
     | {ph: "M", name: ("thread_name", (select(.pid == .tid) | "process_name")), pid, tid,
        args: {name: .comm}}),
    ($lines | _trace_event),
    (select($lines[0].record.lost_uncounted)
     | {ph: "i", s: "g", cat: "loss", name: "lost", pid: 0, tid: 0, ts: (.time | _microseconds),
        args: {uncounted: true}}));

# A whole trace file, as lines of text for jq -r.
def chrome_trace(stream):
  "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[",
  foreach trace_events(stream) as $event (null; if . then "," else "" end; . + ($event | tojson)),
  "]}";
