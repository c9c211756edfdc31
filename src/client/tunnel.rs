//! A connection into a pod. It speaks Kubernetes' channel protocol, in which a message's first byte names its stream.

use std::{io, time::Duration};

use anyhow::{Context, bail};
use futures::{SinkExt, StreamExt, stream::SplitStream};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
    time::timeout,
};
use tokio_tungstenite::{WebSocketStream, tungstenite::Message};
use tokio_util::{bytes::Bytes, task::AbortOnDropHandle};

use crate::core::api::{Json, items_of};

pub type Socket = WebSocketStream<TokioIo<Upgraded>>;

pub const PROTOCOL: &str = "v5.channel.k8s.io";
/// Proxies close a connection that is silent for a minute.
pub const BETWEEN_PINGS: Duration = Duration::from_secs(20);
/// Each ping is answered, so a longer silence is a peer that has vanished.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);
/// A forwarded port cannot be half closed, so the answer to the last request is awaited for this long.
const LINGER: Duration = Duration::from_secs(10);
pub const PIECE_BYTES: usize = 64 << 10;

pub const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const STATUS: u8 = 3;
const RESIZE: u8 = 4;
const CLOSE: u8 = 255;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Exec {
    /// Its name, or that name without its random end.
    pub pod: Option<String>,
    /// A line for the shell. With none, the shell reads its input.
    pub command: Option<String>,
    /// The value of `TERM`, for a command that gets a terminal.
    pub terminal: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Forward {
    pub pod: Option<String>,
    /// A number, or the name of a Service's port.
    pub port: String,
}

/// A container that a shell can be opened in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shell {
    pub pod: String,
    pub container: String,
}

/// What a forwarded connection would reach.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub pod: String,
    pub port: u16,
}

#[derive(Clone)]
pub struct Input(mpsc::Sender<Bytes>);

/// Dropping it ends the connection.
pub struct Output {
    messages: SplitStream<Socket>,
    _sending: AbortOnDropHandle<()>,
}

pub enum Piece {
    Out(Bytes),
    Err(Bytes),
    Exit(u8),
}

pub fn split(socket: Socket) -> (Input, Output) {
    let ((mut sink, messages), (input, mut queued)) = (socket.split(), mpsc::channel(4));
    let sending = tokio::spawn(async move {
        let mut pings = tokio::time::interval(BETWEEN_PINGS);
        loop {
            let message = tokio::select! {
                Some(bytes) = queued.recv() => Message::Binary(bytes),
                _ = pings.tick() => Message::Ping(Bytes::new()),
            };
            if sink.send(message).await.is_err() {
                return;
            }
        }
    });
    (Input(input), Output { messages, _sending: AbortOnDropHandle::new(sending) })
}

fn framed(channel: u8, bytes: &[u8]) -> Bytes {
    [&[channel], bytes].concat().into()
}

fn cut_off<E>(_: E) -> io::Error {
    io::Error::other("the connection was cut off")
}

impl Input {
    pub async fn send(&self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(PIECE_BYTES) {
            self.0.send(framed(STDIN, piece)).await.map_err(cut_off)?;
        }
        Ok(())
    }

    pub async fn close(&self) -> io::Result<()> {
        self.0.send(framed(CLOSE, &[STDIN])).await.map_err(cut_off)
    }

    pub async fn resize(&self, width: u32, height: u32) -> io::Result<()> {
        let size = json!({"Width": width.min(9999), "Height": height.min(9999)});
        self.0.send(framed(RESIZE, size.to_string().as_bytes())).await.map_err(cut_off)
    }
}

/// For a thread that may block.
impl io::Write for Input {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.0.blocking_send(framed(STDIN, piece)).map(|()| piece.len()).map_err(cut_off)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// From the `Status` that Kubernetes ends a command with.
fn exit_code(status: &[u8]) -> anyhow::Result<u8> {
    let status: Json = serde_json::from_slice(status)?;
    let code = items_of(&status["details"]["causes"]).iter().find(|cause| cause["reason"] == "ExitCode");
    match code.and_then(|cause| cause["message"].as_str()) {
        Some(code) => Ok(code.parse().unwrap_or(u8::MAX)),
        None if status["status"] == "Success" => Ok(0),
        None => bail!("{}", status["message"].as_str().unwrap_or("the command could not be started")),
    }
}

impl Output {
    /// Nothing once the other side has closed.
    async fn message(&mut self) -> anyhow::Result<Option<(u8, Bytes)>> {
        loop {
            match timeout(LONGEST_SILENCE, self.messages.next()).await.context("the connection has gone silent")? {
                Some(Ok(Message::Binary(bytes))) if bytes.len() > 1 => return Ok(Some((bytes[0], bytes.slice(1..)))),
                Some(Ok(Message::Close(Some(frame)))) if !frame.reason.is_empty() => bail!("{}", frame.reason),
                Some(Ok(Message::Close(_)) | Err(_)) | None => return Ok(None),
                Some(Ok(_)) => {}
            }
        }
    }

    /// Of a command. Its exit code comes last.
    pub async fn next(&mut self) -> anyhow::Result<Piece> {
        loop {
            match self.message().await?.ok_or_else(|| cut_off(()))? {
                (STDOUT, bytes) => return Ok(Piece::Out(bytes)),
                (STDERR, bytes) => return Ok(Piece::Err(bytes)),
                (STATUS, status) => return exit_code(&status).map(Piece::Exit),
                _ => {}
            }
        }
    }

    /// Passes a command's output on until it ends, and returns its exit code.
    pub async fn copy_to(
        &mut self,
        mut out: impl AsyncWrite + Unpin,
        mut err: impl AsyncWrite + Unpin,
    ) -> anyhow::Result<u8> {
        loop {
            match self.next().await? {
                Piece::Out(bytes) => out.write_all(&bytes).await?,
                Piece::Err(bytes) => err.write_all(&bytes).await?,
                Piece::Exit(code) => return Ok(code),
            }
        }
    }
}

/// Joins a forwarded port to a local connection.
pub async fn join(socket: Socket, local: impl AsyncRead + AsyncWrite) -> anyhow::Result<()> {
    let ((input, mut output), (mut reader, mut writer)) = (split(socket), tokio::io::split(local));
    let (heard, mut piece) = (tokio::sync::Notify::new(), vec![0; PIECE_BYTES]);
    let up = async {
        while let count @ 1.. = reader.read(&mut piece).await? {
            // The answer that the pod gave before it closed is still on its way.
            if input.send(&piece[..count]).await.is_err() {
                break;
            }
        }
        while timeout(LINGER, heard.notified()).await.is_ok() {}
        Ok(())
    };
    let down = async {
        // Each of the two streams, for data and for errors, starts with the port's number.
        let mut has_started = [false; 2];
        while let Some((channel, bytes)) = output.message().await? {
            let is_error = channel != 0;
            let skipped = if std::mem::replace(&mut has_started[usize::from(is_error)], true) { 0 } else { 2 };
            let bytes = bytes.get(skipped..).unwrap_or_default();
            anyhow::ensure!(!is_error || bytes.is_empty(), "{}", String::from_utf8_lossy(bytes));
            heard.notify_one();
            writer.write_all(bytes).await?;
        }
        Ok(writer.shutdown().await?)
    };
    tokio::select! {
        ended = up => ended,
        ended = down => ended,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_gives_the_exit_code_or_the_cause() {
        let of = |status: Json| exit_code(status.to_string().as_bytes()).map_err(|error| error.to_string());
        assert_eq!(of(json!({"status": "Success"})), Ok(0));
        assert_eq!(
            of(json!({"status": "Failure", "details": {"causes": [{"reason": "ExitCode", "message": "7"}]}})),
            Ok(7)
        );
        assert_eq!(of(json!({"status": "Failure", "message": "no sh"})), Err("no sh".into()));
    }
}
