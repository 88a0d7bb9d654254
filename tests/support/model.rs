//! The real agent programs that `.ci/tools.sh` installs, set up to talk to a scripted model on loopback.

use std::process::Child;

use serde_json::{Value, json};

use super::{Project, setting};

pub struct Model {
    /// Ends when its standard input is dropped.
    _server: Child,
    /// Assignments to put before a command.
    pub variables: String,
}

impl Model {
    /// `script` is described in `tests/node/mock-model.cjs`. Requests are logged in `~/requests`.
    pub fn serve(p: &Project, script: &Value) -> Self {
        let agents = setting("GANTRY_TEST_AGENTS");
        p.write("../script.json", &script.to_string());
        let (server, url) = p.serve("mock-model", "~/script.json ~/requests");
        let settings = [codex(p, &url), claude(&url), gemini(p, &url), opencode(p, &url)].join(" ");
        Self { _server: server, variables: format!("PATH='{agents}':$PATH {settings}") }
    }
}

fn codex(p: &Project, url: &str) -> String {
    let off = "apps plugins remote_plugin daemon_auto_start daemon_updates in_app_updates unbounded_connection_retries";
    let features: String = off.split(' ').map(|name| format!("features.{name} = false\n")).collect();
    // Without the exclusions, its sandbox would let it write anywhere in the test's temporary folder.
    let config = format!(
        "model = 'mock'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\nweb_search = 'disabled'\n\
        analytics.enabled = false\nfeedback.enabled = false\n{features}\
        otel = {{ exporter = 'none', trace_exporter = 'none', metrics_exporter = 'none' }}\n\
        sandbox_workspace_write = {{ exclude_slash_tmp = true, exclude_tmpdir_env_var = true }}\n\
        [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n\
        request_max_retries = 0\nstream_max_retries = 0\n"
    );
    p.write("../.codex/config.toml", &config);
    String::new()
}

fn claude(url: &str) -> String {
    format!(
        "ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=mock CLAUDE_CODE_MAX_RETRIES=0 \
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 DISABLE_ERROR_REPORTING=1"
    )
}

fn gemini(p: &Project, url: &str) -> String {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"maxAttempts": 1, "enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
    });
    p.write("../.gemini/settings.json", &settings.to_string());
    format!("GOOGLE_GEMINI_BASE_URL={url} GEMINI_API_KEY=mock GEMINI_MODEL=gemini-2.5-flash")
}

fn opencode(p: &Project, url: &str) -> String {
    let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "mock"});
    let config = json!({
        "autoupdate": false,
        "share": "disabled",
        "enabled_providers": ["mock"],
        "model": "mock/m",
        "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}},
    });
    p.write("../.config/opencode/opencode.json", &config.to_string());
    let off = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"];
    // It would otherwise look for a plug-in package on the network.
    off.map(|name| format!("OPENCODE_DISABLE_{name}=1 ")).concat() + "npm_config_offline=true"
}
