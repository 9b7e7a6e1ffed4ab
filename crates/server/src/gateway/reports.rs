//! Takes in what a plugin reports. [`Gateway::routes`] lists the reports.

use std::sync::Arc;

use uuid::Uuid;
use wayhold::servers::{ListedItem, publish_items};
use wayhold::storage::Fence;
use wayhold::{Atlas, Place, Printable, WorldConfig};

use super::Gateway;
use super::link::{Reply, words_of};
use super::servers::StockServer;
use super::terrain::transform_in;
use super::visit::Visit;

/// The game's own port.
const DEFAULT_PORT: u16 = 5520;

impl Gateway {
    /// A line that is not understood is passed over, so that it holds up none of the others.
    pub(super) async fn take_reports(&self, server: &Arc<StockServer>, reports: &str) {
        for line in reports.lines() {
            let words = words_of(line);
            if self.take_report(server, &words[0], &words[1..]).await.is_none() {
                tracing::debug!("{} sent a report `{}` in vain", Printable(server.run.name()), Printable(&words[0]));
            }
        }
    }

    async fn take_report(&self, server: &Arc<StockServer>, kind: &str, words: &[String]) -> Option<()> {
        let plugin = &server.plugin;
        match (kind, words) {
            ("answer", [id, result, rest @ ..]) => plugin.link.answer(id, Reply::read(result, rest)),
            ("place", [player, session, name, world, transform @ .., is_dead]) => {
                let place = Place { world: world.as_str().into(), transform: transform_in(transform)? };
                let visit = visit_named(server, player, session).await?;
                visit.see(name, place, is_dead == "true");
                server.open_chat(&visit);
            }
            ("hurt", [player, session]) => {
                visit_named(server, player, session).await?.update_presence(|presence| presence.times_hurt += 1);
            }
            ("server", [build, address, default_world, on, off]) => {
                let list = |names: &str| names.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
                let reachable = address_in(address);
                if reachable.is_none() && !address.is_empty() {
                    plugin.log("`address` is not valid, so nobody is sent here. One looks like play.example.com:5520");
                }
                plugin.description.send_modify(|description| {
                    description.build = Some(build.clone());
                    description.address = reachable;
                    description.default_world.clone_from(default_world);
                    description.abilities = list(on);
                    description.abilities_off = list(off);
                });
                // The plugin also says this after it has lost reports.
                plugin.link.repeat_unanswered();
                server.publish().await;
            }
            ("worlds", worlds) => {
                let worlds = worlds.chunks(4).map(world_in).collect::<Option<_>>()?;
                plugin.description.send_modify(|description| description.set_worlds(worlds));
                server.publish().await;
            }
            // A server whose assets have not loaded lists none, which must not replace its last list.
            ("items", items @ [_, ..]) => {
                let items: Vec<_> = items.chunks(4).map(item_in).collect::<Option<_>>()?;
                if let Err(error) = publish_items(self.storage(), server.run.name(), &items).await {
                    plugin.log(format!("The operator's tools do not know this server's newest items: {error}"));
                }
            }
            ("file", [name, content]) => server.take_file(name, content).await,
            ("taken", names) => server.take_command_names(names),
            ("command", [sender, line]) => {
                let sender = if sender.is_empty() { None } else { Some(sender.parse().ok()?) };
                server.run_command(sender, line);
            }
            _ => return None,
        }
        Some(())
    }
}

impl StockServer {
    /// Tells the other servers and the operator's tools what the plugin has said.
    async fn publish(&self) {
        let info = {
            let description = self.plugin.description.borrow();
            let mut info = self.info.clone().with_address(description.address.clone());
            if let Some(worlds) = &description.worlds {
                let names = worlds.all().iter().map(|world| world.name.to_string()).collect();
                info = info.with_worlds(&description.default_world, names);
            }
            let with_reason =
                |ability: &String| (ability.clone(), "the server's log says what this build lacks".to_owned());
            info.build.clone_from(&description.build);
            info.abilities.clone_from(&description.abilities);
            info.abilities_off = description.abilities_off.iter().map(with_reason).collect();
            info
        };
        self.run.set_info(info.encode());
        // If this fails, the plugin's next heartbeat does it.
        _ = self.run.renew().await;
    }
}

async fn visit_named(server: &StockServer, player: &str, session: &str) -> Option<Arc<Visit>> {
    server.visit(player.parse::<Uuid>().ok()?, session.parse::<Fence>().ok()?).await
}

fn world_in(words: &[String]) -> Option<WorldConfig> {
    let [name, uuid, saves_players, is_temporary] = words else { return None };
    let mut world = WorldConfig::new(name);
    world.uuid = uuid.parse().ok()?;
    world.is_saving_players = saves_players == "true";
    world.is_temporary = is_temporary == "true";
    Some(world)
}

fn item_in(words: &[String]) -> Option<ListedItem> {
    let [id, name, max_stack, max_durability] = words else { return None };
    let max_durability: f64 = max_durability.parse().ok()?;
    Some(ListedItem {
        id: id.clone(),
        name: name.clone(),
        max_stack: max_stack.parse::<i32>().ok()?.max(1).cast_unsigned(),
        max_durability: if max_durability.is_finite() { max_durability.max(0.0) } else { 0.0 },
    })
}

/// Reads `HOST` or `HOST:PORT`, with an IPv6 address in brackets.
fn address_in(text: &str) -> Option<(String, u16)> {
    let authority: axum::http::uri::Authority = text.parse().ok()?;
    let host = authority.host();
    let port = if host == text { DEFAULT_PORT } else { text.strip_prefix(host)?.strip_prefix(':')?.parse().ok()? };
    let host = host.trim_matches(['[', ']']);
    if host.is_empty() || port == 0 { None } else { Some((host.to_owned(), port)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_a_host_with_or_without_a_port() {
        for (text, host, port) in
            [("play.example.com", "play.example.com", 5520), ("10.0.0.5:7", "10.0.0.5", 7), ("[::1]:7", "::1", 7)]
        {
            assert_eq!(address_in(text), Some((host.to_owned(), port)));
        }
        for text in ["", ":5520", "host:", "host:0", "host:70000", "https://host", "a b", "me@host", "::1"] {
            assert_eq!(address_in(text), None, "{text}");
        }
    }
}
