//! The rules of teleport requests, with no I/O or clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wayhold_world::{Name, Waypoint};

use crate::commands::PlayerInfo;
use crate::commands::shared_state::Moment;
use crate::player::parse_uuid;

/// They are all stored as one value, so one more is refused. A player has one at most.
const MAX_REQUESTS: usize = 5_000;

/// How long an answer waits for the other party's server to act on it.
const ANSWER_LIFETIME: Duration = Duration::from_secs(15);

/// One of the two players of a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::commands) struct Party {
    pub uuid: Uuid,
    pub name: String,
}

impl From<&PlayerInfo> for Party {
    fn from(player: &PlayerInfo) -> Self {
        Self { uuid: player.uuid(), name: player.name().to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::commands) struct Request {
    pub asker: Party,
    pub asked: Party,
    /// Whether it is the asked player who would move.
    pub is_invitation: bool,
    pub stage: Stage,
    expires: Moment,
}

/// A request between players of one server is only ever `Open`, since that server acts on the answer at once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::commands) enum Stage {
    Open,
    /// The asker's server is to tell them.
    Denied,
    /// An invitation is accepted, and the asker's server is to say where they stand.
    Accepted,
    /// That server is finding out.
    Locating,
    /// The traveller's server is to send them to this place.
    Ready(Waypoint),
}

impl Request {
    pub fn traveller(&self) -> &Party {
        if self.is_invitation { &self.asked } else { &self.asker }
    }

    pub fn target(&self) -> &Party {
        if self.is_invitation { &self.asker } else { &self.asked }
    }

    /// The player whose server takes the next step after an answer.
    pub fn waits_for(&self) -> Option<Uuid> {
        match self.stage {
            Stage::Open | Stage::Locating => None,
            Stage::Denied | Stage::Accepted => Some(self.asker.uuid),
            Stage::Ready(_) => Some(self.traveller().uuid),
        }
    }

    fn involves(&self, player: Uuid) -> bool {
        self.asker.uuid == player || self.asked.uuid == player
    }
}

/// Why a request was not opened.
pub(in crate::commands) enum NotOpened {
    /// Asking again must not flood the other player's chat.
    Repeated,
    TooMany,
}

/// The requests that have not ended, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::commands) struct RequestList(Vec<Request>);

impl RequestList {
    pub fn drop_expired(&mut self, now: Moment) {
        self.0.retain(|request| request.expires > now);
    }

    /// Opens a request in place of the asker's earlier one.
    pub fn open(
        &mut self,
        asker: &Party,
        asked: &Party,
        is_invitation: bool,
        expires: Moment,
    ) -> Result<(), NotOpened> {
        let is_earlier = |request: &Request| request.stage == Stage::Open && request.asker.uuid == asker.uuid;
        if let Some(index) = self.0.iter().position(is_earlier) {
            let earlier = &self.0[index];
            if earlier.asked.uuid == asked.uuid && earlier.is_invitation == is_invitation {
                return Err(NotOpened::Repeated);
            }
            self.0.remove(index);
        }
        if self.0.len() >= MAX_REQUESTS {
            return Err(NotOpened::TooMany);
        }
        self.0.push(Request { asker: asker.clone(), asked: asked.clone(), is_invitation, stage: Stage::Open, expires });
        Ok(())
    }

    /// The open request that `asked` means by `typed`: an asker's UUID, their name, or the start of it.
    ///
    /// Unless that is exactly one, it gives the askers who could be meant. With several requests open a name is needed,
    /// or a late one could catch the yes.
    pub fn find(&self, asked: Uuid, typed: Option<&str>) -> Result<Request, Vec<Party>> {
        let is_open = |request: &&Request| request.stage == Stage::Open && request.asked.uuid == asked;
        let mut meant: Vec<_> = self.0.iter().filter(is_open).collect();
        if let Some(typed) = typed {
            let uuid = parse_uuid(typed);
            let is_exact =
                |request: &&Request| Some(request.asker.uuid) == uuid || Name::same(&request.asker.name, typed);
            if meant.iter().any(is_exact) {
                meant.retain(is_exact);
            } else {
                let start = Name::fold(typed);
                meant.retain(|request| !start.is_empty() && Name::fold(&request.asker.name).starts_with(&*start));
            }
        }
        match meant[..] {
            [only] => Ok(only.clone()),
            _ => Err(meant.iter().map(|request| request.asker.clone()).collect()),
        }
    }

    /// Ends a request that was found, or moves it to `next`. Tells whether it was still open.
    ///
    /// This is one step: the asker's server would stop watching a request that left the list for a moment.
    pub fn answer(&mut self, request: &Request, next: Option<Stage>, now: Moment) -> bool {
        let Some(index) = self.0.iter().position(|open| open == request) else { return false };
        let request = self.0.remove(index);
        if let Some(stage) = next {
            self.0.push(Request { stage, expires: now.after(ANSWER_LIFETIME), ..request });
        }
        true
    }

    /// Gives the answered requests whose next step is about a player who `is_here`, and gives each only once.
    pub fn claim_answered(&mut self, is_here: impl Fn(Uuid) -> bool) -> Vec<Request> {
        let claimed: Vec<_> = self.0.extract_if(.., |request| request.waits_for().is_some_and(&is_here)).collect();
        // These have another step to come. They stay in the list, so that the traveller's server keeps watching.
        for request in claimed.iter().filter(|request| request.stage == Stage::Accepted) {
            self.0.push(Request { stage: Stage::Locating, ..request.clone() });
        }
        claimed
    }

    /// Notes where the asker of an accepted invitation stands.
    pub fn locate(&mut self, asker: Uuid, place: &Waypoint) {
        for request in &mut self.0 {
            if request.stage == Stage::Locating && request.asker.uuid == asker {
                request.stage = Stage::Ready(place.clone());
            }
        }
    }

    /// Whether a step about a player who `is_here` can still come up.
    pub fn awaits_news(&self, is_here: impl Fn(Uuid) -> bool) -> bool {
        let awaits = |request: &Request| {
            is_here(request.asker.uuid) || (request.stage != Stage::Open && is_here(request.traveller().uuid))
        };
        self.0.iter().any(awaits)
    }

    pub fn involves(&self, player: Uuid) -> bool {
        self.0.iter().any(|request| request.involves(player))
    }

    /// Closes what a player who has logged out asked and was asked. An answer that they gave before still counts.
    pub fn close_all_of(&mut self, player: Uuid) {
        let is_closed = |request: &Request| match request.stage {
            Stage::Open | Stage::Accepted | Stage::Locating => request.involves(player),
            Stage::Denied | Stage::Ready(_) => request.waits_for() == Some(player),
        };
        self.0.retain(|request| !is_closed(request));
    }
}
