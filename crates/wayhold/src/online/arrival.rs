//! Placing a player who comes from another server.

use wayhold_world::{Atlas, Holder, Message, Teleport, TeleportError};

use crate::change::{Change, ChangeRequest};

/// The teleport that a hand-over recorded with its ticket. `None` if a later Wayhold wrote it.
pub fn teleport_of_ticket(destination: &[u8]) -> Option<Teleport> {
    match ChangeRequest::decode(destination).ok()?.change {
        Change::Teleport(teleport) => Some(teleport),
        _ => None,
    }
}

/// Puts a player on `server`, where `teleport` leads. If they could not be put there, this gives what to tell them.
pub fn arrive(player: &mut Holder, server: &str, teleport: Option<&Teleport>, atlas: &dyn Atlas) -> Option<Message> {
    player.enter_server(server, teleport, atlas).err().as_ref().map(astray)
}

/// What to tell a player who is on the server, and for this cause not at their destination.
pub fn astray(cause: &TeleportError) -> Message {
    let text = "You are on this server, but not where you were going: {cause}";
    Message::translation("wayhold.arrival.astray", text).param("cause", cause.to_string())
}
