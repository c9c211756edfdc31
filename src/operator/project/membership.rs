//! Says whether a GspMembership is in force, and carries out its requests to erase.

use std::{sync::Arc, time::Duration};

use k8s_openapi::{api::batch::v1::Job, jiff::Timestamp};
use kube::ResourceExt;

use super::{
    Progress,
    parts::{delete, ensure},
};
use crate::cluster::runtime::{Membership, View};
use crate::core::api::{Erasure, Fault, GspMembership, Key, Mask, MembershipStatus, Reason, Standing, Success, names};
use crate::core::domain::project::{self, ENFORCE_LABEL, JOB_PREFIX, Marks, erasure_job};
use crate::operator::state::Controller;

const BETWEEN_LOOKS: Duration = Duration::from_secs(5);

/// `is_bound` says whether the bindings have been made from this very `membership`.
pub(super) async fn reconcile(
    controller: &Controller,
    name: &str,
    membership: Option<Arc<GspMembership>>,
    is_bound: bool,
    progress: &mut Progress,
    now: Timestamp,
) -> Result<(), Fault> {
    let (policies, jobs) = (&controller.context.policies, &controller.projects.jobs);
    let namespace = policies.namespaces.named(name).unwrap_or_default();
    let (marks, mut wanted) = (Marks::of(&namespace), Vec::new());
    if let Some(membership) = membership {
        let is_restricted = namespace.labels().get(ENFORCE_LABEL).is_some_and(|level| level == "restricted");
        let mut eraser = Eraser { controller, project: name, is_restricted, progress, jobs: &mut wanted };
        let (done, outcome) = eraser.erase_all(&membership, &marks, now).await;
        let standing = match outcome {
            _ if !marks.is_a_projects() => {
                (&Fault::new(Reason::ReferenceNotFound, format!("there is no GspProject {name}, so this does nothing")))
                    .into()
            }
            _ if !is_bound => {
                let why = format!(
                    "GspProject/{name} is not ready, so the roles may be as they were; ask the platform's admin"
                );
                (&Fault::new(Reason::ReferenceNotFound, why)).into()
            }
            Err(ref fault) => fault.into(),
            Ok(()) => Standing::ready(Success::Accepted, "the roles are in force"),
        };
        let (before, generation) =
            (membership.status.clone().unwrap_or_default(), membership.metadata.generation.unwrap_or(0));
        let conditions = standing.conditions(generation, &before.conditions, &Mask::default(), now);
        let status = MembershipStatus { observed_generation: generation, erased: done, conditions };
        if status != before {
            let written = policies.memberships.write_status(&membership, &status).await;
            written.map_err(|error| error.into_fault("writing the GspMembership's status").retried())?;
        }
    }
    // Those that are on record as done, and those whose request has been taken back.
    for job in jobs
        .within(name)
        .iter()
        .filter(|job| job.name_any().starts_with(JOB_PREFIX) && !wanted.contains(&job.name_any()))
    {
        delete(jobs, job).await?;
    }
    Ok(())
}

struct Eraser<'a> {
    controller: &'a Controller,
    project: &'a str,
    is_restricted: bool,
    progress: &'a mut Progress,
    /// The names of those that must stay.
    jobs: &'a mut Vec<String>,
}

impl Eraser<'_> {
    /// Returns the requests that are done, and what holds the others up.
    async fn erase_all(
        &mut self,
        membership: &GspMembership,
        marks: &Marks,
        now: Timestamp,
    ) -> (Vec<Erasure>, Result<(), Fault>) {
        let (mut erased, mut problems) = (Vec::new(), Vec::new());
        for request in &membership.spec.erase {
            let is_named_admin = request
                .user
                .as_ref()
                .is_some_and(|user| !self.controller.context.policies.is_removed(self.project, user));
            let outcome = match project::progress(request, membership, marks, now) {
                // Even if it is void for now, or it might be carried out again.
                _ if membership.status.iter().any(|status| status.erased.contains(request)) => Ok(()),
                project::Progress::Due if !is_named_admin => self.erase(request).await,
                _ => continue,
            };
            match outcome {
                Ok(()) => erased.push(request.clone()),
                Err(fault) => {
                    self.progress.look_again(BETWEEN_LOOKS);
                    let what =
                        request.user.as_ref().map_or("the volume".to_owned(), |user| format!("the home of {user}"));
                    problems.extend(fault.about(what).into_problems());
                }
            }
        }
        (erased, Fault::any(problems))
    }

    async fn erase(&mut self, request: &Erasure) -> Result<(), Fault> {
        let Controller { projects, .. } = self.controller;
        let waiting = |why: &str| Err(Fault::transient(Reason::Progressing, why.to_owned()));
        let image = projects.features.image.as_deref().filter(|_| projects.features.projects);
        let image =
            image.ok_or_else(|| Fault::new(Reason::ModuleDisabled, "erasing needs the chart's projects.enabled"))?;
        let job = serde_json::from_value::<Job>(erasure_job(request, image, self.is_restricted));
        let mut job = job.map_err(|error| Fault::new(Reason::ApplyFailed, error.to_string()))?;
        job.metadata.namespace = Some(self.project.to_owned());
        self.jobs.push(job.name_any());
        let Some(live) = projects.jobs.get(&Key::of(&job)) else {
            if self.is_in_use(request) {
                return waiting("it is erased once the Sites that use it have been deleted");
            }
            ensure(&projects.jobs, &job, |_| true).await?;
            return waiting("it is being erased");
        };
        let conditions = live.status.iter().flat_map(|status| status.conditions.iter().flatten());
        match conditions
            .filter(|it| it.status == "True")
            .map(|it| it.type_.as_str())
            .find(|it| ["Complete", "Failed"].contains(it))
        {
            Some("Complete") => Ok(()),
            Some(_) => {
                let cure =
                    format!("it could not be erased; see: kubectl logs -n {} job/{}", self.project, job.name_any());
                Err(Fault::new(Reason::Unhealthy, cure))
            }
            None => waiting("it is being erased"),
        }
    }

    fn is_in_use(&self, request: &Erasure) -> bool {
        let (context, key) = (&self.controller.context, Key::new(self.project, ""));
        let Some(user) = &request.user else {
            let claim = format!("PersistentVolumeClaim/{}", names::PROJECT_CLAIM);
            return View::new(&context.cluster, &key).is_used(&claim);
        };
        let pods = Membership::group(self.project, &names::owner_hash(Some(user)), "");
        !context.sites.serving(&Key::new(self.project, user)).is_empty()
            || !context.cluster.labelled_pods(|[owners, _]| owners == pods).is_empty()
    }
}
