//! A build in the Trace Event format, which Perfetto and Chrome's `about:tracing` open.

use crate::session::insight::{Report, Slot};
use serde_json::json;

pub fn write(report: &Report) -> String {
    let lanes = report.timeline.iter().map(|slot| slot.lane + 1).max().unwrap_or(0);
    let name = |what: &str, thread: usize, name: &str| json!({ "ph": "M", "name": what, "pid": 1, "tid": thread, "args": { "name": name } });
    let mut events = vec![name("process_name", 1, &report.title)];
    events.extend((1..=lanes).map(|lane| name("thread_name", lane, &format!("core {lane}"))));
    events.extend(report.timeline.iter().map(|&Slot { step: index, lane, start, length }| {
        let step = &report.steps[index];
        json!({
            "ph": "X",
            "name": step.subject,
            "cat": step.kind,
            "pid": 1,
            "tid": lane + 1,
            "ts": start,
            "dur": length,
            "args": {
                "id": step.id,
                "status": step.status,
                "reason": step.reason,
                "critical": report.critical_path.contains(&index),
            },
        })
    }));
    // No `displayTimeUnit`: some versions of Perfetto take it for the unit of `ts`, which is µs.
    format!("{}\n", json!({ "traceEvents": events }))
}
