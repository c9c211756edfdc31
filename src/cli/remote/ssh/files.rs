//! One shell in the container that runs a line at a time, so that files can be reached with no SFTP server there.

use russh_sftp::{protocol::StatusCode, server::StatusReply};

use crate::cli::{output, remote::Remote};
use crate::client::tunnel::{Input, Output, Piece};
use crate::service::random_text;

/// Each answer is the output, the mark, the exit code and the complaints, and the mark again. A line without the mark
/// is data that a failed command has left unread, and must not run.
const LOOP: &str = r#"export LC_ALL=C; newline='
'
exec 3>&1
while IFS= read -r line; do
  case $line in "$mark"*) ;; *) continue ;; esac
  said=$(eval "${line#"$mark"}" 2>&1 >&3)
  printf '%s%s %s%s' "$mark" "$?" "$said" "$mark"
done"#;

const NEEDED: &str = "cat chmod dd find head ln mkdir mv readlink rm rmdir stat touch";

pub struct Files {
    input: Input,
    output: Output,
    mark: String,
}

fn refusal(complaint: &str) -> StatusReply {
    let code = match complaint {
        _ if complaint.contains("No such file") || complaint.contains("nonexistent") => StatusCode::NoSuchFile,
        _ if complaint.contains("Permission denied") || complaint.contains("Read-only") => StatusCode::PermissionDenied,
        _ => StatusCode::Failure,
    };
    code.with_message(complaint)
}

impl Files {
    pub async fn start(remote: &Remote) -> anyhow::Result<Self> {
        let mark = random_text(32);
        let (input, output) = remote.exec(Some(format!("mark={mark}\n{LOOP}")), None).await?;
        let mut files = Self { input, output, mark };
        let lacking = files
            .exchange(&format!("for it in {NEEDED}; do command -v $it >/dev/null || printf ' %s' $it; done"), &[])
            .await?
            .0;
        anyhow::ensure!(lacking.is_empty(), "for scp and sftp, the image lacks:{}", String::from_utf8_lossy(&lacking));
        Ok(files)
    }

    /// Returns the line's output. Its words are in single quotes.
    pub async fn run(&mut self, line: &str) -> Result<Vec<u8>, StatusReply> {
        self.run_with(line, &[]).await
    }

    /// The line must read all of `data`.
    pub async fn run_with(&mut self, line: &str, data: &[u8]) -> Result<Vec<u8>, StatusReply> {
        let answer = self.exchange(line, data).await;
        let (out, verdict) =
            answer.map_err(|error| StatusCode::ConnectionLost.with_message(output::explained(&error)))?;
        let (code, complaint) = verdict.split_once(' ').unwrap_or_default();
        if code == "0" { Ok(out) } else { Err(refusal(complaint)) }
    }

    async fn exchange(&mut self, line: &str, data: &[u8]) -> anyhow::Result<(Vec<u8>, String)> {
        let (mark, mut answer) = (self.mark.as_bytes(), Vec::new());
        self.input.send(format!("\n{}{}\n", self.mark, line.replace('\n', r#"'"$newline"'"#)).as_bytes()).await?;
        self.input.send(data).await?;
        loop {
            match self.output.next().await? {
                Piece::Out(bytes) => answer.extend(bytes),
                Piece::Err(_) => continue,
                Piece::Exit(code) => anyhow::bail!("the container's shell has ended with the code {code}"),
            }
            let Some(inside) = answer.strip_suffix(mark) else { continue };
            if let Some(end) = inside.windows(mark.len()).rposition(|it| it == mark) {
                let verdict = String::from_utf8_lossy(&inside[end + mark.len()..]).into_owned();
                answer.truncate(end);
                return Ok((answer, verdict));
            }
        }
    }
}
