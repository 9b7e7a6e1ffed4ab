//! The writers' half of a tuned peer: each compresses its whole document, and queues it for one who commits.

use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};
use wayhold::Document;
use wayhold_bench::saves::Crowd;

/// A player's index, their document, and whom to tell once it is stored.
pub type Queued = (usize, Vec<u8>, oneshot::Sender<()>);

pub fn group_commit(runtime: &Runtime, queue: &mpsc::UnboundedSender<Queued>, crowd: &mut Crowd) -> f64 {
    let queue = queue.clone();
    crowd.seconds_per_save(runtime, move |index, document| {
        let (done, committed) = oneshot::channel();
        queue.send((index, compressed(&document), done)).unwrap();
        async { committed.await.unwrap() }
    })
}

pub fn compressed(document: &Document) -> Vec<u8> {
    thread_local!(static ZSTD: std::cell::RefCell<zstd::bulk::Compressor<'static>> = zstd::bulk::Compressor::new(1).unwrap().into());
    ZSTD.with_borrow_mut(|zstd| zstd.compress(&document.to_json()).unwrap())
}
