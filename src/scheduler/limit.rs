//! What a constraint tells the scheduler of each amount that it limits.

use super::{Holder, Request, Size};
use crate::core::api::{Detail, Quantity};

pub trait Limit {
    /// The object that sets it, as in `ResourceQuota/gpus`.
    fn source(&self) -> String;

    fn resource(&self) -> &str;

    /// Whether each owner has this much. Otherwise they share it, and a Site that is short of it holds later ones up.
    fn is_per_owner(&self) -> bool {
        false
    }

    /// Whether it is a guarantee, which a Site may pass by borrowing.
    fn is_soft(&self) -> bool {
        false
    }

    /// The pool whose GPUs it counts, in place of `taken_by`.
    fn pool(&self) -> Option<usize> {
        None
    }

    fn taken_by(&self, _holder: &Holder, _size: &Size) -> Quantity {
        Quantity::ZERO
    }

    /// What the snapshot's holders may take together.
    fn capacity(&self, request: &Request) -> Quantity;

    /// The same once all other owners' work has ended, for a limit that counts work outside the snapshot.
    fn ceiling(&self, request: &Request) -> Quantity {
        self.capacity(request)
    }

    /// Whether a request waits behind an older one that is short.
    fn shares_queue(&self, _older: &Request, _younger: &Request) -> bool {
        true
    }

    /// Why no amount of waiting would help. `needed` is nothing if the Site holds that much already.
    fn refusal(&self, holder: &Holder, request: &Request, needed: Option<Quantity>) -> Option<Detail>;

    fn shortage(&self, request: &Request, shortage: Shortage) -> Detail;

    fn behind(&self) -> Detail {
        Detail::BehindOlderSites { resources: vec![self.resource().to_owned()] }
    }
}

pub struct Shortage {
    pub needed: Quantity,
    pub free: Quantity,
    /// The owner's other Sites that take some of it.
    pub others: Vec<String>,
}
