//! The one stream that keeps a page of the console live.
//!
//! Other processes write the storage too, and it announces nothing. So the caller names the routes that it shows, and the
//! stream reads each of them once a second and sends the answers that differ from the last. A beat between them tells a
//! quiet server from a dead one, and says how old the oldest reading is, which shows a storage that hangs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use futures_util::stream::{self, StreamExt};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::http::connection::Closing;
use crate::http::gate::Caller;
use crate::http::{HttpError, Role};

/// The pause between two readings of a route, and between two beats.
const INTERVAL: Duration = Duration::from_secs(1);

/// A route that is slow to read rests for this many times as long as it took, but no longer than this.
const REST_FACTOR: u32 = 4;
const MAX_REST: Duration = Duration::from_secs(3);

/// A connection with no new request is cut off after five minutes, so a stream ends in good order before that.
const LIFETIME: Duration = Duration::from_mins(4);

const MAX_ROUTES: usize = 16;
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// Of operators, and as many again of readers. One more is answered with 503.
const MAX_STREAMS_OF_A_ROLE: usize = 64;

/// Each of these reads every player or every chunk, which is too much to do once a second.
const SWEEPS: [&str; 4] = ["/api/find", "/api/check", "/api/inboxes", "/api/chests"];

/// The routes that a stream can read, behind the gate.
#[derive(Clone)]
pub(super) struct Readable {
    routes: Router,
    operators_streams: Arc<Semaphore>,
    readers_streams: Arc<Semaphore>,
}

impl Readable {
    pub fn new(routes: Router) -> Self {
        let room = || Arc::new(Semaphore::new(MAX_STREAMS_OF_A_ROLE));
        Self { routes, operators_streams: room(), readers_streams: room() }
    }
}

/// Follow what other routes answer
///
/// An `answer` is `{"route": INDEX, "status": 200, "body": …}`. Each route has one at the start, and another when its
/// answer changes. A `beat` comes each second, as `{"behind": SECONDS}`: the age of the oldest reading. The stream ends
/// after four minutes.
#[utoipa::path(get, path = "/api/events", tag = "Server",
    params(("route" = Vec<String>, Query, min_items = 1, max_items = 16, description = "A path with its query, such as `/api/servers`, that answers `GET` with JSON and does not read every player.")),
    responses((status = OK, body = String, content_type = "text/event-stream", description = "Server-sent events."))
)]
pub(super) async fn follow(
    State(readable): State<Readable>,
    Extension(caller): Extension<Caller>,
    Extension(Closing(closing)): Extension<Closing>,
    Query(query): Query<Vec<(String, String)>>,
) -> Result<Response, HttpError> {
    let routes = routes_in(&query)?;
    let room = if caller.role == Role::Operator { readable.operators_streams } else { readable.readers_streams };
    let is_full = |_| HttpError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "too many pages are open");
    let permit = room.try_acquire_owned().map_err(is_full)?;

    // A caller who reads slowly holds the tasks up at this channel, so nothing piles up.
    let (events, mut receiver) = mpsc::channel(1);
    let read_at = Arc::new(Mutex::new(vec![Instant::now(); routes.len()]));
    let mut tasks = JoinSet::new();
    for (index, route) in routes.into_iter().enumerate() {
        let reader = Reader { routes: readable.routes.clone(), caller: caller.clone(), route, index };
        tasks.spawn(reader.keep_reading(read_at.clone(), events.clone()));
    }
    tasks.spawn(keep_beating(read_at, events));

    let logged_out = caller.session.map(|session| session.ended).unwrap_or_default();
    // The stream owns this future, so the tasks and the permit go when the caller hangs up.
    let end = async move {
        let _held = (tasks, permit);
        tokio::select! {
            () = sleep(LIFETIME) => {}
            () = closing.cancelled() => {}
            () = logged_out.cancelled() => {}
        }
    };
    let events = stream::poll_fn(move |context| receiver.poll_recv(context)).take_until(end);
    // Without this header, nginx holds events back until its buffer is full.
    Ok(([("x-accel-buffering", "no")], Sse::new(events.map(Ok::<_, std::convert::Infallible>))).into_response())
}

fn routes_in(query: &[(String, String)]) -> Result<Vec<Uri>, HttpError> {
    if !(1..=MAX_ROUTES).contains(&query.len()) || query.iter().any(|(key, _)| key != "route") {
        return Err(HttpError::invalid(format!("name 1 to {MAX_ROUTES} routes, each as `route`")));
    }
    let mut routes = Vec::new();
    for (_, text) in query {
        match text.parse::<Uri>() {
            Ok(route) if text.starts_with("/api/") && !SWEEPS.contains(&route.path()) => routes.push(route),
            _ => return Err(HttpError::invalid(format!("{text} cannot be followed"))),
        }
    }
    Ok(routes)
}

/// For each route, when the last reading began whose answer the caller has.
type ReadAt = Arc<Mutex<Vec<Instant>>>;

async fn keep_beating(read_at: ReadAt, events: mpsc::Sender<Event>) {
    loop {
        sleep(INTERVAL).await;
        let behind = read_at.lock().iter().map(Instant::elapsed).max().unwrap_or_default();
        let beat = Event::default().event("beat").data(format!(r#"{{"behind":{:.1}}}"#, behind.as_secs_f64()));
        if events.send(beat).await.is_err() {
            return;
        }
    }
}

/// Reads one route for one caller.
struct Reader {
    routes: Router,
    caller: Caller,
    route: Uri,
    index: usize,
}

impl Reader {
    async fn keep_reading(self, read_at: ReadAt, events: mpsc::Sender<Event>) {
        let mut last_hash = None;
        loop {
            let started = Instant::now();
            let answer = self.read().await;
            let mut hasher = DefaultHasher::new();
            answer.hash(&mut hasher);
            let hash = Some(hasher.finish());
            if hash != last_hash && events.send(Event::default().event("answer").data(answer)).await.is_err() {
                return;
            }
            last_hash = hash;
            read_at.lock()[self.index] = started;
            sleep((started.elapsed() * REST_FACTOR).clamp(INTERVAL, MAX_REST)).await;
        }
    }

    /// The data of an `answer` event.
    async fn read(&self) -> String {
        let mut request = Request::new(Body::empty());
        *request.uri_mut() = self.route.clone();
        request.extensions_mut().insert(self.caller.role);
        request.extensions_mut().insert(self.caller.clone());
        let Ok(response) = TowerToHyperService::new(self.routes.clone()).call(request).await;
        let (head, body) = crate::http::error::as_json(response).await.into_parts();

        let is_json = head.headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
        let (status, body) = match to_bytes(body, MAX_ANSWER_BYTES).await {
            Ok(body) if is_json => (head.status, String::from_utf8_lossy(&body).into_owned()),
            _ => {
                let refusal = HttpError::invalid("only JSON of up to 16 MiB can be followed");
                (StatusCode::BAD_REQUEST, serde_json::json!(refusal).to_string())
            }
        };
        format!(r#"{{"route":{},"status":{},"body":{body}}}"#, self.index, status.as_u16())
    }
}
