//! What can be wrong with a player whose file parses, and mending it where that is safe.

use std::fmt;

use uuid::Uuid;
use wayhold_document::{Document, Value};
use wayhold_world::{
    Atlas, Clearance, Coordinate, IfBlocked, Rescue, Stranded, Teleport, TeleportError, clearance_of_stored,
    is_in_bounds,
};

use crate::player::{self, Fault, StoredPosition, full_path, value_at};
use crate::terrain::is_lava;

/// Something that keeps a player from playing, though their file parses.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum PlayerProblem {
    /// The game would refuse the login.
    Refused(Fault),
    /// Their world is gone, or they are below it or nowhere. The game would leave them at those coordinates.
    Stranded(Rescue),
    /// They are below zero, in a world whose settings are not at hand. If it is cubic, nothing is wrong.
    PerhapsBelowWorld(StoredPosition),
    /// They are in this block or fluid, such as rock or lava.
    Buried(String),
    /// The document claims to be this other player's.
    OtherIdentity(Uuid),
}

/// Everything that is wrong with a player who is stored as `uuid`.
pub fn problems(player: &Document, uuid: Option<Uuid>, atlas: &dyn Atlas) -> Vec<PlayerProblem> {
    let faults = player::faults(player);
    let is_position_refused = faults.iter().any(|fault| fault.path.starts_with("Transform.Position"));
    let mut problems: Vec<_> = faults.into_iter().map(PlayerProblem::Refused).collect();
    if let Some(rescue) = Rescue::offline(player, atlas) {
        let world = player::StoredPlace::of(player).world;
        let is_unknown =
            atlas.all().is_empty() || atlas.find(world.as_deref().unwrap_or(atlas.default_world())).is_none();
        match rescue.cause {
            // A position that the game would refuse has been reported already.
            Stranded::BadPosition(_) if is_position_refused => {}
            Stranded::BadPosition(at) if is_unknown && at.is_finite() && is_in_bounds(at.with_y(at.y.abs())) => {
                problems.push(PlayerProblem::PerhapsBelowWorld(at.to_array().into()));
            }
            _ => problems.push(PlayerProblem::Stranded(rescue)),
        }
    } else if let Some(Clearance::Blocked(block)) = clearance_of_stored(player, atlas) {
        problems.push(PlayerProblem::Buried(block));
    }
    if let Some(uuid) = uuid
        && let Some(other) = player::other_identity(player, uuid)
    {
        problems.push(PlayerProblem::OtherIdentity(other));
    }
    problems
}

impl PlayerProblem {
    /// What [`Change::Repair`](super::Change::Repair) does about it, if anything is safe.
    pub fn remedy(&self, player: &Document) -> Option<&'static str> {
        match self {
            Self::Refused(fault) => worthless(player, fault).map(|_| "takes that out"),
            Self::Stranded(rescue) if rescue.return_point.is_some() => Some("moves them to their return point"),
            Self::Stranded(_) => Some("moves them to the spawn"),
            Self::Buried(_) => Some("moves them to the nearest safe spot"),
            Self::PerhapsBelowWorld(_) => None,
            Self::OtherIdentity(_) => Some("writes the file's own UUID into it"),
        }
    }
}

impl fmt::Display for PlayerProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(fault) => write!(f, "the game would refuse it: {fault}"),
            Self::Stranded(rescue) => match &rescue.cause {
                Stranded::WorldGone(world) => write!(f, "stranded in the missing world {world}"),
                Stranded::BadPosition(at) if at.is_finite() && at.y < 0.0 => {
                    write!(f, "stranded below the world, at {}", StoredPosition::from(at.to_array()))
                }
                Stranded::BadPosition(at) => {
                    write!(f, "stranded at an impossible position: {}", StoredPosition::from(at.to_array()))
                }
            },
            Self::PerhapsBelowWorld(at) => write!(f, "stranded below the world, at {at}, unless that is cubic"),
            Self::Buried(lava) if is_lava(lava) => write!(f, "in lava: {lava}"),
            Self::Buried(block) => write!(f, "buried in {block}"),
            Self::OtherIdentity(other) => write!(f, "identities disagree: the UUID inside is {other}"),
        }
    }
}

/// The path of what can go without loss: a stack of nothing, or a value that the game fills in at login.
fn worthless<'a>(player: &Document, fault: &'a Fault) -> Option<&'a str> {
    if let Some(stack) = fault.path.strip_suffix(".Quantity") {
        let quantity = value_at(player, &fault.path).and_then(Value::as_i64)?;
        return (quantity < 1).then_some(stack);
    }
    ["Player.GameMode", "Player.UUID"].contains(&fault.path.as_str()).then_some(&fault.path)
}

fn dig_out(player: &mut Document, atlas: &dyn Atlas) -> Result<(), TeleportError> {
    let rescue = |teleport: Teleport| teleport.if_blocked(IfBlocked::StepAside).recorded_as("Rescued");
    match rescue(Teleport::to([Coordinate::Relative(0.0); 3])).apply_offline(player, atlas) {
        // There is no safe spot anywhere near.
        Err(TeleportError::Blocked { .. }) => rescue(Teleport::to_spawn()).apply_offline(player, atlas).map(drop),
        moved => moved.map(drop),
    }
}

/// Answers with what the terrain had to say about where a stranded player was sent.
pub(super) fn mend(player: &mut Document, uuid: Uuid, atlas: &dyn Atlas) -> Result<Option<String>, TeleportError> {
    let mut remark = None;
    for problem in problems(player, Some(uuid), atlas) {
        match &problem {
            PlayerProblem::Refused(fault) => {
                if let Some(path) = worthless(player, fault) {
                    player.remove_at(&full_path(path));
                }
            }
            PlayerProblem::Stranded(rescue) => {
                (_, remark) = rescue.teleport().recorded_as("Rescued").apply_offline_with_remark(player, atlas)?;
            }
            PlayerProblem::Buried(_) => dig_out(player, atlas)?,
            PlayerProblem::PerhapsBelowWorld(_) => {}
            PlayerProblem::OtherIdentity(_) => player::set_identity(player, uuid, None),
        }
    }
    Ok(remark)
}

/// One line about a repair: what was wrong with `before`, and then the `changes` that made `after` of it.
pub(super) fn describe(before: &Document, after: &Document, changes: &str, atlas: &dyn Atlas) -> String {
    // A repair leaves the player's own UUID in the document.
    let uuid = ["UUID.UUID", "Player.UUID"].iter().find_map(|path| value_at(after, path)?.as_uuid());
    let mut mended = problems(before, uuid, atlas);
    mended.retain(|problem| problem.remedy(before).is_some());
    if mended.is_empty() {
        return changes.to_owned();
    }
    let mended: Vec<_> = mended.iter().map(ToString::to_string).collect();
    format!("{changes} (was: {})", mended.join("; "))
}
