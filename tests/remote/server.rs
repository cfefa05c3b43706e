//! Real servers, through `scripts/remote-server`.

use crate::support::wait_until;
use rustix::process::{Pid, Signal, kill_process_group};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/remote-server");

pub struct Server {
    pub port: u16,
    process: Child,
    folder: TempDir,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    fn spawn(kind: &str, port: u16, arguments: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("tepui-server-").tempdir().unwrap();
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        // So that it ends with its test, even if that is killed.
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "TERM", SCRIPT]);
        command.arg(kind).arg(folder.path()).arg(port.to_string()).args(arguments);
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        Self { port, process: command.process_group(0).spawn().unwrap(), folder }
    }

    pub fn start(kind: &str, arguments: &[&str]) -> Self {
        let mut server = Self::spawn(kind, free_port(), arguments);
        wait_until(|| {
            assert!(server.process.try_wait().unwrap().is_none(), "{}", server.log());
            TcpStream::connect(("127.0.0.1", server.port)).is_ok()
        });
        server
    }

    pub fn casd() -> Self {
        Self::start("casd", &[])
    }

    pub fn add_worker(&self) -> Self {
        Self::spawn("worker", self.port, &[])
    }

    /// A machine under load must not make the server look slow.
    pub fn flag(&self) -> String {
        format!("--remote grpc://127.0.0.1:{} --remote-timeout 300", self.port)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.folder().join("log")).unwrap()).into()
    }

    pub fn signal(&self, signal: Signal) {
        _ = kill_process_group(Pid::from_child(&self.process), signal);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The grid's script has a database to remove.
        let is_grid = self.folder().join("grid.yml").exists();
        self.signal(if is_grid { Signal::TERM } else { Signal::KILL });
        _ = self.process.wait();
    }
}
