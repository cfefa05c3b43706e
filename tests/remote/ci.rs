//! Annotations on GitHub, and the pipelines in `docs/pipelines`.

use crate::support::{Fixture, Run};

fn annotations(run: &Run) -> Vec<&str> {
    run.stdout.lines().filter(|line| line.starts_with("::")).collect()
}

fn on_github(mut fixture: Fixture) -> Fixture {
    fixture.set("GITHUB_ACTIONS", "true");
    fixture.set("GITHUB_WORKSPACE", "$ROOT");
    fixture
}

#[test]
fn diagnostics_are_annotated_once_at_their_line() {
    let fixture = Fixture::app("", "#include \"a,b.h\"\n#error 100%")
        .with("other.c", "#include \"a,b.h\"\n")
        .with("a,b.h", "#warning shared\n#define VALUE 0\n");
    assert_eq!(annotations(&fixture.tepui("build -k")), [""; 0]);
    let fixture = on_github(fixture);
    assert_eq!(
        annotations(&fixture.tepui("build -k -B other").exits(1)),
        [
            "::warning file=project/a%2Cb.h,line=1,col=2::#warning shared [-Wcpp]",
            "::error file=project/main.c,line=2,col=2::#error 100%25"
        ]
    );
    // With `--json`, stdout has only events.
    let run = fixture.tepui("build --json").says("::error file=project/main.c");
    assert_eq!(annotations(&run), [""; 0]);
}

#[test]
fn recipe_errors_and_failed_tests_are_annotated() {
    let fixture = on_github(Fixture::new("[test.sad]\ncommand = ['false']"));
    assert_eq!(annotations(&fixture.tepui("test").exits(1)), ["::error::test `sad` failed"]);
    fixture.recipe("[test.sad]\ncomand = ['false']");
    fixture
        .tepui("test")
        .exits(2)
        .says("::error file=project/tepui.toml,line=5::unknown key")
        .says("%0Ahint: ");
}

/// Runs each line of a pipeline that calls tepui, as its build job and two test jobs would.
fn run_pipeline(pipeline: &str) {
    let tests = (0..6).map(|n| format!("[test.t{n}]\nrun = 'app'\n")).collect::<String>();
    let mut fixture = Fixture::app(&tests, "#define VALUE 0");
    fixture.shell("mkdir $ROOT/tools && ln -s $TEPUI $ROOT/tools/tepui");
    let script = |job: &str, shard: usize| -> String {
        let lines =
            job.lines().map(|line| line.trim_start_matches([' ', '-']).trim_start_matches("run: "));
        let commands = lines.filter(|line| line.contains("tepui ") && !line.starts_with('#'));
        let script = commands.collect::<Vec<_>>().join("\n");
        let shards =
            ["${{ matrix.shard }}/${{ strategy.job-total }}", "$CI_NODE_INDEX/$CI_NODE_TOTAL"];
        shards.iter().fold(script, |script, name| script.replace(name, &format!("{shard}/2")))
    };
    let (build, test) = pipeline.split_once("test:\n").unwrap();
    assert!(fixture.shell(&script(build, 0)).contains("Built: 2 ran"));
    let mut cases = 0;
    for shard in [1, 2] {
        fixture.new_machine(&format!("shard{shard}"));
        assert!(fixture.shell(&script(test, shard)).contains("Built: 2 cached"));
        cases += fixture.read("junit.xml").matches("<testcase").count();
    }
    assert_eq!(cases, 6);
    fixture.new_machine("next");
    assert!(fixture.shell(&script(build, 0)).contains("Built: 2 cached"));
}

#[test]
fn the_commands_of_the_github_pipeline_work() {
    run_pipeline(include_str!("../../docs/pipelines/github.yml"));
}

#[test]
fn the_commands_of_the_gitlab_pipeline_work() {
    run_pipeline(include_str!("../../docs/pipelines/gitlab.yml"));
}
