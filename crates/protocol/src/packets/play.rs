//! Entering a world, and chat.

use uuid::Uuid;

use super::FormattedMessage;
use crate::codec::{Flag, OPTIONAL, Optional, Plain, Text, enumeration, structure};

enumeration! {
    /// Where the client shows a [`ServerMessage`].
    pub enum ChatType {
        /// In the chat window.
        Chat,
    }
}

structure! {
    for dialect;

    /// The server starts to put the player into a world. Where they stand follows in
    /// [`EntityUpdates`](super::EntityUpdates).
    #[derive(Copy)]
    pub struct JoinWorld {
        /// Whether there is a previous world to forget.
        clear_world: bool = Flag,
        /// Whether to fade the screen.
        fade_in_out: bool = Flag,
        /// The world. Its name is never sent.
        world_uuid: Uuid = Plain,
        /// The lowest of the world's sections of 32 blocks, from build 258.
        min_section_y: Option<i32> = OPTIONAL; if dialect.section_range,
        /// The highest.
        max_section_y: Option<i32> = OPTIONAL; if dialect.section_range,
    }

    /// Sent twice after each [`JoinWorld`]: for chunks only, and once in the world, for gameplay.
    #[derive(Copy)]
    pub struct ClientReady {
        /// The client can take the world.
        ready_for_chunks: bool = Flag,
        /// The client's movement counts from now on.
        ready_for_gameplay: bool = Flag,
    }

    /// Tells the client which entity it is.
    pub struct SetClientId {
        /// New in every world.
        client_id: i32 = Plain,
    }

    /// Tells the client the tick rate.
    pub struct SetUpdateRate {
        /// Ticks a second.
        updates_per_second: i32 = Plain,
    }

    /// Text for the player.
    pub struct ServerMessage {
        /// Where to show it.
        kind: ChatType = Plain,
        /// What to show.
        message: Option<FormattedMessage> = OPTIONAL,
    }

    /// A line that the player typed.
    pub struct ChatMessage {
        /// A command if it starts with `/`. If it is absent or empty, the server ends the connection.
        message: Option<String> = Optional(Text(dialect.longest_chat)),
    }
}
