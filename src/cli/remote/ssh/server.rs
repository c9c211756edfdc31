//! An SSH server on standard input and output. Each of its channels becomes a command or a forwarded port in the pod.

use std::sync::Arc;

use russh::{
    Channel, ChannelId, ChannelMsg, ChannelOpenFailure, ChannelReadHalf, ChannelWriteHalf, MethodKind, Pty,
    keys::{Algorithm, PrivateKey},
    server::{Auth, ChannelOpenHandle, Config, Handler, Msg, Session},
};
use tokio::io::AsyncWriteExt;

use super::{files::Files, sftp::Sftp};
use crate::cli::{
    output,
    remote::{Remote, port_forward::until_refused},
};
use crate::client::tunnel::{self, Input, PIECE_BYTES};

/// What ssh itself ends with when it could not run the command.
const FAILED: u8 = 255;

pub async fn serve(remote: Remote) -> anyhow::Result<()> {
    let mut config = Config::default();
    config.methods = [MethodKind::None].as_slice().into();
    config.keys = vec![PrivateKey::random(&mut rand::rng(), Algorithm::Ed25519)?];
    config.inactivity_timeout = None;
    // A channel's window bounds its input. A full queue would hold up all other channels.
    config.channel_buffer_size = config.window_size as usize;
    let (remote, stdio) = (Arc::new(remote), tokio::io::join(tokio::io::stdin(), tokio::io::stdout()));
    let running = russh::server::run_stream(Arc::new(config), stdio, Server(remote.clone())).await?;
    tokio::select! {
        // ssh says what has become of its own connection.
        _ = running => Ok(()),
        refusal = until_refused(async || remote.session.shells(&remote.site).await.map(drop)) => Err(refusal),
    }
}

struct Server(Arc<Remote>);

/// A request is granted here, and carried out by its channel's task.
impl Handler for Server {
    type Error = russh::Error;

    /// Only the ssh that started this process can reach it. The portal checks who its user is.
    async fn auth_none(&mut self, _: &str) -> Result<Auth, Self::Error> {
        Ok(Auth::Accept)
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        reply.accept().await;
        let (remote, (mut from, to)) = (self.0.clone(), channel.split());
        tokio::spawn(async move {
            let code = match session(&remote, &mut from, &to).await {
                Ok(code) => code,
                Err(error) => {
                    drop(to.extended_data_bytes(1, format!("gsp: {}\r\n", output::explained(&error))).await);
                    FAILED
                }
            };
            drop((to.exit_status(code.into()).await, to.eof().await, to.close().await));
        });
        Ok(())
    }

    async fn channel_open_direct_tcpip(
        &mut self,
        channel: Channel<Msg>,
        host: &str,
        port: u32,
        _: &str,
        _: u32,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        let (remote, host) = (self.0.clone(), host.to_owned());
        tokio::spawn(async move {
            let joined = match remote.dial(&host, port).await {
                Ok(far) => {
                    reply.accept().await;
                    tunnel::join(far, channel.into_stream()).await
                }
                Err(error) => {
                    reply.reject(ChannelOpenFailure::ConnectFailed).await;
                    Err(error)
                }
            };
            if let Err(error) = joined {
                eprint!("gsp: cannot reach {}:{port}: {}\r\n", output::printable(&host), output::explained(&error));
            }
        });
        Ok(())
    }

    async fn pty_request(
        &mut self,
        id: ChannelId,
        _: &str,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: &[(Pty, u32)],
        session: &mut Session,
    ) -> Result<(), Self::Error> {
        session.channel_success(id)
    }

    async fn shell_request(&mut self, id: ChannelId, session: &mut Session) -> Result<(), Self::Error> {
        session.channel_success(id)
    }

    async fn exec_request(&mut self, id: ChannelId, _: &[u8], session: &mut Session) -> Result<(), Self::Error> {
        session.channel_success(id)
    }

    async fn subsystem_request(&mut self, id: ChannelId, name: &str, session: &mut Session) -> Result<(), Self::Error> {
        if name == "sftp" { session.channel_success(id) } else { session.channel_failure(id) }
    }

    async fn x11_request(
        &mut self,
        id: ChannelId,
        _: bool,
        _: &str,
        _: &str,
        _: u32,
        session: &mut Session,
    ) -> Result<(), Self::Error> {
        session.channel_failure(id)
    }
}

/// Returns the exit code.
async fn session(remote: &Remote, from: &mut ChannelReadHalf, to: &ChannelWriteHalf<Msg>) -> anyhow::Result<u8> {
    let (mut terminal, mut size) = (None, None);
    let command = loop {
        match from.wait().await {
            Some(ChannelMsg::RequestPty { term, col_width, row_height, .. }) => {
                (terminal, size) = (Some(term), Some((col_width, row_height)));
            }
            Some(ChannelMsg::RequestShell { .. }) => break None,
            Some(ChannelMsg::Exec { command, .. }) => break Some(String::from_utf8(command)?),
            Some(ChannelMsg::RequestSubsystem { name, .. }) if name == "sftp" => return sftp(remote, from, to).await,
            Some(ChannelMsg::Close) | None => return Ok(FAILED),
            Some(_) => {}
        }
    };
    let (input, mut output) = remote.exec(command, terminal).await?;
    if let Some((width, height)) = size {
        input.resize(width, height).await?;
    }
    tokio::select! {
        code = output.copy_to(to.make_writer(), to.make_writer_ext(Some(1))) => code,
        () = feed(from, &input, size.is_some()) => Ok(FAILED),
    }
}

/// Until the channel is closed. A command that has stopped reading may still have more to say.
async fn feed(from: &mut ChannelReadHalf, input: &Input, is_terminal: bool) {
    loop {
        drop(match from.wait().await {
            Some(ChannelMsg::Data { data }) => input.send(&data).await,
            // The end of a terminal's input would hang it up.
            Some(ChannelMsg::Eof) if !is_terminal => input.close().await,
            Some(ChannelMsg::WindowChange { col_width, row_height, .. }) => input.resize(col_width, row_height).await,
            Some(ChannelMsg::Close) | None => return,
            Some(_) => Ok(()),
        });
    }
}

async fn sftp(remote: &Remote, from: &mut ChannelReadHalf, to: &ChannelWriteHalf<Msg>) -> anyhow::Result<u8> {
    let (ours, its) = tokio::io::duplex(4 * PIECE_BYTES);
    russh_sftp::server::run(its, Sftp::new(Files::start(remote).await?)).await;
    let (answers, mut requests) = tokio::io::split(ours);
    let ask = async {
        tokio::io::copy(&mut from.make_reader(), &mut requests).await?;
        Ok(requests.shutdown().await?)
    };
    tokio::try_join!(ask, to.data(answers))?;
    Ok(0)
}
