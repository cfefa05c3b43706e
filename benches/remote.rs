//! A new CI runner with a warm remote cache, on NIR or all of Mesa: tepui on buildbox-casd, beside Meson and
//! Ninja with ccache and with sccache on Redis.
//!
//! `cargo bench --bench remote -- CASE...` runs some of `traffic`, `ccache`, `sccache` and
//! `simulation`. It needs `scripts/setup bench` and `scripts/setup remote`. `RUNS` sets how often a
//! case is repeated. Put a recent `sccache` into `cache/peers/bin`. `WHOLE=1` takes all of Mesa in place of NIR.

mod line;
mod support;
mod workload;

use line::Line;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use support::{CHECKOUT, compare, statistic, summary};
use tepui::{Request, Session};
use workload::Workload;

/// Added to each round trip.
const DELAYS: [u64; 2] = [0, 20];

struct Server(Child, u16);

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    /// The port is the command's last argument.
    fn start(command: &mut Command) -> Self {
        let port = free_port();
        let child = command.arg(port.to_string()).stdout(Stdio::null()).spawn();
        let mut server = Self(child.unwrap_or_else(|error| panic!("{command:?}: {error}")), port);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(server.0.try_wait().unwrap().is_none(), "{command:?} has ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Workload {
    /// Only warm builds are timed, so all of Mesa goes without the minutes that optimizing takes.
    fn profile(&self) -> &str {
        if self.whole { "plain" } else { "release" }
    }

    fn ours(&self, checkout: &str, port: u16) -> String {
        format!("{} --json --remote grpc://127.0.0.1:{port}", self.tepui(checkout, self.profile()))
    }

    fn new_runner(&self) {
        self.bench.run("rm -rf cache ccache b/ours b/peer");
    }

    /// A build that must find everything on the server. Gives its events.
    fn restore(&self, port: u16, flag: &str) -> String {
        let events = self.bench.run(&format!("{} {flag}", self.ours("b", port)));
        // Mesa gives a few sources the path of the checkout, and its libraries have links.
        let allowed = if self.whole { 40 } else { 0 };
        assert!(summary(&events, "ran") + summary(&events, "probes") <= allowed, "{events}");
        events
    }

    /// The seconds that a peer takes from nothing, and the hits and misses that it counted.
    fn peer(&self, tool: &str, checkout: &str, port: u16) -> (f64, [u64; 2]) {
        let bench = &self.bench;
        bench.run(&format!("rm -rf ccache {checkout}/peer"));
        let url = format!("redis://127.0.0.1:{port}");
        let env = format!(
            "env CCACHE_REMOTE_STORAGE={url} SCCACHE_REDIS={url} SCCACHE_SERVER_PORT={} SCCACHE_IDLE_TIMEOUT=60",
            free_port()
        );
        let steps =
            [self.setup(checkout, self.profile(), &format!("{tool}.ini")), self.ninja(checkout)];
        let [setup, ninja] = steps.map(|step| format!("{env} {step}"));
        let seconds = bench.time(&[&setup, &ninja]);
        let counts = if tool == "ccache" {
            let stats = bench.run("ccache --print-stats");
            ["direct_cache_hit", "cache_miss"].map(|name| statistic(&stats, name))
        } else {
            let stats = bench.run(&format!("{env} sccache --stop-server"));
            ["Cache hits", "Cache misses"].map(|name| statistic(&stats, name))
        };
        (seconds, counts)
    }

    fn beside(&self, tool: &str, casd: &Server) {
        let mut command = Command::new(self.bench.run("which redis-server").trim());
        let redis = Server::start(command.args(["--bind", "127.0.0.1", "--save", "", "--port"]));
        // sccache has the checkout's path in its keys, so it is spared a second one.
        self.peer(tool, if tool == "sccache" { "b" } else { "a" }, redis.1);
        for delay in DELAYS {
            let [theirs, ours] = [&redis, casd].map(|server| Line::to(server.1, delay));
            let mut rounds = 0;
            compare(&format!("{tool}, {delay} ms"), support::runs(), |_| {
                let (peer, [hits, misses]) = self.peer(tool, "b", theirs.port);
                assert!(hits > 200 && misses < hits, "{hits} hits and {misses} misses");
                self.new_runner();
                rounds += 1;
                let started = Instant::now();
                self.restore(ours.port, "");
                (peer, started.elapsed().as_secs_f64())
            });
            eprintln!("{tool}: {}; tepui: {}", theirs.describe(rounds), ours.describe(rounds));
        }
    }

    fn traffic(&self, casd: &Server) {
        println!("| A new runner | Results found | Calls | On the wire |\n|---|---|---|---|");
        for flag in ["", "--remote-objects"] {
            self.new_runner();
            let line = Line::to(casd.1, 20);
            let events = self.restore(line.port, flag);
            let event = events.lines().rev().nth(1).unwrap();
            let [hits, calls] = ["hits", "calls"].map(|name| summary(event, name));
            println!("| `--remote` {flag} | {hits} | {calls} | {} |", line.describe(1));
        }
    }

    /// Workers use no precompiled headers, so the times are those of a plain build.
    fn simulation(&self) {
        self.bench
            .run(&format!("{} --plain --no-cache -B a/plain", self.tepui("a", self.profile())));
        let path = |name: &str| self.bench.folder.join(name).to_str().unwrap().to_owned();
        let request = Request {
            start: Some(path("a/recipe")),
            build_folder: Some(path("a/plain")),
            sources: vec![("mesa".into(), path("a/mesa"))],
            profiles: vec![self.profile().into()],
            plain: true,
            no_cache: true,
            ..Request::default()
        };
        let session = Session::new(request, &|_| {}).unwrap();
        println!(
            "| Simulated slots | Time | Of the critical path | Of the lower bound |\n|---|---|---|---|"
        );
        for replay in session.replay(&[], &[16, 32, 64, 128, 256, 512, 1024]).unwrap() {
            let [time, path, work] =
                [replay.simulated, replay.critical_path, replay.work].map(|n| n as f64);
            let bound = path.max(work / replay.slots as f64);
            println!(
                "| {} | {:.1} s | {:.2}x | {:.2}x |",
                replay.slots,
                time / 1e3,
                time / path,
                time / bound
            );
        }
    }
}

fn main() {
    let work = Workload { whole: std::env::var_os("WHOLE").is_some(), ..Workload::new("remote") };
    let bench = &work.bench;
    bench.describe_machine();
    ["a", "b"].iter().for_each(|checkout| work.check_out(checkout));
    if ["traffic", "ccache", "sccache"].iter().any(|case| bench.wants(case)) {
        let mut script = Command::new(format!("{CHECKOUT}/scripts/remote-server"));
        let casd = Server::start(script.arg("casd").arg(bench.folder.join("casd")));
        bench.run(&format!("{} --remote-write", work.ours("a", casd.1)));
        if bench.wants("traffic") {
            work.traffic(&casd);
        }
        support::print_heading();
        let peers = ["ccache", "sccache"].into_iter().filter(|tool| bench.wants(tool));
        peers.for_each(|tool| work.beside(tool, &casd));
    }
    if bench.wants("simulation") && !work.whole {
        work.simulation();
    }
}
