//! OpenGantry's `gxt_*` tools, with its arguments and statuses.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use jiff::{SignedDuration, Timestamp};
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::authority::{MissionChoice, MissionSource, Request, WithoutLaw};
use crate::finding::{Code, Result, fail};
use crate::gate::{GateSettings, Reuse};
use crate::git::Repo;
use crate::history;
use crate::law::allowance::Allowance;
use crate::law::catalog::Catalog;
use crate::law::contract::Contract;
use crate::law::mission::{Adapter, MissionId};
use crate::law::{Law, digest, disk, paths, pin};
use crate::legislate::answers::Answer;
use crate::legislate::draft;
use crate::legislate::interrogation::Interrogation;
use crate::legislate::order::{Criterion, Order};
use crate::legislate::proposal;
use crate::legislate::stamp::StampCommit;
use crate::report::json::Envelope;
use crate::text;
use crate::verify::{self, Caller, ChangeContext, Occasion, Options, Purpose};
use crate::worker;

pub struct McpSession {
    directory: PathBuf,
    /// With the mission that the environment names, if any.
    request: Request,
    is_executor: bool,
    reuse: Reuse,
    /// By token. A draft lives only here until it is approved.
    drafts: Mutex<HashMap<String, Draft>>,
    /// Held while a gate may run. Two at once would share the work tree and the log.
    verifying: Mutex<()>,
}

struct Draft {
    order: Order,
    text: String,
    expires: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OrderInput {
    /// What the work is: a title, then as many lines as it takes.
    #[serde(alias = "title")]
    intent: String,
    /// What must be true when the work is done. Each becomes a trace row.
    done: Option<Vec<Criterion>>,
    /// The default is the next free id.
    msn_id: Option<MissionId>,
    skill_key: Option<String>,
    /// The shell command that must pass. The default is the skill's first.
    gate_command: Option<String>,
    gate_success_substring: Option<String>,
    gate_adapter: Option<Adapter>,
    /// Test files whose old versions the work need not pass. Give only what the user has allowed.
    may_change_tests: Option<Vec<String>>,
    /// Require tests that fail on the base's code, and pass on the new.
    prove: Option<bool>,
    /// Paths that the work is expected to touch.
    paths: Option<Vec<String>>,
    /// The user's answers so far.
    interrogation: Option<Vec<Answer>>,
    contract: Option<Contract>,
    /// The proposal's `allow_paths`, such as the changelog.
    allow_paths: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct TokenInput {
    draft_token: String,
}

#[derive(Deserialize, JsonSchema)]
struct MissionInput {
    /// The mission's file or id. The default is the pinned one.
    mission_file_path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct VerifyInput {
    #[serde(flatten)]
    mission: MissionInput,
    /// Let a mission that is unfinished, red or stale pass as a hand-off.
    #[serde(default)]
    pre_push: bool,
}

macro_rules! tools {
    ($($name:literal $method:ident($input:ty) read_only: $read_only:literal $about:literal)*) => {
        pub fn list() -> Vec<Tool> {
            vec![$(Tool::new($name, $about, serde_json::Map::new()).with_input_schema::<$input>().annotate(ToolAnnotations::new().read_only($read_only))),*]
        }

        impl McpSession {
            /// `None` if there is no such tool.
            pub fn call(&self, name: &str, input: Value) -> Option<Result<Value>> {
                match name {
                    $($name => Some(match serde_json::from_value::<$input>(input) {
                        Ok(input) => Repo::discover(&self.directory).and_then(|repo| self.$method(&repo, input)),
                        Err(cause) => fail(Code::InvalidArgument, format!("{name}: {cause}"), "see the list of tools"),
                    }),)*
                    _ => None,
                }
            }
        }
    };
}

tools! {
    "gxt_interrogate" interrogate(OrderInput) read_only: true "The next question that the user must answer before a mission can be written, until the status is `clear`."
    "gxt_propose_contract" propose(OrderInput) read_only: true "A contract worked out from the repository, with a reason for each line."
    "gxt_draft_legislation" draft(OrderInput) read_only: true "The mission for the user to approve, and a token. Writes nothing."
    "gxt_execute_legislation" execute(TokenInput) read_only: false "Writes a draft that the user has approved. The user then stamps it."
    "gxt_check_signature" check_stamp(MissionInput) read_only: true "Whether a Planner has stamped the mission as it stands."
    "gxt_pin_mission" pin(MissionInput) read_only: false "Makes a mission the default in this checkout."
    "gxt_resolve_mission" resolve(MissionInput) read_only: true "Which mission is in force, what it is for, and when it is done."
    "gxt_runtime_env" runtime_env(MissionInput) read_only: true "The variables that give an Executor its scope."
    "gxt_verify" verify(VerifyInput) read_only: false "Verifies the work tree, and runs the gate."
}

impl From<OrderInput> for Order {
    fn from(input: OrderInput) -> Self {
        Self {
            intent: input.intent,
            done: input.done.unwrap_or_default(),
            allowance: Allowance {
                paths: input.allow_paths.unwrap_or_default(),
                tests: input.may_change_tests.unwrap_or_default(),
                ..Allowance::default()
            },
            id: input.msn_id,
            skill_key: input.skill_key,
            gate_command: input.gate_command,
            gate_success_substring: input.gate_success_substring,
            gate_adapter: input.gate_adapter.unwrap_or_default(),
            prove: input.prove.unwrap_or_default(),
            contract: input.contract,
            paths: input.paths.unwrap_or_default(),
            answers: input.interrogation.unwrap_or_default(),
            ..Self::default()
        }
    }
}

impl McpSession {
    pub fn new(directory: PathBuf, request: Request, is_executor: bool, reuse: Reuse) -> Self {
        Self { directory, request, is_executor, reuse, drafts: Mutex::default(), verifying: Mutex::default() }
    }

    fn interrogate(&self, repo: &Repo, input: OrderInput) -> Result<Value> {
        let (files, _) = repo.work_tree()?;
        Ok(Interrogation::of(&files, &Law::read(&files)?, &input.into())?.to_json())
    }

    fn propose(&self, repo: &Repo, input: OrderInput) -> Result<Value> {
        let (files, _) = repo.work_tree()?;
        Ok(proposal::propose(&files, &Law::read(&files)?, &input.into())?.to_json())
    }

    fn draft(&self, repo: &Repo, input: OrderInput) -> Result<Value> {
        let (files, _) = repo.work_tree()?;
        let order = Order::from(input);
        let file = draft::draft(&files, &Law::read(&files)?, &order)?;
        let token = format!("{:032x}", fastrand::u128(..));
        let expires = Timestamp::now() + SignedDuration::from_mins(10);
        let fence = text::fence(&file.text, 3);
        let reply = json!({
            "status": "awaiting_human_approval",
            "draft_token": token,
            "expires_at": format!("{expires:.0}"),
            "chat_message_to_user": format!("Shall I write this mission to {}?\n\n{fence}yaml\n{}{fence}", file.path, file.text),
        });
        self.drafts.lock().expect("no tool panics").insert(token, Draft { order, text: file.text, expires });
        Ok(reply)
    }

    fn execute(&self, repo: &Repo, input: TokenInput) -> Result<Value> {
        let again = "draft the mission again, and have it approved";
        // The lock is held to the end, so that two drafts for one id cannot both be written.
        let mut drafts = self.drafts.lock().expect("no tool panics");
        let Some(approved) =
            drafts.remove(&input.draft_token).filter(|draft| draft.expires > Timestamp::now())
        else {
            return fail(Code::InvalidArgument, "the token is unknown, used or expired", again);
        };
        let (files, head) = repo.work_tree()?;
        let law = Law::read(&files)?;
        let file = draft::draft(&files, &law, &approved.order)?;
        if file.text != approved.text {
            return fail(
                Code::InvalidArgument,
                "the repository has changed, so the mission would not be the approved one",
                again,
            );
        }
        disk::write(repo.root()?, &file.path, &file.text)?;
        let stamp = StampCommit::plan(&files, head, &law, &file, &[], "Legislate")?;
        Ok(
            json!({"status": "pending_signature", "mission_file_path": file.path, "commit_message": stamp.message, "suggested_human_action": stamp.command()}),
        )
    }

    fn choice(&self, repo: &Repo, input: MissionInput) -> Result<Option<MissionChoice>> {
        let root = repo.root()?.to_string_lossy();
        let given = input.mission_file_path.map(|name| MissionChoice {
            name: paths::clean(name.strip_prefix(&*root).unwrap_or(&name)),
            source: MissionSource::Flag,
        });
        Ok(given
            .or(self.request.mission.clone())
            .or_else(|| Some(MissionChoice { name: pin::read(repo)?, source: MissionSource::Pin })))
    }

    fn request(&self, repo: &Repo, input: MissionInput) -> Result<Request> {
        Ok(Request { mission: self.choice(repo, input)?, ..self.request.clone() })
    }

    fn check_stamp(&self, repo: &Repo, input: MissionInput) -> Result<Value> {
        let change = ChangeContext::open(repo, self.request(repo, input)?)?;
        let mission = change.authority.sole_mission()?;
        let report = verify::approval(&change, &mission)?;
        let problem =
            report.outcomes.iter().flat_map(|outcome| &outcome.findings).find(|finding| finding.is_error());
        Ok(json!({
            "status": if problem.is_none() { "signature_valid" } else { "signature_missing" },
            "msn_id": mission.id(),
            "mission_file_path": mission.path(),
            "message": problem.map(|problem| &problem.message),
            "suggested_human_action": problem.map(|problem| &problem.hint),
        }))
    }

    fn pin(&self, repo: &Repo, input: MissionInput) -> Result<Value> {
        let mut reply = self.resolve(repo, input)?;
        let Some(path) = reply["mission_file_path"].as_str() else {
            return fail(Code::InvalidArgument, "there is no mission to pin", "give `mission_file_path`");
        };
        pin::write(repo, path)?;
        reply["status"] = "pinned".into();
        Ok(reply)
    }

    fn resolve(&self, repo: &Repo, input: MissionInput) -> Result<Value> {
        let Some(choice) = self.choice(repo, input)? else {
            return Ok(json!({"status": "unpinned"}));
        };
        let file = choice.load(&Catalog::default(), &repo.work_tree()?.0)?;
        Ok(json!({
            "status": "resolved",
            "msn_id": file.id(),
            "mission_file_path": file.path,
            "mission_source": choice.source,
            "intent": file.whole_intent(),
            "criteria": file.mission.criteria(),
        }))
    }

    fn runtime_env(&self, repo: &Repo, input: MissionInput) -> Result<Value> {
        let change = ChangeContext::open(repo, self.request(repo, input)?)?;
        change.authority.law.require_policy()?;
        let env: indexmap::IndexMap<_, _> =
            worker::environment(&change.authority, &change.authority.sole_mission()?)?.into_iter().collect();
        Ok(json!({"status": "ok", "env": env}))
    }

    fn verify(&self, repo: &Repo, input: VerifyInput) -> Result<Value> {
        let options = Options {
            purpose: if input.pre_push { Purpose::HandOff } else { Purpose::Land },
            caller: if self.is_executor { Caller::Executor } else { Caller::Verifier },
            gate: GateSettings { reuse: self.reuse, ..GateSettings::default() },
            ..Options::default()
        };
        let _turn = self.verifying.lock().expect("no tool panics");
        let request = self.request(repo, input.mission);
        Ok(digest::data(&match request.and_then(|request| {
            let request = Request { without_law: WithoutLaw::Judge, ..request };
            let mut verdict = verify::judge(repo, Occasion::Local, request, &options)?;
            history::explain_landed(&verdict.change.authority, &mut verdict.report)?;
            Ok(verdict)
        }) {
            Ok(verdict) => Envelope::of(&verdict.report),
            Err(error) => Envelope::of_error(&error),
        }))
    }
}
