//! What stands beside a form: the estimate against the quota left, and the Site as YAML.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::ResourceQuota;
use kube::Api;
use maud::{Markup, html};

use super::Locale;
use crate::{
    api::{GspPlatform, GspPolicy, Quantity, Site},
    domain::{
        policy::{
            allowance::{self, Holder, SITES, held_by},
            covers,
        },
        quota::{amounts, left_for},
    },
    package::ContainerType,
    portal::{caller::Reviewed, submission::Submission},
    sources::{
        cluster::all,
        openstack::{Cloud, Limit},
    },
};

/// Of each resource that is limited.
type Left = HashMap<String, Quantity>;

/// OpenStack sets no limit on GPUs.
async fn left_in_cloud(reviewed: Reviewed<'_>, stored: Option<&Site>) -> Option<Left> {
    let [_, cores, memory, _] = Cloud::of(&reviewed.project().await.ok()?).await.ok()?.limits(false).await.ok()?;
    let held = stored.and_then(|site| site.status.as_ref()?.stack.as_ref()?.takes).unwrap_or_default();
    let left = |limit: Option<Limit>, held: i64, unit: &str| {
        let Limit { most, used } = limit?;
        Quantity::parse(&format!("{}{unit}", most.saturating_sub(used).saturating_add(held).clamp(0, most)))
    };
    let both = [("cpu", left(cores, held.cores, "")), ("memory", left(memory, held.memory_mib, "Mi"))];
    Some(both.into_iter().filter_map(|(name, left)| Some((name.to_owned(), left?))).collect())
}

async fn left(reviewed: Reviewed<'_>, stored: Option<&Site>, gpu_resource: &str) -> Option<Left> {
    let quotas = Api::<ResourceQuota>::namespaced(reviewed.portal.own.clone(), &reviewed.member.project);
    let quotas = quotas.list(&kube::api::ListParams::default()).await.ok()?.items;
    Some(left_for(stored, &quotas, gpu_resource))
}

/// What the policies leave the Site's owner, by the same names and for `Sites`. Empty if none limits them.
async fn allowed(reviewed: Reviewed<'_>, template: &str, stored: Option<&Site>, gpu_resource: &str) -> Option<Left> {
    let mut policies = all::<GspPolicy>(&reviewed.portal.own).await.ok()?;
    policies.retain(|policy| policy.spec.per_owner.is_some());
    if policies.is_empty() {
        return None;
    }
    let labels = reviewed.project_labels().await.ok()?.unwrap_or_default();
    policies.retain(|policy| covers(policy, &labels, template));
    let owner = stored.map_or(Some(reviewed.member.caller.name()), Site::owner_name);
    let mut sites = reviewed.member.sites().list(&kube::api::ListParams::default()).await.ok()?.items;
    sites.retain(|site| {
        site.owner_name() == owner && stored.is_none_or(|stored| stored.metadata.uid != site.metadata.uid)
    });
    let others: Vec<_> =
        sites.iter().filter_map(|site| Some(Holder::new(site, held_by(site, gpu_resource)?))).collect();
    let left = allowance::left(&policies, &others).into_iter();
    Some(left.map(|(name, left)| (name.strip_prefix("requests.").unwrap_or(&name).to_owned(), left)).collect())
}

pub async fn summary(t: Locale, reviewed: Reviewed<'_>, submission: &Submission<'_>, stored: Option<&Site>) -> Markup {
    let platforms = all::<GspPlatform>(&reviewed.portal.own).await.unwrap_or_default();
    let gpu = platforms.first().map(|platform| platform.spec.gpu.clone()).unwrap_or_default().resource;
    let left = async {
        match submission.solution.package.metadata.container_type {
            ContainerType::Docker => left(reviewed, stored, &gpu).await,
            ContainerType::Vm => left_in_cloud(reviewed, stored).await,
        }
    };
    let (needed, left, allowed) =
        tokio::join!(submission.rough_estimate(), left, allowed(reviewed, &submission.solution.name, stored, &gpu));
    let allowed = allowed.filter(|allowed| !allowed.is_empty());
    let mut rows: Vec<_> = match &needed {
        Some(needed) => amounts(needed, &gpu).into_iter().map(|(name, amount)| (name, Some(amount))).collect(),
        None => ["cpu", "memory", &gpu].map(|name| (name.to_owned(), None)).into(),
    };
    rows.extend(
        allowed.iter().filter(|allowed| allowed.contains_key(SITES)).map(|_| (SITES.to_owned(), Some(Quantity::ONE))),
    );
    let label = |name: &str| match name {
        SITES => t.say("Sites", "服務數").to_owned(),
        "cpu" => t.say("CPU cores", "CPU 核心").to_owned(),
        "memory" => t.say("Memory", "記憶體").to_owned(),
        _ if name == gpu => "GPU".to_owned(),
        _ => name.to_owned(),
    };
    let shown = |name: &str, amount: Quantity| if name == "memory" { amount.as_memory() } else { amount.decimal() };
    let is_over = |(name, needed): &(String, Option<Quantity>)| {
        [&left, &allowed].into_iter().flatten().filter_map(|left| left.get(name)).any(|&left| *needed > Some(left))
    };
    let cell = |left: Option<&Left>, name: &str| match left.map(|left| left.get(name)) {
        Some(Some(left)) => shown(name, *left),
        Some(None) => t.say("No limit", "無上限").to_owned(),
        None => "—".to_owned(),
    };
    html! {
        div #summary {
            section.card aria-live="polite" {
                h2 { (t.say("Estimate", "資源預估")) }
                table.estimate {
                    thead { tr { td {} th scope="col" { (t.say("Needs", "需要")) } th scope="col" { (t.say("Quota left", "剩餘配額")) }
                        @if allowed.is_some() { th #allowance scope="col" { (t.say("Yours left", "個人剩餘")) } }
                    } }
                    tbody { @for row in &rows {
                        @let (name, needed) = row;
                        tr.over[is_over(row)] {
                            th scope="row" { (label(name)) }
                            td { @if let Some(needed) = needed { (shown(name, *needed)) } @else { "—" } }
                            td { (cell(left.as_ref(), name)) }
                            @if allowed.is_some() { td { (cell(allowed.as_ref(), name)) } }
                        }
                    } }
                }
                @if needed.is_none() { p.hint { (t.say("Fill in the form to see what it needs.", "填妥表單後即可看到所需資源。")) } }
                @if rows.iter().any(is_over) {
                    p.hint.warning { (t.say("That is more than is left. The Site will wait until there is room.", "超過剩餘配額，服務將排隊等候資源。")) }
                }
            }
            section.card {
                div.heading.tight {
                    h2 { "YAML" }
                    button #copy .scripted type="button" hidden data-done=(t.say("Copied", "已複製")) { (t.say("Copy as YAML", "複製 YAML")) }
                }
                pre #yaml tabindex="0" { (submission.yaml()) }
            }
        }
    }
}
