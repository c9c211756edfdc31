//! A connection into a pod. It speaks Kubernetes' channel protocol, in which a message's first byte names its stream.

use std::{io, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use futures::{SinkExt, StreamExt, stream::SplitStream};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::{Notify, mpsc},
    time::timeout,
};
use tokio_tungstenite::{WebSocketStream, tungstenite::Message};
use tokio_util::{bytes::Bytes, task::AbortOnDropHandle};

use crate::core::api::{Json, items_of};

pub type Socket = WebSocketStream<TokioIo<Upgraded>>;

pub const PROTOCOL: &str = "v5.channel.k8s.io";
/// It carries the command in base64, since proxies log addresses and a command may hold a password.
pub const COMMAND_HEADER: &str = "x-gsp-command";
/// Proxies close a connection that is silent for a minute.
pub const BETWEEN_PINGS: Duration = Duration::from_secs(20);
/// Each ping is answered, so a longer silence is a peer that has vanished.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);
/// A forwarded port cannot be half closed, so the answer to the last request is awaited for this long.
const LINGER: Duration = Duration::from_secs(10);
pub const PIECE_BYTES: usize = 64 << 10;

/// A command with no terminal writes this to its standard error when it has ended, and then awaits the end of its input.
/// containerd never reports the end of a process that leaves input unread.
pub const ENDED: &str = "\x1egsp-ended\x1e";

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
    #[serde(skip)]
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
    /// The last bytes of standard error, in which `ENDED` may have begun.
    said: Vec<u8>,
    has_ended: Arc<Notify>,
    _sending: AbortOnDropHandle<()>,
}

pub enum Piece {
    Out(Bytes),
    Err(Bytes),
    Exit(u8),
}

pub fn split(socket: Socket) -> (Input, Output) {
    let ((mut sink, messages), (input, mut queued)) = (socket.split(), mpsc::channel(4));
    let has_ended = Arc::new(Notify::new());
    let ending = has_ended.clone();
    let sending = tokio::spawn(async move {
        let (mut pings, mut is_closed) = (tokio::time::interval(BETWEEN_PINGS), false);
        loop {
            let message = tokio::select! {
                Some(bytes) = queued.recv() => Message::Binary(bytes),
                () = ending.notified() => Message::Binary(framed(CLOSE, &[STDIN])),
                _ = pings.tick() => Message::Ping(Bytes::new()),
            };
            if let Message::Binary(bytes) = &message {
                if is_closed {
                    continue;
                }
                is_closed = bytes.first() == Some(&CLOSE);
            }
            if sink.send(message).await.is_err() {
                return;
            }
        }
    });
    (Input(input), Output { messages, said: Vec::new(), has_ended, _sending: AbortOnDropHandle::new(sending) })
}

/// Takes `ENDED` out of what has been said, and returns what is certainly not its start, with whether it was there.
fn without_the_end(said: &mut Vec<u8>) -> (Bytes, bool) {
    let mark = ENDED.as_bytes();
    let found = said.windows(mark.len()).position(|it| it == mark);
    if let Some(at) = found {
        said.drain(at..at + mark.len());
    }
    let held = (1..mark.len()).rfind(|&length| said.ends_with(&mark[..length])).filter(|_| found.is_none());
    (said.drain(..said.len() - held.unwrap_or(0)).collect(), found.is_some())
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
                (STDERR, bytes) => {
                    self.said.extend(bytes);
                    let (bytes, has_ended) = without_the_end(&mut self.said);
                    if has_ended {
                        self.has_ended.notify_one();
                    }
                    return Ok(Piece::Err(bytes));
                }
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

/// Writes the pod's answers to a local connection, and tells of each.
struct Answers<'a, W>(W, &'a Notify);

impl<W: AsyncWrite + Unpin> Answers<'_, W> {
    async fn pass(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.1.notify_one();
        self.0.write_all(bytes).await
    }

    async fn of_port(&mut self, mut output: Output) -> anyhow::Result<()> {
        // Each of the two streams, for data and for errors, starts with the port's number.
        let mut has_started = [false; 2];
        while let Some((channel, bytes)) = output.message().await? {
            let is_error = channel != 0;
            let skipped = if std::mem::replace(&mut has_started[usize::from(is_error)], true) { 0 } else { 2 };
            let bytes = bytes.get(skipped..).unwrap_or_default();
            ensure!(!is_error || bytes.is_empty(), "{}", String::from_utf8_lossy(bytes));
            self.pass(bytes).await?;
        }
        Ok(())
    }

    async fn of_command(&mut self, mut output: Output) -> anyhow::Result<()> {
        let mut complaints = Vec::new();
        loop {
            match output.next().await? {
                Piece::Out(bytes) => self.pass(&bytes).await?,
                Piece::Err(bytes) => complaints.extend(bytes),
                Piece::Exit(0) => return Ok(()),
                Piece::Exit(_) => bail!("{}", String::from_utf8_lossy(&complaints).trim()),
            }
        }
    }
}

/// What is at the other end of a connection that is joined to a local one.
pub enum Far {
    Port(Socket),
    /// It stands for a connection, as `nc` does.
    Command(Socket),
}

pub async fn join(far: Far, local: impl AsyncRead + AsyncWrite) -> anyhow::Result<()> {
    let is_port = matches!(far, Far::Port(_));
    let (Far::Port(socket) | Far::Command(socket)) = far;
    let ((input, output), (mut reader, writer)) = (split(socket), tokio::io::split(local));
    let (heard, mut piece) = (Notify::new(), vec![0; PIECE_BYTES]);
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
        let mut answers = Answers(writer, &heard);
        if is_port { answers.of_port(output).await } else { answers.of_command(output).await }?;
        Ok(answers.0.shutdown().await?)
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
    fn the_mark_of_the_end_is_found_however_it_is_cut() {
        let whole = format!("a\x1eb{ENDED}");
        for size in 1..=whole.len() {
            let mut said = Vec::new();
            let read = |piece| {
                said.extend(piece);
                without_the_end(&mut said)
            };
            let (shown, ends): (Vec<_>, Vec<_>) = whole.as_bytes().chunks(size).map(read).unzip();
            assert_eq!((shown.concat(), ends.iter().position(|it| *it)), (b"a\x1eb".into(), Some(ends.len() - 1)));
        }
    }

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
