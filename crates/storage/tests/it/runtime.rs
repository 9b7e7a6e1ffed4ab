//! Calls from an executor that is not Tokio.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::{Answer, InboxEntry, Location, Options, Result, Storage, StorageError};

#[track_caller]
fn assert_needs_a_runtime<T: std::fmt::Debug>(call: impl Future<Output = Result<T>>) {
    let result = call.now_or_never().expect("it should fail at once");
    assert!(matches!(result, Err(StorageError::NoRuntime)), "{result:?}");
}

#[test]
fn with_no_runtime_a_call_fails_at_once_and_says_why() {
    let storage = Storage::in_memory();
    let player = Uuid::nil();
    let change = InboxEntry::new("gift", "");
    let ignore = |_: Option<&Document>, _, _: &InboxEntry| Answer::Unchanged { outcome: "".into() };
    let folder = tempfile::tempdir().unwrap();

    assert_needs_a_runtime(Storage::open(&Location::Disk(folder.path().to_owned()), Options::default()));
    assert_needs_a_runtime(storage.load(player));
    assert_needs_a_runtime(storage.save(player, Document::new()));
    assert_needs_a_runtime(storage.remove(player));
    assert_needs_a_runtime(storage.head(player));
    assert_needs_a_runtime(storage.players());
    assert_needs_a_runtime(storage.named("Ada"));
    assert_needs_a_runtime(storage.history(player, None, 1));
    assert_needs_a_runtime(storage.deliver(player, &change, Duration::ZERO, ignore));
    assert_needs_a_runtime(storage.drain(player, ignore));
    assert_needs_a_runtime(storage.servers());
    assert_needs_a_runtime(storage.record("warps"));
    assert_needs_a_runtime(storage.scan(|_, _| Some(())).next().map(Option::unwrap));
    assert_needs_a_runtime(storage.start_run("lobby"));
    assert_needs_a_runtime(storage.close());
}

#[test]
fn a_run_that_has_a_runtime_can_be_saved_to_and_closed_from_outside_it() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let storage = Storage::in_memory();
    let run = runtime.block_on(storage.start_run("lobby")).unwrap();
    let join = |player| runtime.block_on(run.join(Uuid::from_u128(player), None)).unwrap().session;
    assert_needs_a_runtime(run.join(Uuid::nil(), None));
    assert_needs_a_runtime(run.renew());

    let sending = join(1).hand_over(Document::new(), "arena", "", Duration::from_secs(1));
    assert_needs_a_runtime(runtime.block_on(sending).unwrap().outcome());

    let session = join(2);
    let saving = session.save(Document::new().with("Gems", 5));
    let mut closing = Box::pin(run.close(Duration::from_secs(5)));
    assert!((&mut closing).now_or_never().is_none(), "it waits for the save");
    runtime.block_on(saving).unwrap();
    runtime.block_on(closing).unwrap();
}
