//! Changes two players as one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use wayhold_document::Document;
use wayhold_storage::{Session, StorageError};
use wayhold_world::{Holder, PlayerRef, Store};

use super::Universe;
use super::requests::{Request, TradeTurn};
use super::writer::Saving;
use crate::encode_player;
use crate::online::Commit;

/// How long a trade waits before it asks again for a player who was busy, such as with an operator's change.
const RETRY_DELAY: Duration = Duration::from_millis(10);

/// Why a trade did not happen.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum TradeError<E> {
    /// The trade itself said no. Nothing changed.
    #[error("{0}")]
    Declined(E),
    /// Nothing changed.
    #[error("a trade needs two different players who are playing in the same world")]
    NotTogether,
    /// Nothing changed. The trade's commit would have stored all that the players have there.
    #[error("a trade cannot be made in a world that saves nobody")]
    UnsavedWorld,
    /// Storage has both sides or neither. If the players were changed here, they have been disconnected.
    #[error(transparent)]
    Storage(#[from] StorageError),
}

impl Universe {
    /// Changes two players in the same world, and saves both in one commit: a crash keeps both sides or neither.
    ///
    /// `trade` runs in their world, on copies that replace their components only if it succeeds. This resolves when the
    /// commit is confirmed. Dropping the future cancels nothing. A storage of your own cannot promise this, and refuses.
    /// So does a world that saves nobody.
    pub async fn trade<T: Send + 'static, E: Send + 'static>(
        &self,
        first: &PlayerRef,
        second: &PlayerRef,
        trade: impl FnOnce(&mut Holder, &mut Holder) -> Result<T, E> + Send + 'static,
    ) -> Result<T, TradeError<E>> {
        let trading =
            self.0.tasks.spawn_on(self.clone().trade_and_save([first.clone(), second.clone()], trade), &self.0.runtime);
        self.wait_for(trading).await.map_err(StorageError::unavailable)?
    }

    async fn trade_and_save<T: Send + 'static, E: Send + 'static>(
        self,
        players: [PlayerRef; 2],
        trade: impl FnOnce(&mut Holder, &mut Holder) -> Result<T, E> + Send + 'static,
    ) -> Result<T, TradeError<E>> {
        let Some(run) = &self.0.run else {
            return Err(StorageError::Invalid("this storage cannot save two players as one".to_owned()).into());
        };
        let mut turns = self.both_turns(&players).await.ok_or(TradeError::NotTogether)?;
        let sessions = turns.each_ref().map(|turn| turn.session.clone());
        let world = players[0].world().ok_or(TradeError::NotTogether)?;
        let owners = sessions.clone();
        let traded = world.execute(move |store| trade_in_world(store, &players, &owners, trade)).await;
        let (value, documents) =
            traded.map_err(|error| StorageError::Invalid(format!("the trade did not happen: {error}")))??;

        let mut sides = Vec::new();
        for index in 0..2 {
            let marks = std::mem::take(&mut turns[index].marks);
            sides.push((&*sessions[index], Commit::of_trade(documents[index].clone(), marks)));
        }
        let saving = run.save_together(sides);
        for (turn, document) in turns.iter_mut().zip(documents) {
            // The joint save gives the first player's revision, and each machine must hear its own player's.
            turn.committed = turn.session.newest_save().map(|own| Box::new((document, Saving::Session(own))));
        }
        // Storage commits their later saves after this one, so they need not wait for its confirmation.
        drop(turns);
        saving.await?;
        Ok(value)
    }

    /// Waits until both players can trade. `None` if they are not playing in one world.
    async fn both_turns(&self, [first, second]: &[PlayerRef; 2]) -> Option<[TradeTurn; 2]> {
        if first.uuid() == second.uuid() {
            return None;
        }
        // Always in the order of their UUIDs, so that two trades cannot wait for each other.
        let is_reversed = second.uuid() < first.uuid();
        let (lower, higher) = if is_reversed { (second, first) } else { (first, second) };
        loop {
            if let Some(lower) = self.turn(lower).await
                && let Some(higher) = self.turn(higher).await
            {
                return Some(if is_reversed { [higher, lower] } else { [lower, higher] });
            }
            // One of them is busy. The other's turn has been given back, so that they are saved meanwhile.
            let is_together = first.world().is_some() && first.world() == second.world();
            if !is_together || !self.may_play(first) || !self.may_play(second) {
                return None;
            }
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    async fn turn(&self, player: &PlayerRef) -> Option<TradeTurn> {
        let (answer, turn) = oneshot::channel();
        self.0.roster.send(player, Request::BeginTrade(answer));
        turn.await.ok()?
    }
}

/// Runs in the players' world. Gives the trade's own result, and each player's state after it.
fn trade_in_world<T, E>(
    store: &mut Store,
    [first, second]: &[PlayerRef; 2],
    sessions: &[Arc<Session>; 2],
    trade: impl FnOnce(&mut Holder, &mut Holder) -> Result<T, E>,
) -> Result<(T, [Document; 2]), TradeError<E>> {
    let worlds = store.worlds().clone();
    let is_saved = store.world().config().is_saving_players;
    let (Some(first_entity), Some(second_entity)) = (first.reference(), second.reference()) else {
        return Err(TradeError::NotTogether);
    };
    let [first_live, second_live] = store.holders_mut(first_entity, second_entity).ok_or(TradeError::NotTogether)?;
    if !sessions.iter().all(|session| session.may_play()) {
        return Err(TradeError::NotTogether);
    }
    if !is_saved {
        return Err(TradeError::UnsavedWorld);
    }
    let mut first_copy = first_live.clone();
    let mut second_copy = second_live.clone();
    let value = trade(&mut first_copy, &mut second_copy).map_err(TradeError::Declined)?;
    let registry = &worlds.rules().registry;
    let documents =
        [encode_player(registry, first.uuid(), &first_copy)?, encode_player(registry, second.uuid(), &second_copy)?];
    *first_live = first_copy;
    *second_live = second_copy;
    Ok((value, documents))
}
