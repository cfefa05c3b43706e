//! Runs a task on a worker, and follows it to its end.

use super::api::execution_client::ExecutionClient;
use super::api::execution_stage::Value as Stage;
use super::api::platform::Property;
use super::call::{LARGEST_MESSAGE, status_of};
use super::{Blob, BlobId, Client, Fault, Reply, Task, api};
use crate::remote::Node;
use bazel_remote_apis::google::longrunning::operation;
use prost::Message;
use std::cell::{Cell, RefCell};
use tonic::{Code, Status};

/// Stores the `Directory` of `entries`, which are sorted by their parts, and all below it.
fn directory(entries: &[(&[&str], &Node)], blobs: &mut Vec<Blob>) -> BlobId {
    let mut folder = api::Directory::default();
    for same in entries.chunk_by(|a, b| a.0[0] == b.0[0]) {
        let name = same[0].0[0].to_owned();
        match same {
            [([_], Node::File { blob, executable })] => {
                let (digest, is_executable) = (Some(blob.id.into()), *executable);
                folder.files.push(api::FileNode {
                    name,
                    digest,
                    is_executable,
                    node_properties: None,
                });
                blobs.push(blob.clone());
            }
            [([_], Node::Link(target))] => {
                let target = target.clone();
                folder.symlinks.push(api::SymlinkNode { name, target, node_properties: None });
            }
            _ => {
                let inner = same.iter().filter(|(parts, _)| parts.len() > 1);
                let inner: Vec<_> = inner.map(|&(parts, node)| (&parts[1..], node)).collect();
                let digest = Some(directory(&inner, blobs).into());
                folder.directories.push(api::DirectoryNode { name, digest });
            }
        }
    }
    store(&folder, blobs)
}

fn store(message: &impl Message, blobs: &mut Vec<Blob>) -> BlobId {
    blobs.push_mut(Blob::of(message.encode_to_vec())).id
}

impl Client {
    /// The task's `Action`, and all that this refers to.
    #[expect(deprecated, reason = "older servers know only these fields")]
    fn describe(&self, task: &Task, minor: i32) -> (BlobId, Vec<Blob>) {
        let mut paths: Vec<(Vec<&str>, _)> =
            task.inputs.iter().map(|(path, node)| (path.split('/').collect(), node)).collect();
        paths.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let entries: Vec<_> = paths.iter().map(|(parts, node)| (&parts[..], *node)).collect();
        let mut properties = self.access.platform.clone();
        properties.sort_unstable();
        let properties = properties.into_iter().map(|(name, value)| Property { name, value });
        let platform = Some(api::Platform { properties: properties.collect() });
        let mut command = api::Command {
            arguments: task.arguments.iter().map(|&word| word.into()).collect(),
            platform: platform.clone(),
            ..Default::default()
        };
        let outputs =
            if minor >= 1 { &mut command.output_paths } else { &mut command.output_files };
        outputs.push(task.output.into());
        let mut blobs = Vec::new();
        let action = api::Action {
            input_root_digest: Some(directory(&entries, &mut blobs).into()),
            command_digest: Some(store(&command, &mut blobs).into()),
            // The server would hand one worker's result to all who ask, whatever its compiler.
            do_not_cache: true,
            platform: platform.filter(|_| minor >= 2),
            ..Default::default()
        };
        (store(&action, &mut blobs), blobs)
    }

    pub(super) fn execute_task(
        &self,
        task: &Task,
        abandon: &dyn Fn(bool) -> bool,
    ) -> Reply<Vec<u8>> {
        let capabilities = self.capabilities()?;
        if !capabilities.execution {
            return Err(Fault::Failed("it does not offer execution with SHA-256".into()));
        }
        let (action, blobs) = self.describe(task, capabilities.minor);
        let run = || {
            self.send_inputs(&blobs)?;
            self.follow(action, abandon)
        };
        let result = match run()? {
            // An input was evicted, or the operation forgotten.
            Err(status) if matches!(status.code(), Code::FailedPrecondition | Code::NotFound) => {
                self.present.lock().clear();
                run()?
            }
            result => result,
        };
        let result = result.map_err(|status| Fault::Wrong(Fault::from(status).to_string()))?;
        let output = result.output_files.into_iter().find(|file| file.path == task.output);
        let Some(output) = output.filter(|_| result.exit_code == 0) else {
            let messages = self.inline_or_stored(result.stderr_raw, result.stderr_digest)?;
            return Err(Fault::Wrong(format!(
                "tepui exited with status {} on a worker: {}",
                result.exit_code,
                String::from_utf8_lossy(&messages.unwrap_or_default())
            )));
        };
        let bytes = self.inline_or_stored(output.contents, output.digest)?;
        bytes.ok_or_else(|| Fault::Wrong("it has lost a worker's result".into()))
    }

    fn send_inputs(&self, blobs: &[Blob]) -> Reply<()> {
        let serve = |all: Vec<Vec<Blob>>| vec![self.upload(&all.concat()); all.len()];
        for unsent in self.inputs.ask(vec![(0, blobs.into())], 0, serve) {
            let unsent = unsent?;
            if blobs.iter().any(|blob| unsent.contains(&blob.id)) {
                return Err(Fault::Wrong("an input is too large for it, or has changed".into()));
            }
        }
        Ok(())
    }

    /// Where the stream of an operation breaks, it is taken up again.
    fn follow(
        &self,
        action: BlobId,
        abandon: &dyn Fn(bool) -> bool,
    ) -> Reply<Result<api::ActionResult, Status>> {
        let (name, is_taken) = (RefCell::new(String::new()), Cell::new(false));
        let listen = || async {
            let client = ExecutionClient::new(self.transport());
            let mut client = client.max_decoding_message_size(LARGEST_MESSAGE);
            let known = name.borrow().clone();
            let stream = if known.is_empty() {
                let request = api::ExecuteRequest {
                    instance_name: self.instance(),
                    action_digest: Some(action.into()),
                    skip_cache_lookup: true,
                    ..Default::default()
                };
                client.execute(request).await
            } else {
                client.wait_execution(api::WaitExecutionRequest { name: known }).await
            };
            let mut stream = stream?.into_inner();
            while let Some(operation) = stream.message().await? {
                let operation = self.counted(operation);
                name.replace(operation.name);
                let metadata = operation.metadata.unwrap_or_default().value;
                let stage = api::ExecuteOperationMetadata::decode(&metadata[..]).map(|m| m.stage());
                is_taken.set(!matches!(stage, Ok(Stage::Queued | Stage::CacheCheck)));
                if operation.done {
                    return Ok(conclude(operation.result));
                }
            }
            Err(Status::unavailable("the stream of an operation ended early"))
        };
        let check = || if abandon(is_taken.get()) { Err(Fault::Abandoned) } else { Ok(()) };
        Ok(self.retrying(check, listen)?.flatten())
    }
}

fn conclude(result: Option<operation::Result>) -> Result<api::ActionResult, Status> {
    let response = match result {
        Some(operation::Result::Response(any)) => api::ExecuteResponse::decode(&any.value[..]).ok(),
        Some(operation::Result::Error(status)) => status_of(Some(status)).map(|()| None)?,
        None => None,
    };
    let response = response.unwrap_or_default();
    status_of(response.status)?;
    response.result.ok_or_else(|| Status::internal("an operation ended without a result"))
}
