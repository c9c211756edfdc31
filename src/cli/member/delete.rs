//! `gsp delete`.

use futures::{StreamExt, stream};
use kube::ResourceExt;

use super::selection::{Targets, confirm, for_each_site, warn_of_work};
use crate::cli::output::printable;
use crate::client::SiteQuery;
use crate::service::{ColumnReader, deletion};

pub async fn run(Targets { selection, yes }: Targets) -> anyhow::Result<()> {
    let (session, sites) = selection.find().await?;
    let member = session.member;
    let reader = ColumnReader::new(&member.caller.client);
    let all: Vec<_> = stream::iter(&sites).map(|site| deletion::fates(&reader, site)).buffered(8).collect().await;
    for (site, fates) in sites.iter().zip(&all) {
        let paths = fates.kept_paths.iter().map(|path| format!("the files under {path}"));
        let kept: Vec<_> = paths.chain(fates.kept.iter().cloned()).collect();
        if !kept.is_empty() {
            eprintln!("{}", printable(&format!("Site {} keeps {}.", site.name_any(), kept.join(", "))));
        }
    }
    if all.iter().any(|fates| fates.is_partial) {
        eprintln!("Claims, and the passwords that go with them, are kept unless the template says otherwise.");
    }
    eprintln!(
        "The project's own volumes stay. The address, the settings and all other files go. See what is left with: gsp kept"
    );
    let mut others = member.list_sites(&SiteQuery::default()).await?;
    others.retain(|other| sites.iter().all(|site| site.uid() != other.uid()));
    for site in &sites {
        let dependents = deletion::dependents(site, &others);
        if !dependents.is_empty() {
            eprintln!(
                "warning: these use the Site {}, and will stop working: {}",
                site.name_any(),
                dependents.join(", ")
            );
        }
    }
    warn_of_work(&sites);
    let what = if let [only] = &sites[..] {
        format!("the Site {}", only.name_any())
    } else {
        format!("{} Sites", sites.len())
    };
    confirm(&format!("Delete {what}?"), yes)?;
    for_each_site(&sites, async |site| {
        member.delete(site).await?;
        Ok(format!("Site {} is deleted", site.name_any()))
    })
    .await
}
