//! Has a player's world apply a change from their inbox.

use futures_util::future::BoxFuture;
use wayhold_storage::{Answer, InboxEntry, Revision};
use wayhold_world::{PlayerRef, Ref, Store, TaskError, Teleport, TeleportError};

use crate::change::{Outcome, Subject, answer};
use crate::online::{Deferral, Input};
use crate::player::StoredPlace;

/// Starts an edit. The result is `None` if the player leaves before it runs.
pub(super) fn edit(player: &PlayerRef, entry: InboxEntry, revision: Revision) -> BoxFuture<'static, Option<Input>> {
    let subject = Subject { uuid: player.uuid(), document: None, revision };
    let edited = player.try_execute(move |store, entity| {
        if !store.world().config().is_saving_players {
            return Input::EditDeferred(Deferral::UnsavedWorld);
        }
        Input::Edited(edit_in_world(store, entity, subject, &entry))
    });
    Box::pin(async move {
        match edited.await {
            Ok(input) => Some(input),
            Err(TaskError::PlayerLeft) => None,
            Err(TaskError::NotInWorld) => Some(Input::EditDeferred(Deferral::NotInWorld)),
            Err(error) => Some(Input::Edited(refusal(error))),
        }
    })
}

/// Starts a teleport. The result is `None` if the player leaves before they have moved.
pub(super) fn teleport(player: &PlayerRef, teleport: Teleport) -> BoxFuture<'static, Option<Input>> {
    let mut handle = player.teleport(teleport);
    let player = player.clone();
    Box::pin(async move {
        match handle.landed().await {
            Ok(Some(to)) => Some(Input::Teleported(Ok(StoredPlace::from(&to)))),
            // It became a hand-over, which has marked the change as done.
            Ok(None) => None,
            Err(TeleportError::EntityGone) if !player.is_connected() => None,
            Err(error) => Some(Input::Teleported(Err(error))),
        }
    })
}

/// Runs in the player's world, so that nothing happens to them between reading and writing.
fn edit_in_world(store: &mut Store, entity: Ref, subject: Subject<'_>, entry: &InboxEntry) -> Answer {
    let worlds = store.worlds().clone();
    let holder = store.holder(entity).expect("a player's task has their entity");
    let before = match worlds.rules().registry.serialize(holder) {
        Ok(document) => document,
        Err(error) => return refusal(error),
    };
    let answer = answer(Subject { document: Some(&before), ..subject }, entry, &worlds);
    if let Answer::Changed { document, .. } | Answer::Partly { document, .. } = &answer
        && let Err(error) = store.reload(entity, document.clone())
    {
        return refusal(error);
    }
    answer
}

fn refusal(cause: impl std::fmt::Display) -> Answer {
    Answer::Unchanged { outcome: Outcome::refused(cause).encode() }
}
