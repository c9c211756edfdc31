//! Writes each `GspReservation`'s status: its next period, and whether all can be kept.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::backend::Context;
use crate::core::api::{
    Fault, GspReservation, Mask, PoolStatus, Quantity, Reason, ReservationStatus, Standing, Success,
};
use crate::core::domain::reservation::periods;
use crate::core::render::resource_named;
use crate::scheduler::{Pool, Prospect};

fn shortfall(Prospect { period, limit, in_the_way, .. }: &Prospect, status: &PoolStatus) -> Fault {
    let (capacity, sites) = (status.capacity, in_the_way.join(", "));
    let why = match limit {
        Some(limit) if sites.is_empty() => format!("the project's limit in the pool is {limit}"),
        Some(limit) => format!("the project's limit in the pool is {limit}, and these Sites count toward it: {sites}"),
        None if sites.is_empty() => format!("the pool has {capacity} in service, for all its reservations together"),
        None => format!(
            "the pool has {capacity} in service, and these Sites neither end nor can be interrupted by then: {sites}"
        ),
    };
    Fault::new(
        Reason::CannotReserve,
        format!("{} of its {} GPUs cannot be had at {}: {why}", period.lacking, period.gpus, period.from.0),
    )
}

fn small_quota(context: &Context, GspReservation { spec, .. }: &GspReservation) -> Option<Fault> {
    let resource = context.scheduler.pools.store.named(&spec.pool)?.spec.counted();
    context.scheduler.quotas.within(&spec.project).iter().find_map(|quota| {
        let mut limits = quota.spec.as_ref()?.hard.iter().flatten();
        let hard =
            Quantity::parse(&limits.find(|(name, _)| resource_named(name).as_ref() == Some(&resource))?.1.0)?.count();
        let why =
            format!("it is for {} GPUs, and the project's ResourceQuota/{} allows {hard}", spec.gpus, quota.name_any());
        (hard < spec.gpus.into()).then(|| Fault::new(Reason::CannotReserve, why))
    })
}

/// `pool` is nothing if there is none of that name.
fn standing(
    context: &Context,
    reservation: &GspReservation,
    pool: Option<&PoolStatus>,
    prospects: &[&Prospect],
) -> Standing {
    let (spec, now) = (&reservation.spec, Timestamp::now());
    let lacks = |what: String| Fault::new(Reason::ReferenceNotFound, format!("there is no {what}"));
    let fault = match (periods(reservation, now), pool) {
        (Err(fault), _) => fault,
        (Ok(periods), _) if periods.is_empty() => return Standing::ready(Success::Ended, "it has no period left"),
        _ if context.policies.has_ended(&spec.project, now) => {
            return Standing::ready(Success::Ended, "its project has ended");
        }
        (_, None) => lacks(format!("GspPool {:?}", spec.pool)),
        _ if context.policies.namespaces.named(&spec.project).is_none() => lacks(format!("project {:?}", spec.project)),
        (_, Some(pool)) => {
            let short = prospects.iter().find(|it| it.period.lacking > 0).map(|it| shortfall(it, pool));
            let Some(fault) = short.or_else(|| small_quota(context, reservation)) else {
                return Standing::ready(Success::Accepted, "its GPUs will be there in time");
            };
            fault
        }
    };
    (&fault).into()
}

/// Returns whether nothing is left to try again.
pub async fn write_statuses(
    context: &Context,
    pools: &[Pool],
    statuses: &[PoolStatus],
    prospects: &[Vec<Prospect>],
    seen: &[std::sync::Arc<GspReservation>],
) -> bool {
    let (store, mask, mut is_written) = (&context.scheduler.pools.reservations, Mask::default(), true);
    for reservation in seen {
        let (pool, name) = (pools.iter().position(|pool| *pool.name == reservation.spec.pool), reservation.name_any());
        let own: Vec<_> = pool.iter().flat_map(|&pool| &prospects[pool]).filter(|it| it.period.name == name).collect();
        let (before, generation) =
            (reservation.status.clone().unwrap_or_default(), reservation.metadata.generation.unwrap_or(0));
        let standing = standing(context, reservation, pool.map(|pool| &statuses[pool]), &own);
        let status = ReservationStatus {
            observed_generation: generation,
            from: own.first().map(|it| it.period.from.clone()),
            until: own.first().map(|it| it.period.until.clone()),
            held: own.first().map_or(0, |it| it.held),
            conditions: standing.conditions(generation, &before.conditions, &mask, Timestamp::now()),
        };
        // It gets no event, which everyone who may view the namespace default could read.
        if status != before
            && let Err(error) = store.write_status(reservation, &status).await
        {
            tracing::warn!(reservation = name, %error, "cannot write the status; trying again");
            is_written = false;
        }
    }
    is_written
}
