//! What a server tells players outside commands. Each is made where it arises, and listed here so that it can be changed.

pub(super) const ALL: &[(&str, &str)] = &[
    ("wayhold.arrival.astray", "You are on this server, but not where you were going: {cause}"),
    ("wayhold.login.worldGone", "World {world} is gone, so you are at the spawn."),
    ("wayhold.login.outOfBounds", "You were outside the world, so you are at its spawn."),
    ("wayhold.login.olderSave", "Your last save was damaged, so an older one was loaded."),
    ("wayhold.paused", "The server cannot reach its storage, so play is paused."),
    ("wayhold.resumed", "Storage is back. Play goes on."),
    ("wayhold.disconnect.secondLogin", "You logged in from another place."),
    ("wayhold.disconnect.stopping", "The server is stopping."),
    ("wayhold.disconnect.loading", "Took too long to load the world."),
    ("wayhold.disconnect.impossible", "Sent impossible position data."),
    ("wayhold.disconnect.removed", "An operator removed your player."),
    ("wayhold.disconnect.leaseLost", "This server lost touch with its storage. Please reconnect."),
    ("wayhold.disconnect.cannotBeSaved", "This server cannot save your player. Please tell the staff."),
    ("wayhold.disconnect.handedOver", "You are on {server} now."),
    ("wayhold.disconnect.handOverFailed", "The move to another server failed: {cause}"),
];
