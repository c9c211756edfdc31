//! The command line.

pub(crate) mod admin;
mod author;
mod connection;
pub(crate) mod member;
mod output;
pub(crate) mod remote;
mod serve;
mod table;

use std::{io::Write, process::ExitCode};

use admin::{audit, backup, restore, sign_out, simulate};
use author::{diff, lint, new, pack, render, test};
use clap::{CommandFactory, Parser, Subcommand};
use member::{
    create, delete, form, kept, list, login, logs, members, open, queue, reveal, selection, set, state, status, token,
    usage, wait,
};
use remote::{copy, job, port_forward, ssh};
use serve::{chart_setup, empty_folder, operator, portal};

use crate::core::api::{self, limits};

/// Turns GSP packages and Sites into running objects on Kubernetes.
#[derive(Parser)]
#[command(name = "gsp", version, after_help = "A PACKAGE is a folder, a .gsp archive or a GspTemplate manifest.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a package to start from, or the chart of a catalog
    New(new::Arguments),
    /// Show every fault in a package, with its file and line; needs no cluster
    Lint(lint::Arguments),
    /// Print the objects or the Heat stack that a Site of a package would have; needs no cluster
    Render(render::Arguments),
    /// Run the cases in packages' *.test.yaml files; needs no cluster
    Test(test::Arguments),
    /// Print a package as a manifest for kubectl apply
    Pack(pack::Arguments),
    /// Sign in to a portal, after which a member's commands need no kubeconfig
    Login(login::Arguments),
    /// End that sign-in
    Logout,
    /// Show who you are, your project and your portal
    Whoami(connection::Connection),
    /// Show a template's form, with this project's live options
    Form(form::Arguments),
    /// Make a Site and follow it until it is ready, or make one for each row of a roster
    Create(create::Arguments),
    /// Run a command as a job, follow its log, and exit with its code
    Run(job::Arguments),
    /// Change a Site's values
    Set(set::Arguments),
    /// Wait until Sites are ready, or their work has ended
    Wait(wait::Arguments),
    /// List the project's Sites
    List(list::Arguments),
    /// Show one Site's objects, their health and the cause of any trouble
    Status(status::Arguments),
    /// Print a Site's address, and on a terminal open it in the browser
    Open(open::Arguments),
    /// Print the log of one of a Site's containers, or of each Site that a selector finds
    Logs(logs::Arguments),
    /// Open a shell in a Site, or print the lines that let ssh, scp and VS Code do so
    Ssh(ssh::Arguments),
    /// Copy a file or a folder to or from a Site
    Cp(copy::Arguments),
    /// Bring ports of a Site to this machine
    PortForward(port_forward::Arguments),
    /// Make, list or delete tokens that let a script call one Site's app
    #[command(subcommand)]
    Token(token::Command),
    /// Print one of a Site's hidden values, such as its generated password
    Reveal(reveal::Arguments),
    /// Take a Site to no pods, keeping its data and ports
    Stop(state::Stop),
    /// Start a stopped Site again, or keep an idle one awake
    Start(selection::Targets),
    /// Replace a Site's pods, run its Jobs again, and take a version that it waits for
    Restart(selection::Targets),
    /// Give a running Site more time, if no other Site is delayed by that
    Extend(queue::Extension),
    /// Show who runs and who waits, with each place and expected start
    Queue(queue::Arguments),
    /// Show each pool's capacity, each project's guarantee and use, and the coming week's reservations
    Pools(queue::PoolArguments),
    /// Delete Sites, after saying what is kept
    Delete(selection::Targets),
    /// List the data that has outlived its Site, its owner or its project, or remove it
    Kept(kept::Arguments),
    /// List a project's people, or add or remove some
    #[command(subcommand)]
    Member(members::Command),
    /// Show the GPU, CPU and memory hours that Sites have held
    Usage(usage::Arguments),
    /// Show what is left of the budgets, or add to someone's
    Budget(member::budget::Arguments),
    /// Show a month's GPU-hours at their pools' rates
    Bill(member::budget::BillArguments),
    /// Show what a changed Site, or a changed template across its Sites, would do
    Diff(diff::Arguments),
    /// List the objects to offer to members, the Sites that are closed, and hidden values that show; all projects unless -n
    Audit(connection::Connection),
    /// Replay a trace of jobs through the queue, to try a set of shares; needs no cluster
    Simulate(simulate::Arguments),
    /// Save the platform and every project's Sites, Secrets and claims to a file, but not the data in volumes
    Backup(backup::Arguments),
    /// Put a backup into a cluster whose operator is stopped; no finished work runs again
    Restore(restore::Arguments),
    /// Sign one person out of the portal and its apps, in every browser and command, and end their tokens; -n is the chart's namespace [default: gsp-system]
    SignOut(sign_out::Arguments),
    /// Print a script that completes gsp's arguments
    Completions { shell: clap_complete::Shell },
    /// Print the custom resource definitions
    Crds,
    /// Run the controllers, in a pod or against the kubeconfig's cluster
    Operator(operator::Arguments),
    /// Serve the web portal and the REST API
    Portal(portal::Arguments),
    /// Only for the chart of the same version
    #[command(hide = true)]
    ChartSetup(chart_setup::Arguments),
    /// Only for the operator of the same version
    #[command(hide = true)]
    EmptyFolder { folder: std::path::PathBuf },
}

/// Runs `gsp` with the arguments of this process. The code is 0 for success, 1 for findings or failure, 2 for usage.
#[must_use]
pub fn run() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    let worker = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(|| command.run());
    let outcome = worker
        .map_err(Into::into)
        .and_then(|worker| worker.join().unwrap_or_else(|_| Err(anyhow::anyhow!("an internal error"))));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_unread(&error) => ExitCode::SUCCESS,
        Err(error) => {
            if let Some(output::Exit(code)) = error.downcast_ref() {
                return (*code).into();
            }
            drop(writeln!(std::io::stderr(), "error: {}", output::explained(&error)));
            ExitCode::FAILURE
        }
    }
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::New(arguments) => new::run(&arguments),
            Self::Lint(arguments) => lint::run(&arguments),
            Self::Render(arguments) => render::run(&arguments),
            Self::Test(arguments) => test::run(&arguments),
            Self::Pack(arguments) => pack::run(&arguments),
            Self::Login(arguments) => block_on(login::login(arguments)),
            Self::Logout => block_on(login::logout()),
            Self::Whoami(connection) => block_on(login::whoami(connection)),
            Self::Run(arguments) => block_on(job::run(arguments)),
            Self::Set(arguments) => block_on(set::run(arguments)),
            Self::Wait(arguments) => block_on(wait::run(arguments)),
            Self::Ssh(arguments) => block_on(ssh::run(arguments)),
            Self::Cp(arguments) => block_on(copy::run(arguments)),
            Self::PortForward(arguments) => block_on(port_forward::run(arguments)),
            Self::Token(command) => block_on(token::run(command)),
            Self::Form(arguments) => block_on(form::run(arguments)),
            Self::Create(arguments) => block_on(create::run(arguments)),
            Self::List(arguments) => block_on(list::run(arguments)),
            Self::Status(arguments) => block_on(status::run(arguments)),
            Self::Open(arguments) => block_on(open::run(arguments)),
            Self::Logs(arguments) => block_on(logs::run(arguments)),
            Self::Reveal(arguments) => block_on(reveal::run(arguments)),
            Self::Stop(arguments) => block_on(state::stop(arguments)),
            Self::Start(arguments) => block_on(state::start(arguments)),
            Self::Restart(arguments) => block_on(state::restart(arguments)),
            Self::Extend(arguments) => block_on(queue::extend(arguments)),
            Self::Queue(arguments) => block_on(queue::run(arguments)),
            Self::Pools(arguments) => block_on(queue::pools(arguments)),
            Self::Simulate(arguments) => simulate::run(&arguments),
            Self::Delete(arguments) => block_on(delete::run(arguments)),
            Self::Kept(arguments) => block_on(kept::run(arguments)),
            Self::Member(command) => block_on(members::run(command)),
            Self::Budget(arguments) => block_on(member::budget::run(arguments)),
            Self::Bill(arguments) => block_on(member::budget::bill(arguments)),
            Self::Usage(arguments) => block_on(usage::run(arguments)),
            Self::Diff(arguments) => block_on(diff::run(arguments)),
            Self::Audit(connection) => block_on(audit::run(connection)),
            Self::Backup(arguments) => block_on(backup::run(arguments)),
            Self::Restore(arguments) => block_on(restore::run(arguments)),
            Self::SignOut(arguments) => block_on(sign_out::run(arguments)),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "gsp", &mut script);
                output::line(String::from_utf8_lossy(&script))
            }
            Self::ChartSetup(arguments) => block_on(chart_setup::run(arguments)),
            Self::EmptyFolder { folder } => empty_folder::run(&folder),
            Self::Portal(arguments) => block_on(portal::run(arguments)),
            Self::Crds => output::yaml(&api::crds()),
            Self::Operator(arguments) => block_on(operator::run(arguments)),
        }
    }
}

fn block_on(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(limits::STACK_BYTES).build()?;
    // The process is about to end. A task that set a timer while the runtime shut down would panic.
    std::mem::ManuallyDrop::new(runtime).block_on(work)
}

#[cfg(test)]
mod reference;
