macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Code::$variant => $meaning,)*
                }
            }
        }
    };
}

codes! {
    NoMsnCommits "NO_MSN_COMMITS" "No commit within the scan depth names the mission, by its subject or by a trailer."
    NoPlannerMsnCommit "NO_PLANNER_MSN_COMMIT" "Commits name the mission, but none is by a Planner."
    MissionNotModified "MISSION_FILE_NOT_MODIFIED_BY_PLANNER" "The newest Planner commit that names the mission does not modify its file."
    StampUnsigned "GXT_PLANNER_STAMP_UNSIGNED" "The stamp has no good signature from the base's keys."
    ContractTampered "GXT_CONTRACT_TAMPERED" "The contract differs from the stamped one, or from its digest."
    MissionTampered "GXT_MISSION_TAMPERED" "A sealed field of the mission differs from what the Planner approved."
    LawAmended "GXT_LAW_AMENDED" "Warning: legislation loosened or reopened a mission, came with work, or added or changed a law file."
    ForeignStamp "GXT_FOREIGN_STAMP" "A commit has a Planner as its author and someone else as its committer, and no digest shows that it is still the Planner's. A warning, unless the commit adopts Gantry and counts for nothing."
    EvidenceRemoved "GXT_EVIDENCE_REMOVED" "Log lines or a run record that the base has were removed. A warning if a Planner did it."
    Reverted "GXT_REVERTED" "Warning: a Planner's exact revert of a landed change passes without a mission."
    BreakGlass "GXT_BREAK_GLASS" "Warning: a break-glass commit passes without a mission, and waits for a Planner's audit."
    ExemptionRefused "GXT_EXEMPTION_REFUSED" "Warning: a commit says that it is a revert or a break-glass commit, and does not count as one."
    LawTampered "GXT_LAW_TAMPERED" "A law file changed other than by legislation."
    RuleIneffective "GXT_RULE_INEFFECTIVE" "Warning: a key, an entry or a Markdown field does not have the effect that it seems to have."
    MissionRequired "GXT_MISSION_REQUIRED" "A governed path changed, and no open mission covers the change."
    MissionClosed "GXT_MISSION_CLOSED" "The mission was already finished, or withdrawn, on the base."
    InterrogationRequired "GXT_INTERROGATION_REQUIRED" "A gap finding has no acceptable answer, so the mission is not written."
    InterrogationStub "GXT_INTERROGATION_STUB" "An operator's answer is a placeholder."
    InterrogationMismatch "GXT_INTERROGATION_MISMATCH" "The answers differ from their digest."
    ForbiddenZone "GXT_FORBIDDEN_ZONE" "A changed path is in a forbidden zone, or is a new symlink into one."
    OutOfScope "GXT_OUT_OF_SCOPE" "A changed path is outside the mission's roots."
    ScratchTracked "GXT_SCRATCH_TRACKED" "Git tracks the pin, or a file in one of Gantry's temporary folders."
    ScopeEscape "GXT_CONTRACT_SCOPE_ESCAPE" "The contract is wider than its skill, or an import leads where the contract forbids."
    UnknownSkill "GXT_UNKNOWN_SKILL" "The manifest has no skill with this key."
    ImportBanned "GXT_CONTRACT_IMPORT_BANNED" "A banned module is imported."
    ImportUnlisted "GXT_CONTRACT_IMPORT_UNLISTED" "A package is imported that the contract's allowlist does not name."
    ImportDynamic "GXT_CONTRACT_IMPORT_DYNAMIC" "An import's specifier is computed, and the contract does not allow that."
    PolicyUnpinned "GXT_POLICY_UNPINNED" "The org policy is not pinned, or not in this clone's cache."
    PolicyDrift "GXT_POLICY_DRIFT" "The org policy differs from its pinned digest, or cannot be read."
    PolicySignatureInvalid "GXT_POLICY_SIGNATURE_INVALID" "The org policy names signers, and none of them signed its commit."
    PolicyFloor "GXT_POLICY_FLOOR_VIOLATION" "The config is weaker than the org policy allows."
    DependencyUnfetched "GXT_DEPENDENCY_UNFETCHED" "A dependency's ledger has not been fetched."
    DependencyUnsatisfied "GXT_DEPENDENCY_UNSATISFIED" "A dependency's ledger is broken, or holds no passing receipt."
    DependencyUnsigned "GXT_DEPENDENCY_UNSIGNED" "A dependency's receipt must be signed, and has no trusted signature."
    DependencyStale "GXT_DEPENDENCY_STALE" "A dependency's receipt is older than the mission allows."
    LedgerContended "GXT_LEDGER_CAS_EXHAUSTED" "Other processes kept moving the ledger, so no receipt was added."
    AuditRequired "GXT_AUDIT_REQUIRED" "A Tier 2 or Tier 3 mission has no audit of its present content."
    TracePending "GXT_TRACE_PENDING" "A trace row has no evidence yet."
    TraceFailed "GXT_TRACE_FAILED" "A trace row, or the run it cites, failed."
    TraceMissing "GXT_TRACE_MISSING" "A row's quote is not in the log, or was already there at the base."
    TraceAmbiguous "GXT_TRACE_AMBIGUOUS" "A row's line number is wrong, and its quote stands on several lines."
    TraceStale "GXT_TRACE_STALE" "Files under the roots changed after the evidence was recorded."
    RunRecordMissing "GXT_RUN_RECORD_MISSING" "The mission has neither trace rows nor a run record."
    RunRecordMismatch "GXT_RUN_RECORD_MISMATCH" "The run record is not a pass of this mission, as it stands, on this branch."
    RunRecordStale "GXT_RUN_RECORD_STALE" "Files under the roots changed after the run record was made."
    GateFailed "GXT_GATE_FAILED" "The gate exited non-zero, timed out, or did not print its success substring."
    GateScriptChanged "GXT_GATE_SCRIPT_CHANGED" "Warning: the change edits a script that its own gate runs."
    TestsSilenced "GXT_TESTS_SILENCED" "Tests that were red at the base still do not pass on the new code, and the change hides that."
    TestsChanged "GXT_TESTS_CHANGED" "The new code does not pass the base's tests. A warning, unless the config has `changed_tests: approve`."
    TestsNotCompared "GXT_TESTS_NOT_COMPARED" "The base's tests could not judge the change, because the gate fails in a fresh checkout. A warning, unless the config has `changed_tests: approve`."
    NoTestsRan "GXT_NO_TESTS_RAN" "The gate's test runner ran no tests, and at the base it has some."
    TestsUnproven "GXT_TESTS_UNPROVEN" "The mission has `prove`, and the change's tests do not fail on the base's code, or are not seen to pass on the new."
    SuppressionAdded "GXT_SUPPRESSION_ADDED" "The change adds a comment or an attribute that silences a linter or a type checker. A warning, unless the config has `changed_tests: approve`."
    HoldoutFailed "GXT_HOLDOUT_FAILED" "The mission's held-out tests did not pass."
    HoldoutUnfetched "GXT_HOLDOUT_UNFETCHED" "`verify --fetch` could not get the sealed commit of the held-out tests."
    NestedRepository "GXT_NESTED_REPOSITORY" "A run's work holds a git repository that is not a submodule, so its files cannot be committed."
    CommitHookRefused "GXT_COMMIT_HOOK_REFUSED" "The repository's pre-commit hook refuses a run's work."
    LogIgnored "GXT_LOG_IGNORED" "Git ignores EXECUTOR_LOG.md, so a run cannot commit its evidence."
    PatternInvalid "GXT_PATTERN_INVALID" "A pattern breaks a rule of the language, or has a step that can never run."
    PatternIncompatible "GXT_PATTERN_INCOMPATIBLE" "A pattern file or a recorded run is of another version of the language."
    RunBusy "GXT_RUN_BUSY" "Another process holds the run."
    InvalidArgument "GXT_INVALID_ARGUMENT" "The command line cannot be carried out as given."
    ParseError "GXT_PARSE_ERROR" "A file is missing or cannot be read as its format."
    MissionSchemaInvalid "GXT_MISSION_SCHEMA_INVALID" "A mission file does not follow the schema."
    DuplicateMission "GXT_MISSION_DUPLICATE" "Two mission files have the same id."
    SignOffUnproven "GXT_SIGN_OFF_UNPROVEN" "Warning: a log says who stamped or audited a mission, and the change has no such commit."
    LawFileAmbiguous "GXT_LAW_FILE_AMBIGUOUS" "A law file exists as YAML and as JSON, and the two differ."
    LawConflict "GXT_LAW_CONFLICT" "The base and the branch both changed a law file."
    NotGoverned "GXT_NOT_GOVERNED" "The repository has no manifest."
    UnknownBase "GXT_UNKNOWN_BASE" "The base cannot be found, or shares no history with the subject."
    ShallowHistory "GXT_SHALLOW_HISTORY" "The clone is too shallow to judge."
    Interrupted "GXT_INTERRUPTED" "A signal ended the command."
    SystemError "GXT_SYSTEM_ERROR" "Git, the file system or a child process failed."
}

impl Code {
    /// OpenGantry's `error_code`, which has one name for the three ways to lack a stamp.
    pub fn envelope_name(self) -> &'static str {
        match self {
            Code::NoMsnCommits | Code::NoPlannerMsnCommit | Code::MissionNotModified => {
                "GXT_MISSION_UNSTAMPED"
            }
            other => other.name(),
        }
    }
}
