//! Every label of the format, as data: the shape of its value, and where the value comes from.

#[derive(Debug, PartialEq)]
pub struct Label {
    pub name: &'static str,
    pub shape: Shape,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Whatever the parameter's `type` says.
    Declared,
    Number,
    Flavor,
    SecretMounts,
    ClaimMounts,
    BucketMounts,
    Env,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Source {
    /// The parameter's own `allowed_values`.
    Listed,
    Secrets,
    PullSecrets,
    Claims,
    /// Objects of the kinds in `allowed_values`.
    Objects,
    /// The project's Sites of the templates in `allowed_values`.
    Sites,
    PublicFlavors,
    ListedFlavors,
    PublicAndListedFlavors,
    ListedOrPrivateFlavors,
    GpuCounts,
    Zones,
    GpuZones,
    DefaultRegistry,
    RegistryProjects,
    Buckets,
    OpenStack(CloudList),
    Automatic(Automatic),
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum CloudList {
    Keypairs,
    Networks,
    SecurityGroups,
    Images,
    PrivateImages,
    VolumeTypes,
    BootableVolumes,
    Flavors,
    PublicFlavors,
    PublicAndListedFlavors,
    ListedOrPrivateFlavors,
    Zones,
    GpuZones,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Automatic {
    ProjectName,
    SiteId,
    SiteNumber,
    ServiceName,
    ProjectVolume,
    OwnerName,
    OwnerId,
    Port,
    PublicIp,
    Url,
    Secret,
}

const fn chosen(name: &'static str, shape: Shape, source: Source) -> Label {
    Label { name, shape, source }
}

const fn from_cloud(name: &'static str, list: CloudList) -> Label {
    chosen(name, Shape::Declared, Source::OpenStack(list))
}

const fn automatic(name: &'static str, value: Automatic) -> Label {
    Label { name, shape: Shape::Declared, source: Source::Automatic(value) }
}

pub const LABELS: &[Label] = &[
    chosen("limited_options", Shape::Declared, Source::Listed),
    chosen("menu_list", Shape::Declared, Source::Listed),
    chosen("user_defined_image_list", Shape::Declared, Source::Listed),
    chosen("pull_secret", Shape::Declared, Source::PullSecrets),
    chosen("secret_list", Shape::SecretMounts, Source::Secrets),
    chosen("persistent_volume_list", Shape::ClaimMounts, Source::Claims),
    chosen("env_list", Shape::Env, Source::Secrets),
    chosen("bucket_list", Shape::BucketMounts, Source::Buckets),
    chosen("native_resource", Shape::Declared, Source::Objects),
    chosen("site_list", Shape::Declared, Source::Sites),
    chosen("public_flavor", Shape::Flavor, Source::PublicFlavors),
    chosen("private_flavor", Shape::Flavor, Source::ListedFlavors),
    chosen("hybrid_flavor", Shape::Flavor, Source::PublicAndListedFlavors),
    chosen("flavor_list", Shape::Flavor, Source::ListedOrPrivateFlavors),
    chosen("gpu_list", Shape::Number, Source::GpuCounts),
    chosen("availability_zone", Shape::Declared, Source::Zones),
    chosen("gpu_availability_zone", Shape::Declared, Source::GpuZones),
    chosen("default_image_repo", Shape::Declared, Source::DefaultRegistry),
    chosen("harbor_image", Shape::Declared, Source::RegistryProjects),
    from_cloud("keypair_list", CloudList::Keypairs),
    from_cloud("network_list", CloudList::Networks),
    from_cloud("sg_list", CloudList::SecurityGroups),
    from_cloud("private_image", CloudList::PrivateImages),
    from_cloud("bootable_volume", CloudList::BootableVolumes),
    automatic("project_name", Automatic::ProjectName),
    automatic("site_id", Automatic::SiteId),
    automatic("link_service", Automatic::ServiceName),
    automatic("ceph_project", Automatic::ProjectVolume),
    automatic("gpfs_user", Automatic::OwnerName),
    automatic("userid", Automatic::OwnerId),
    automatic("ipvs", Automatic::Port),
    automatic("public_ip", Automatic::PublicIp),
    automatic("site_url", Automatic::Url),
    automatic("generated_secret", Automatic::Secret),
];

/// In a `vm` package: the labels that mean something else there, Heat's custom constraints, and two parameters' names.
pub const VM_LABELS: &[Label] = &[
    from_cloud("public_flavor", CloudList::PublicFlavors),
    from_cloud("private_flavor", CloudList::Flavors),
    from_cloud("hybrid_flavor", CloudList::PublicAndListedFlavors),
    from_cloud("flavor_list", CloudList::ListedOrPrivateFlavors),
    from_cloud("availability_zone", CloudList::Zones),
    from_cloud("gpu_availability_zone", CloudList::GpuZones),
    from_cloud("nova.flavor", CloudList::Flavors),
    from_cloud("nova.keypair", CloudList::Keypairs),
    from_cloud("neutron.network", CloudList::Networks),
    from_cloud("neutron.security_group", CloudList::SecurityGroups),
    from_cloud("glance.image", CloudList::Images),
    from_cloud("cinder.vtype", CloudList::VolumeTypes),
    automatic("instance_site_id", Automatic::SiteNumber),
    automatic("instance_site_name", Automatic::ServiceName),
];

impl Label {
    pub fn named(name: &str) -> Option<&'static Self> {
        LABELS.iter().find(|label| label.name == name)
    }

    /// Whether the label means nothing without `allowed_values`.
    pub fn needs_list(&self) -> bool {
        matches!(
            self.source,
            Source::Listed | Source::Objects | Source::Sites | Source::ListedFlavors | Source::RegistryProjects
        )
    }
}

impl Source {
    /// The value that an option stands for, from how a form shows it: `(V100,T4)zone`, `(public)image` or `name (id)`.
    pub fn bare(self, shown: &str) -> &str {
        use CloudList::{BootableVolumes, GpuZones, Images, PrivateImages, Zones};
        let is_uuid = |id: &&str| id.len() == 36 && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let id = shown.strip_suffix(')').and_then(|rest| rest.rsplit('(').next()).filter(is_uuid);
        let (word, rest) = shown.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", shown));
        match (self, word) {
            (Self::OpenStack(_), _) if id.is_some() => id.unwrap_or(shown),
            (Self::Zones | Self::GpuZones | Self::OpenStack(Zones | GpuZones), _)
            | (Self::OpenStack(Images | PrivateImages), "public" | "private")
            | (Self::OpenStack(BootableVolumes), "Linux" | "Windows") => rest,
            _ => shown,
        }
    }

    pub fn reads_nodes(self) -> bool {
        matches!(self, Self::GpuCounts | Self::Zones | Self::GpuZones)
    }

    /// Whether a Site keeps the value it has, even when that could not be chosen or worked out again.
    pub fn lasts(self) -> bool {
        match self {
            Self::Automatic(automatic) => matches!(automatic, Automatic::Port | Automatic::PublicIp | Automatic::Url),
            Self::Listed | Self::Secrets | Self::PullSecrets | Self::Claims | Self::Objects | Self::Sites => false,
            _ => true,
        }
    }
}

impl Shape {
    pub fn is_list(self) -> bool {
        matches!(self, Self::SecretMounts | Self::ClaimMounts | Self::BucketMounts | Self::Env)
    }
}
