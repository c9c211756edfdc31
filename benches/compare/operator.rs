//! The operator's release build on a fresh control plane.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tokio::time::sleep;

use crate::cluster::{
    CONNECTIONS, Cluster, Connection, FOLDER, about, app_name, collection, for_each, is_ready, mib, peak_mib, seconds,
    shell,
};

const PROCESSES: [&str; 4] = ["apiserver", "etcd", "controller-manager", "operator"];
const SAMPLES: u32 = 200;

pub struct Operator {
    cluster: Cluster,
    /// How much of the audit log has been counted.
    audited: Cell<usize>,
    cpu_at_start: [f64; 4],
}

fn cpu_seconds() -> [f64; 4] {
    let ticks = |stat: String| stat.split(' ').skip(13).take(2).map(|field| field.parse::<f64>().unwrap()).sum::<f64>();
    PROCESSES.map(|process| ticks(about(process, "stat")) / 100.0)
}

pub fn operator_cpu_seconds() -> f64 {
    cpu_seconds()[3]
}

async fn add_objects(cluster: &Cluster, count: u32, kinds: &[&str]) {
    let create = async |number| {
        let (kind, metadata) = (
            kinds[number as usize % kinds.len()],
            json!({"name": format!("other-{number}"), "labels": {"gsp.io/selectable": "true"}}),
        );
        let object =
            json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": {"key": "AAAA".repeat(342)}});
        cluster.admin.create("calm", &object).await;
    };
    for_each(count, CONNECTIONS, create).await;
}

impl Operator {
    pub async fn start() -> Self {
        let cluster = Cluster::start().await;
        shell("ADMISSION=warn hack/operator.sh start $DIR $GSP; $GSP pack benches/app | kubectl apply -f -");
        shell("kubectl wait --for condition=Ready gsptemplate/app");
        let operator = Self { cluster, audited: Cell::new(0), cpu_at_start: cpu_seconds() };
        operator.requests(1);
        operator
    }

    pub fn admin(&self) -> &Connection {
        &self.cluster.admin
    }

    pub async fn burst(&self, namespace: &str, count: u32) -> f64 {
        let admin = &self.cluster.admin;
        let mut sites = admin.watch("Site", namespace).await;
        let create = async |number| drop(admin.create_site(namespace, &app_name(number)).await);
        seconds(async { tokio::join!(for_each(count, CONNECTIONS, create), sites.until(count, is_ready)) }).await
    }

    #[expect(clippy::unused_self, reason = "it must be running")]
    pub fn peak_mib(&self) -> f64 {
        peak_mib("operator")
    }

    /// The peak, and how much of what is resident now is the program's own file and libraries.
    pub fn memory(&self) -> String {
        format!("**{:.0} MiB**, of which {:.0} is code", self.peak_mib(), mib("operator", "RssFile:"))
    }

    pub fn cpu_shares(&self) -> String {
        let spent = PROCESSES.iter().zip(cpu_seconds()).zip(self.cpu_at_start);
        spent.map(|((process, now), before)| format!("{process} {:.1} s", now - before)).collect::<Vec<_>>().join(", ")
    }

    /// The requests since the last call, watches aside, divided by `among`.
    pub fn requests(&self, among: u32) -> String {
        let audit = fs::read_to_string(format!("{FOLDER}/audit.log")).unwrap();
        let end = audit.rfind('\n').map_or(0, |last| last + 1);
        let mut counts = BTreeMap::<String, f64>::new();
        for line in audit[self.audited.replace(end)..end].lines() {
            let entry: Value = serde_json::from_str(line).unwrap();
            let (verb, object) = (entry["verb"].as_str().unwrap(), &entry["objectRef"]);
            let what = match (verb, object["resource"].as_str(), object["subresource"].as_str()) {
                ("watch", ..) => continue,
                (_, Some("leases"), _) if among > 1 => continue,
                (_, Some("leases"), _) => "Lease",
                (_, Some("events"), _) => "event",
                (_, _, Some(status)) => status,
                ("patch", ..) if entry["requestURI"].as_str().unwrap().contains("dryRun") => "dry run",
                ("patch", ..) => "apply",
                ("list", Some(resource), _) if among > 1 => &format!("list of {resource}"),
                _ => verb,
            };
            *counts.entry(what.to_owned()).or_default() += 1.0 / f64::from(among);
        }
        counts.retain(|_, count| *count >= 0.005);
        let shown = counts.iter().map(|(what, count)| format!("{} {what}", (count * 100.0).round() / 100.0));
        if counts.is_empty() { "no request".into() } else { shown.collect::<Vec<_>>().join(", ") }
    }

    pub async fn requests_at_rest(&self) -> String {
        sleep(Duration::from_secs(5)).await;
        self.requests(1);
        sleep(Duration::from_mins(1)).await;
        self.requests(1)
    }

    pub async fn requests_after_restart(&self) -> String {
        sleep(Duration::from_secs(3)).await;
        self.requests(1);
        shell("hack/operator.sh start $DIR $GSP");
        sleep(Duration::from_secs(10)).await;
        self.requests(1)
    }

    async fn one_site(&self, name: &str) -> f64 {
        let mut sites = self.cluster.admin.watch("Site", "calm").await;
        let is_it = |site: &Value| site["metadata"]["name"] == name && is_ready(site);
        seconds(async { tokio::join!(self.cluster.admin.create_site("calm", name), sites.until(1, is_it)) }).await
    }

    /// The seconds that the slowest took. One comes with each further tenth of the burst that is Ready.
    pub async fn newcomers_during_a_burst(&self, count: u32) -> f64 {
        let mut progress = self.cluster.admin.watch("Site", "burst").await;
        let (sender, mut tenths) = tokio::sync::mpsc::unbounded_channel();
        let count_tenths = async move {
            for tenth in 0..9 {
                progress.until(if tenth == 0 { 1 } else { count / 10 }, is_ready).await;
                sender.send(tenth).unwrap();
            }
        };
        let newcomers = async {
            let mut slowest = 0.0_f64;
            while let Some(tenth) = tenths.recv().await {
                slowest = slowest.max(self.one_site(&format!("newcomer-{tenth}")).await);
            }
            slowest
        };
        tokio::join!(newcomers, count_tenths, self.burst("burst", count)).0
    }

    /// Each measure's samples, in seconds.
    pub async fn latencies(&self, namespace: &str) -> [(&str, Vec<f64>); 3] {
        let admin = &self.cluster.admin;
        let mut all =
            ["One Site to Ready", "A deleted object put back", "An edit put back"].map(|name| (name, Vec::new()));
        let mut maps = admin.watch("ConfigMap", namespace).await;
        for number in 0..SAMPLES {
            all[0].1.push(self.one_site(&format!("single-{number}")).await);
            for (measure, method, media, body) in [
                (1, "DELETE", "json", json!({})),
                (2, "PATCH", "merge-patch+json", json!({"data": {"greeting": "bye"}})),
            ] {
                let name = app_name(number);
                let path = format!("{}/{name}", collection("ConfigMap", namespace));
                let is_back = |map: &Value| map["metadata"]["name"] == name && map["data"]["greeting"] == "hello";
                let repair = async { tokio::join!(admin.send(method, &path, media, &body), maps.until(1, is_back)) };
                all[measure].1.push(seconds(repair).await);
            }
        }
        all
    }

    pub async fn add_strangers(&self, count: u32) {
        add_objects(&self.cluster, count, &["Secret", "ConfigMap"]).await;
        sleep(Duration::from_secs(2)).await;
    }

    pub async fn form_beside_kubectl(cluster: &Cluster) -> String {
        add_objects(cluster, 5000, &["Secret"]).await;
        shell("$GSP pack examples/web-server/package | kubectl apply -f -");
        assert_eq!(shell("$GSP form web-server -n calm -o flat").matches("\"secret\":").count(), 5000);
        let median = |command: &str| {
            let time = |_| (Instant::now(), shell(command)).0.elapsed().as_secs_f64() * 1000.0;
            let mut samples: Vec<_> = (0..7).map(time).collect();
            samples.sort_by(f64::total_cmp);
            samples[3]
        };
        let (form, list) = (median("$GSP form web-server -n calm -o json"), median("kubectl get secrets -n calm"));
        format!("{form:.0} ms, {:.2} x `kubectl get secrets`", form / list)
    }
}
