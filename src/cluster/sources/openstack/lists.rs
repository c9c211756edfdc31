//! The options that come from Nova, Neutron, Glance and Cinder.

use std::collections::HashMap;

use super::{
    Cloud,
    session::{Api, CINDER, GLANCE, NEUTRON, NOVA},
};
use crate::cluster::sources::Unlisted;
use crate::core::api::{Json, items_of};
use crate::core::params::{Choice, CloudList, Source};

/// Glance's own default is 25.
const PAGE: &str = "500";

impl Cloud {
    /// Every page of the list under `key`. A link gives only the marker: its host may be one that we were not told of.
    pub(super) async fn all(
        &self,
        api: Api,
        path: &[&str],
        filter: &[(&str, &str)],
        key: &str,
    ) -> Result<Vec<Json>, Unlisted> {
        let (mut items, mut marker) = (Vec::new(), None::<String>);
        loop {
            let query =
                [filter, &[("limit", PAGE)], marker.as_deref().map(|marker| ("marker", marker)).as_slice()].concat();
            let (service, page) = self.get(api, path, &query).await?;
            let listed = page[key].as_array().ok_or_else(|| service.failure(format!("its answer has no {key}")))?;
            items.extend_from_slice(listed);
            let links = page.as_object().into_iter().flatten().filter(|(key, _)| key.ends_with("_links"));
            let link = links.flat_map(|(_, links)| items_of(links)).find(|link| link["rel"] == "next");
            let next =
                link.map_or(&page["next"], |link| &link["href"]).as_str().and_then(|next| service.url.join(next).ok());
            let next =
                next.and_then(|next| Some(next.query_pairs().find(|(name, _)| name == "marker")?.1.into_owned()));
            if next.is_none() || next == marker || listed.is_empty() {
                return Ok(items);
            }
            marker = next;
        }
    }

    pub(super) async fn flavors(&self) -> Result<Vec<Json>, Unlisted> {
        // A member gets the same with any filter. An admin would get only the public ones.
        self.all(NOVA, &["flavors", "detail"], &[("is_public", "none")], "flavors").await
    }

    /// `listed` is the parameter's `allowed_values`, which narrow its options.
    pub async fn choices(&self, list: CloudList, listed: &[String]) -> Result<Vec<Choice>, Unlisted> {
        let mut items = match list {
            CloudList::Keypairs => {
                let wrapped = self.all(NOVA, &["os-keypairs"], &[], "keypairs").await?;
                wrapped.iter().map(|item| item["keypair"].clone()).collect()
            }
            CloudList::Networks => self.all(NEUTRON, &["networks"], &[], "networks").await?,
            CloudList::SecurityGroups => {
                let only = [("fields", "id"), ("fields", "name")];
                self.all(NEUTRON, &["security-groups"], &only, "security_groups").await?
            }
            CloudList::Images | CloudList::PrivateImages => {
                self.all(GLANCE, &["images"], &[("status", "active")], "images").await?
            }
            CloudList::VolumeTypes => self.all(CINDER, &["types"], &[], "volume_types").await?,
            CloudList::BootableVolumes => self.all(CINDER, &["volumes", "detail"], &[], "volumes").await?,
            CloudList::Zones | CloudList::GpuZones => self.zones().await?,
            _ => self.flavors().await?,
        };
        items.sort_by_cached_key(|item| {
            (
                !is_public(item),
                item["vcpus"].as_i64(),
                item["ram"].as_i64(),
                name(item).to_owned(),
                item["id"].to_string(),
            )
        });
        // Heat looks a name up among all that the project sees, offered or not.
        let mut namesakes = HashMap::<_, usize>::new();
        for item in &items {
            *namesakes.entry(name(item)).or_default() += 1;
        }
        let choice = |item: &Json| {
            let (prefix, name, id) = (self.prefix(list, item), name(item), item["id"].as_str().map(str::to_owned));
            match id {
                // A name that looks like one of our spellings would be read back as another.
                Some(id) if name.is_empty() || namesakes[name] > 1 || Source::OpenStack(list).bare(name) != name => {
                    Choice::new(format!("{prefix}{name} ({id})"), id)
                }
                id => Choice { id, ..Choice::new(format!("{prefix}{name}"), name) },
            }
        };
        let mut choices: Vec<_> = items.iter().filter(|item| self.offers(list, item, listed)).map(choice).collect();
        if list == CloudList::Images {
            choices.extend(self.community_images(&items, listed).await?);
        }
        Ok(choices)
    }

    /// Other projects', which Glance leaves out of its usual list. So does Heat, which finds them only by their ids.
    async fn community_images(&self, usual: &[Json], listed: &[String]) -> Result<Vec<Choice>, Unlisted> {
        let filter = [("status", "active"), ("visibility", "community")];
        let mut images = self.all(GLANCE, &["images"], &filter, "images").await?;
        // Anyone may publish one under any name, so a package can list one only by its id.
        let is_listed = |image: &Json| listed.is_empty() || listed.iter().any(|entry| image["id"] == *entry);
        images.retain(|image| is_listed(image) && usual.iter().all(|other| other["id"] != image["id"]));
        images.sort_by_cached_key(|image| (name(image).to_owned(), image["id"].to_string()));
        let choice =
            |image: &Json| image["id"].as_str().map(|id| Choice::new(format!("(community){} ({id})", name(image)), id));
        Ok(images.iter().filter_map(choice).collect())
    }

    async fn zones(&self) -> Result<Vec<Json>, Unlisted> {
        let zones = self.all(NOVA, &["os-availability-zone"], &[], "availabilityZoneInfo").await?;
        let available = zones.iter().filter(|zone| zone["zoneState"]["available"] == true);
        Ok(available.map(|zone| serde_json::json!({"name": zone["zoneName"]})).collect())
    }

    fn offers(&self, list: CloudList, item: &Json, listed: &[String]) -> bool {
        let is_listed = listed.iter().any(|entry| entry == name(item) || item["id"] == *entry);
        let fits = match list {
            CloudList::PublicFlavors => return is_public(item),
            CloudList::PublicAndListedFlavors => return is_public(item) || is_listed,
            CloudList::ListedOrPrivateFlavors => is_listed || !is_public(item),
            // An image is `shared` unless its maker says otherwise, though it is shared with nobody yet.
            CloudList::PrivateImages => !is_public(item),
            CloudList::BootableVolumes => item["bootable"] == "true" && item["status"] == "available",
            CloudList::GpuZones => !self.prefix(list, item).is_empty(),
            _ => true,
        };
        fits && (is_listed || listed.is_empty())
    }

    fn prefix(&self, list: CloudList, item: &Json) -> String {
        let os = item["volume_image_metadata"]["os_type"].as_str();
        let word = match list {
            CloudList::Images | CloudList::PrivateImages => if is_public(item) { "public" } else { "private" }.into(),
            CloudList::BootableVolumes if os.is_some_and(|os| os.eq_ignore_ascii_case("windows")) => "Windows".into(),
            CloudList::BootableVolumes => "Linux".into(),
            CloudList::Zones | CloudList::GpuZones => {
                self.settings.zone_gpus.get(name(item)).map(|cards| cards.join(",")).unwrap_or_default()
            }
            _ => String::new(),
        };
        if word.is_empty() { word } else { format!("({word})") }
    }
}

fn name(item: &Json) -> &str {
    item["name"].as_str().unwrap_or_default()
}

fn is_public(item: &Json) -> bool {
    item["os-flavor-access:is_public"] == true || item["visibility"] == "public"
}
