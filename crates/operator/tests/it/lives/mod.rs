//! Random lives of one player among gifts, takes, restores, undos and imports, with every item held against a ledger.
//!
//! `WAYHOLD_LIVES=100000` is the long form, and `WAYHOLD_LIVES=17..18` repeats one life.

mod game;
mod ledger;
mod life;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use wayhold::folder::ServerFolder;

use self::life::Life;

const USUAL_LIVES: u64 = 400;

fn seeds() -> Range<u64> {
    let Ok(wanted) = std::env::var("WAYHOLD_LIVES") else { return 0..USUAL_LIVES };
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_life_doubles_or_destroys_an_item() {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let live_share = |share: usize| {
        let scratch = tempfile::tempdir().unwrap();
        let folder = ServerFolder::open(scratch.path()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        for seed in seeds().skip(share).step_by(threads) {
            let lived = catch_unwind(AssertUnwindSafe(|| runtime.block_on(Life::live(seed, &folder, &scratch))));
            assert!(lived.is_ok(), "life {seed} fails");
        }
    };
    thread::scope(|scope| {
        for share in 0..threads {
            scope.spawn(move || live_share(share));
        }
    });
}
