//! Writes each `GspReservation`'s status: its next period, and whether all can be kept.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{backend::Context, events};
use crate::core::api::{Fault, GspReservation, Mask, PoolStatus, Reason, ReservationStatus, Standing, Success};
use crate::core::domain::reservation::periods;
use crate::scheduler::{Pool, Prospect};

fn shortfall(Prospect { period, in_the_way, .. }: &Prospect, status: &PoolStatus) -> Fault {
    let limit = status.projects.iter().find(|it| it.name == period.project).and_then(|it| it.limit);
    let why = match limit.filter(|&limit| i64::from(limit) < period.gpus) {
        Some(limit) => format!("the project's limit in the pool is {limit}"),
        None if in_the_way.is_empty() => {
            format!("the pool has {} in service, for all its reservations together", status.capacity)
        }
        None => format!(
            "the pool has {} in service, and these Sites cannot be interrupted and do not end by then: {}",
            status.capacity,
            in_the_way.join(", ")
        ),
    };
    Fault::new(
        Reason::CannotReserve,
        format!("{} of its {} GPUs cannot be had at {}: {why}", period.lacking, period.gpus, period.from.0),
    )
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
        (_, Some(pool)) => match prospects.iter().find(|it| it.period.lacking > 0) {
            Some(prospect) => shortfall(prospect, pool),
            None => return Standing::ready(Success::Accepted, "its GPUs will be there in time"),
        },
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
        if status == before {
            continue;
        }
        match store.write_status(reservation, &status).await {
            Ok(()) => {
                events::announce(
                    &context.cluster.client,
                    &**reservation,
                    &before.conditions,
                    &status.conditions,
                    &mask,
                )
                .await;
            }
            Err(error) => {
                tracing::warn!(reservation = name, %error, "cannot write the status; trying again");
                is_written = false;
            }
        }
    }
    is_written
}
