//! Pinned sources: archives, downloads from a server on this machine, and git.

use crate::support::Fixture;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

fn pin(fixture: &Fixture, file: &str, more: &str) {
    let sha256 = &fixture.shell(&format!("sha256sum ../{file}"))[..64];
    fixture.recipe(&format!("[source.up]\nfile = '{file}'\nsha256 = '{sha256}'\n{more}\n[executable.app]\nsources = ['${{source.up}}/*.c']"));
}

/// The archive lies beside the project, where tepui does not look.
fn upstream(file: &str) -> Fixture {
    let fixture = Fixture::new("").with("../up-1.0/main.c", "int main(void) { return 7; }");
    fixture.shell(&format!("cd ..; tar caf {file} up-1.0"));
    pin(&fixture, file, "");
    fixture
}

/// Answers one request for each body, claiming `length` bytes.
fn serve(bodies: Vec<Vec<u8>>, length: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for body in bodies {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream)
                .lines()
                .take_while(|line| !line.as_ref().unwrap().is_empty())
                .count();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    format!("urls = ['http://user:hunter2@{address}/up.tar']")
}

#[test]
fn each_compression_unpacks_once_and_a_checkout_replaces_it() {
    for file in ["up.tar", "up.tar.gz", "up.tar.bz2", "up.tar.xz", "up.tar.zst"] {
        let app = upstream(file);
        app.shell(&format!("mkdir -p ../cache/downloads; cp ../{file} ../cache/downloads"));
        assert_eq!(app.value(), 7);
        app.remove("../cache/downloads");
        app.tepui("fetch --offline").succeeds().says("up  $ROOT/cache/sources/");
        assert_eq!(app.build("--source up=../up-1.0").count("ran"), 0);
        app.edit("../up-1.0/main.c", "7", "8");
        assert_eq!(app.value_with("--source up=../up-1.0"), 8);
        assert_eq!(app.value(), 7);
    }
}

#[test]
fn download_is_kept_only_if_it_is_whole_and_right() {
    let app = upstream("up.tar");
    let good = std::fs::read(app.root.join("up.tar")).unwrap();
    pin(
        &app,
        "up.tar",
        &serve(vec![good[..100].to_vec(), vec![0; good.len()], good.clone()], good.len()),
    );
    app.tepui("fetch --offline").exits(2).says("forbids downloading");
    for problem in ["cannot download", "has the checksum"] {
        assert!(
            !app.tepui("fetch")
                .exits(2)
                .says(problem)
                .stderr
                .replace("urls =", "")
                .lines()
                .any(|line| line.contains("hunter2") && !line.contains(" | "))
        );
        assert!(crate::support::files_below(&app.root.join("cache/downloads")).is_empty());
    }
    assert_eq!(app.value(), 7);
}

#[test]
fn wrong_checksum_is_refused() {
    let app = upstream("up.tar").with("up.tar", "something else");
    app.tepui("build").exits(2).says("but the recipe pins").says("--> tepui.toml:");
}

#[test]
fn archive_that_reaches_outside_or_is_too_large_is_refused() {
    let add = "def add(name, **fields):\n entry = tarfile.TarInfo(name)\n [setattr(entry, *field) for field in fields.items()]\n out.write(entry.tobuf())";
    for (entries, problem) in [
        ("add('../escaped')", "points outside"),
        ("add('$ROOT/escaped')", "points outside"),
        ("add('up/link', type=tarfile.SYMTYPE, linkname='../../..')", "points outside"),
        (
            "add('up/link', type=tarfile.SYMTYPE, linkname='$ROOT'); add('up/link/escaped')",
            "cannot unpack",
        ),
        ("add('up/hard', type=tarfile.LNKTYPE, linkname='$ROOT/up.tar')", "cannot unpack"),
        ("add('up/huge', size=9 << 30)", "past the limit of 8.0 GiB"),
        ("add('up/cut', size=5000)", "cannot unpack"),
    ] {
        let app = Fixture::new("");
        app.write(
            "make.py",
            app.expand(&format!("import tarfile\nout = open('../up.tar', 'wb')\n{add}\n{entries}")),
        );
        app.shell("python3 make.py; cp ../up.tar .");
        pin(&app, "up.tar", "");
        app.tepui("fetch").exits(2).says(problem);
        assert_eq!(app.shell("find $ROOT -name escaped -o -name hard"), "");
    }
}

#[test]
fn git_revision_is_checked_out() {
    let app = upstream("up.tar");
    let git = "git -c user.name=test -c user.email=test@example.org";
    let revision = app.shell(&format!("cd ../up-1.0; git init -q; git add .; {git} commit -qm one; git rev-parse HEAD; echo broken > main.c; {git} commit -qam two"));
    app.recipe(&format!("[source.up]\ngit = '../up-1.0'\nrev = '{}'\n[executable.app]\nsources = ['${{source.up}}/*.c']", revision.trim()));
    assert_eq!(app.value(), 7);
}

#[test]
fn collected_source_is_unpacked_again() {
    let app = upstream("up.tar");
    app.shell("cp ../up.tar .");
    assert_eq!(app.value(), 7);
    app.tepui("cache gc --cache-limit 0").succeeds().says("holds 0 B");
    assert_eq!(app.build("").says("unpacking").count("ran"), 0);
}
