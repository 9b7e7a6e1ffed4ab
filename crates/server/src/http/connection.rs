//! Accepts connections, and serves each until it ends, stalls, or has to make room.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::gate::Gate;
use super::slots::{Slot, Slots};
use super::tls::shake_hands;

/// How long a client that has shown no token has for its handshake and its headers, and between requests.
const ANONYMOUS_TIMEOUT: Duration = Duration::from_secs(10);

/// How long any other may take to read an answer and send its next request. Clients and proxies drop an idle connection
/// sooner, so none sends a request just as it is closed here.
const IDLE_TIMEOUT: Duration = Duration::from_mins(5);

/// How long a client has to read its last answer, once its connection is closing.
const LINGER: Duration = Duration::from_secs(10);

/// What all connections of one listener share.
pub(super) struct Site {
    pub router: Router,
    pub gate: Arc<Gate>,
    pub tls: Option<TlsAcceptor>,
}

/// Cancelled when a request's connection should end. An answer that has no end of its own must heed it.
#[derive(Clone)]
pub(super) struct Closing(pub CancellationToken);

/// Serves until `stopping` is cancelled and the requests under way have been answered.
pub(super) async fn serve(mut listener: TcpListener, site: Site, slots: Arc<Slots>, stopping: CancellationToken) {
    let site = Arc::new(site);
    let connections = TaskTracker::new();
    let accepting = async {
        loop {
            // Unlike Tokio's own, this waits out errors such as a lack of files.
            let (stream, _) = Listener::accept(&mut listener).await;
            let slot = slots.take().await;
            connections.spawn(serve_connection(stream, site.clone(), slot));
        }
    };
    stopping.run_until_cancelled(accepting).await;
    drop(listener);
    connections.close();
    connections.wait().await;
}

async fn serve_connection(stream: TcpStream, site: Arc<Site>, slot: Slot) {
    _ = stream.set_nodelay(true);
    let Some(acceptor) = &site.tls else { return serve_requests(stream, &site, &slot).await };
    let handshake = timeout(ANONYMOUS_TIMEOUT, shake_hands(acceptor, stream));
    if let Some(Ok(Ok(stream))) = slot.closing.run_until_cancelled(handshake).await {
        serve_requests(stream, &site, &slot).await;
    }
}

async fn serve_requests(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, site: &Site, slot: &Slot) {
    let router = TowerToHyperService::new(site.router.clone());
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(Closing(slot.closing.clone()));
        slot.begin_request(site.gate.identify(request.headers()).is_ok());
        let answering = router.call(request);
        async move {
            let answer = answering.await;
            slot.end_request();
            answer
        }
    });
    let mut connection = pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades());
    tokio::select! {
        _ = &mut connection => return,
        () = until_idle(slot, IDLE_TIMEOUT) => return,
        () = slot.closing.cancelled() => {}
    }
    // A caller with a token gets the answer that they are waiting for.
    if slot.activity().has_shown_token {
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = until_idle(slot, LINGER) => {}
        }
    }
}

/// Ends once no request has been under way for `limit`, or for [`ANONYMOUS_TIMEOUT`] if no token has been shown.
async fn until_idle(slot: &Slot, limit: Duration) {
    loop {
        let activity = slot.activity();
        let limit = if activity.has_shown_token { limit } else { ANONYMOUS_TIMEOUT };
        let idle_for = activity.idle_since.map_or(Duration::ZERO, |since| since.elapsed());
        if idle_for >= limit {
            return;
        }
        sleep(limit - idle_for).await;
    }
}
