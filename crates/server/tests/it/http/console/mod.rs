//! The console, in a real browser. Its tests with servers that are processes are in `wayhold-cli`.

mod changes;
mod finding;
mod live;
mod logins;
mod tour;
mod worlds;

use wayhold::Document;
use wayhold::player::Inventory;
use wayhold_testbed::browser::Browser;
use wayhold_testbed::sample;

use super::Site;

/// A dialog's main button.
const GO_AHEAD: &str = "dialog .go";

impl Site {
    /// A browser that is logged in as the operator, on this page.
    fn browse(&self, page: &str) -> Browser {
        let mut browser = Browser::open(&self.http.login_link());
        browser.sees("h1", "Players");
        browser.go(&self.page(page));
        browser
    }

    fn page(&self, page: &str) -> String {
        self.url(&format!("/#/{page}"))
    }

    fn document(&self, index: u64) -> Document {
        Document::parse(self.text(index)).unwrap()
    }

    fn owned(&self, index: u64, item: &str) -> i64 {
        Inventory::of(&self.document(index)).totals().get(item).copied().unwrap_or(0)
    }
}

/// Sample player `index`, standing at `x` and `z`.
fn player_at(index: u64, x: f64, z: f64) -> Document {
    let mut player = sample::player(index);
    let position = Document::new().with("X", x).with("Y", 80.0).with("Z", z);
    player.set_at("Components.Transform.Position", position).unwrap();
    player
}

/// The same player with so many gems in a slot that is otherwise free.
fn with_gems(mut player: Document, count: i32) -> Document {
    let stack = Document::new().with("Id", "Gem").with("Quantity", count);
    player.set_at("Components.Player.Inventory.Storage.Items.35", stack).unwrap();
    player
}
