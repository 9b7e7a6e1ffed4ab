//! One stock server's plugin: the link to it, and what it has said of its server.

use std::sync::Arc;

use parking_lot::RwLock;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use wayhold::commands::Texts;
use wayhold::{Message, StoredWorlds, WorldConfig};
use wayhold_operator::Operator;

use super::link::{Action, Link};

pub(super) struct Plugin {
    pub link: Link,
    pub description: watch::Sender<Description>,
    /// The operator's words for what its players read.
    pub texts: RwLock<Texts>,
    /// The operator of its server's own folder, if that is this process's, so that the saved terrain can be read.
    pub folder: Option<Operator>,
    /// Cancelled when this process no longer serves it.
    pub closed: CancellationToken,
}

/// What a plugin has reported. It is all reported again to a gateway that has restarted.
#[derive(Default)]
pub(super) struct Description {
    /// The game's version. `None` until the first report.
    pub build: Option<String>,
    /// Where clients reach the server, if its settings say.
    pub address: Option<(String, u16)>,
    pub default_world: String,
    pub abilities: Vec<String>,
    /// Those that this build lacks.
    pub abilities_off: Vec<String>,
    /// The worlds that are loaded. `None` until they are reported, which some builds cannot.
    pub worlds: Option<Arc<StoredWorlds>>,
}

impl Description {
    pub fn set_worlds(&mut self, worlds: Vec<WorldConfig>) {
        self.worlds = Some(Arc::new(StoredWorlds::new(&self.default_world, worlds)));
    }
}

impl Plugin {
    pub fn new(folder: Option<Operator>) -> Self {
        Self {
            folder,
            link: Link::new(),
            description: watch::Sender::default(),
            texts: RwLock::default(),
            closed: CancellationToken::new(),
        }
    }

    /// The server's worlds. Until it has reported them, every name is taken to be one.
    pub fn worlds(&self) -> Arc<StoredWorlds> {
        self.description.borrow().worlds.clone().unwrap_or_else(any_worlds)
    }

    pub fn has_reported_worlds(&self) -> bool {
        self.description.borrow().worlds.is_some()
    }

    pub async fn described(&self) {
        _ = self.description.subscribe().wait_for(|description| description.build.is_some()).await;
    }

    /// What a player of this server reads for `message`.
    pub fn text_of(&self, message: &Message) -> String {
        self.texts.read().apply(message.clone()).to_string()
    }

    /// Writes a line to the server's own console.
    pub fn log(&self, message: impl Into<Message>) {
        self.link.send(&Action::new("tell").with(self.text_of(&message.into())));
    }
}

/// For a place whose server is not at hand to say which worlds it has.
pub(super) fn any_worlds() -> Arc<StoredWorlds> {
    Arc::new(StoredWorlds::unchecked("default"))
}
