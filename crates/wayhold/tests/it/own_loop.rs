//! A server that ticks the worlds itself, and blocks on the library's futures.

use std::sync::mpsc;
use std::time::Duration;

use tokio::runtime::Runtime;
use wayhold::testing::MockClient;
use wayhold::*;
use wayhold_testbed::sample;

use crate::harness::*;

/// Fails the test if `steps` hang or panic.
fn ends(steps: impl FnOnce() + Send + 'static) {
    let (done, is_done) = mpsc::channel();
    std::thread::spawn(move || {
        steps();
        done.send(()).unwrap();
    });
    is_done.recv_timeout(Duration::from_secs(30)).expect("the steps should end");
}

/// An executor that is not Tokio.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(std::thread::Thread);
    impl std::task::Wake for Unpark {
        fn wake(self: std::sync::Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = std::sync::Arc::new(Unpark(std::thread::current())).into();
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut std::task::Context::from_waker(&waker)) {
            std::task::Poll::Ready(result) => return result,
            std::task::Poll::Pending => std::thread::park(),
        }
    }
}

fn open(runtime: &Runtime) -> Universe {
    runtime.block_on(async { server().own_loop().open().await.unwrap() })
}

fn login(index: u64) -> Login {
    Login::new(sample::uuid(index), sample::name(index))
}

#[test]
fn the_loop_itself_can_block_on_a_save_a_trade_a_command_and_a_leave() {
    ends(|| {
        let runtime = Runtime::new().unwrap();
        let universe = open(&runtime);
        let [ada, bo] = [0, 1].map(|index| runtime.block_on(universe.join(login(index), MockClient::new())).unwrap());
        universe.tick(universe.now());

        ada.execute(|store, entity| store.put_component(entity, Gems { count: 3 }));
        runtime.block_on(universe.save(&ada)).unwrap();
        assert_eq!(gems(&runtime.block_on(stored(&universe, 0))), Some(3));

        runtime.block_on(universe.trade(&ada, &bo, |_, _| Ok::<_, ()>(()))).unwrap();
        let reply = runtime.block_on(say(&universe, commands::Sender::Console, "tp Player0 1 70 1"));
        assert!(reply.starts_with("Teleported"), "{reply}");
        let ada = runtime.block_on(universe.join(login(0), MockClient::new())).unwrap();
        runtime.block_on(universe.leave(&ada)).unwrap();
    });
}

#[test]
fn a_universe_can_be_used_from_another_executor() {
    ends(|| {
        let runtime = Runtime::new().unwrap();
        let universe = open(&runtime);
        let ada = block_on(universe.join(login(0), MockClient::new())).unwrap();
        ada.execute(|store, entity| store.put_component(entity, Gems { count: 3 }));
        block_on(universe.save(&ada)).unwrap();
        assert_eq!(gems(&block_on(universe.wait_for(stored(&universe, 0)))), Some(3));
        block_on(universe.shutdown()).unwrap();
    });
}

#[test]
fn opening_with_no_runtime_says_so() {
    let error = block_on(Universe::builder().open()).unwrap_err();
    assert!(error.to_string().contains("Tokio"), "{error}");
    let error = block_on(Storage::in_memory().load(sample::uuid(0))).unwrap_err();
    assert!(error.to_string().contains("Tokio"), "{error}");
}

#[test]
fn files_can_be_written_from_another_executor() {
    ends(|| {
        let folder = tempfile::tempdir().unwrap();
        let runtime = Runtime::new().unwrap();
        let universe = runtime.block_on(Universe::builder().folder(folder.path()).own_loop().open()).unwrap();
        block_on(universe.warps().set(&warps::Warp::new("market", "default", HUB_SPAWN, "Ada"))).unwrap();
        let file = std::fs::read_to_string(folder.path().join("universe/warps.json")).unwrap();
        assert!(file.contains("market"), "{file}");
        block_on(universe.shutdown()).unwrap();
    });
}

#[test]
fn file_storage_needs_no_runtime() {
    let folder = tempfile::tempdir().unwrap();
    let storage = FilePlayerStorage::new(folder.path(), ComponentRegistry::new());
    let holder = block_on(storage.load(sample::uuid(0))).unwrap();
    block_on(storage.save(sample::uuid(0), &holder)).unwrap();
    assert_eq!(block_on(storage.players()).unwrap(), [sample::uuid(0)]);
}

#[test]
fn a_current_thread_runtime_saves_for_another_executor_while_a_thread_drives_it() {
    ends(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let universe = open(&runtime);
        let (stop, stopped) = tokio::sync::oneshot::channel();
        let driver = std::thread::spawn(move || runtime.block_on(stopped));
        let ada = block_on(universe.join(login(0), MockClient::new())).unwrap();
        ada.execute(|store, entity| store.put_component(entity, Gems { count: 3 }));
        block_on(universe.save(&ada)).unwrap();
        assert_eq!(gems(&block_on(universe.wait_for(stored(&universe, 0)))), Some(3));
        stop.send(()).unwrap();
        driver.join().unwrap().unwrap();
    });
}
