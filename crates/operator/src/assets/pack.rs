//! Finding a server's packs, and the files in them. A pack is a zip, a jar or a folder, and all have one layout.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use wayhold::bson_util::read_document;
use wayhold_document::{Document, Value};
use wayhold_storage::files::entries_of;

use crate::files::{Zip, ZipEntry, read_at_most};

/// The largest file that is read from a pack: a definition, a language's texts or an icon. The game's largest has 1 MiB.
pub const MAX_ASSET_BYTES: u64 = 8 << 20;

const MANIFEST: &str = "manifest.json";
const ITEMS: &str = "Server/Item/Items/";
pub(super) const MIGRATIONS: &str = "Server/Item/Block/Migrations/";
pub(super) const ENGLISH: &str = "Server/Languages/en-US/";
const ICONS: &str = "Common/Icons/";

/// The parts of a pack that are read. Its models, sounds and world generation are the bulk.
const PARTS: [&str; 5] = [MANIFEST, ITEMS, MIGRATIONS, ENGLISH, ICONS];

/// One file of a pack.
pub(super) enum AssetFile {
    InZip(Zip, ZipEntry),
    Unpacked(PathBuf),
}

/// The files of the game's pack and then of each mod's. Of several under one key, the last counts.
#[derive(Default)]
pub(super) struct Packs {
    /// By id. The folders that an item's file is in mean nothing.
    pub items: HashMap<String, Vec<AssetFile>>,
    /// By path.
    pub others: BTreeMap<String, Vec<AssetFile>>,
    /// Whether the game's own pack was read. Mods' packs alone do not tell that an item is unknown.
    pub has_game: bool,
    pub problems: Vec<String>,
}

impl AssetFile {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        match self {
            Self::InZip(zip, entry) => zip.read(*entry, MAX_ASSET_BYTES),
            Self::Unpacked(path) => read_at_most(File::open(path)?, 0, MAX_ASSET_BYTES),
        }
    }

    pub fn document(&self) -> Option<Document> {
        Document::parse(self.read().ok()?).ok()
    }
}

impl Packs {
    pub fn open(server_root: &Path, game_pack: Option<&Path>) -> Self {
        let mut packs = Self::default();
        let mut usual_places = server_root.ancestors().take(2).map(|folder| folder.join("Assets.zip"));
        if let Some(path) = game_pack.map(Path::to_owned).or_else(|| usual_places.find(|path| path.is_file())) {
            match files_of(&path) {
                Ok(files) => packs.add(files),
                Err(error) => packs.problems.push(format!("{}: {error}", path.display())),
            }
            packs.has_game = !packs.items.is_empty();
            if !packs.has_game && packs.problems.is_empty() {
                packs.problems.push(format!("{}: it has no {ITEMS}", path.display()));
            }
        }
        packs.add_mods(server_root);
        packs
    }

    fn add_mods(&mut self, server_root: &Path) {
        let mut paths: Vec<_> = entries_of(&server_root.join("mods")).into_iter().flatten().flatten().collect();
        paths.sort();
        let config = read_document(server_root.join("config.json")).ok().flatten().unwrap_or_default();
        for path in paths {
            let is = |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
            // Plugins keep their data in folders here too, and those have no manifest.
            let is_a_pack = if path.is_dir() { path.join(MANIFEST).is_file() } else { is("zip") || is("jar") };
            if !is_a_pack {
                continue;
            }
            match files_of(&path) {
                Ok(files) if is_loaded(&files, is("jar"), &config) => self.add(files),
                Ok(_) => {}
                Err(error) => self.problems.push(format!("{}: {error}", path.display())),
            }
        }
    }

    fn add(&mut self, files: Vec<(String, AssetFile)>) {
        for (path, file) in files {
            match path.strip_prefix(ITEMS).and_then(|path| path.rsplit('/').next()?.strip_suffix(".json")) {
                Some(id) => self.items.entry(id.to_owned()).or_default().push(file),
                None => self.others.entry(path).or_default().push(file),
            }
        }
    }

    pub fn file(&self, path: &str) -> Option<&AssetFile> {
        self.others.get(path)?.last()
    }
}

/// Whether the game loads a mod's pack: it has a manifest, a plugin says that it has one, and it is not turned off.
fn is_loaded(files: &[(String, AssetFile)], is_a_plugin: bool, server_config: &Document) -> bool {
    let Some(manifest) = files.iter().find(|(path, _)| path == MANIFEST).and_then(|(_, file)| file.document()) else {
        return false;
    };
    let flag = |key| manifest.get(key).and_then(Value::as_bool) == Some(true);
    let [group, name] = ["Group", "Name"].map(|key| manifest.get(key).and_then(Value::as_str).unwrap_or_default());
    let setting =
        server_config.get("Mods").and_then(|mods| mods.get(&format!("{group}:{name}"))?.get("Enabled")?.as_bool());
    setting.unwrap_or(!flag("DisabledByDefault")) && (!is_a_plugin || flag("IncludesAssetPack"))
}

/// Those of a pack's files that may be read, each with its path in the pack.
fn files_of(pack: &Path) -> io::Result<Vec<(String, AssetFile)>> {
    if pack.is_file() {
        let mut entries = Vec::new();
        let zip = Zip::open(pack, |name, entry| {
            if PARTS.iter().any(|part| name.starts_with(part)) {
                entries.push((name.to_owned(), entry));
            }
        })?;
        return Ok(entries.into_iter().map(|(name, entry)| (name, AssetFile::InZip(zip.clone(), entry))).collect());
    }
    let mut files = Vec::new();
    for part in PARTS.iter().map(|part| pack.join(part)).filter(|part| part.exists()) {
        for entry in WalkDir::new(part).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file()
                && let Some(name) = entry.path().strip_prefix(pack).ok().and_then(Path::to_str)
            {
                files.push((name.replace('\\', "/"), AssetFile::Unpacked(entry.into_path())));
            }
        }
    }
    Ok(files)
}
