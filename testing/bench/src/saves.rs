//! The work behind every line about saves: players who change between saves, and writers who each wait for theirs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use tokio::runtime::Runtime;
use uuid::Uuid;
use wayhold::Document;
use wayhold::storage::{Options, Run, Session, Storage};
use wayhold_testbed::sample;

/// How long one side has in one round.
const SLICE: Duration = Duration::from_millis(500);

/// What a second of play changes in any player.
const RESTLESS: [(&[&str], &[&str]); 5] = [
    (&["Transform", "Position"], &["X", "Y", "Z"]),
    (&["Transform", "Rotation"], &["Yaw"]),
    (&["HeadRotation", "Rotation"], &["Pitch", "Yaw"]),
    (&["Velocity", "Velocity"], &["X", "Z"]),
    (&["EntityStats", "Stats", "Stamina"], &["Value"]),
];

/// Players, and the writers who share them out. Each side of a line has its own.
pub struct Crowd {
    players: Vec<Player>,
    writers: usize,
}

struct Player {
    index: usize,
    document: Document,
    random: fastrand::Rng,
    /// Where the hotbar is, for a player who also loots.
    hotbar: Option<&'static str>,
}

impl Player {
    fn play(&mut self) -> Document {
        let components = self.document.ensure_document("Components");
        for (path, keys) in RESTLESS {
            let parent = path.iter().try_fold(&mut *components, |parent, key| parent.get_mut(key)?.as_document_mut());
            for (_, value) in parent.into_iter().flat_map(Document::iter_mut).filter(|(key, _)| keys.contains(key)) {
                *value = (value.as_f64().unwrap_or_default() + self.random.f64() - 0.5).into();
            }
        }
        if let Some(hotbar) = self.hotbar {
            let stack = Document::new()
                .with("Id", format!("Ingredient_{}", self.random.u32(..300)).as_str())
                .with("Quantity", self.random.i64(1..100))
                .with("Durability", 0.0)
                .with("MaxDurability", 0.0);
            let slot = format!("{hotbar}.Items.{}", self.random.u32(..9));
            if self.document.remove_at(&slot).is_none() || self.random.bool() {
                self.document.set_at(&slot, stack).expect("a hotbar holds items");
            }
        }
        self.document.clone()
    }
}

impl Crowd {
    /// 1,000 real players and 64 writers.
    pub fn usual() -> Self {
        Self::new(&crate::documents(), 1000, 64)
    }

    /// `count` players, made from `documents` in turn. Player `index` is `sample::uuid(index)`.
    pub fn new(documents: &[Document], count: usize, writers: usize) -> Self {
        let player = |(index, document): (usize, &Document)| Player {
            index,
            document: document.clone(),
            random: fastrand::Rng::with_seed(index as u64),
            hotbar: None,
        };
        Self { players: documents.iter().cycle().take(count).enumerate().map(player).collect(), writers }
    }

    /// Makes every save change the inventory too.
    #[must_use]
    pub fn looting(mut self) -> Self {
        for player in &mut self.players {
            let layouts = ["Components.Player.Inventory.HotBar", "Components.HotbarInventory.Inventory"];
            player.hotbar = layouts.into_iter().find(|path| player.document.at(path).is_some());
        }
        self
    }

    /// Everybody as they are now, by index.
    pub fn players(&self) -> impl Iterator<Item = (Uuid, Document)> {
        self.players.iter().map(|player| (sample::uuid(player.index as u64), player.document.clone()))
    }

    /// Has everybody play a little, and gives them as they are then.
    pub fn play(&mut self) -> Vec<(Uuid, Document)> {
        self.players.iter_mut().map(|player| (sample::uuid(player.index as u64), player.play())).collect()
    }

    /// Has every player saved once, then goes on until one round's time is up, and gives the seconds for one save.
    /// `save` gets a player's index and document, and resolves when that side calls it saved.
    pub fn seconds_per_save<F>(
        &mut self,
        runtime: &Runtime,
        save: impl Fn(usize, Document) -> F + Clone + Send + 'static,
    ) -> f64
    where
        F: Future<Output = ()> + Send,
    {
        let mut shares: Vec<_> = (0..self.writers).map(|_| Vec::new()).collect();
        self.players.drain(..).for_each(|player| shares[player.index % self.writers].push(player));
        let started = Instant::now();
        let writers = shares.into_iter().map(|mut share| {
            let save = save.clone();
            runtime.spawn(async move {
                let (mut saves, count) = (0, share.len());
                while saves < count || started.elapsed() < SLICE {
                    let player = &mut share[saves % count];
                    save(player.index, player.play()).await;
                    saves += 1;
                }
                (share, saves)
            })
        });
        let done = runtime.block_on(try_join_all(writers)).expect("every save succeeds");
        let seconds = started.elapsed().as_secs_f64() / done.iter().map(|(_, saves)| saves).sum::<usize>() as f64;
        self.players.extend(done.into_iter().flat_map(|(share, _)| share));
        self.players.sort_by_key(|player| player.index);
        seconds
    }
}

/// Wayhold's side: one server that has a crowd online.
pub struct Online<'a> {
    /// The server's run.
    pub run: Run,
    runtime: &'a Runtime,
    sessions: Arc<[Session]>,
    crowd: Crowd,
}

impl<'a> Online<'a> {
    /// Opens the storage at `location` with the default options, and joins everybody.
    pub fn new(runtime: &'a Runtime, location: &str, crowd: Crowd) -> Self {
        let start = async {
            let storage = Storage::open(&location.parse()?, Options::default()).await?;
            let run = storage.start_run("bench").await?;
            let joined = try_join_all(crowd.players().map(|(uuid, _)| run.join(uuid, None))).await?;
            Ok::<_, wayhold::storage::StorageError>((run, joined.into_iter().map(|joined| joined.session).collect()))
        };
        let (run, sessions) = runtime.block_on(start).expect("the storage opens");
        Self { run, runtime, sessions, crowd }
    }

    /// One round of durable saves.
    pub fn seconds_per_save(&mut self) -> f64 {
        let sessions = self.sessions.clone();
        self.crowd.seconds_per_save(self.runtime, move |index, document| {
            let saving = sessions[index].save(document);
            async { saving.await.map(drop).expect("the save is stored") }
        })
    }

    /// Lets everybody go, closes the storage, and gives the seconds that this took.
    pub fn close(self) -> f64 {
        let started = Instant::now();
        self.runtime.block_on(self.run.close(Duration::from_secs(60))).expect("everybody is saved");
        self.runtime.block_on(self.run.storage().close()).expect("the storage closes");
        started.elapsed().as_secs_f64()
    }
}
