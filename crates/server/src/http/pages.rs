//! The console's files, which are part of the binary. They hold no data, so they need no token.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($path:literal,)*) => { [$((concat!("/", $path), include_str!(concat!("../../console/", $path))),)*] };
}

pub(super) fn routes() -> Router {
    let files = files![
        "frame.js",
        "icon.svg",
        "lib/address.js",
        "lib/api.js",
        "lib/dom.js",
        "lib/events.js",
        "lib/format.js",
        "lib/live.js",
        "lib/session.js",
        "main.js",
        "styles/map.css",
        "styles/parts.css",
        "styles/player.css",
        "styles/shell.css",
        "styles/theme.css",
        "ui/change.js",
        "ui/chests.js",
        "ui/clicks.js",
        "ui/differences.js",
        "ui/freshness.js",
        "ui/icons.js",
        "ui/items.js",
        "ui/parts.js",
        "ui/toasts.js",
        "views/find.js",
        "views/import.js",
        "views/login.js",
        "views/map/index.js",
        "views/map/markers.js",
        "views/map/overlap.js",
        "views/map/panels.js",
        "views/map/pins.js",
        "views/map/surface.js",
        "views/map/terrain.js",
        "views/map/tiles.js",
        "views/map/toolbar.js",
        "views/player/actions.js",
        "views/player/change.js",
        "views/player/chart.js",
        "views/player/document.js",
        "views/player/inbox.js",
        "views/player/index.js",
        "views/player/inventory.js",
        "views/player/messages.js",
        "views/player/moment.js",
        "views/player/moments.js",
        "views/player/overview.js",
        "views/player/restore.js",
        "views/player/teleport.js",
        "views/player/timeline.js",
        "views/players.js",
        "views/problems.js",
        "views/servers/drain.js",
        "views/servers/health.js",
        "views/servers/index.js",
    ];
    let page = ("/", include_str!("../../console/index.html"));
    let mut routes = Router::new();
    for (path, text) in files.into_iter().chain([page]) {
        let headers = [(header::CONTENT_TYPE, content_type(path))];
        routes = routes.route(path, get(async move || (headers, text)));
    }
    routes
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript; charset=utf-8",
        Some((_, "css")) => "text/css; charset=utf-8",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}
