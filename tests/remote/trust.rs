//! Who may write, and where secrets go.

use crate::mock::Mock;
use crate::project::project;
use crate::support::{Fixture, files_below};
use parking_lot::Mutex;
use std::sync::Arc;
use tonic::Status;
use tonic::transport::{Certificate, Identity, ServerTlsConfig};

const SECRET: &str = "s3cr3t-t0k3n";

fn has_secret(bytes: &[u8]) -> bool {
    let plain = zstd::decode_all(bytes).unwrap_or_else(|_| bytes.into());
    memchr::memmem::find(&plain, SECRET.as_bytes()).is_some()
}

/// Gathers the `authorization` and `x-key` headers of all calls.
fn listen(mock: &Mock) -> Arc<Mutex<Vec<[Option<String>; 2]>>> {
    let all = Arc::new(Mutex::new(Vec::new()));
    let heard = all.clone();
    mock.before_each(move |_, headers| {
        assert!(headers.contains_key("build.bazel.remote.execution.v2.requestmetadata-bin"));
        let header = |name| Some(headers.get(name)?.to_str().unwrap().to_owned());
        heard.lock().push(["authorization", "x-key"].map(header));
        Ok(())
    });
    all
}

#[test]
fn reading_is_the_default() {
    let mock = Mock::new();
    project(1).build(&mock.flag()).quietly();
    assert!(mock.calls("GetActionResult") > 0);
    assert_eq!(mock.calls("Get"), mock.calls(""));
}

#[test]
fn a_token_goes_into_headers_and_nowhere_else() {
    let (mut fixture, mock) = (project(2), Mock::new());
    fixture.set("TEPUI_REMOTE_TOKEN", SECRET);
    fixture.set("TEPUI_REMOTE_HEADERS", &format!("X-Key: {SECRET}"));
    fixture.edit(
        "table.py",
        "import offset",
        "import offset, os\nprint('//', [v for k, v in os.environ.items() if 'REMOTE' in k])",
    );
    let heard = listen(&mock);
    let run = fixture.tepui(&format!("build -v {} --remote-write", mock.flag())).succeeds();
    let expected = [Some(format!("Bearer {SECRET}")), Some(SECRET.into())];
    assert!(heard.lock().len() > 5 && heard.lock().iter().all(|headers| *headers == expected));
    assert!(!has_secret(format!("{run:?}").as_bytes()));
    assert!(!mock.state().blobs.values().any(|blob| has_secret(blob)));
    assert!(
        !files_below(&fixture.root).iter().any(|file| has_secret(&std::fs::read(file).unwrap()))
    );
}

#[test]
fn a_token_that_the_server_repeats_is_not_shown() {
    let (mut fixture, mock) = (project(1), Mock::new());
    fixture.set("TEPUI_REMOTE_TOKEN", SECRET);
    mock.before_each(|_, _| Err(Status::unauthenticated(format!("bad token {SECRET}\n::error::"))));
    let run =
        fixture.build(&mock.flag()).warns_once("Unauthenticated: bad token [secret] ::error::");
    assert!(!has_secret(format!("{run:?}").as_bytes()));
}

#[test]
fn an_action_with_a_passed_variable_stays_at_home() {
    let table = |n| {
        format!(
            "[generate.g{n}]\ncommand = ['printenv', 'KEY']\npass_env = ['KEY']\nstdout = 'key'\n"
        )
    };
    let (mut fixture, mock) = (Fixture::new(&[1, 2, 3].map(table).concat()), Mock::new());
    fixture.set("KEY", SECRET);
    fixture.build(&format!("{} --remote-write --remote-exec -j1", mock.flag())).quietly();
    assert!(has_secret(&std::fs::read(fixture.output("gen/g1/key")).unwrap()));
    assert_eq!(mock.calls(""), 0);
}

#[test]
fn a_passed_value_stays_at_home_inside_another() {
    let generator = |n| {
        format!(
            "[generate.g{n}]\ncommand = ['printenv', 'AUTH']\nenv.AUTH = 'Bearer ${{module.m.KEY}}'\nstdout = 'key'\n"
        )
    };
    let module =
        format!("[module.m]\nvariables.KEY = 'a key'\n{}", [1, 2, 3].map(generator).concat());
    let meson = "project('p')\ne = environment()\ne.append('KEY', 'x')\n\
        custom_target(output: 'key', command: ['printenv', 'KEY'], env: e, capture: true, build_by_default: true)";
    for (tables, output) in
        [(module.as_str(), "gen/g1/key"), ("[meson]\npass_env = ['KEY']", "key")]
    {
        let (mut fixture, mock) = (Fixture::new(tables).with("meson.build", meson), Mock::new());
        fixture.set("KEY", SECRET);
        fixture.build(&format!("{} --remote-write --remote-exec -j1", mock.flag())).quietly();
        assert!(has_secret(&std::fs::read(fixture.output(output)).unwrap()));
        assert_eq!(mock.calls(""), 0);
    }
}

#[test]
fn a_variable_that_happens_to_equal_this_machines_is_no_secret() {
    let table = "[generate.g]\ncommand = ['printenv', 'CI']\nenv.CI = 'true'\nstdout = 'ci'\n";
    let (mut fixture, mock) = (Fixture::new(table), Mock::new());
    fixture.set("CI", "true");
    assert_eq!(fixture.build(&format!("{} --remote-write", mock.flag())).remote("uploaded"), 1);
}

#[test]
fn a_projects_own_server_is_only_read_and_gets_no_credentials() {
    let (mut fixture, mock) = (project(1), Mock::new());
    let settings = format!("remote = 'grpc://127.0.0.1:{}/main'\n", mock.port());
    fixture.write(".tepui/config.toml", &settings);
    fixture.set("TEPUI_REMOTE_TOKEN", SECRET);
    fixture.set("TEPUI_REMOTE_WRITE", "true");
    let heard = listen(&mock);
    fixture.build("").quietly();
    assert!(!heard.lock().is_empty() && heard.lock().iter().all(|headers| headers[0].is_none()));
    assert_eq!(mock.calls("Update"), 0);

    fixture.write("../home/.config/tepui/config.toml", &settings);
    assert!(fixture.build("").remote("uploaded") > 0 && heard.lock().last().unwrap()[0].is_some());

    fixture.write(".tepui/config.toml", settings + "remote_write = true");
    fixture.tepui("build").exits(2).says("a project's settings cannot set `remote_write`");
}

#[test]
fn bad_settings_are_refused_without_showing_a_secret() {
    let mut fixture = project(1);
    let refuses = |fixture: &Fixture, flags: &str, message: &str| {
        let run = fixture.tepui(&format!("build {flags}")).exits(2).says(message);
        assert!(!has_secret(format!("{run:?}").as_bytes()));
    };
    let local = "--remote grpcs://127.0.0.1:1";
    refuses(&fixture, &format!("--remote grpc://me:{SECRET}@127.0.0.1:1"), "has a user");
    refuses(&fixture, "--remote 127.0.0.1:1", "no known scheme");
    refuses(&fixture, "--remote-write", "need a server");
    refuses(&fixture, &format!("{local} --remote-cert main.c"), "go together");
    refuses(&fixture, &format!("{local} --remote-ca absent.pem"), "cannot read");
    refuses(&fixture, &format!("{local} --remote-cert main.c --remote-key main.c"), "cannot use");
    fixture.set("TEPUI_REMOTE_HEADERS", SECRET);
    refuses(&fixture, local, "must be `name: value`");
    fixture.set("TEPUI_REMOTE_HEADERS", &format!("Bearer {SECRET}: x"));
    refuses(&fixture, local, "forbidden character");
    // `--offline` keeps even a broken check from looking this name up.
    refuses(&fixture, "--offline --remote grpc://cache.invalid", "need TLS");
}

#[test]
fn tls_checks_both_ends() {
    let mut fixture = project(1);
    fixture.shell(
        "cd $ROOT
        new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \\
            -subj /CN=$name -keyout $name.key -out $name.pem \"$@\"; }
        new ca; new other
        for end in server client; do new $end -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE; done",
    );
    let pem = |name: &str| fixture.read(&format!("../{name}"));
    let tls =
        ServerTlsConfig::new().identity(Identity::from_pem(pem("server.pem"), pem("server.key")));
    let mock = Mock::with_tls(Some(tls.client_ca_root(Certificate::from_pem(pem("ca.pem")))));
    let url = format!("--remote grpcs://127.0.0.1:{}/main --remote-write", mock.port());
    let client = "--remote-cert $ROOT/client.pem --remote-key $ROOT/client.key";
    fixture.build(&format!("{url} {client}")).warns_once("certificate");
    fixture.build(&format!("{url} {client} --remote-ca $ROOT/other.pem")).warns_once("certificate");
    fixture.build(&format!("{url} --remote-ca $ROOT/ca.pem")).warns_once("building without");
    assert_eq!(mock.calls(""), 0);
    let all = format!("{url} {client} --remote-ca $ROOT/ca.pem");
    fixture.build(&all).quietly();
    fixture.new_machine("second");
    fixture.build(&all).quietly().ran_nothing();
}
