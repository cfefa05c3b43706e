//! A TCP relay on loopback that delays all that passes, and counts it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

pub struct Line {
    pub port: u16,
    /// Towards the server, and back.
    bytes: Arc<[AtomicU64; 2]>,
}

impl Line {
    /// `delay` is in milliseconds, for there and back.
    pub fn to(server: u16, delay: u64) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let line = Self { port: listener.local_addr().unwrap().port(), bytes: Arc::default() };
        let bytes = line.bytes.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let ends = [client, TcpStream::connect(("127.0.0.1", server)).unwrap()];
                for way in [0, 1] {
                    let [from, to] = [way, 1 - way].map(|end| ends[end].try_clone().unwrap());
                    let bytes = bytes.clone();
                    let delay = Duration::from_millis(delay) / 2;
                    std::thread::spawn(move || relay(from, to, delay, &bytes[way]));
                }
            }
        });
        line
    }

    /// The mean of so many builds.
    pub fn describe(&self, builds: u64) -> String {
        let [up, down] = self.bytes.each_ref().map(|bytes| (bytes.load(Relaxed) / builds) as f64);
        format!("{:.2} MB down, {:.2} MB up", down / 1e6, up / 1e6)
    }
}

/// Reads on while earlier bytes wait, so that the delay does not limit the throughput.
fn relay(mut from: TcpStream, mut to: TcpStream, delay: Duration, count: &AtomicU64) {
    let (sender, receiver) = mpsc::channel::<(Instant, Vec<u8>)>();
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        _ = receiver.into_iter().try_for_each(|(due, bytes)| {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        });
        _ = to.shutdown(Shutdown::Write);
    });
    let mut buffer = vec![0; 256 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        count.fetch_add(length as u64, Relaxed);
        _ = sender.send((Instant::now() + delay, buffer[..length].into()));
    }
}
