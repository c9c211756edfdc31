//! The constraint of a project's limits in OpenStack. No watch tells of those, so each request brings its own reading.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Holder, Project, Request, Size,
    limit::{Limit, Shortage},
};
use crate::core::api::{Detail, Quantity};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CloudRoom {
    /// The availability zones of its servers. Each has a queue of its own.
    pub zones: BTreeSet<String>,
    /// By resource, for those that the stack would take more of.
    pub limits: BTreeMap<String, CloudLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CloudLimit {
    /// By the whole stack.
    pub needed: i64,
    pub hard: i64,
    pub free: i64,
    /// What its owner's stacks take now, this one included.
    pub owners: i64,
}

struct Resource<'a>(&'a str);

pub(super) fn limits(project: &Project) -> impl Iterator<Item = Box<dyn Limit + '_>> {
    let rooms = project.holders.iter().flat_map(|holder| &holder.requests).flat_map(|request| &request.cloud);
    let names: BTreeSet<_> = rooms.flat_map(|room| room.limits.keys()).collect();
    names.into_iter().map(|name| Box::new(Resource(name)) as Box<dyn Limit>)
}

fn quantity(amount: i64) -> Quantity {
    Quantity::of(&amount.into()).unwrap_or_default()
}

impl Resource<'_> {
    fn read_by(&self, request: &Request) -> Option<CloudLimit> {
        request.cloud.as_ref()?.limits.get(self.0).copied()
    }
}

impl Limit for Resource<'_> {
    fn source(&self) -> String {
        "OpenStack's limits".to_owned()
    }

    fn resource(&self) -> &str {
        self.0
    }

    fn taken_by(&self, _: &Holder, size: &Size) -> Quantity {
        size.cloud.as_ref().map(|added| quantity(added.of(self.0))).unwrap_or_default()
    }

    fn capacity(&self, request: &Request) -> Quantity {
        quantity(self.read_by(request).map_or(i64::MAX, |limit| limit.free))
    }

    fn ceiling(&self, request: &Request) -> Quantity {
        quantity(self.read_by(request).map_or(i64::MAX, |limit| limit.hard.saturating_sub(limit.owners)))
    }

    fn shares_queue(&self, older: &Request, younger: &Request) -> bool {
        let rooms = older.cloud.as_ref().zip(younger.cloud.as_ref());
        rooms.is_some_and(|(older, younger)| older.zones == younger.zones || !older.zones.is_disjoint(&younger.zones))
    }

    fn refusal(&self, _: &Holder, request: &Request, _: Option<Quantity>) -> Option<Detail> {
        let CloudLimit { needed, hard, .. } = self.read_by(request).filter(|limit| limit.needed > limit.hard)?;
        Some(Detail::NeverFitsCloud { resource: self.0.to_owned(), needed, hard })
    }

    fn shortage(&self, request: &Request, Shortage { needed, free, .. }: Shortage) -> Detail {
        let [more, free] = [needed, free].map(|amount| amount.number().as_i64().unwrap_or(i64::MAX));
        let hard = self.read_by(request).map_or(i64::MAX, |limit| limit.hard);
        Detail::CloudShort { resource: self.0.to_owned(), more, free, hard }
    }

    fn behind(&self) -> Detail {
        Detail::BehindOlderStacks { resources: vec![self.0.to_owned()] }
    }
}
