//! Finds the player whom a command names.

use wayhold_world::Name;

use super::shared_state::network_of;
use super::{CommandContext, CommandError, CommandResult, PlayerInfo, texts};
use crate::player::parse_uuid;
use crate::servers::RunningServers;

/// A reply names this many of the players that a name could mean.
const MAX_NAMED_CANDIDATES: usize = 5;

impl CommandContext {
    /// The connected player with this name or UUID, else the only one whose name starts so. Case is ignored.
    pub fn find_player(&self, name: &str) -> CommandResult<PlayerInfo> {
        match self.player_named_exactly(name)? {
            Some(player) => Ok(player),
            None => self.find_among(&self.host().players(), name),
        }
    }

    /// As [`find_player`](Self::find_player), among the players of every server that shares players with this one.
    pub(super) async fn find_player_anywhere(&self, name: &str) -> CommandResult<PlayerInfo> {
        if let Some(player) = self.player_named_exactly(name)? {
            return Ok(player);
        }
        let mut players = self.host().players();
        // Only those who are online are read. On a folder, looking a name up in storage would read every file.
        if let Some(storage) = network_of(self.host()) {
            for server in RunningServers::read(storage).await?.iter() {
                let mut elsewhere = storage.players_of(server.run).await?;
                elsewhere.retain(|player| self.host().player(*player).is_none());
                for head in storage.heads(&elsewhere).await? {
                    players.push(PlayerInfo::new(head.uuid, &head.summary.name.unwrap_or(head.uuid.to_string())));
                }
            }
        }
        self.find_among(&players, name)
    }

    /// The connected player with this UUID or this whole name.
    pub(super) fn player_named_exactly(&self, name: &str) -> CommandResult<Option<PlayerInfo>> {
        match parse_uuid(name) {
            Some(uuid) => Ok(self.host().player(uuid)),
            None => self.only_one(&self.host().players(), name, |player| Name::same(player.name(), name)),
        }
    }

    fn find_among(&self, players: &[PlayerInfo], name: &str) -> CommandResult<PlayerInfo> {
        let uuid = parse_uuid(name);
        let is_exact = |player: &PlayerInfo| Some(player.uuid()) == uuid || Name::same(player.name(), name);
        if let Some(player) = self.only_one(players, name, is_exact)? {
            return Ok(player);
        }
        let start = Name::fold(name);
        let starts_so = |player: &PlayerInfo| !start.is_empty() && Name::fold(player.name()).starts_with(&*start);
        self.only_one(players, name, starts_so)?.ok_or_else(|| CommandError(texts::NO_SUCH_PLAYER.param("name", name)))
    }

    fn only_one(
        &self,
        players: &[PlayerInfo],
        typed: &str,
        is_meant: impl Fn(&PlayerInfo) -> bool,
    ) -> CommandResult<Option<PlayerInfo>> {
        let mut candidates: Vec<_> = players.iter().filter(|player| is_meant(player)).cloned().collect();
        if candidates.len() > 1 {
            return Err(self.ambiguous(typed, candidates));
        }
        Ok(candidates.pop())
    }

    pub(super) fn ambiguous(&self, typed: &str, players: impl IntoIterator<Item = PlayerInfo>) -> CommandError {
        let describe = |player: PlayerInfo| format!("{} ({})", player.name(), player.uuid());
        let players = self.joined(texts::OR_PLAYER, players.into_iter().take(MAX_NAMED_CANDIDATES).map(describe));
        CommandError(texts::AMBIGUOUS_PLAYER.param("name", typed).param("players", players))
    }
}
