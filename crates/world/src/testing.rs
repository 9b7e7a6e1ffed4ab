//! A client for tests.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{ClientEvent, ClientSink, Message, Movement, PlayerRef, Pose, ServerEvent};

/// A client that keeps what it is sent, and answers when the test says so. A clone is the same client.
///
/// Give a clone as the [`ClientSink`] when the player joins.
#[derive(Debug, Clone, Default)]
pub struct MockClient(Arc<Mutex<Seen>>);

#[derive(Debug, Default)]
struct Seen {
    events: Vec<ServerEvent>,
    answered: usize,
    /// Whom to answer at once.
    prompt: Option<PlayerRef>,
}

impl MockClient {
    /// A client that has been sent nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers everything that is unanswered, as an honest client would, and tells whether there was anything.
    pub fn answer(&self, player: &PlayerRef) -> bool {
        let mut any = false;
        while self.answer_one(player) {
            any = true;
        }
        any
    }

    /// Answers the oldest event that needs an answer, and tells whether there was one.
    pub fn answer_one(&self, player: &PlayerRef) -> bool {
        // The lock is held while answering, so that answers from two threads stay in order.
        let mut seen = self.0.lock();
        while let Some(event) = seen.events.get(seen.answered) {
            let answer = match event {
                ServerEvent::JoinWorld { .. } => Some(ClientEvent::Ready { chunks: true, gameplay: false }),
                ServerEvent::Entered { .. } => Some(ClientEvent::Ready { chunks: true, gameplay: true }),
                ServerEvent::Teleport { id, pose, .. } => Some(Movement::acknowledging(*id, pose.position).into()),
                _ => None,
            };
            seen.answered += 1;
            if let Some(answer) = answer {
                player.receive(answer);
                return true;
            }
        }
        false
    }

    /// Answers at once from now on.
    pub fn keep_answering(&self, player: &PlayerRef) {
        self.0.lock().prompt = Some(player.clone());
        self.answer(player);
    }

    /// Everything that it was sent.
    pub fn events(&self) -> Vec<ServerEvent> {
        self.0.lock().events.clone()
    }

    /// The lines in its chat.
    pub fn messages(&self) -> Vec<Message> {
        self.find(|event| if let ServerEvent::Message(message) = event { Some(message.clone()) } else { None })
    }

    /// The world that it was last told to load.
    pub fn world(&self) -> Option<Arc<str>> {
        self.find(|event| if let ServerEvent::JoinWorld { name, .. } = event { Some(name.clone()) } else { None }).pop()
    }

    /// How it was last told to stand.
    pub fn pose(&self) -> Option<Pose> {
        let pose = |event: &ServerEvent| match event {
            ServerEvent::Entered { pose, .. } | ServerEvent::Teleport { pose, .. } => Some(*pose),
            _ => None,
        };
        self.find(pose).pop()
    }

    /// Why it was disconnected, if it was.
    pub fn disconnect_reason(&self) -> Option<Message> {
        self.find(|event| if let ServerEvent::Disconnect(reason) = event { Some(reason.clone()) } else { None }).pop()
    }

    fn find<T>(&self, wanted: impl Fn(&ServerEvent) -> Option<T>) -> Vec<T> {
        self.0.lock().events.iter().filter_map(wanted).collect()
    }
}

impl ClientSink for MockClient {
    fn send(&self, event: ServerEvent) {
        let mut seen = self.0.lock();
        let is_last = matches!(event, ServerEvent::Disconnect(_));
        seen.events.push(event);
        let prompt = if is_last { seen.prompt.take() } else { seen.prompt.clone() };
        drop(seen);
        if let Some(player) = prompt {
            self.answer(&player);
        }
    }
}
