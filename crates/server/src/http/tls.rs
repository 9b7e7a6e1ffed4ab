//! The server's side of a TLS handshake.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// The first byte of every TLS handshake. No HTTP method starts with it.
const HANDSHAKE_RECORD: u8 = 0x16;

const USE_HTTPS: &str = "HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n\
    {\"error\":\"tls\",\"message\":\"this port speaks TLS; use https://\"}";

/// A client that speaks plain HTTP is told so.
pub(super) async fn shake_hands(acceptor: &TlsAcceptor, mut stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first[0] == HANDSHAKE_RECORD {
        return acceptor.accept(stream).await;
    }
    stream.write_all(USE_HTTPS.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and the client might never see the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    Err(io::ErrorKind::InvalidData.into())
}
