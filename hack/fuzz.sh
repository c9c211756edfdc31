#!/usr/bin/env bash
# fuzz.sh SECONDS [TARGET...]: fuzzes each target for that long, starting from the examples.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
cd "$ROOT"
seconds=${1:?usage: $0 SECONDS [TARGET...]}
shift
(($#)) || set -- package render yaml site object roster headers trace names archive
PATH=$ROOT/.local/cargo-tools/bin:$PATH
command -v cargo-fuzz >/dev/null || cargo install --quiet --locked --debug --root .local/cargo-tools cargo-fuzz

corpus=.local/fuzz
mkdir -p $corpus/{package,render,yaml,site,object,roster,headers,trace,names,archive}
for package in examples/*/package; do
  name=$(basename "$(dirname "$package")")
  for file in metadata site forms; do cat "$package/$file.yaml" && printf '\f'; done >"$corpus/package/$name"
  cp "$package/forms.yaml" "$corpus/yaml/$name"
  printf 'a: b\f' | cat - "$package/site.yaml" >"$corpus/render/$name"
done
sed -n '/pub const NAMES/,/;/p' src/core/jinja/filters/mod.rs | grep -o '[a-z_0-9]\+' | while read -r filter; do
  printf 'v\fa: {{ x | %s }}\n{%% for i in list %%}b{{ n }}: {{ list | %s(n, i) }}\n{%% endfor %%}' "$filter" "$filter" >"$corpus/render/$filter"
done
printf '%s\n' 'a: &a [0644, 1.5e+3, "\u00e9\n", ~, yes]' 'b: {<<: {c: *a}, ? d : !!str 1}' 'e: |+' '  f' '---' '- >-' '  g' >$corpus/yaml/syntax
for start in '0 9 * * 1-5' '30 2 L 3 *' '*/7 * * JAN-MAR SUN#5'; do
  printf '{"metadata": {"annotations": {"gsp.io/start-requested-at": "2026-03-29T01:00:00Z"}}, "spec": {"templateRef": {"name": "a"},
    "stopAt": "2027-01-01T00:00:00+08:00", "schedule": {"start": "%s", "stop": "0 18 * * *", "timeZone": "Europe/Berlin"}}}' "$start" >"$corpus/site/${#start}"
done
pod='{spec: {containers: [{resources: {limits: {cpu: 1500m, memory: 1e3Mi, nvidia.com/gpu: 1}}}]}}'
status='status: {observedGeneration: 1, replicas: 2, state: ready, conditions: [{type: Ready, status: "True", message: a}]}'
for object in "apps/v1, kind: StatefulSet, spec: {replicas: 2, template: $pod}" "batch/v1, kind: Job, spec: {parallelism: 2, template: $pod}" \
  "ray.io/v1, kind: RayCluster, spec: {headGroupSpec: {template: $pod}, workerGroupSpecs: [{replicas: 2, maxReplicas: 9, template: $pod}]}" \
  "kubeflow.org/v1, kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: $pod}}}"; do
  echo "{apiVersion: $object, $status}" >"$corpus/object/${#object}"
done
printf 'sep=;\r\nowner;name;size\r\n"Ada@example.com";;2\r\n王小明;b;\r\n' >$corpus/roster/class
printf 'name\na\n' >$corpus/roster/least
printf '%s\n' 'cookie: a=b; __Host-gsp-app=c' 'set-cookie: __Host-gsp-app=d; Domain=e' 'connection: upgrade, f' 'upgrade: websocket' >$corpus/headers/visit
printf '%s\n' id,project,owner,submit,duration,gpus,limit,interruptible,priority a,p,o,0,60,2,,true,Low >$corpus/trace/jobs
for text in gsp_app_0123456789ab_secret /apis/gsp.io/v1alpha1/namespaces/a/sites/b a.b.c.gsp $'81a4 3 1000 100 1 2 ./a b//\n'; do
  printf %s "$text" >"$corpus/names/${#text}"
done
printf '5 a\n2 a/link @\n1 a/hard @/kept\f5 a\n0 a/link/kept\n0 ../outside/kept' >$corpus/archive/links

# So that it runs the crates that the program does.
cp Cargo.lock fuzz/
# The crate has no unsafe code, so no sanitizer is needed, and with none a stable compiler will do.
ulimit -s 32768
for target; do
  cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" "$corpus/$target" -- \
    -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -max_len=8192 -verbosity=0 -print_final_stats=1
done
