//! Encrypts what the portal hands to browsers.

use anyhow::Context;
use cookie::{Cookie, CookieJar, Key};
use k8s_openapi::{
    ByteString,
    api::core::v1::Secret,
    jiff::{SignedDuration, Timestamp},
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use serde::{Serialize, de::DeserializeOwned};

pub struct Sealer(Key);

/// What is sealed as one type cannot be opened as another.
pub trait Sealed: Serialize + DeserializeOwned {
    const KIND: &str;
}

/// In seconds from 1970.
pub fn now() -> i64 {
    Timestamp::now().as_second()
}

pub fn in_a_while(time: SignedDuration) -> i64 {
    now().saturating_add(time.as_secs())
}

impl Sealer {
    /// With no Secret, the key is this process's alone.
    pub async fn new(client: &Client, secret: Option<&str>) -> anyhow::Result<Self> {
        let fresh = Key::try_generate().context("the system gives no random numbers")?;
        let Some(name) = secret else { return Ok(Self(fresh)) };
        let (secrets, data) =
            (Api::default_namespaced(client.clone()), [("key".to_owned(), ByteString(fresh.master().to_vec()))]);
        let metadata = ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() };
        let stored: Secret = match secrets
            .create(&PostParams::default(), &Secret { metadata, data: Some(data.into()), ..Secret::default() })
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 409 => secrets.get(name).await?,
            made => made?,
        };
        let key = stored.data.and_then(|data| Key::try_from(data.get("key")?.0.as_slice()).ok());
        key.map(Self).with_context(|| format!("Secret/{name} needs 64 bytes under `key`; delete it to have one made"))
    }

    /// `until` is in seconds from 1970.
    pub fn seal<T: Sealed>(&self, value: &T, until: i64) -> String {
        let mut jar = CookieJar::new();
        jar.private_mut(&self.0).add((T::KIND, serde_json::json!([until, value]).to_string()));
        jar.get(T::KIND).map(|sealed| sealed.value().to_owned()).unwrap_or_default()
    }

    /// Nothing once its time has passed.
    pub fn open<T: Sealed>(&self, sealed: &str) -> Option<T> {
        let plain = CookieJar::new().private(&self.0).decrypt(Cookie::new(T::KIND, sealed.to_owned()))?;
        let (until, value) = serde_json::from_str::<(i64, T)>(plain.value()).ok()?;
        (now() < until).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Sealed for u8 {
        const KIND: &str = "small";
    }

    impl Sealed for u16 {
        const KIND: &str = "large";
    }

    #[test]
    fn only_the_same_key_opens_it_as_the_same_kind_and_in_time() {
        let (ours, soon) = (Sealer(Key::generate()), in_a_while(SignedDuration::from_mins(1)));
        let sealed = ours.seal(&7_u8, soon);
        assert_eq!(ours.open(&sealed), Some(7_u8));
        assert_eq!(ours.open::<u16>(&sealed), None);
        assert_eq!(Sealer(Key::generate()).open::<u8>(&sealed), None);
        assert_eq!(ours.open::<u8>(&ours.seal(&7_u8, soon - 60)), None);
        for broken in ["", "AA==", "é", &sealed[4..]] {
            assert_eq!(ours.open::<u8>(broken), None);
        }
    }
}
