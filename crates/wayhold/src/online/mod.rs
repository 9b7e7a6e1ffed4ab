//! One owner for an online player: a state machine with no I/O, lock or clock.
//!
//! Everything that can write an online player goes through their [`OnlinePlayer`]: autosaves, changes from the inbox,
//! trades, hand-overs and the last save. It decides what happens next, and a *driver* does it. A
//! [`Universe`](crate::Universe) is one driver, and the gateway of stock servers is the other.
//!
//! # Driving it
//!
//! 1. Take the player with [`Run::join`](crate::storage::Run::join), and pass the result to [`admit`]. That applies their
//!    inbox, and gives the machine and the document to play with.
//! 2. Tell the machine what happens: [`handle`](OnlinePlayer::handle) an [`Input`], or make a request.
//! 3. After each call, carry out every [`Action`] that [`poll_action`](OnlinePlayer::poll_action) gives, in order. Each
//!    action names the input that answers it. Do not wait for that answer before you report other things.
//! 4. Stop once the machine [`has_ended`](OnlinePlayer::has_ended).
//!
//! ```
//! use std::sync::Arc;
//! use wayhold::online::{Action, Admitted, Host, Input, PushedSave, admit};
//! use wayhold::{Document, Storage, StoredWorlds, Uuid};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), wayhold::StorageError> {
//! let storage = Storage::in_memory();
//! let uuid = Uuid::new_v4();
//! let run = storage.start_run("lobby").await?;
//! let worlds = Arc::new(StoredWorlds::unchecked("default"));
//! let admitted = admit(run.join(uuid, None).await?, Host::Pushing, worlds).await?.expect("nobody removed them");
//! let Admitted { mut machine, session, .. } = admitted;
//!
//! machine.push_save(PushedSave { document: Document::new().with("Gems", 5), ..PushedSave::default() })?;
//! machine.handle(Input::Left(Ok(None)));
//! while let Some(action) = machine.poll_action() {
//!     if let Action::Commit { id, commit, .. } = action {
//!         machine.handle(Input::Committed(id, commit.send(&session).await));
//!     }
//! }
//! assert!(machine.has_ended() && storage.load(uuid).await?.is_some());
//! # Ok(()) }
//! ```
//!
//! # Transitions
//!
//! | State | On | Actions | Next state |
//! |---|---|---|---|
//! | `Joining` | A change is in the inbox | `Commit` its result, and wait for that | `Joining` |
//! | | The inbox is done | `Admit` | `Playing` |
//! | | A removal is committed | `JoinAgain` | `Ended` |
//! | | A commit fails | `Finished` | `Ended` |
//! | `Playing` | An autosave is due, or a save is requested | `TakeSnapshot`, then `Commit` if need be | `Playing` |
//! | | A hand-over is requested | `FindServer` | `FindingServer` |
//! | | A change is next | `TakeSnapshot` | `Preparing` |
//! | | A trade is requested | `BeginTrade` | `Trading` |
//! | `Preparing` | The snapshot, before an edit or a teleport | `Commit` it, then `Edit` or `Teleport` | `Applying` |
//! | | The snapshot, before a removal | `Commit` it, `Disconnect`, `Commit` and release | `Leaving` |
//! | | The snapshot, before a cancelling or an unreadable change | `Commit` it, `Commit` the outcome | `Playing` |
//! | `Applying` | `Edited` | `Commit` the result with its mark | `Playing` |
//! | | `EditDeferred` | `Commit` why it waits, once. It is tried again at each autosave | `Playing` |
//! | | `Teleported` | `TakeSnapshot`, then `Commit` it with the mark | `Playing` |
//! | | The teleport turns out to be a hand-over | `FindServer` | `FindingServer` |
//! | `Trading` | The trade ends | | `Playing` |
//! | `FindingServer` | The server is found | `Pause`, `TakeSnapshot` | `Stopping` |
//! | | It is not, or the lease is in doubt | `HandOverEnded` | `Playing` |
//! | `Stopping` | The snapshot | `CommitHandOver` | `HandingOver` |
//! | `HandingOver` | `HandOverCommitted` | `Refer` | `AwaitingArrival` |
//! | | `HandOverFailed`, and the session goes on | `HandOverEnded`, `Resume` | `Playing` |
//! | | `HandOverFailed`, and the session has ended | `Disconnect`, `Finished`, `HandOverEnded` | `Ended` |
//! | `AwaitingArrival` | They are taken back, unchanged and connected | `HandOverEnded`, `Resume` | `Playing` |
//! | | They are taken back otherwise | `Disconnect`, `HandOverEnded`, `Commit` a release | `Leaving` |
//! | | Any other outcome | `Disconnect`, `Finished`, `HandOverEnded` | `Ended` |
//! | | `Left` | `Finished`, so that they can come back at once | `AwaitingArrival` |
//! | `Playing` to `Stopping` | `Left` | `Commit` the last state and release | `Leaving` |
//! | `Leaving` | That commit ends | `Finished`, and `DrainInbox` if changes are left | `Ended` |
//!
//! Autosaves and requested saves also go on in `Applying` and `FindingServer`, since those can last long. `Left` waits
//! while the state is `Trading` or `HandingOver`, since it is not yet known what the last state has to follow.
//!
//! A state that storage has refused is committed again with each autosave. After 30 autosaves in a row that find the
//! player unsavable, there is a `Disconnect`. An outage is no refusal: the lease covers that.
//!
//! The lease is followed beside the state, because it can change in any of them:
//!
//! | Lease | Actions | Until it changes again |
//! |---|---|---|
//! | In doubt | `Pause`, `TakeSnapshot` | No change, trade or hand-over starts |
//! | Held again | `Resume` | |
//! | Lost | `Disconnect` | The same, and for good |
//!
//! # A host that pushes its saves
//!
//! A stock server is at the end of a wire, saves when it likes, and cannot stop play. So it has no autosaves, trades or
//! pauses, and its driver answers `TakeSnapshot` with no state. These transitions are its own:
//!
//! | State | On | Actions | Next state |
//! |---|---|---|---|
//! | `Playing` to `Applying` | A pushed save | `Commit` it, with the marks that it brings | The same |
//! | | The player has left after a referral | `Commit` the last state and the ticket, and release | `Leaving` |
//! | `Preparing` | The snapshot, before a removal | `Commit` that it waits until they leave | `Playing` |
//! | `Applying` | `Performed` | | `Playing` |
//! | | `EditDeferred`, since it needs them offline | `Commit` that. A restore makes later edits wait too | `Playing` |
//!
//! # Exactly once
//!
//! A change's *mark* says in the inbox that it is done. The first commit whose state contains a change also carries
//! its mark, so a crash loses both or neither. The machine can keep that promise only if the driver reports in order:
//! **the result of a change comes before any snapshot or last state that contains it.**

mod arrival;
mod commit;
mod inbox;
mod machine;
mod messages;
mod session;

pub use self::arrival::{arrive, astray, teleport_of_ticket};
pub use self::commit::{Commit, CommitId, Content, Mark, Ticket};
pub use self::machine::{Departure, Host, OnlinePlayer, PushedSave};
pub use self::messages::{Action, Arrival, Deferral, DisconnectReason, Input, Lease, PauseReason, SnapshotResult};
pub use self::session::{Admitted, TICKET_LIFETIME, admit};
