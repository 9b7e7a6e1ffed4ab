//! The key and the English of everything that commands say.

use wayhold_world::Message;

/// One thing that players can be told.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Text {
    pub key: &'static str,
    pub english: &'static str,
    /// Parameters that it is given, and that the English leaves out.
    pub unused_params: &'static [&'static str],
}

impl Text {
    pub fn message(self) -> Message {
        Message::translation(self.key, self.english)
    }

    pub fn param(self, name: &'static str, value: impl Into<wayhold_document::Value>) -> Message {
        self.message().param(name, value)
    }
}

impl From<Text> for Message {
    fn from(text: Text) -> Self {
        text.message()
    }
}

/// Defines each text as a constant, and `ALL` as the list of them.
macro_rules! texts {
    ($($name:ident = $key:literal, $english:literal $(, $unused:literal)*;)*) => {
        $(pub(crate) const $name: Text = Text { key: $key, english: $english, unused_params: &[$($unused),*] };)*
        pub(super) const ALL: &[Text] = &[$($name),*];
    };
}

texts! {
    // Any command.
    DONE = "wayhold.commands.done", "Done.";
    FAILED = "wayhold.commands.failed", "That did not work: {cause}";
    NOT_NOW = "wayhold.commands.notNow", "That command cannot be run right now. Try again in a moment.";
    PANICKED = "wayhold.commands.panicked", "The command failed. The server's log says why.";
    TOO_LONG = "wayhold.commands.tooLong", "A command has at most {limit} bytes.";
    NO_SUCH_COMMAND = "server.modules.command.notFound", "There is no command /{command}. Try /help.";
    NO_PERMISSION = "server.commands.parsing.error.noPermissionForCommand", "You lack the permission {permission}.";
    USAGE = "wayhold.commands.usage", "{problem}Usage: {usage}";
    OR_USAGE = "wayhold.commands.orUsage", "{first}, or {second}";
    NO_SUCH_OPTION = "wayhold.commands.noSuchOption", "There is no option {option} here.";
    OPTION_TAKES_ONE = "wayhold.commands.optionTakesOne", "{option} takes 1 value.";
    OPTION_TAKES = "wayhold.commands.optionTakes", "{option} takes {count} values.";
    INVALID_ARGUMENT = "wayhold.commands.invalidArgument", "Invalid {name}: {cause}";
    INVALID_NAME = "wayhold.commands.invalidName",
        "That did not work: a name has 1 to {limit} characters, and no control characters";
    PLAYERS_ONLY = "wayhold.commands.playersOnly", "Only a player can use that form, since the console is nowhere.";
    NO_SUCH_PLAYER = "server.commands.errors.noSuchPlayer", "No player named {name} is online.";
    AMBIGUOUS_PLAYER = "wayhold.commands.ambiguousPlayer", "{name} could be {players}. Give a whole name or a UUID.";
    OR_PLAYER = "wayhold.commands.orPlayer", "{first} or {second}";
    IN_NO_WORLD = "wayhold.commands.inNoWorld", "{player} is in no world right now.";
    WRONG_KIND_OF_SERVER = "wayhold.commands.wrongKindOfServer", "That command does not work on this kind of server.";
    HELP_LIST = "wayhold.commands.helpList", "Commands: {commands}. Try /help and one of them.";
    HELP_FORM = "wayhold.commands.helpForm", "{usage}: {summary}";
    HELP_NOT_FOUND = "wayhold.commands.helpNotFound", "There is no command /{command}.";
    PLACE = "wayhold.commands.place", "{x} {y} {z} in {world}";
    SPAWN_OF = "wayhold.commands.spawnOf", "the spawn of {world}";
    ON_SERVER = "wayhold.commands.onServer", "{place} on {server}";

    // Teleports.
    WARM_UP = "wayhold.commands.warmUp", "Stand still for {seconds} seconds.";
    COOL_DOWN = "wayhold.commands.coolDown", "{player} can teleport again in {seconds} seconds.";
    HANDED_OVER = "wayhold.commands.handedOver", "{player} is on the other server now.";
    NOT_TELEPORTED = "wayhold.commands.notTeleported", "Not teleported: {cause}";
    QUEUED = "wayhold.commands.queued", "Queued as {id}: {cause}.";
    TELEPORTED = "server.commands.teleport.teleported", "Teleported {player} to {x} {y} {z} in {world}.";
    TELEPORTED_TO_POINT = "server.commands.teleport.teleportedToCoordinates",
        "Teleported {player} to {x} {y} {z} in {world}.";
    TELEPORTED_TO_PLAYER = "server.commands.teleport.teleportedToPlayer",
        "Teleported {player} to {x} {y} {z} in {world}.";
    TELEPORTED_TO_WORLD = "server.commands.teleport.teleportedToWorld",
        "Teleported {player} to {x} {y} {z} in {world}.";
    TELEPORTED_ALL = "server.commands.tpall.success", "Teleported {moved} of the {count} players in {world}.";
    WORLD_NEEDS_PERMISSION = "wayhold.teleport.worldNeedsPermission", "--world needs the permission {permission}.";
    INVALID_COUNT = "wayhold.teleport.invalidCount", "Usage: the count is a whole number from 1.";
    HISTORY_SIZES = "server.commands.teleport.history.stackSizes",
        "You can go back {backSize} places, and forward {forwardSize}.";
    HISTORY_BACK = "wayhold.teleport.historyBack", "Back {steps}: {place}";
    HISTORY_FORWARD = "wayhold.teleport.historyForward", "Forward {steps}: {place}";

    // Homes.
    HOME_SET = "wayhold.homes.set", "Home {name} is set.";
    HOME_REMOVED = "wayhold.homes.removed", "Home {name} is deleted.";
    HOME_RENAMED = "wayhold.homes.renamed", "Home {old} is {new} now.";
    HOME_TELEPORTED = "wayhold.homes.teleported", "Teleported {player} to {x} {y} {z} in {world}.";
    HOME_LIMIT = "wayhold.homes.limit", "You can have {limit} homes. Delete one first, with /delhome.";
    HOME_NOT_FOUND = "wayhold.homes.notFound", "You have no home named {name}.";
    HOME_NAME_TAKEN = "wayhold.homes.nameTaken", "You have a home named {name} already.";
    NO_HOMES = "wayhold.homes.none", "You have no homes. Make one with /sethome.";
    HOME_LIST = "wayhold.homes.list", "Your homes: {homes}";

    // Requests.
    REQUEST_SENT = "wayhold.requests.sent", "{player} has {seconds} seconds to answer.";
    REQUEST_ASKED = "wayhold.requests.asked", "{player} asks to come to you. Answer with /tpaccept or /tpdeny.";
    REQUEST_INVITED = "wayhold.requests.invited",
        "{player} asks you to come to them. Answer with /tpaccept or /tpdeny.";
    REQUEST_TO_SELF = "wayhold.requests.toSelf", "You are with yourself already.";
    REQUEST_REPEATED = "wayhold.requests.repeated", "{player} has not answered your last request yet.";
    TOO_MANY_REQUESTS = "wayhold.requests.tooMany", "Too many requests are open. Try again in a moment.";
    NO_REQUEST = "wayhold.requests.none", "You have no such request. It may have expired.";
    NAME_THE_ASKER = "wayhold.requests.nameWhom", "Name whom you answer: {players}.";
    REQUEST_ACCEPTED = "wayhold.requests.accepted", "{player} accepted your request.";
    YOU_ACCEPTED = "wayhold.requests.youAccepted", "You accepted the request of {player}.";
    REQUEST_DENIED = "wayhold.requests.denied", "{player} declined your request.";
    YOU_DENIED = "wayhold.requests.youDenied", "You declined the request of {player}.";
    REQUEST_TELEPORTED = "wayhold.requests.teleported", "Teleported {player} to {x} {y} {z} in {world}.";

    // Warps.
    WARPED = "server.commands.teleport.warp.warpedTo", "Teleported {player} to {x} {y} {z} in {world}.", "name";
    WARP_SET = "server.commands.teleport.warp.setWarp", "Warp {name} is set.";
    WARP_REMOVED = "server.commands.teleport.warp.removedWarp", "Warp {name} is deleted.";
    WARP_OF_TELEPORTER = "wayhold.warps.ofTeleporter",
        "A teleporter block leads to {name}. To delete the warp all the same, add --confirm.";
    WARPS_RELOADED = "server.commands.teleport.warp.reloaded", "Read {count} warps.";
    WARP_LIST = "server.commands.teleport.warp.list", "Warps, page {page} of {pages}: {warps}";
    WARP_NOT_FOUND = "wayhold.warps.notFound", "That did not work: no warp is named {name}";
    NO_WARPS = "wayhold.warps.none", "There are no warps.";
    LAST_PAGE = "wayhold.warps.lastPage", "The last page is {pages}.";

    // Spawns.
    SPAWN_TELEPORTED = "server.commands.spawn.teleported", "Teleported {player} to {x} {y} {z} in {world}.";
    SPAWN_SET = "server.universe.setspawn.info", "The spawn of {world} is {x} {y} {z} now.";
    SPAWN_UNSET = "server.universe.setspawn.default", "The spawn of {world} is its generator's now.";
    SPAWN_NEEDS_POSITION = "wayhold.spawn.needsPosition",
        "Usage: give --position X Y Z, since you are not in that world.";
    SPAWN_NOT_RELATIVE = "wayhold.spawn.notRelative", "Usage: ~ needs you to be in that world.";
    SPAWN_NEEDS_HEIGHT = "wayhold.spawn.needsHeight", "Usage: a spawn's height is a number.";
    SPAWN_NOT_KEPT = "wayhold.spawn.notKept", "That world has no folder, so this lasts only until the server stops.";

    // Servers.
    NO_NETWORK = "wayhold.servers.alone", "This server shares its storage with no other.";
    SERVER_LIST = "wayhold.servers.list", "This is {server}. Servers ({count}): {names}";
    NO_SUCH_SERVER = "wayhold.servers.notFound", "No server named {name} is running. Try /server.";
    DRAINED = "wayhold.servers.drained", "This server is closed for now. Try another, or come back later.";
    SAME_SERVER = "wayhold.servers.same", "This is {server} already.";
    PLAYER_LIST = "wayhold.servers.players", "Online ({count}): {names}";
    WORLD_LIST = "wayhold.servers.worlds", "Worlds ({count}): {names}";
    REFERRED = "server.commands.refer.success", "Told {player} to connect to {host} on port {port}.";
    INVALID_HOST = "wayhold.servers.invalidHost", "A host has 1 to {limit} bytes.";
    OPERATOR_ADDED = "wayhold.operators.added", "{player} is an operator now.";
    OPERATOR_REMOVED = "wayhold.operators.removed", "{player} is no operator now.";
    OPERATOR_STILL = "wayhold.operators.still",
        "{player} is not in the operators' group now, but still has * of their own or from another group.";
    OPERATOR_NOT_FOUND = "wayhold.operators.notFound", "No player named {name} is online. Give a whole name or a UUID.";
}
