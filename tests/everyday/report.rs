use crate::support::{BUILD, Fixture};
use crate::{MAIN, empty};
use serde_json::Value;

const RECIPE: &str = "
[generate.slow]
command = ['sh', '-c', 'sleep 0.5; echo']
stdout = 'slow.h'
[executable.app]
sources = ['*.c']
uses = ['slow']
[test.good]
run = 'app'
[test.'<b>bad']
command = ['sh', '-c', 'echo \"</pre><script>document.body.remove()</script>&amp;\"; exit 1']
";

fn project() -> Fixture {
    Fixture::new(RECIPE)
        .with("common.h", "")
        .with("main.c", format!("#include \"slow.h\"\n#include \"common.h\"\n{MAIN}"))
        .with("<i>other.c", "#include <stdio.h>\n#include \"common.h\"\n")
}

/// The text of a section of the page.
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let rest = page.split_once(&format!("<h2>{heading}</h2>")).expect(heading).1;
    rest.split_once("</section>").unwrap().0
}

fn first_cells(section: &str) -> Vec<&str> {
    section.split("<tr><td>").skip(1).map(|row| row.split('<').next().unwrap()).collect()
}

/// The document as Chromium holds it after loading.
fn in_browser(app: &Fixture, file: &str) -> String {
    app.shell(&format!(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
         --disable-background-networking --disable-component-update --user-data-dir=$ROOT/browser \
         $([ $(id -u) != 0 ] || echo --no-sandbox) --dump-dom \"file://$PWD/{file}\""
    ))
}

#[test]
fn a_browser_shows_the_build_and_users_text_stays_text() {
    let app = project();
    app.tepui("test -j2").exits(1);
    app.tepui("report").succeeds().says(".tepui/report.html");
    let page = in_browser(&app, &format!("{BUILD}/.tepui/report.html"));
    assert!(["<script", "<b>bad", "<i>other"].iter().all(|tag| !page.contains(tag)), "{page}");
    assert!(section(&page, "Failures").contains("remove()&lt;/script&gt;&amp;amp;"));
    assert_eq!(first_cells(section(&page, "Tests")), ["&lt;b&gt;bad", "good"]);
    let path = first_cells(section(&page, "Critical path"));
    assert_eq!((path[0], &path[2..]), ("generate slow", &["link bin/app", "test good"][..]));
    assert!(section(&page, "Timeline").contains("<title>compile &lt;i&gt;other.c, "));
    assert_eq!(first_cells(section(&page, "Slowest files")).len(), 2);
    let headers = section(&page, "Costliest headers");
    assert_eq!(first_cells(headers), ["common.h", "gen/slow/slow.h"]);
    assert!(headers.contains("common.h</td><td>2<"));
}

#[test]
fn the_trace_has_each_action_once_and_no_more_lanes_than_jobs() {
    let app = project();
    let ran = app.build("-j2").ran();
    app.tepui("report -o page.html --trace trace.json").succeeds();
    let trace: Value = serde_json::from_str(&app.read("trace.json")).unwrap();
    assert_eq!(trace.get("displayTimeUnit"), None);
    let (mut names, mut ends) = (Vec::new(), [0; 2]);
    for event in trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == "X") {
        let [lane, start, length] = ["tid", "ts", "dur"].map(|key| event[key].as_u64().unwrap());
        assert!(std::mem::replace(&mut ends[lane as usize - 1], start + length) <= start);
        assert!(event["name"] != "slow" || length >= 500_000);
        names.extend((event["cat"] != "probe").then(|| event["name"].as_str().unwrap()));
    }
    names.sort();
    assert_eq!(names, ran);
}

#[test]
fn it_is_about_the_latest_build_that_did_anything() {
    let app = project();
    let cache = |arguments: &str| {
        app.tepui(&format!("report -o page.html {arguments}")).succeeds();
        section(&app.read("page.html"), "Cache").to_owned()
    };
    app.tepui("report").exits(2).says("has no record of a build");
    app.build("");
    let first = cache("");
    assert!(first.contains("compile<td>0<td>0 ms<td>2<"), "{first}");
    app.build("");
    app.build("app");
    app.write("common.h", "int changed(void);");
    app.build("-n");
    assert_eq!(cache(""), first);
    app.write("common.h", "");
    app.build("-B both --profile debug --profile release");
    assert!(cache("-B both/native-debug").contains("compile<td>2<"));
    assert!(
        cache("-B both/native-release --profile release").contains("compile<td>0<td>0 ms<td>2<")
    );
    app.write(&format!("{BUILD}/.tepui/journal"), "tepui journal 1\ndamaged");
    app.tepui("report").exits(2).says("has no record of a build");
    app.tepui("clean").succeeds();
    assert!(!app.path("build").exists());
}

#[test]
fn a_meson_project_has_one_too() {
    let app = empty()
        .with("meson.build", "project('p', 'c')\ntest('runs', executable('app', 'main.c'))")
        .with("main.c", format!("#include \"own.h\"\n{MAIN}"))
        .with("own.h", "");
    app.tepui("test").succeeds();
    app.tepui("report -o page.html").succeeds();
    let page = app.read("page.html");
    assert_eq!(first_cells(section(&page, "Critical path")).len(), 3);
    assert_eq!(first_cells(section(&page, "Costliest headers")), ["own.h"]);
}

#[test]
fn it_claims_no_file_that_it_did_not_write() {
    let app = Fixture::app("", "#define VALUE 0");
    app.build("");
    app.tepui("report -o x --trace ../project/x").exits(2).says("cannot both be `x`");
    app.tepui("report -n -o x").succeeds().says("would write page   x");
    assert!(!app.path("x").exists());
}
