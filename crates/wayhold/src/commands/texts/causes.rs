//! Keys for the causes of failed teleports that players commonly meet. Their English is the errors' own.

use wayhold_world::{HandOverError, Message, TeleportError};

use super::Texts;

/// The key and the parameters of a cause.
fn keyed(error: &TeleportError) -> Option<(&'static str, Vec<(&'static str, String)>)> {
    use TeleportError::*;
    let plain = |key| Some((key, Vec::new()));
    match error {
        Moved => plain("wayhold.cause.moved"),
        Cancelled => plain("wayhold.cause.cancelled"),
        Superseded => plain("wayhold.cause.superseded"),
        TimedOut => plain("wayhold.cause.timedOut"),
        NoSafePlace => plain("wayhold.cause.noSafePlace"),
        NoTerrain => plain("wayhold.cause.noTerrain"),
        OutOfBounds | BelowWorld => plain("wayhold.cause.outOfBounds"),
        EntityGone => plain("wayhold.cause.gone"),
        Paused => plain("wayhold.cause.paused"),
        HistoryEmpty("back") => plain("wayhold.cause.nothingBack"),
        HistoryEmpty(_) => plain("wayhold.cause.nothingForward"),
        WorldNotFound { world, .. } => Some(("wayhold.cause.noSuchWorld", vec![("world", world.clone())])),
        HomeNotFound { name, known } => {
            Some(("wayhold.cause.noSuchHome", vec![("name", name.clone()), ("homes", known.join(", "))]))
        }
        Server { server, cause } => {
            let key = match cause {
                HandOverError::NoSuchServer(_) => "wayhold.cause.serverNotRunning",
                HandOverError::Drained => "wayhold.cause.serverDrained",
                HandOverError::DidNotArrive => "wayhold.cause.didNotArrive",
                _ => "wayhold.cause.server",
            };
            Some((key, vec![("server", server.clone()), ("cause", cause.to_string())]))
        }
        _ => None,
    }
}

/// Each key, with a template that has its parameters and says what the error does.
pub(super) const ALL: &[(&str, &str)] = &[
    ("wayhold.cause.moved", "it was cancelled by moving"),
    ("wayhold.cause.cancelled", "it was cancelled"),
    ("wayhold.cause.superseded", "another teleport took its place"),
    ("wayhold.cause.timedOut", "it timed out"),
    ("wayhold.cause.noSafePlace", "there is no safe ground there"),
    ("wayhold.cause.noTerrain", "that needs terrain, and this server has none for the world"),
    ("wayhold.cause.outOfBounds", "the destination is out of bounds"),
    ("wayhold.cause.gone", "they are no longer here"),
    ("wayhold.cause.paused", "play is paused, since another server may have the player"),
    ("wayhold.cause.nothingBack", "there is no place to go back to"),
    ("wayhold.cause.nothingForward", "there is no place to go forward to"),
    ("wayhold.cause.noSuchWorld", "world not found: {world}"),
    ("wayhold.cause.noSuchHome", "no home is named {name} (the homes are {homes})"),
    ("wayhold.cause.serverNotRunning", "server {server} is not running"),
    ("wayhold.cause.serverDrained", "server {server} is being drained, and takes no players for now"),
    ("wayhold.cause.didNotArrive", "they did not arrive on server {server} in time"),
    ("wayhold.cause.server", "server {server} did not take the player: {cause}"),
];

impl Texts {
    /// Why a teleport failed, in the operator's words if there are any for it.
    pub(crate) fn cause(&self, error: &TeleportError) -> String {
        let Some((key, params)) = keyed(error) else { return error.to_string() };
        let Some(template) = self.get(key) else { return error.to_string() };
        let mut message = Message::translation(key, template.to_owned());
        for (name, value) in params {
            message = message.param(name, value);
        }
        message.to_string()
    }
}
