//! A stock server with the plugin. Its requests go straight to the gateway's routes, with no socket between.

use std::collections::HashMap;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Request};
use futures_util::future::join_all;
use tower::ServiceExt;
use wayhold::{Document, Uuid};
use wayhold_operator::Operator;
use wayhold_server::gateway::Gateway;

use crate::Game;

pub struct WithPlugin {
    routes: Router,
    run: String,
    sessions: HashMap<Uuid, String>,
    sequence: u64,
}

impl WithPlugin {
    pub fn new(operator: &Operator) -> Self {
        let routes = Gateway::for_one_server(operator.clone()).routes();
        Self { routes, run: String::new(), sessions: HashMap::new(), sequence: 0 }
    }

    /// Gives the headers of the answer, which must be a yes.
    async fn request(&self, method: &str, path: &str, body: impl Into<Body>) -> HeaderMap {
        let request = Request::builder().method(method).uri(format!("/gateway/v1{path}&server=lobby"));
        let answer = self.routes.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap();
        assert!(answer.status().is_success(), "{path}: {answer:?}");
        answer.into_parts().0.headers
    }

    fn path(&self, player: Uuid, verb: &str) -> String {
        format!("/players/{player}/{verb}?run={}&session={}", self.run, self.sessions[&player])
    }

    async fn renew(&self) {
        let online: String = self.sessions.keys().map(|player| format!("{player}\n")).collect();
        self.request("PUT", &format!("/runs/{}?", self.run), online).await;
    }
}

impl Game for WithPlugin {
    async fn start(&mut self, players: &[Uuid]) {
        self.run = self.request("POST", "/runs?", ()).await["wayhold-run"].to_str().unwrap().to_owned();
        for &player in players {
            let joined =
                self.request("POST", &format!("/players/{player}/join?run={}&own_file=true", self.run), ()).await;
            self.sessions.insert(player, joined["wayhold-session"].to_str().unwrap().to_owned());
        }
    }

    async fn save(&mut self, players: Vec<(Uuid, Document)>) {
        self.renew().await;
        self.sequence += 1;
        let save = async |(player, document): (Uuid, Document)| {
            let path = format!("{}&sequence={}", self.path(player, "save"), self.sequence);
            self.request("POST", &path, document.to_json()).await
        };
        join_all(players.into_iter().map(save)).await;
    }

    async fn stop(&mut self, players: Vec<(Uuid, Document)>) {
        self.save(players).await;
        for &player in self.sessions.keys() {
            self.request("POST", &self.path(player, "leave"), ()).await;
        }
        self.sessions.clear();
        self.request("DELETE", &format!("/runs/{}?", self.run), ()).await;
    }
}
