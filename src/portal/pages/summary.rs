//! What stands beside a form: the estimate against the quota left, and the Site as YAML.

use k8s_openapi::api::core::v1::ResourceQuota;
use kube::Api;
use maud::{Markup, html};

use super::Locale;
use crate::{
    api::{GspPlatform, Quantity, Site},
    domain::quota::{amounts, left_for},
    package::ContainerType,
    portal::{caller::Reviewed, submission::Submission},
    sources::{
        cluster::all,
        openstack::{Cloud, Limit},
    },
};

/// OpenStack sets no limit on GPUs.
async fn left_in_cloud(reviewed: Reviewed<'_>, stored: Option<&Site>) -> Option<[Option<Quantity>; 3]> {
    let [_, cores, memory, _] = Cloud::of(&reviewed.project().await.ok()?).await.ok()?.limits(false).await.ok()?;
    let held = stored.and_then(|site| site.status.as_ref()?.stack.as_ref()?.takes).unwrap_or_default();
    let left = |limit: Option<Limit>, held: i64, unit: &str| {
        let Limit { most, used } = limit?;
        Quantity::parse(&format!("{}{unit}", most.saturating_sub(used).saturating_add(held).clamp(0, most)))
    };
    Some([left(cores, held.cores, ""), left(memory, held.memory_mib, "Mi"), None])
}

/// Of cores, memory and GPUs, where a quota limits them.
async fn left(reviewed: Reviewed<'_>, stored: Option<&Site>) -> Option<[Option<Quantity>; 3]> {
    let own = &reviewed.portal.own;
    let quotas = Api::<ResourceQuota>::namespaced(own.clone(), &reviewed.member.project);
    let quotas = quotas.list(&kube::api::ListParams::default()).await.ok()?.items;
    let platform =
        all::<GspPlatform>(own).await.ok()?.first().map(|platform| platform.spec.clone()).unwrap_or_default();
    Some(left_for(stored, &quotas, &platform.gpu.resource))
}

pub async fn summary(t: Locale, reviewed: Reviewed<'_>, submission: &Submission<'_>, stored: Option<&Site>) -> Markup {
    let left = async {
        match submission.solution.package.metadata.container_type {
            ContainerType::Docker => left(reviewed, stored).await,
            ContainerType::Vm => left_in_cloud(reviewed, stored).await,
        }
    };
    let (needed, left) = tokio::join!(submission.rough_estimate(), left);
    let needed = needed.as_ref().map(amounts);
    let labels = [t.say("CPU cores", "CPU 核心"), t.say("Memory", "記憶體"), "GPU"];
    let shown = |index, amount: Quantity| if index == 1 { amount.as_memory() } else { amount.decimal() };
    let pair = |index: usize| needed.zip(left).and_then(|(needed, left)| Some((needed[index], left[index]?)));
    let is_over = |index| pair(index).is_some_and(|(needed, left)| needed > left);
    html! {
        div #summary {
            section.card aria-live="polite" {
                h2 { (t.say("Estimate", "資源預估")) }
                table.estimate {
                    thead { tr { td {} th scope="col" { (t.say("Needs", "需要")) } th scope="col" { (t.say("Quota left", "剩餘配額")) } } }
                    tbody { @for (index, label) in labels.iter().enumerate() {
                        tr.over[is_over(index)] {
                            th scope="row" { (label) }
                            td { @if let Some(needed) = needed { (shown(index, needed[index])) } @else { "—" } }
                            td { @match left.map(|left| left[index]) {
                                Some(Some(left)) => (shown(index, left)),
                                Some(None) => (t.say("No limit", "無上限")),
                                None => "—",
                            } }
                        }
                    } }
                }
                @if needed.is_none() { p.hint { (t.say("Fill in the form to see what it needs.", "填妥表單後即可看到所需資源。")) } }
                @if (0..3).any(is_over) {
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
