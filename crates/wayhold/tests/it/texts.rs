//! An operator's own words and names for the commands.

use wayhold::commands::{CommandSettings, Permissions, Sender::Console, Texts};
use wayhold::*;

use crate::harness::*;

async fn with(settings: &str) -> Universe {
    let settings = CommandSettings::parse(settings.as_bytes()).unwrap();
    server().command_settings(settings).permissions(Permissions::default().grant_default("*")).open().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn replies_causes_help_and_notices_are_in_the_operators_words() {
    let universe = with(
        r#"{"Texts": {
            "wayhold.homes.set": "Zuhause {NAME} ist gesetzt.",
            "wayhold.commands.notTeleported": "Nicht teleportiert: {cause}.",
            "wayhold.cause.nothingBack": "es gibt kein Zurück",
            "wayhold.help.homes": "Zeigt deine Zuhause",
            "wayhold.disconnect.secondLogin": "Zweite Anmeldung.",
            "wayhold.homes.none": null
        }}"#,
    )
    .await;
    let (ada, client) = join(&universe, 0).await;
    for (line, reply) in [
        ("/homes", "You have no homes. Make one with /sethome."),
        ("/sethome {name}", "Zuhause {name} ist gesetzt."),
        ("/back", "Nicht teleportiert: es gibt kein Zurück."),
        ("/help homes", "/homes: Zeigt deine Zuhause"),
    ] {
        assert_eq!(say(&universe, &ada, line).await, reply);
    }
    let _again = join(&universe, 0).await;
    let is_goodbye =
        |event: &ServerEvent| matches!(event, ServerEvent::Disconnect(why) if why.to_string() == "Zweite Anmeldung.");
    assert!(client.events().iter().any(is_goodbye));
}

#[tokio::test(start_paused = true)]
async fn a_renamed_command_has_only_its_new_name_and_its_own_below_wayhold() {
    let universe = with(r#"{"Names": {"sethome": "/Höhle", "homes": "", "tp": "go", "who": "tp"}}"#).await;
    let (ada, _) = join(&universe, 0).await;
    for (line, reply) in [
        ("/wayhold homes", "You have no homes. Make one with /höhle."),
        ("/HÖHLE a b", "Usage: /höhle [name]"),
        ("/höhle", "Home home is set."),
        ("/sethome", "There is no command /sethome. Try /help."),
        ("/WAYHOLD sethome", "Home home is set."),
        ("/homes", "There is no command /homes. Try /help."),
        ("/help homes", "/wayhold homes: Lists your homes"),
        ("/teleport 1 70 1", "There is no command /teleport. Try /help."),
        ("/go 1 70 1", "Teleported Player0 to 1 70 1 in default."),
        ("/tp", "Online (1): Player0"),
        ("/wayhold tp 2 70 2", "Teleported Player0 to 2 70 2 in default."),
    ] {
        assert_eq!(say(&universe, &ada, line).await, reply, "{line}");
    }
    assert!(say(&universe, Console, "wayhold").await.starts_with("Commands: go, rtp,"));
}

#[test]
fn a_mistake_in_the_texts_or_names_is_named() {
    for (settings, cause) in [
        (r#"{"Texts": {"wayhold.home.set": "x"}}"#, "there is no such text; the nearest is wayhold.homes.set"),
        (r#"{"Texts": {"wayhold.homes.set": "{home}"}}"#, "there is no parameter {home}; this text has {name}"),
        (r#"{"Texts": {"wayhold.homes.set": 3}}"#, "expected a string"),
        (r#"{"Texts": {"wayhold.homes.set": "a\nb"}}"#, "a text is one line"),
        (r#"{"Texts": {"wayhold.homes.set": "a", "WAYHOLD.homes.set": "b"}}"#, "it is given again"),
        (r#"{"Texts": []}"#, "expected an object"),
        (r#"{"Names": {"hom": "h"}}"#, "Names.hom: there is no such command; there are back,"),
        (r#"{"Names": {"home": "back"}}"#, "back is the name of the command back too"),
        (r#"{"Names": {"home": "h", "homes": "H"}}"#, "h is the name of the command homes too"),
        (r#"{"Names": {"home": "go home"}}"#, "is no name"),
        (r#"{"Names": {"home": "wayhold"}}"#, "every command is below /wayhold"),
        (r#"{"Replace": "warp"}"#, "expected a list of names"),
    ] {
        let error = CommandSettings::parse(settings.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{settings}: {error}");
    }
}

#[test]
fn the_manual_lists_every_text_in_a_form_that_can_be_used_as_it_is() {
    let entry = |(key, english): (String, String)| format!("  {}: {}", Value::from(key), Value::from(english));
    let entries: Vec<_> = Texts::english().into_iter().map(entry).collect();
    let block = format!("{{\"Texts\": {{\n{}\n}}}}", entries.join(",\n"));
    CommandSettings::parse(block.as_bytes()).unwrap();
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/texts.md")).unwrap();
    assert!(manual.replace("\r\n", "\n").contains(&block), "docs/texts.md should have:\n{block}\n");
}
