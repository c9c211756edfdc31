//! A project's kept data. Members may not read or delete its objects, so the portal's account does.

use axum::http::StatusCode;

use super::{
    caller::Member,
    problem::{Outcome, Problem},
};
use crate::member::kept::{self, Kept, Unremoved};

impl Member {
    pub async fn kept(&self) -> Outcome<Vec<Kept>> {
        let mut all = kept::list(&self.review("list").await?.portal.own, Some(&self.project)).await?;
        // Only its owner can reuse it.
        all.iter_mut()
            .filter(|kept| kept.owner.as_deref() != Some(self.caller.name()))
            .for_each(|kept| kept.settings.clear());
        Ok(all)
    }

    /// Several Sites of one name may each have left some. Without an `id` it is the only one, or the caller's own.
    pub async fn kept_of(&self, site: &str, id: Option<&str>) -> Outcome<Kept> {
        let mut all = self.kept().await?;
        all.retain(|kept| kept.site == site && id.is_none_or(|id| id == kept.id));
        if all.len() > 1 {
            all.retain(|kept| kept.owner.as_deref() == Some(self.caller.name()));
        }
        let absent =
            || Problem::not_found(format!("such kept data of a Site {site:?}; it may have been removed or taken back"));
        all.pop()
            .filter(|_| all.is_empty())
            .ok_or_else(|| absent().in_chinese("找不到這份保留的資料，它可能已被移除或取回。"))
    }

    pub async fn remove_kept(&self, kept: &Kept) -> Outcome<()> {
        let caller = &self.caller;
        kept.remove(&caller.portal.own, &caller.client, caller.name()).await?;
        tracing::info!(
            project = self.project,
            site = kept.site,
            owner = kept.owner,
            user = caller.name(),
            "kept data removed"
        );
        Ok(())
    }
}

impl From<Unremoved> for Problem {
    fn from(why: Unremoved) -> Self {
        match why {
            Unremoved::NotYours => {
                Self::said(StatusCode::FORBIDDEN, why.to_string(), "只有擁有者或專案管理員可以移除保留的資料。")
            }
            Unremoved::InUse(ref users) => Self::said(
                StatusCode::CONFLICT,
                why.to_string(),
                format!("{} 仍在使用這份資料，請等它不再使用後再移除。", users.join("、")),
            ),
            Unremoved::Request(error) => error.into(),
        }
    }
}
