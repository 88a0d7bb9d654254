//! The Planner's library calls, offered as MCP tools on standard input and output.

mod tools;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

pub use tools::McpSession;

use crate::finding::{Context, Result};
use crate::process::Cancellation;

/// How often a call that is still at work says so. Clients may restart their time limit when they hear it.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// How soon a cancellation is noticed.
const PATIENCE: Duration = Duration::from_millis(50);

struct Server(Arc<McpSession>);

/// Ends a call's gate when nobody waits for it any more, as when the client has gone away.
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gantry", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("architect.md"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let (session, name) = (self.0.clone(), request.name.clone());
        let cancellation = Cancellation::default();
        let _guard = CancelOnDrop(cancellation.clone());
        // A gate may take minutes, and the client's other requests must be answered meanwhile.
        let call = tokio::task::spawn_blocking(move || {
            cancellation
                .apply_to(|| session.call(&request.name, request.arguments.unwrap_or_default().into()))
        });
        let content = |value: serde_json::Value| {
            vec![ContentBlock::text(crate::report::json::masked(&value).to_string())]
        };
        Ok(match wait_for(call, &context).await? {
            Some(Ok(value)) => CallToolResult::success(content(value)),
            Some(Err(error)) => CallToolResult::error(content(json!({
                "status": "error",
                "error": {"code": error.code.name(), "message": error.message, "detail": error.detail, "hint": error.hint, "retryable": false},
            }))),
            None => return Err(ErrorData::invalid_params(format!("there is no tool {name}"), None)),
        }
        .into())
    }
}

/// Waits until `call` is done or the client cancels it, and reports progress if the client asked for that.
async fn wait_for<T>(
    mut call: tokio::task::JoinHandle<T>,
    context: &RequestContext<RoleServer>,
) -> std::result::Result<T, ErrorData> {
    let started = Instant::now();
    let mut last_report = started;
    while !context.ct.is_cancelled() {
        if let Ok(result) = tokio::time::timeout(PATIENCE, &mut call).await {
            return result.map_err(|cause| ErrorData::internal_error(cause.to_string(), None));
        }
        if let Some(token) = context.meta.get_progress_token()
            && last_report.elapsed() >= PROGRESS_INTERVAL
        {
            last_report = Instant::now();
            let seconds = started.elapsed().as_secs();
            let progress = ProgressNotificationParam::new(token, seconds as f64);
            // A client that has gone away is noticed by the loop.
            let _ =
                context.peer.notify_progress(progress.with_message(format!("at work for {seconds}s"))).await;
        }
    }
    Err(ErrorData::internal_error("the call was cancelled", None))
}

pub fn serve(session: McpSession) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().trying_to("start the server")?;
    runtime.block_on(async {
        let service = Server(Arc::new(session))
            .serve(rmcp::transport::stdio())
            .await
            .trying_to("greet the MCP client")?;
        service.waiting().await.map(drop).trying_to("serve the MCP client")
    })
}
