//! Serves any gRPC method from one function that takes and gives bare messages.

use futures_util::stream::{self, Iter};
use prost::bytes::{Buf, BufMut};
use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use tokio::runtime::Runtime;
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::{BoxFuture, Service, http};
use tonic::metadata::MetadataMap;
use tonic::server::{Grpc, StreamingService};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic::{Request, Response, Status, Streaming};

pub type Messages = Vec<Vec<u8>>;
type Handler = dyn Fn(&str, &MetadataMap, Messages) -> Result<Messages, Status> + Send + Sync;

/// Stops when it is dropped.
pub struct Wire {
    pub port: u16,
    runtime: Option<Runtime>,
}

impl Wire {
    /// `handler` gets the last part of the method's name, and may block.
    pub fn serve(tls: Option<ServerTlsConfig>, handler: Arc<Handler>) -> Self {
        let runtime = Runtime::new().unwrap();
        let _inside = runtime.enter();
        let incoming =
            TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
        let port = incoming.local_addr().unwrap().port();
        let server =
            tls.into_iter().fold(Server::builder(), |server, tls| server.tls_config(tls).unwrap());
        runtime.spawn(server.serve_with_incoming(Method(handler, String::new()), incoming));
        Self { port, runtime: Some(runtime) }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

#[derive(Clone)]
struct Method(Arc<Handler>, String);

impl Service<http::Request<Body>> for Method {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let method = Self(self.0.clone(), request.uri().path().rsplit('/').next().unwrap().into());
        Box::pin(async move { Ok(Grpc::new(Bare).streaming(method, request).await) })
    }
}

impl StreamingService<Vec<u8>> for Method {
    type Response = Vec<u8>;
    type ResponseStream = Iter<std::vec::IntoIter<Result<Vec<u8>, Status>>>;
    type Future = BoxFuture<Response<Self::ResponseStream>, Status>;

    fn call(&mut self, request: Request<Streaming<Vec<u8>>>) -> Self::Future {
        let Self(handler, name) = self.clone();
        Box::pin(async move {
            let ((headers, _, mut stream), mut messages) = (request.into_parts(), Vec::new());
            while let Some(message) = stream.message().await? {
                messages.push(message);
            }
            let replies = tokio::task::spawn_blocking(move || handler(&name, &headers, messages));
            let replies = replies.await.map_err(|panic| Status::internal(panic.to_string()))??;
            Ok(Response::new(stream::iter(replies.into_iter().map(Ok).collect::<Vec<_>>())))
        })
    }
}

struct Bare;

impl Codec for Bare {
    type Encode = Vec<u8>;
    type Decode = Vec<u8>;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Bare {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, item: Vec<u8>, to: &mut EncodeBuf) -> Result<(), Status> {
        to.put_slice(&item);
        Ok(())
    }
}

impl Decoder for Bare {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, from: &mut DecodeBuf) -> Result<Option<Vec<u8>>, Status> {
        Ok(Some(from.copy_to_bytes(from.remaining()).to_vec()))
    }
}
