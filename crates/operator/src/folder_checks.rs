//! What a check finds beside the players: in the settings, the warps, and the versions of the game's files.

use std::path::Path;

use wayhold::admission::Admission;
use wayhold::bson_util::read_document;
use wayhold::commands::CommandSettings;
use wayhold::folder::ServerFolder;
use wayhold::warps::Warp;
use wayhold_document::Value;
use wayhold_world::Atlas;

use crate::checks::Problem;
use crate::context::Context;

/// Of a server's `config.json` and of a world's, as game 0.7 writes them.
const CONFIG_VERSION: i64 = 4;
const BANS_VERSION: i64 = 1;

pub(crate) const NEWER_GAME_ADVICE: &str =
    "update Wayhold. Until then it keeps what it does not know, and may misjudge it";

pub(crate) async fn problems(context: &Context, atlas: &dyn Atlas) -> Vec<Problem> {
    let folder = context.folder();
    let mut problems: Vec<_> = Admission::of(folder).problems().iter().map(Problem::of_settings_file).collect();
    problems.extend(CommandSettings::problems_in(folder).iter().map(Problem::of_settings_file));
    match context.warps().list().await {
        Ok(warps) => problems.extend(warps.iter().filter_map(|warp| dead_warp(warp, atlas))),
        Err(error) => problems.push(Problem::of_settings_file(error)),
    }
    problems.extend(newer_files(folder, atlas));
    problems
}

fn dead_warp(warp: &Warp, atlas: &dyn Atlas) -> Option<Problem> {
    // Which worlds another server has is for that server to say.
    if warp.server.is_some() {
        return None;
    }
    let problem = match atlas.find(&warp.world) {
        None => format!("the warp {} is in the missing world {}", warp.name, warp.world),
        Some(world) if !world.has_ground_for(warp.position) => format!("the warp {} is outside its world", warp.name),
        Some(_) => return None,
    };
    let advice = if warp.is_of_a_teleporter() {
        "a teleporter block made it; bring its world back, or `warps remove` it"
    } else {
        "`warps set` it anew, or `warps remove` it"
    };
    Some(Problem::new(problem, advice))
}

fn newer_files(folder: &ServerFolder, atlas: &dyn Atlas) -> Vec<Problem> {
    let root = folder.root();
    let mut files = vec![(root.join("config.json"), CONFIG_VERSION), (root.join("bans.json"), BANS_VERSION)];
    for world in atlas.all() {
        files.push((folder.universe().join("worlds").join(&*world.name).join("config.json"), CONFIG_VERSION));
    }
    let newer = |path: &Path, known: i64| {
        // A file that cannot be read is reported by whoever needs it.
        let version = read_document(path).ok()??.get("Version").and_then(Value::as_i64).filter(|it| *it > known)?;
        let problem =
            format!("{} is of a newer game than Wayhold knows: Version is {version}, not {known}", path.display());
        Some(Problem::new(problem, NEWER_GAME_ADVICE))
    };
    files.iter().filter_map(|(path, known)| newer(path, *known)).collect()
}
