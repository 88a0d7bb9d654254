//! The Planner's library calls, offered as MCP tools on standard input and output.

mod tools;

use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

pub use tools::Session;

use crate::finding::{Context, Result};

struct Server(Arc<Mutex<Session>>);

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
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let session = self.0.clone();
        // A gate may take minutes, and the client's pings must be answered meanwhile.
        let call = move || {
            session
                .lock()
                .expect("no tool panics")
                .call(&request.name, request.arguments.unwrap_or_default().into())
        };
        let result = tokio::task::spawn_blocking(call)
            .await
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        let content = |value: serde_json::Value| vec![ContentBlock::text(value.to_string())];
        Ok(match result {
            Ok(value) => CallToolResult::success(content(value)),
            Err(error) => CallToolResult::error(content(json!({
                "status": "error",
                "error": {"code": error.code.name(), "message": error.message, "detail": error.detail, "hint": error.hint, "retryable": false},
            }))),
        }
        .into())
    }
}

pub fn serve(session: Session) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().trying_to("start the server")?;
    runtime.block_on(async {
        let service = Server(Arc::new(Mutex::new(session)))
            .serve(rmcp::transport::stdio())
            .await
            .trying_to("greet the MCP client")?;
        service.waiting().await.map(drop).trying_to("serve the MCP client")
    })
}
