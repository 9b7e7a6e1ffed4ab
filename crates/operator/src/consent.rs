//! Asking before a request does harm that the operator may not expect.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use uuid::Uuid;

use crate::error::{OperatorError, Result};
use crate::report::Report;

/// An error's message names this many players. [`Question::players`] has them all.
const MAX_NAMED: usize = 20;

/// What the operator has agreed to: what a restore takes away, what an import replaces, a teleporter's warp, and an item
/// that may be misspelt.
#[derive(Debug, Clone, Default)]
pub enum Consent {
    /// Nothing. Such a request fails with [`OperatorError::NeedsConsent`].
    #[default]
    NotGiven,
    /// What a [`Question`] listed, by player. If it has become anything else, the request fails with a new question.
    Shown(Arc<BTreeMap<Uuid, String>>),
    /// Whatever it turns out to be.
    Given,
}

/// What a request would do, if the operator agrees.
#[derive(Debug, Clone)]
pub struct Question {
    /// Such as "take items away".
    pub harm: &'static str,
    /// To whom.
    pub players: Vec<Affected>,
}

/// What a request does to one player.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Affected {
    /// Who. It is nil where the question is about a warp.
    pub uuid: Uuid,
    /// Their name.
    pub name: Option<String>,
    /// The server that has them.
    pub server: Option<String>,
    /// What changes, in one line.
    pub message: String,
}

impl Consent {
    /// Fails with the question, unless this answers it.
    pub(crate) fn require(&self, harm: &'static str, players: Vec<Affected>) -> Result<()> {
        let is_agreed = |player: &Affected| match self {
            Self::NotGiven => false,
            // Somebody who is playing has something else in every save, so that no list would ever be the last.
            Self::Shown(shown) => {
                shown.get(&player.uuid).is_some_and(|it| *it == player.message || player.server.is_some())
            }
            Self::Given => true,
        };
        if players.iter().all(is_agreed) {
            Ok(())
        } else {
            Err(OperatorError::NeedsConsent(Question { harm, players }))
        }
    }
}

impl Affected {
    pub(crate) fn of(report: &Report, message: String) -> Self {
        Self { uuid: report.uuid, name: report.name.clone(), server: report.server.clone(), message }
    }
}

impl Question {
    /// A yes to exactly this.
    pub fn consent(&self) -> Consent {
        Consent::Shown(Arc::new(self.players.iter().map(|player| (player.uuid, player.message.clone())).collect()))
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named: Vec<_> = self.players.iter().take(MAX_NAMED).map(Affected::to_string).collect();
        write!(f, "this would {} ({}", self.harm, named.join("; "))?;
        if self.players.len() > MAX_NAMED {
            write!(f, "; and {} more players", self.players.len() - MAX_NAMED)?;
        }
        f.write_str(")")
    }
}

impl fmt::Display for Affected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name}: {}", self.message),
            None => write!(f, "{}: {}", self.uuid, self.message),
        }
    }
}
