//! The game's `Assets.zip` and the mods' packs: what items and blocks there are. They are only read, and only on demand.

mod blocks;
mod definitions;
mod items;
mod names;
mod pack;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wayhold::terrain::{BlockKind, BlockTable};
use wayhold_world::Printable;

pub(crate) use self::blocks::Paint;
pub(crate) use self::definitions::Definitions;
pub use self::items::ItemInfo;
pub use self::pack::MAX_ASSET_BYTES;
use self::pack::Packs;
use crate::error::{OperatorError, Result};

/// A program that keeps running opens the packs anew after this long, and so sees an update or a new mod.
const MAX_AGE: Duration = Duration::from_secs(30);

/// A server's assets. Without any, blocks are judged by their names and items by the stacks that players own.
pub struct Assets {
    server_root: PathBuf,
    /// `None` looks for `Assets.zip` in the server's folder, and in the one above.
    game_pack: Option<PathBuf>,
    opened: Mutex<Option<(Arc<Definitions>, Instant)>>,
}

impl Assets {
    /// Those of the server in this folder: `Assets.zip` there or in the folder above, and the packs in `mods/`.
    pub fn of_server(root: &Path) -> Self {
        Self { server_root: root.to_owned(), game_pack: None, opened: Mutex::new(None) }
    }

    /// As [`of_server`](Self::of_server), with the game's assets in this zip or unpacked folder. It must be there.
    pub fn at(root: &Path, game_pack: &Path) -> Result<Self> {
        game_pack.metadata().map_err(OperatorError::io(game_pack))?;
        Ok(Self { game_pack: Some(game_pack.to_owned()), ..Self::of_server(root) })
    }

    /// It blocks on files. A pack that cannot be read is logged once, and left out.
    pub(crate) fn definitions(&self) -> Arc<Definitions> {
        let mut opened = self.opened.lock();
        if let Some((definitions, when)) = &*opened
            && when.elapsed() < MAX_AGE
        {
            return definitions.clone();
        }
        let packs = Packs::open(&self.server_root, self.game_pack.as_deref());
        for problem in &packs.problems {
            if opened.as_ref().is_none_or(|(earlier, _)| !earlier.packs.problems.contains(problem)) {
                tracing::warn!("{}; its items and blocks are not known", Printable(problem));
            }
        }
        opened.insert((Arc::new(Definitions::new(packs)), Instant::now())).0.clone()
    }
}

impl BlockTable for Assets {
    fn kind_of(&self, block: &str, migration: u32) -> Option<BlockKind> {
        Some(self.definitions().block(block, migration)?.kind)
    }
}
