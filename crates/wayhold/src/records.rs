//! Typed values in storage's shared records, each stored as JSON with the version of its format.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use wayhold_storage::{Record, Storage, StorageError};
use wayhold_world::Name;

const FORMAT_VERSION: u32 = 1;

/// A try fails only because another server's succeeded. After this many, the caller is told to come back later.
const MAX_TRIES: usize = 64;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    body: T,
}

/// The key of one server's record of some `kind`. A server's name can be as long as a key, so the key has a hash of it.
pub(crate) fn key_of_server(kind: &str, server: &str) -> String {
    // This is FNV-1a, which never changes.
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in Name::fold(server).bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    format!("{kind}-of-{hash:016x}")
}

/// The value under `key`, or the default if there is none yet.
pub(crate) async fn read<T: DeserializeOwned + Default>(storage: &Storage, key: &str) -> Result<T, StorageError> {
    decode(key, storage.record(key).await?.as_ref())
}

/// Changes the value under `key` in one step. `change` runs again whenever another server got there first, and nothing is
/// written if it changes nothing.
pub(crate) async fn update<T, R>(
    storage: &Storage,
    key: &str,
    mut change: impl FnMut(&mut T) -> R,
) -> Result<R, StorageError>
where
    T: Serialize + DeserializeOwned + Default + Clone + PartialEq,
{
    for _ in 0..MAX_TRIES {
        let record = storage.record(key).await?;
        let before: T = decode(key, record.as_ref())?;
        let mut body = before.clone();
        let result = change(&mut body);
        if body == before {
            return Ok(result);
        }
        let bytes = serde_json::to_vec(&Versioned { version: FORMAT_VERSION, body }).expect("every key is a string");
        // JSON writes NaN as null. A record that could not be read again would stop every server that uses it.
        serde_json::from_slice::<Versioned<T>>(&bytes).map_err(StorageError::rejected)?;
        if storage.swap_record(key, record.as_ref(), bytes).await? {
            return Ok(result);
        }
    }
    Err(StorageError::unavailable(format!("other servers keep changing the shared record {key:?}")))
}

fn decode<T: DeserializeOwned + Default>(key: &str, record: Option<&Record>) -> Result<T, StorageError> {
    let Some(record) = record else { return Ok(T::default()) };
    let unreadable = |error| StorageError::Invalid(format!("the shared record {key:?} cannot be read: {error}"));
    let found = serde_json::from_slice::<Versioned<IgnoredAny>>(&record.value).map_err(unreadable)?.version;
    if found > FORMAT_VERSION {
        return Err(StorageError::NewerFormat { found, supported: FORMAT_VERSION });
    }
    Ok(serde_json::from_slice::<Versioned<T>>(&record.value).map_err(unreadable)?.body)
}
