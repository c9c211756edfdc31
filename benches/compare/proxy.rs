//! The portal's proxy beside nginx as a plain reverse proxy. Behind both is a second nginx that answers with 1 KiB.

use super::{
    cluster::{Cluster, shell},
    row,
};

const ROUNDS: usize = 5;

/// It leaves each contender's address in a file of that name, and the visitor's headers in `host` and `cookie`.
const START: &str = r#"
PATH=$ROOT/.local/web-tools/bin:$PATH
cd "$DIR"
serve() { # NAME WORKERS BEFORE LOCATION
  echo "127.0.0.1:$(free_port)" >"$1"
  echo "daemon off; worker_processes $2; pid $DIR/$1.nginx; events {} http { access_log off; keepalive_requests 1000000000;
    client_body_temp_path $DIR; proxy_temp_path $DIR; fastcgi_temp_path $DIR; uwsgi_temp_path $DIR; scgi_temp_path $DIR;
    $3 server { listen $(cat "$1"); location / { $4 } } }" >"$1.conf"
  # Its workers cannot change their groups in a user namespace, so it runs as someone who need not.
  spawn "$1" unshare --map-user 1000 --map-group 1000 nginx -e stderr -c "$DIR/$1.conf"
  await "$1" answers "$(cat "$1")"
}
serve app 1 '' "return 200 '$(printf %01024d 0)';"
serve nginx auto "upstream app { server $(cat app); keepalive 64; keepalive_requests 1000000000; }" \
  'proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header Host $host;'

"$ROOT/hack/operator.sh" start "$DIR" "$GSP"
"$ROOT/hack/portal.sh" start "$DIR" "$GSP"
kubectl label namespace default gsp.io/project=true
cp portal.address portal
mkdir -p exposed
echo '{version: 1, container_type: docker, resource_definitions: []}' >exposed/metadata.yaml
cat >exposed/site.yaml <<END
resources:
  - {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {a: b} }, spec: {containers: [{name: a, image: a}]} }
  - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {gsp.io/expose: web} },
    spec: {selector: {a: b}, ports: [{name: web, port: $(cut -d : -f 2 app)}]} }
END
"$GSP" pack exposed | kubectl apply -f -
kubectl wait --for condition=Ready gsptemplate/exposed
kubectl create rolebinding member --clusterrole gsp-member --serviceaccount default:default
echo '{apiVersion: gsp.io/v1alpha1, kind: Site, metadata: {name: a}, spec: {templateRef: {name: exposed}}}' | kubectl apply -f -
await operator kubectl patch pod a --subresource status --patch 'status: {phase: Running, podIP: 127.0.0.1, conditions: [{type: Ready, status: "True"}]}'
kubectl wait --for condition=Ready site/a
echo "$(kubectl get site a -o jsonpath='{.status.exposed.label}').localhost:$(cut -d : -f 2 portal)" >host

# As a browser signs in to an app.
go() { curl -sS --noproxy '*' -o /dev/null -H 'Sec-Fetch-Mode: navigate' -H 'Sec-Fetch-Dest: document' "$@"; }
read -r open nonce _ <<<"$(go -w '%{redirect_url} %header{set-cookie}' "$(cat host)")"
enter=$(go -w '%header{refresh}' -H "Authorization: Bearer $(kubectl create token default)" "$open")
go -w '%header{set-cookie}' -H "Cookie: $nonce" "${enter#0;url=}" | cut -d ';' -f 1 >cookie
"#;

/// Requests a second, and the median latency in microseconds.
fn load(contender: &str, connections: u32) -> [f64; 2] {
    let report = shell(&format!(
        r#"cd $DIR; $ROOT/.local/web-tools/bin/wrk --latency -t 1 -c {connections} -d 4s -H "Host: $(cat host)" -H "Cookie: $(cat cookie)" \
        -H 'Sec-Fetch-Site: same-origin' "http://$(cat {contender})/""#
    ));
    assert!(!report.contains("Non-2xx") && !report.contains("Socket errors"), "{report}");
    let after = |label: &str| report.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap().trim();
    let (number, unit) = after("50%").split_at(after("50%").len() - 2);
    [after("Requests/sec:").parse().unwrap(), number.parse::<f64>().unwrap() * if unit == "ms" { 1000.0 } else { 1.0 }]
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

struct Servers;

impl Drop for Servers {
    fn drop(&mut self) {
        shell("halt nginx app");
    }
}

pub async fn beside_nginx() {
    let _running = (Servers, Cluster::start().await);
    shell(START);
    // In turns, so that a busy moment of the machine falls on both.
    let rates = [(); ROUNDS].map(|()| ["portal", "nginx"].map(|contender| load(contender, 32)[0]));
    let [ours, theirs] = [0, 1].map(|place| median(rates.iter().map(|round| round[place])));
    let result = format!("{ours:.0} against {theirs:.0} a second: **{:.2} x**", ours / theirs);
    row("Requests to an app through the portal, beside nginx", &result, "at least 0.5 x");
    let delays = [(); ROUNDS].map(|()| ["app", "portal", "nginx"].map(|contender| load(contender, 1)[1]));
    let [direct, ours, theirs] = [0, 1, 2].map(|place| median(delays.iter().map(|round| round[place])));
    row(
        "The latency that each adds, at the median",
        &format!("**{:.0} µs** against {:.0} µs", ours - direct, theirs - direct),
        "under 1 ms",
    );
}
