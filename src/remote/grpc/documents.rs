//! Keeps documents in the action cache.
//!
//! A key stands for an `Action` that has it as its salt, and that nobody runs. The document is the
//! standard output of that action's result, and the blobs that it holds are the output files.

use super::api::action_cache_client::ActionCacheClient;
use super::call::{LARGEST_MESSAGE, unless_missing};
use super::download::mismatch;
use super::{Blob, BlobId, Client, Document, Reply, api, blob_id};
use crate::base::Digest;
use prost::Message;

/// How many results are on their way at once.
const AT_ONCE: usize = 32;

/// The action for `key`, and its command.
fn action_of(key: Digest) -> [Blob; 2] {
    let command = api::Command { arguments: vec!["tepui-document".into()], ..Default::default() };
    let command = Blob::of(command.encode_to_vec());
    let action = api::Action {
        command_digest: Some(command.id.into()),
        input_root_digest: Some(BlobId::of(b"").into()),
        salt: key.0.into(),
        ..Default::default()
    };
    [Blob::of(action.encode_to_vec()), command]
}

impl Client {
    pub(super) fn get_document(&self, key: Digest) -> Reply<Option<Vec<u8>>> {
        self.capabilities()?;
        let request = api::GetActionResultRequest {
            instance_name: self.instance(),
            action_digest: Some(action_of(key)[0].id.into()),
            inline_stdout: true,
            ..Default::default()
        };
        let call = async |to, request| {
            let mut cache = ActionCacheClient::new(to).max_decoding_message_size(LARGEST_MESSAGE);
            cache.get_action_result(request).await
        };
        let Some(result) = unless_missing(self.unary(&self.urgent, 0, request, call)?)? else {
            return Ok(None);
        };
        self.inline_or_stored(result.stdout_raw, result.stdout_digest)
    }

    pub(super) fn inline_or_stored(
        &self,
        inline: Vec<u8>,
        digest: Option<api::Digest>,
    ) -> Reply<Option<Vec<u8>>> {
        match digest.map(|digest| blob_id(Some(&digest))).transpose()? {
            Some(id) if inline.is_empty() => self.download_whole(id),
            Some(id) if BlobId::of(&inline) != id => Err(mismatch(id)),
            _ => Ok(Some(inline)),
        }
    }

    pub(super) fn put_documents(&self, documents: &[Document]) -> Reply<()> {
        self.require_updates()?;
        let parts = |document: &Document| {
            action_of(document.key).into_iter().chain([document.content.clone()])
        };
        let unsent = self.upload(&documents.iter().flat_map(parts).collect::<Vec<_>>())?;
        let stored: Vec<_> =
            documents.iter().filter(|document| !unsent.contains(&document.content.id)).collect();
        stored.chunks(AT_ONCE).try_for_each(|documents| {
            std::thread::scope(|scope| {
                let updates: Vec<_> = documents
                    .iter()
                    .map(|document| scope.spawn(|| self.update(document)))
                    .collect();
                updates
                    .into_iter()
                    .try_for_each(|update| update.join().expect("calls do not panic"))
            })
        })
    }

    fn update(&self, document: &Document) -> Reply<()> {
        let file = |(index, &id): (usize, &BlobId)| api::OutputFile {
            path: index.to_string(),
            digest: Some(id.into()),
            ..Default::default()
        };
        let result = api::ActionResult {
            output_files: document.holds.iter().enumerate().map(file).collect(),
            stdout_digest: Some(document.content.id.into()),
            ..Default::default()
        };
        let request = api::UpdateActionResultRequest {
            instance_name: self.instance(),
            action_digest: Some(action_of(document.key)[0].id.into()),
            action_result: Some(result),
            ..Default::default()
        };
        let call =
            async |to, request| ActionCacheClient::new(to).update_action_result(request).await;
        self.unary(&self.leisurely, 0, request, call)??;
        Ok(())
    }
}
